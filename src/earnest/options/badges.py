"""Which badges to test, and how."""

from typing import Any, ClassVar, Literal

from earnest.errors import InputError
from earnest.options.base import Options, option
from earnest.options.experiments import ExperimentOptions
from earnest.options.paper import Method, PaperOptions
from earnest.options.running import Clustered, Seeded, Threaded

FEWEST_HOLDERS = 20
"""With fewer usable holders a badge is untestable."""


class RuleOptions(Options):
    """Without a badge, these ask about that count itself. With one, they replace its rule's."""

    action: str | None = option(None, "With a threshold: test that count, badge or not.", "NAME")
    threshold: float | None = option(
        None, "How many of the action earn it.", "N", above=0, below=1e15
    )
    kind: str | None = option(None, "The kind of rule: count, repeating, streak or sum.", "KIND")


class Windowed(Seeded):
    window: int | None = option(
        None, "Actions on each side of the award.", "N", least=1, unset="by threshold"
    )


class MethodOptions(ExperimentOptions, Windowed):
    fewest: ClassVar[int] = FEWEST_HOLDERS
    """The usable holders that a design needs. Nobody can set it: only pooling asks for fewer."""

    method: Literal["placebo", Method] = option(
        "placebo", "placebo, which also uses a holdout or a launch; or one of the badge paper's."
    )
    features: Literal["default", "paper"] = option(
        "default",
        "default (earlier behaviour) or paper (age, location, views, votes).",
        noun="set of features",
    )
    timed_features: Any = option(
        None, "A frame of `user`, `time` and numbers, averaged up to each window.", flag=None
    )
    horizon: float = option(
        90.0, "Count extra actions up to this long after the award.", "DAYS", above=0, most=36_500
    )
    negligible: float = option(
        0.05, "The verdict is no-effect where surely fewer were moved.", "SHARE", above=0, below=1
    )
    negligible_return: float = option(
        0.02, "And where return and retention surely change by less.", "SHARE", above=0, below=1
    )


class DesignOptions(PaperOptions, MethodOptions):
    """All that a design may read."""


class BadgeOptions(Clustered, DesignOptions, RuleOptions):
    """For one badge."""


class Named(Options):
    badges: tuple[str, ...] | None = option(
        None, "The badges to test.", "NAME", flag="badge", unset="all"
    )


class BadgesOptions(BadgeOptions, Named):
    def check(self) -> None:
        if len(self.badges or ()) > 1 and any(self.of(RuleOptions).values()):
            raise InputError(
                "An action, threshold or kind replaces the rule of one badge: name one."
            )


class PlanOptions(Threaded, Seeded):
    thresholds: tuple[int, ...] | None = option(
        None,
        "The counts to consider.",
        "N",
        least=1,
        below=2**53,
        flag="threshold",
        unset="round numbers",
    )
    lift: float = option(0.2, "The rise that an experiment should detect: 0.2 is 20%.", above=0)
    holdout: float = option(0.5, "Share of members denied the badge in it.", above=0, below=1)
