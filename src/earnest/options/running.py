"""Where work runs, and where its results go."""

from typing import Any

from earnest.errors import InputError
from earnest.options.base import Options, option


class Seeded(Options):
    seed: int = option(0, "Seed of every random choice.", "N", least=0)


class Threaded(Options):
    workers: int | None = option(None, "Threads to use.", "N", least=1, unset="all cores")


class Clustered(Threaded):
    cluster: Any = option(None, "Run on this Dask scheduler instead of threads.", "ADDRESS")


class RunOptions(Clustered, Seeded):
    """What every analysis takes."""


class OutputOptions(Options):
    pseudonyms: bool = option(False, "Write no id, and no text of the data that few people share.")
    window_table: bool = option(False, "Also write everyone's award and placebo windows.")
    save: bool = option(False, "Also write effort.zip, which EffortResult.load opens.")

    def check(self) -> None:
        if self.pseudonyms and self.save:
            raise InputError("A saved effort result holds the real ids. Choose save or pseudonyms.")
