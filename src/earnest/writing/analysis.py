"""From badges to verdicts on their writing, on the people and windows of the placebo method."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from earnest.arrays import Ints
from earnest.badges.designs.panels import on_panel
from earnest.badges.events.badge import Badge
from earnest.badges.events.log import EventLog
from earnest.badges.inference.verdict import holm
from earnest.badges.windows.anchors import lay_out
from earnest.badges.windows.layout import People
from earnest.community import Community
from earnest.effort import NoWordsError
from earnest.effort.estimates import EffortEstimates
from earnest.effort.labour.estimates import Labour
from earnest.execution import step
from earnest.options.effort import EffortOptions, Language
from earnest.options.running import Threaded
from earnest.options.studies import WritingOptions
from earnest.rules import Rule
from earnest.writing.changes import CHEAPER, MEASURES, NoTexts, Writing
from earnest.writing.contrast import Series, change_at_award
from earnest.writing.measures import KEYS, measured, written

_MOST_PEOPLE = 10_000  # of the holders, and as many of the others; more would add little but time


def compare_writing(
    log: EventLog, rules: Sequence[Rule], options: WritingOptions, labour: Labour | None = None
) -> list[Writing]:
    """All the badges' measures share one false-alarm rate."""
    estimates, results = _estimates(log.community, options, labour), []
    with step("Comparing writing", len(rules)) as advance:
        for rule in rules:
            with on_panel(Badge(log, rule)) as badge:
                results.append(_compare(badge, estimates, options))
            advance(1)
    p_values = np.array([p for result in results for p in result.measures["p_value"]])
    q_values = np.split(holm(p_values), np.cumsum([len(each.measures) for each in results]))
    return [
        replace(result, measures=result.measures.with_columns(q_value=pl.Series(own)))
        for result, own in zip(results, q_values, strict=False)
    ]


def _compare(
    badge: Badge, estimates: Callable[[str], pl.DataFrame], options: WritingOptions
) -> Writing:
    rule = badge.rule
    nothing = Writing(rule=rule, measures=pl.DataFrame(schema=MEASURES))
    if badge.traced and not rule.cumulative:
        return replace(nothing, obstacle=NoTexts.NO_LAST_FEW)
    if obstacle := badge.approach_obstacle:
        return replace(nothing, obstacle=obstacle)

    treatment = badge.treatment
    layout = lay_out(treatment, options.window)
    sample = _sample(layout.people)
    people = pl.DataFrame(
        {
            "person": sample,
            "user": treatment.traces.roster.users.gather(layout.people.user[sample]),
            "shift": layout.people.shift[sample],
        }
    )
    most = int(layout.people.last[sample].max(initial=0))
    writing = written(badge.log.community, str(rule.action), people["user"], most)
    if writing is None:
        return replace(nothing, obstacle=NoTexts.NOT_WRITING)

    texts = measured(writing, estimates, options.workers).join(
        people, on="user", maintain_order="left"
    )
    person, nth, shift = (texts[name].to_numpy() for name in ("person", "nth", "shift"))
    awards, placebos, rows = layout.awards(), layout.placebos(), []
    for name in (name for name in CHEAPER if name in texts):
        values = texts[name].cast(pl.Float64).to_numpy()
        random = np.random.default_rng([options.seed, 8])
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


def _estimates(
    community: Community, options: WritingOptions, labour: Labour | None
) -> Callable[[str], pl.DataFrame]:
    """Gives the `minutes` and `effort` of posts or comments. ASTAN has no sampling noise."""
    minutes = cache(lambda: labour or Labour.of(community, options.workers))

    @cache
    def of(kind: str) -> pl.DataFrame:
        is_comment, shared = kind == "comment", options.of(Language) | options.of(Threaded)
        timed = minutes().texts.filter(is_comment=is_comment).select(*KEYS, minutes="by_form")
        try:
            chosen = EffortOptions(model="astan", comments=is_comment, **shared)
            found = EffortEstimates.without_minutes(community, chosen)
        except NoWordsError:
            return timed
        scores = (found.comments if is_comment else found.posts).select(
            "user", "time", "effort", id=kind
        )
        return timed.join(scores, on=KEYS, how="left", nulls_equal=True, maintain_order="left")

    return of
