"""From badges to verdicts on their writing, on the people and windows of the placebo method."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from earnest.arrays import Ints
from earnest.badges import refusals
from earnest.badges.inquiry import Inquiry
from earnest.badges.multiplicity import holm
from earnest.badges.placebo.anchors import lay_out
from earnest.badges.placebo.layout import People
from earnest.badges.result import Refusal
from earnest.badges.rules import Rule, choose_rule
from earnest.community import Community
from earnest.effort import NoWordsError, contribution_effort
from earnest.execution import step
from earnest.studies.writing.contrast import Series, change_at_award
from earnest.studies.writing.measures import measured, written
from earnest.studies.writing.result import CHEAPER, MEASURES, WritingResult

_MOST_PEOPLE = 10_000  # of the holders, and as many of the others; more would add little but time


def badge_writing(
    community: Community,
    badge: str | None = None,
    *,
    action: str | None = None,
    threshold: float | None = None,
    kind: str | None = None,
    window: int | None = None,
    language: str = "english",
    seed: int = 0,
    workers: int | None = None,
) -> WritingResult:
    """Do holders write shorter, lower-scored or more repetitive texts as they near the award?

    The options are those of `badge_influence`, and `language` that of `contribution_effort`.
    """
    inquiry = Inquiry.of(community, window=window, seed=seed)
    rule = choose_rule(community, badge, action, threshold, kind)
    return compare_writing(inquiry, [rule], language=language, workers=workers)[0]


def compare_writing(
    inquiry: Inquiry, rules: Iterable[Rule], *, language: str, workers: int | None
) -> list[WritingResult]:
    """`badge_writing` for several badges, whose measures all share one false-alarm rate."""
    effort, rules, results = _effort(inquiry.community, language, workers), list(rules), []
    with step("Comparing writing", len(rules)) as advance:
        for rule in rules:
            results.append(_compare(inquiry, rule, effort, workers))
            advance(1)
    p_values = np.array([p for result in results for p in result.measures["p_value"]])
    q_values = np.split(holm(p_values), np.cumsum([len(each.measures) for each in results]))
    return [
        replace(result, measures=result.measures.with_columns(q_value=pl.Series(own)))
        for result, own in zip(results, q_values, strict=False)
    ]


def _compare(
    inquiry: Inquiry, rule: Rule, effort: Callable[[str], pl.DataFrame], workers: int | None
) -> WritingResult:
    nothing = WritingResult(badge=rule.badge, measures=pl.DataFrame(schema=MEASURES))
    case = inquiry.case(rule)
    if isinstance(case, Refusal):
        return replace(nothing, obstacle=case.reason)
    if rule.kind == "streak":
        return replace(nothing, obstacle="A streak has no last few texts to compare.")
    if refusal := refusals.of_records(case) or refusals.of_kind(rule):
        return replace(nothing, obstacle=refusal.reason)

    layout = lay_out(case, inquiry.settings.window)
    sample = _sample(layout.people)
    people = pl.DataFrame(
        {
            "person": sample,
            "user": case.traces.roster.users.gather(layout.people.user[sample]),
            "shift": layout.people.shift[sample],
        }
    )
    most = int(layout.people.last[sample].max(initial=0))
    writing = written(case.community, str(rule.action), people["user"], most)
    if writing is None:
        return replace(nothing, obstacle="The data hold no post or comment for these actions.")

    texts = measured(writing, effort, workers).join(people, on="user", maintain_order="left")
    person, nth, shift = (texts[name].to_numpy() for name in ("person", "nth", "shift"))
    awards, placebos, rows = layout.awards(), layout.placebos(), []
    for name in (name for name in CHEAPER if name in texts):
        values = texts[name].cast(pl.Float64).to_numpy()
        random = np.random.default_rng([inquiry.settings.seed, 8])
        found = change_at_award(
            Series.of(person, nth, nth + shift, values), awards, placebos, random
        )
        if found:
            facts = {"expected": found.approach - found.change, "spread": np.nanstd(values)}
            rows.append({"measure": name, **found._asdict(), **facts})
    measures = pl.DataFrame(rows, schema=MEASURES)
    return replace(nothing, kind=writing.kind, window=layout.window, measures=measures)


def _sample(people: People) -> Ints:
    groups = np.flatnonzero(people.holder), np.flatnonzero(~people.holder)
    return np.concatenate([rows[:: 1 + len(rows) // _MOST_PEOPLE] for rows in groups])


def _effort(
    community: Community, language: str, workers: int | None
) -> Callable[[str], pl.DataFrame]:
    """Gives the `id` and `effort` of posts or comments, by ASTAN: no sampler, so no noise."""

    @cache
    def scores(kind: str) -> pl.DataFrame:
        try:
            found = contribution_effort(
                community,
                model="astan",
                language=language,
                comments=kind == "comment",
                workers=workers,
            )
        except NoWordsError:
            return pl.DataFrame(schema={"id": pl.String, "effort": pl.Float64})
        return (found.comments if kind == "comment" else found.posts).select("effort", id=kind)

    return scores
