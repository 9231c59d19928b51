"""From badges to verdicts: try every design on each, and allow for testing many."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from earnest.arrays import Floats
from earnest.badges import designs
from earnest.badges.designs.conferred.awards import (
    ConferredFinding,
    sampled_awards,
)
from earnest.badges.designs.panels import Panel, panel_of
from earnest.badges.events import assignment
from earnest.badges.events.assignment import is_recorded
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.events.parts import is_large
from earnest.badges.events.roster import Roster
from earnest.badges.findings import Cause, Finding, Refusal
from earnest.badges.inference import LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.verdict import Verdict, holm, joint_p_value, verdict_on
from earnest.badges.members.listing import Listing, all_holders
from earnest.badges.paper.analysis import PaperMethod, fit_methods
from earnest.badges.profile import profiles
from earnest.badges.recovery.search import with_fitting_rule
from earnest.community.days import DAY, YEAR
from earnest.execution import executor, step
from earnest.options.badges import BadgeOptions, DesignOptions
from earnest.options.paper import METHODS
from earnest.rules import Rule

_HOLDER = pl.col("stage") == "holder"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Assessment:
    """What one design says about one badge."""

    rule: Rule
    method: str
    """The design, or `none`."""
    found: Finding | Refusal
    holders: int
    holders_a_year: float = 0.0
    """New ones, at the recent rate."""
    tested: int = 0
    agreement: float | None = None
    """The fraction of recorded awards that fall where the rule says."""
    uncounted: int = 0
    """Members left out because they may have acted before the data begin."""
    q_value: float | None = None
    """`p_value` after allowing for the other badges tested in the same run."""
    cheaper: bool = False
    """Whether holders' writing was compared, and shown to get worse on the approach."""
    profile: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Description, not cause: tables from the awards alone."""
    beside: tuple["Assessment", ...] = ()
    """What other designs say about the same badge."""
    stride: int = 1
    """It was tested on one in so many members. `tested`, and the counts of `found`, are theirs."""
    listing: Listing | None = None
    """In a large community, every holder and prospect. `found` has only its panel's holders."""

    @property
    def badge(self) -> str:
        return self.rule.badge

    @property
    def p_value(self) -> float | None:
        return joint_p_value(self.found.effects) if isinstance(self.found, Finding) else None

    @cached_property
    def verdict(self) -> Verdict:
        if isinstance(self.found, Refusal):
            return "untestable"
        return verdict_on(self.found.effects, self.q_value)

    @property
    def withdrawn(self) -> bool:
        """Whether it would be an effect if it had been tested alone."""
        return self.p_value is not None and self.p_value < LEVEL and self.verdict != "effect"

    def described(self, column: str) -> float | None:
        """A figure of the profile's overview."""
        overview = self.profile.get("overview", pl.DataFrame())
        return overview[column][0] if column in overview and len(overview) else None

    def effect(self, outcome: str) -> Effect | None:
        effects = self.found.effects if isinstance(self.found, Finding) else ()
        return next((each for each in effects if each.outcome == outcome), None)


def assess_all(log: EventLog, rules: Sequence[Rule], options: BadgeOptions) -> list[Assessment]:
    """Each badge's assessment with its profile, allowing for multiple testing."""
    groups: dict[object, list[Rule]] = defaultdict(list)
    for rule in rules:
        badge = Badge(log, rule)
        panel = _panel(badge, options)
        if panel or badge.traced or rule.unchosen:
            groups[(panel, badge.log.cut_at, rule.version_of) if panel else rule].append(rule)
    task = partial(_together, log, options=replace(options, cluster=None))
    found: dict[Rule, Assessment] = {}
    tasks = sorted(groups.values(), key=len, reverse=True)
    workers = options.workers or (1 if is_large(log) else None)  # a panel can take gigabytes
    with (
        threadpool_limits(1),  # the badges already share the cores
        executor(workers, options.cluster) as pool,
        step("Testing badges", sum(map(len, tasks))) as advance,
    ):
        for group, results in zip(tasks, pool.map(task, tasks), strict=True):
            found |= dict(zip(group, results, strict=True))
            advance(len(group))
    described = {} if all(rule.hypothetical for rule in rules) else profiles(log)
    every = (_listed(log, rule, found.get(rule) or task([rule])[0], options) for rule in rules)
    return adjust([replace(each, profile=described.get(each.badge, {})) for each in every])


def assess(log: EventLog, rule: Rule, options: DesignOptions) -> Assessment:
    """The strongest design that the rule and the data allow, with the others beside it."""
    return _listed(log, rule, _together(log, [rule], options)[0], options)


