"""How to measure effort."""

from pathlib import Path
from typing import Literal

from earnest.errors import InputError
from earnest.options.base import Options, option
from earnest.options.running import Clustered, RunOptions

Preset = Literal["default", "paper"]

FEWEST_SWEEPS = 8


class Language(Options):
    language: str = option(
        "english", "For stemming and stop words: a name, a code, or none.", "NAME"
    )


class SamplerOptions(RunOptions, Language):
    period: Literal["day", "week", "month", "quarter", "year"] = option(
        "month", "Habits come from earlier periods of this length."
    )
    sweeps: int | None = option(
        None,
        "Gibbs sweeps in each chain, half of them burn-in.",
        "N",
        least=FEWEST_SWEEPS,
        unset="until the result is stable",
    )
    chains: int | None = option(None, "Independent chains.", "N", least=1, unset="by preset")


class EffortOptions(SamplerOptions):
    model: Literal["ajet", "jet", "astan", "stan"] = option(
        "ajet", "Habits per author (a-) or in common; with topics (jet) or without (stan)."
    )
    preset: Preset = option("default", "paper: the effort paper to the letter.")
    comments: bool = option(False, "Score the comments too. They then count toward habits.")
    topics: int = option(5, "Primary topics (K′).", "N", least=1, most=100)
    memory: int | None = option(
        None, "Earlier periods that the paper's preset uses (M).", "N", least=1, unset="3"
    )
    checkpoint: Path | None = option(
        None, "Save the sampler's progress here, and resume from it.", "FILE"
    )
    checkpoint_seconds: float = option(300.0, "The time between two saves.", least=0, flag=None)

    def check(self) -> None:
        if self.memory is not None and self.preset != "paper":
            raise InputError(
                "memory applies to the paper's preset only: the default uses all earlier periods."
            )


class HypothesisOptions(Clustered):
    shuffles: int = option(1, "Refits on shuffled texts, as the hypotheses' control.", "N", least=0)
