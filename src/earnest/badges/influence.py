"""The public questions about badges."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from earnest.badges.inquiry import Inquiry
from earnest.badges.multiplicity import adjust
from earnest.badges.profile import profiles
from earnest.badges.result import BadgeResult
from earnest.badges.rules import Rule, choose_rule, rules_of
from earnest.badges.settings import Settings
from earnest.community import Community
from earnest.errors import InputError
from earnest.execution import executor, step


def badge_influence(
    community: Community,
    badge: str | None = None,
    *,
    action: str | None = None,
    threshold: float | None = None,
    kind: str | None = None,
    method: str = "placebo",
    features: str = "default",
    timed_features: pl.DataFrame | None = None,
    window: int | None = None,
    horizon: float = Settings.horizon,
    negligible: float = Settings.negligible,
    seed: int = 0,
    workers: int | None = None,
    cluster: Any = None,
    **paper_options: Any,
) -> BadgeResult:
    """Did this badge change what members did, for how many, for whom, and by how much?

    Parameters
    ----------
    badge
        Its name. Without one, `action` and `threshold` ask about the threshold-th action itself,
        whether or not a badge is there; with one, they replace parts of its rule.
    kind
        The kind of rule: "count", "repeating", "streak" or "sum".
    method
        "placebo", which also uses a holdout group or a launch where the data have one; or one of
        the paper's: "poisson", "chi2", "bootstrap", "two-phase-chi2", "two-phase-bootstrap".
    features
        "default": behaviour before the window opens, and the columns of the `users` table.
        "paper": age, location, views, comments and votes on the day of a dump.
    timed_features
        More default features: `user`, `time` and numeric columns, each of which is averaged over
        a user's rows before their window opens.
    window
        Actions on each side of the award. By default it is chosen from the threshold.
    horizon
        Days after the award up to which extra actions are counted.
    negligible
        The verdict is "no-effect" where the share moved is surely under this.
    **paper_options
        The fields of `earnest.badges.paper.PaperOptions`.

    Examples
    --------
    >>> from earnest.simulate import simulate_community
    >>> simulation = simulate_community(holders=300, share=0.3, shape="faster")
    >>> result = badge_influence(simulation.community, "Badge")
    >>> result.verdict, result.direction
    ('effect', 'chase')
    """
    inquiry = Inquiry.of(
        community,
        method=method,
        features=features,
        timed_features=timed_features,
        window=window,
        horizon=horizon,
        negligible=negligible,
        seed=seed,
        **paper_options,
    )
    rule = choose_rule(community, badge, action, threshold, kind)
    return _run(inquiry, [rule], workers, cluster)[0]


def all_badges(
    community: Community,
    badges: Iterable[str] | None = None,
    *,
    workers: int | None = None,
    cluster: Any = None,
    **options: Any,
) -> list[BadgeResult]:
    """`badge_influence` for every badge, or the named ones, allowing for multiple testing."""
    inquiry = Inquiry.of(community, **options)
    if badges is None:
        return _run(inquiry, rules_of(community), workers, cluster)
    if isinstance(badges, str):
        raise InputError(f"badges must be a list of names, such as [{badges!r}].")
    rules = dict.fromkeys(choose_rule(community, name) for name in badges)
    return _run(inquiry, list(rules), workers, cluster)


def testability(community: Community) -> pl.DataFrame:
    """Which badges can be tested, by which design, and how small an effect would show.

    `reason` is null for a badge that can be tested.
    """
    inquiry = Inquiry.of(community)
    rows = [
        (
            result.badge,
            result.holders,
            result.tested,
            result.method,
            result.detectable_share,
            result.reason if result.verdict == "untestable" else None,
        )
        for result in map(inquiry.result, rules_of(community))
    ]
    schema = {
        "badge": pl.String,
        "holders": pl.Int64,
        "usable": pl.Int64,
        "design": pl.String,
        "detectable_share": pl.Float64,
        "reason": pl.String,
    }
    return pl.DataFrame(rows, schema=schema, orient="row")


def _run(
    inquiry: Inquiry, rules: list[Rule], workers: int | None, cluster: Any
) -> list[BadgeResult]:
    traced = [rule for rule in rules if inquiry.can_trace(rule)]
    found = {}
    with executor(workers, cluster) as pool, step("Testing badges", len(traced)) as advance:
        for rule, result in zip(traced, pool.map(inquiry.result, traced), strict=True):
            found[rule] = result
            advance(1)
    results = [found.get(rule) or inquiry.result(rule) for rule in rules]
    if not all(rule.hypothetical for rule in rules):
        described = profiles(inquiry.community, inquiry.roster)
        results = [replace(each, profile=described.get(each.badge, {})) for each in results]
    return adjust(results)