def _panel(badge: Badge, options: DesignOptions) -> Panel | None:
    """The paper's methods fit holders and prospects together, so they take everyone."""
    return None if options.method in METHODS else panel_of(badge)


def _together(log: EventLog, rules: list[Rule], options: DesignOptions) -> list[Assessment]:
    """For rules that have one panel."""
    first = Badge(log, rules[0])
    if not (panel := _panel(first, options)):
        return [_strongest(Badge(log, rule), options) for rule in rules]
    with closing(panel.of(first.log)) as part:
        return [_strongest(Badge(part, rule), options) for rule in rules]


def _listed(log: EventLog, rule: Rule, result: Assessment, options: DesignOptions) -> Assessment:
    """With a way to list the members who were not in its panel, if it had one."""
    badge, found = Badge(log, rule), result.found
    if not _panel(badge, options):
        return result
    offered = not (isinstance(found, Refusal | ConferredFinding) or badge.log.cut_at)
    beside = tuple(_listed(log, rule, each, options) for each in result.beside)
    return replace(result, listing=Listing(badge, found, offered), beside=beside)


def _strongest(badge: Badge, options: DesignOptions) -> Assessment:
    tried = (PaperMethod(options.method),) if options.method in METHODS else designs.DESIGNS
    found = [record(badge, d.name, d.fit(badge, options)) for d in tried if d.applies(badge)]
    if not found:
        refusal = badge.approach_obstacle or Refusal(Cause.NO_APPROACH)
        return record(badge, "none", refusal)
    standing = [each for each in found if isinstance(each.found, Finding) or each.found.decisive]
    first, *others = standing or found[:1]
    return replace(first, beside=tuple(others))


def assess_by_paper(badge: Badge, options: DesignOptions) -> list[Assessment]:
    """All five of the paper's methods, for a badge with no `obstacle`."""
    return [record(badge, *each) for each in fit_methods(badge.treatment, options).items()]


def record(badge: Badge, method: str, found: Finding | Refusal) -> Assessment:
    """Count the holders. A refusal keeps only them of its members, each with a reason."""
    treatment = badge.treatment if badge.traced else None
    members = badge.members() if found.members is None else found.members
    if isinstance(found, Refusal):
        members = members.filter(_HOLDER).with_columns(
            pl.col("reason").fill_null(found.cause.value)
        )
        found = replace(with_fitting_rule(badge.log, badge.rule, found), members=members)
    elif badge.log.cut_at:  # nobody can earn it any longer
        found = replace(found, members=members.filter(_HOLDER))
    reasons = members.filter(_HOLDER)["reason"]
    log, stride = badge.log, badge.log.stride
    awards = sampled_awards(log, badge.rule.badge).filter(pl.col("index").is_first_distinct())
    first_awards = treatment.award if treatment else awards["day"].to_numpy()
    holders, yearly = len(reasons), _yearly(first_awards, log.roster) * stride
    if log.people is not None:
        holders = len(all_holders(badge))
        if is_recorded(log, badge.rule):
            yearly = _yearly(
                assignment.first_awards(log.whole, badge.rule.badge)[1] / DAY, log.roster
            )
    return Assessment(
        rule=treatment.rule if treatment else badge.rule,
        method=method,
        found=found,
        holders=holders,
        holders_a_year=yearly,
        tested=reasons.null_count(),
        agreement=treatment.agreement if treatment else None,
        uncounted=treatment.uncounted * stride if treatment else 0,
        stride=stride,
    )


def _yearly(moments: Floats, roster: Roster) -> float:
    """How many come in a year, going by the last one, or by the later half of a short record."""
    lately = np.clip((roster.last_day - roster.first_day) / 2, 1, YEAR)
    return float(np.sum(moments > roster.last_day - lately) * YEAR / lately)


def adjust(results: Sequence[Assessment]) -> list[Assessment]:
    """Give each tested result its `q_value`.

    The designs that stand beside a verdict form a second family, so that they neither escape the
    adjustment nor make the verdicts pay for them.
    """
    if not results:
        return []
    beside = iter(adjust([other for result in results for other in result.beside]))
    p_values = [result.p_value for result in results if result.p_value is not None]
    q_values = iter(holm(np.array(p_values)).tolist())
    return [
        replace(
            result,
            q_value=None if result.p_value is None else next(q_values),
            beside=tuple(next(beside) for _ in result.beside),
        )
        for result in results
    ]
