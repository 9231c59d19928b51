"""The options of a whole run, and of the papers' reproductions."""

from typing import Literal

from earnest.options.badges import BadgeOptions, BadgesOptions, RuleOptions, Windowed
from earnest.options.base import option
from earnest.options.effort import (
    EffortOptions,
    HypothesisOptions,
    Language,
    Preset,
    SamplerOptions,
)
from earnest.options.running import Seeded, Threaded


class EffortRunOptions(HypothesisOptions, EffortOptions):
    """Effort, with its hypotheses."""


class ReportOptions(EffortRunOptions, BadgesOptions):
    """Everything."""


class WritingOptions(Threaded, Language, Windowed, RuleOptions):
    """For `badge_writing`."""


class StudyOptions(BadgeOptions):
    badge: str | None = option(None, "The badge to study.", "NAME")
    features: Literal["default", "paper"] = option(
        "paper", "paper (age, location, views, comments, votes) or default.", noun="set of features"
    )


class FiguresOptions(Threaded, Seeded):
    figures: tuple[int, ...] = option(
        (2, 3, 4), "The figures.", "N", least=2, most=4, flag="figure"
    )
    repeats: int = option(20, "Simulations of each setting.", "N", least=1)
    # With fewer, the rarest class is often empty.
    users: int = option(1000, "Users in each simulation.", "N", least=200)
    direction: Literal["authors", "text"] = option(
        "authors", "Moved users speed up, as in the authors' simulator, or slow, as in the text."
    )


class EffortPaperOptions(SamplerOptions):
    presets: tuple[Preset, ...] = option(("paper", "default"), "The presets.", flag="preset")
    shuffles: int = option(3, "Controls with the texts shuffled.", "N", least=0)
