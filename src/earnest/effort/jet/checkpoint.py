"""A run's progress on disk, from which it ends as it would have without the interruption."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints
from earnest.effort.archive import read_archive, read_facts, write_archive
from earnest.effort.corpus import Groups
from earnest.effort.jet.shards import State
from earnest.effort.settings import Settings
from earnest.effort.text.tokens import Tokens
from earnest.errors import InputError
from earnest.version import __version__

_KIND = "effort checkpoint"


class Progress(NamedTuple):
    """Everything that the first `sweeps` sweeps have left behind."""

    sweeps: int
    state: State
    topic_words: Ints  # n[j,w] summed over the kept draws, as (half, chain, word, topic)


class Scored(NamedTuple):
    """A volume that is finished."""

    texts: pl.DataFrame
    topic_words: Floats  # (chain, word, topic): expected uses
    chain: int  # whose topics the texts have
    sweeps: int


@dataclass(frozen=True)
class Checkpoint:
    """Where to keep a run's progress, and how many seconds may pass between two saves.

    The first volume's sweeps are in the file, and the other volumes in a folder beside it.
    """

    path: Path
    seconds: float

    def read(self, run: str) -> Progress | None:
        """The saved progress of this run, if there is any."""
        if not self.path.exists():
            return None
        facts, parts = read_archive(self.path, _KIND)
        if facts["run"] != run:
            raise InputError(
                f"The checkpoint {self.path} belongs to other posts, other settings or another "
                "release. Repeat the run as it was started, or name another file."
            )
        state = State(*(parts[field] for field in State._fields))
        return Progress(facts["sweeps"], state, parts["topic_words"])

    def write(self, run: str, progress: Progress) -> None:
        """Replace the saved progress, all at once."""
        parts = progress.state._asdict() | {"topic_words": progress.topic_words}
        write_archive(self.path, _KIND, {"run": run, "sweeps": progress.sweeps}, parts)

    def has_volume(self, number: int, run: str) -> bool:
        return read_facts(self._of_volume(number)).get("run") == run

    def volume(self, number: int) -> Scored:
        facts, parts = read_archive(self._of_volume(number), _KIND)
        return Scored(parts["texts"], parts["topic_words"], facts["chain"], facts["sweeps"])

    def write_volume(self, number: int, run: str, found: Scored) -> None:
        facts = {"run": run, "chain": found.chain, "sweeps": found.sweeps}
        parts = {"texts": found.texts, "topic_words": found.topic_words}
        write_archive(self._of_volume(number), _KIND, facts, parts)

    def _of_volume(self, number: int) -> Path:
        return self.path.with_name(f"{self.path.name}.volumes") / str(number)


def fingerprint(tokens: Tokens, groups: Groups, settings: Settings, *priors: Any) -> str:
    """A name for a run, which changes with anything that would change its draws."""
    digest = hashlib.sha256(f"{__version__} {settings}".encode())
    arrays: Any = tokens.words, tokens.offsets, groups.texts, groups.continues, *priors
    for array in arrays:
        digest.update(b"" if array is None else np.ravel(array).data)
    return digest.hexdigest()
