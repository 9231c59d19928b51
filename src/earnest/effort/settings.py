"""What an effort analysis is asked to do, and the two presets."""

from dataclasses import dataclass
from typing import Self

from earnest.effort.text.vocabulary import language_name
from earnest.options.effort import FEWEST_SWEEPS, EffortOptions

LABELS = 9  # E

MODELS = {"ajet": "αJET", "jet": "JET", "astan": "ASTAN", "stan": "STAN"}
PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}


@dataclass(frozen=True)
class Priors:
    """The Dirichlet hyperparameters."""

    labels: float  # α, on a post's effort labels
    effort_topics: float  # β, on a post's effort topics under one primary topic and label
    primary_topics: float  # β′, on a post's primary topics
    effort_words: float  # γ, on an effort topic's words, before the stanine's weight
    primary_words: float  # γ′, on a primary topic's words


@dataclass(frozen=True)
class Preset:
    """Hyperparameters, and how long to sample unless told otherwise."""

    priors: Priors
    sweeps: int
    chains: int
    until_stable: bool


PRESETS = {
    "default": Preset(Priors(10.0, 1.0, 0.5, 10.0, 0.5), sweeps=128, chains=4, until_stable=True),
    "paper": Preset(Priors(1e-4, 1e-4, 1e-4, 1e-7, 1e-7), sweeps=120, chains=4, until_stable=False),
}


@dataclass(frozen=True)
class Settings:
    """Everything that decides a result. `EffortOptions` explains each field."""

    model: str
    preset: str
    period: str
    language: str
    comments: bool
    memory: int  # M
    topics: int  # K′
    sweeps: int
    chains: int
    seed: int
    priors: Priors
    effort_topics: int = 15  # K
    until_stable: bool = False  # whether `sweeps` is only the most that may be run

    @classmethod
    def of(cls, options: EffortOptions) -> Self:
        """The options, with what they leave open taken from their preset."""
        usual = PRESETS[options.preset]
        return cls(
            model=options.model,
            preset=options.preset,
            period=options.period,
            language=language_name(options.language),
            comments=options.comments,
            memory=options.memory or 3,
            topics=options.topics,
            sweeps=options.sweeps or usual.sweeps,
            chains=options.chains or usual.chains,
            seed=options.seed,
            priors=usual.priors,
            until_stable=usual.until_stable and options.sweeps is None,
        )

    @property
    def by_author(self) -> bool:
        """Whether habits are each author's own, and not the whole community's."""
        return self.model in ("ajet", "astan")

    @property
    def sampled(self) -> bool:
        """Whether the model has topics, or is the stanines alone."""
        return self.model in ("ajet", "jet")

    @property
    def in_volumes(self) -> bool:
        """Whether authors may be scored apart. The paper's sampler is kept exact at any size."""
        return self.by_author and not (self.sampled and self.preset == "paper")

    @property
    def stops(self) -> list[int]:
        """The sweeps after which sampling may end. Each doubling makes all before it burn-in."""
        stops = [self.sweeps]
        while self.until_stable and stops[0] >= 2 * FEWEST_SWEEPS:
            stops.insert(0, stops[0] // 2)
        return stops


def kept_draws(sweeps: int) -> int:
    """How many sweeps of each chain are kept: the later half, rounded down to be even."""
    return sweeps // 4 * 2
