"""What an effort analysis is asked to do, and the two presets."""

from dataclasses import dataclass
from numbers import Integral

from earnest.effort.text.vocabulary import language_name
from earnest.errors import InputError, unknown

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


PRESETS = {
    "default": Preset(Priors(10.0, 1.0, 0.5, 10.0, 0.5), sweeps=120, chains=4),
    "paper": Preset(Priors(1e-4, 1e-4, 1e-4, 1e-7, 1e-7), sweeps=120, chains=4),
}


@dataclass(frozen=True)
class Settings:
    """Everything that decides a result. `contribution_effort` explains each field."""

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

    def __post_init__(self) -> None:
        for name, choices in (("model", MODELS), ("period", PERIODS)):
            if getattr(self, name) not in choices:
                raise unknown(name, str(getattr(self, name)), choices)
        least = {"memory": 1, "topics": 1, "sweeps": 8, "chains": 1, "seed": 0}
        for name, minimum in least.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < minimum:
                raise InputError(
                    f"{name} must be a whole number of at least {minimum}, not {value!r}."
                )
            object.__setattr__(self, name, int(value))
        if self.topics > 100:
            raise InputError(f"topics must be at most 100, not {self.topics}.")

    @property
    def by_author(self) -> bool:
        """Whether habits are each author's own, and not the whole community's."""
        return self.model in ("ajet", "astan")

    @property
    def sampled(self) -> bool:
        """Whether the model has topics, or is the stanines alone."""
        return self.model in ("ajet", "jet")

    @property
    def draws(self) -> int:
        """How many sweeps of each chain are kept: the later half, rounded down to be even."""
        return self.sweeps // 4 * 2


def choose(
    *,
    model: str = "ajet",
    preset: str = "default",
    period: str = "month",
    language: str = "english",
    comments: bool = False,
    memory: int | None = None,
    topics: int = 5,
    sweeps: int | None = None,
    chains: int | None = None,
    seed: int = 0,
) -> Settings:
    """Check the options, and fill in from the preset those that are not given."""
    if preset not in PRESETS:
        raise unknown("preset", str(preset), PRESETS)
    if memory is not None and preset != "paper":
        raise InputError(
            "memory applies to the paper's preset only: the default one uses all earlier periods."
        )
    usual = PRESETS[preset]
    return Settings(
        model=model,
        preset=preset,
        period=period,
        language=language_name(language),
        comments=bool(comments),
        memory=3 if memory is None else memory,
        topics=topics,
        sweeps=usual.sweeps if sweeps is None else sweeps,
        chains=usual.chains if chains is None else chains,
        seed=seed,
        priors=usual.priors,
    )
