"""Everything that can be chosen about a simulated community."""

from typing import TYPE_CHECKING, Literal

from earnest.errors import InputError, unknown
from earnest.options.base import option
from earnest.options.running import Seeded

if TYPE_CHECKING:  # the help is built from this module, and must not wait for NumPy
    from earnest.simulate.kinds import Count

PAPER_RATE = 10.0  # mean actions a day in the badge paper's simulation


class Conditions(Seeded):
    """The defaults are a bursty, growing community whose one badge moves nobody."""

    users: int = option(2000, "Members who ever join.", least=1)
    holders: int | None = option(None, "Add members until this many hold the badge.", least=1)
    days: int = option(1460, "Length of the community's history.", least=2, most=36_500)
    part: int = option(0, "Each part has other members of the same community.", least=0)

    rate: float | None = option(None, "The median member's actions a day.", least=1e-6, most=1000)
    sittings: bool = option(True, "Actions come about three at a time, minutes apart.")
    weekly: bool = option(True, "Weekends are half as busy.")
    waves: bool = option(True, "Each member's pace drifts over a month or two.")
    seasons: bool = option(True, "The whole site has a yearly cycle, and good and bad months.")
    dropout: bool = option(True, "Members leave for good.")
    lifetime: float = option(365.0, "Median days from joining to leaving.", least=1)
    unequal: bool = option(True, "Members' rates are log-normal.")
    growth: bool = option(True, "Arrivals grow eightfold over the history.")

    excitation: float = option(0.0, "Actions that each action prompts.", least=0, most=0.95)
    daily: bool = option(False, "Each member always comes at the same time of day.")
    batch: int | None = option(None, "Every sitting has exactly this many actions.", least=1)
    daily_cap: int | None = option(None, "The most actions that a day allows.", least=1)
    terms: bool = option(False, "Members join as a term starts, cram, and leave as one ends.")
    wall: int | None = option(None, "Nobody can do more actions than this.", least=1)
    first_sitting: int | None = option(
        None, "Newcomers do this many actions at once, give or take one.", least=2
    )
    bots: float = option(
        0.0, "Share of accounts that are scripted to the threshold.", least=0, most=1
    )

    badge: str = option("Badge", "The badge's name.")
    action: str = option("edit", "The action that earns it.")
    kind: str = option("count", "Its rule: count, repeating, first, streak, sum.")
    threshold: int | None = option(None, "Actions, days of a streak, or total amount.", least=1)
    introduced: int | None = option(
        None, "The day of its launch, with back-filled awards.", least=1
    )
    holdout: float = option(0.0, "Share of members who cannot get it.", least=0, most=1)

    share: float = option(0.0, "Share of members whom the badge moves.", least=0, most=1)
    shape: str = option(
        "faster",
        "How it moves them: faster, sprint, quit, lift, top-up, last-week, carry-on, return, "
        "sooner, borrow, larger.",
    )
    pace: float = option(
        3.0, "How many times as fast they act while it does.", least=0.01, most=100
    )
    stretch: int | None = option(None, "Length of a sprint or lift, in the rule's unit.", least=1)
    brought_forward: bool = option(False, "Members who hurry also leave that much sooner.")
    features: float | None = option(None, "Two features, this many deviations apart.", least=0)

    second_threshold: int | None = option(None, "A second badge, at this count.", least=1)
    second_share: float = option(
        0.0, "Share of members who sprint for the second badge.", least=0, most=1
    )
    other_action: str | None = option(None, "The name of a second kind of action.")
    other_rate: float = option(1.0, "Its rate, relative to the first.", least=1e-6, most=1000)
    substitution: float = option(
        0.0, "Share of it that members give up while moved.", least=0, most=1
    )
    text: bool = option(False, "Each action is a post, or a comment if it is named 'comment'.")
    cheaper: bool = option(False, "Moved members write worse on the approach to the award.")

    holders_only: bool = option(False, "Record only the badge's holders.")
    nightly: bool = option(False, "Awards wait for a job at 03:00 UTC.")
    whole_days: bool = option(False, "Record dates, not times.")
    deleted: float = option(
        0.0, "Share of actions that count but are not recorded.", least=0, most=1
    )
    export_from: int = option(0, "Record nothing before this day.", least=0)
    joined: bool = option(True, "Record when each member joined.")
    prior_count: bool = option(False, "Record each member's count before the export.")
    launch_recorded: bool = option(True, "Record the launch date in the badges table.")

    def check(self) -> None:
        from earnest.simulate.kinds import KINDS
        from earnest.simulate.shapes import SHAPES

        if self.kind not in KINDS:
            raise unknown("kind of rule", self.kind, KINDS)
        if self.shape not in SHAPES:
            raise unknown("shape", self.shape, SHAPES)
        if self.kind not in (kinds := SHAPES[self.shape].kinds):
            raise InputError(f"The shape {self.shape!r} needs the kind {' or '.join(kinds)}.")
        if len(kinds) == 1 and (self.substitution or self.second_share):
            raise InputError(
                f"The shape {self.shape!r} cannot be combined with substitution or second_share."
            )
        for name in ("introduced", "export_from"):
            if (getattr(self, name) or 0) >= self.days:
                raise InputError(f"{name} must be a day before the last, which is {self.days}.")
        if self.rule.usual_threshold == 1 and self.goal != 1:
            raise InputError("A badge for the first action has a threshold of 1.")
        if self.other_action == self.action:
            raise InputError(f"other_action must differ from action, which is {self.action!r}.")
        if self.substitution and not self.other_action:
            raise InputError("substitution needs an other_action to give up.")
        if self.rule.by_days and (self.substitution or self.second_share):
            raise InputError("A streak cannot be combined with substitution or second_share.")
        if self.cheaper and not self.text:
            raise InputError("cheaper needs text.")
        if self.second_share and not self.second_threshold:
            raise InputError("second_share needs a second_threshold.")

    @property
    def rule(self) -> "Count":
        from earnest.simulate.kinds import KINDS

        return KINDS[self.kind]

    @property
    def goal(self) -> int:
        """The threshold, or the usual one for the kind of rule."""
        return self.threshold or self.rule.usual_threshold

    @property
    def median_rate(self) -> float:
        """`rate`, or one at which a good part of the members, but not most, earn the badge."""
        return self.rate or self.rule.usual_rate(self.goal)


class PaperConditions(Seeded):
    """The defaults are the badge paper's basic setting."""

    users: int = option(1000, "Half hold the badge; half have features only.", least=2)
    delta_rate: float = option(
        1.0,
        "Δλ: moved users act 2Δλ times a day more on one side of the award.",
        least=0,
        below=PAPER_RATE,
    )
    delta_features: float = option(1.0, "Δx: deviations between their features and the others'.")
    share: float = option(0.5, "π: the share of users whom the badge moves.", least=0, most=1)
    trend: float = option(0.0, "A: every rate is multiplied by 1 + A × days.")
    direction: Literal["text", "authors"] = option(
        "text", "Moved users slow down, as in the text, or speed up, as in the authors' simulator."
    )


class DemoOptions(Seeded):
    cheaper: bool = option(False, "Have the working badge buy cheaper comments.")
