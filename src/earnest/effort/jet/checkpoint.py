"""A run's progress on disk, from which it ends as it would have without the interruption."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earnest.arrays import Ints
from earnest.effort.archive import read_archive, write_archive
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


@dataclass(frozen=True)
class Checkpoint:
    """Where to keep a run's progress, and how many seconds may pass between two saves."""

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


def fingerprint(tokens: Tokens, groups: Groups, settings: Settings) -> str:
    """A name for a run, which changes with anything that would change its draws."""
    digest = hashlib.sha256(f"{__version__} {settings}".encode())
    for array in (tokens.words, tokens.offsets, groups.texts, groups.continues):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
