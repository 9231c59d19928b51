"""The event study, and the other tables that let an analyst see what the test saw."""

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints
from earnest.badges.designs.threshold.evidence import Evidence
from earnest.badges.designs.threshold.null import Scores
from earnest.badges.events.traces import Traces
from earnest.badges.events.treatment import Treatment
from earnest.badges.findings import curve
from earnest.badges.outcomes.pace import PLACE, RATE
from earnest.badges.windows.layout import Layout, Windows
from earnest.community.days import dates

_MOST_WINDOWS = 10_000
_DAYS = 30
_EXAMPLES = 3


def event_study(treatment: Treatment, evidence: Evidence) -> pl.DataFrame:
    return pl.concat([_by_actions(evidence), _by_days(treatment.traces, evidence.layout)])


def _by_actions(evidence: Evidence) -> pl.DataFrame:
    """Pace relative to each holder's own mean, against the drift that the placebos show."""
    layout = evidence.layout
    windows = _thinned(layout.awards(2 * layout.window))
    gaps = evidence.pace.gaps(windows)
    before, after = windows.anchor - windows.opens, windows.closes - windows.resumes
    row = np.repeat(np.arange(len(windows)), before + after)
    offset = np.arange(len(row)) - (np.cumsum(before + after) - after)[row]
    points_a_side = int(np.clip(np.sqrt(len(windows)) / 3, 4, 12))
    width = -(-max(before.max(), after.max()) // points_a_side)
    unit = evidence.contrast.units[RATE]
    slowness = pl.col("score") / unit
    points = (
        pl.DataFrame(
            {
                "row": row,
                "bin": offset // width,
                "offset": offset + 0.5,
                "score": gaps[:, RATE],
                "drift": gaps[:, PLACE] @ evidence.drift.slopes[:, RATE] / unit,
            }
        )
        .group_by("bin", "row", maintain_order=True)
        .agg(pl.col("offset").mean(), slowness.mean(), pl.col("drift").mean())
        .group_by("bin", maintain_order=True)
        .agg(
            pl.col("offset", "score", "drift").mean(),
            margin=1.96 * pl.col("score").std() / pl.len().sqrt(),
            people=pl.len(),
        )
        .filter(pl.col("people") >= max(10, len(windows) // 10))
        .sort("bin")
    )
    at, score, drift, margin = points.select("offset", "score", "drift", "margin").to_numpy().T
    # The drift may be misjudged as a whole, by half of its error on each side of the award.
    margin = np.hypot(margin, 1.96 * evidence.bandwidths[0].changes["rate"].centre_error / 2)
    return curve("actions", at, *np.exp(-np.array([score, drift, drift + margin, drift - margin])))


def _by_days(traces: Traces, layout: Layout) -> pl.DataFrame:
    """The percentage of a user's actions within a month of the anchor that fall on each day."""
    awards, placebos = _thinned(layout.awards()), _thinned(layout.placebos())
    observed, usual = (_daily(traces, layout, each) for each in (awards, placebos))
    weights = _balance(placebos.level, layout.run_up)
    mean = weights @ usual
    # A person's placebos overlap in time, so they count as one.
    people = len(np.unique(placebos.person))
    margin = 1.96 * np.sqrt(weights @ (usual - mean) ** 2 * (1 / len(awards) + 1 / people))
    offset = np.arange(-_DAYS, _DAYS + 1.0)
    return curve(
        "days", offset, observed.mean(axis=0), mean, np.maximum(mean - margin, 0), mean + margin
    )


def _daily(traces: Traces, layout: Layout, windows: Windows) -> Floats:
    users = layout.people.user[windows.person]
    anchor = traces.time_of(users, windows.anchor)
    edges = np.arange(-_DAYS - 0.5, _DAYS + 1)
    counts = np.diff([traces.count_by(users, anchor + edge) for edge in edges], axis=0).T
    return np.asarray(100 * counts / counts.sum(axis=1, keepdims=True))


def _balance(levels: Ints, run_up: int) -> Floats:
    """Weights under which the placebos below and above the threshold centre on it."""
    distance, below = np.abs(np.log(np.maximum(run_up + levels, 1) / run_up)), levels < 0
    weights = np.ones(len(levels))
    for side in (below, ~below):
        weights[side] = 1 / (distance[side].sum() + 1e-9)
    return np.asarray(weights / weights.sum())


def _thinned(windows: Windows) -> Windows:
    return windows[:: 1 + len(windows) // _MOST_WINDOWS]


def window_table(treatment: Treatment, layout: Layout, scores: Scores) -> pl.DataFrame:
    """Every award and placebo: its window, and its change in log pace and in deviations."""
    compared, parts = scores.contrast, []
    for changes, standard, weights in (
        (compared.awards, scores.awards, np.ones(len(scores.awards))),
        (compared.placebos, scores.placebos, scores.weights),
    ):
        windows = changes.windows
        opens, anchor, closes = layout.times(treatment.traces, windows)
        columns = {
            "user": treatment.traces.roster.users.gather(layout.people.user[windows.person]),
            "placebo": windows.level != 0,
            "level": windows.level,
            "weight": weights,
            "opens": dates(opens),
            "anchor": dates(anchor),
            "closes": dates(closes),
            "before": windows.anchor - windows.opens,
            "after": windows.closes - windows.resumes,
            "change": changes.change @ scores.mix,
            "statistic": standard,
        }
        parts.append(pl.DataFrame(columns))
    return pl.concat(parts)


def timelines(treatment: Treatment, layout: Layout, members: pl.DataFrame) -> pl.DataFrame:
    """The actions of the holders who were most, and least, likely moved."""
    traces, awards = treatment.traces, layout.awards(2 * layout.window)
    awards = awards[np.unique(awards.person, return_index=True)[1]]
    awards = awards[awards.information >= np.median(awards.information)]
    ranked = (
        pl.DataFrame({"user": traces.roster.users.gather(layout.people.user[awards.person])})
        .with_row_index("row")
        .join(members.select("user", "probability").drop_nulls(), on="user")
        .sort("probability", "user", descending=[True, False])
    )
    shown = pl.concat([ranked.head(_EXAMPLES), ranked.slice(_EXAMPLES).tail(_EXAMPLES)])
    parts = []
    for row, name, probability in shown.iter_rows():
        person = awards.person[row]
        nth = np.unique(np.linspace(awards.opens[row], awards.closes[row], 200).round()).astype(int)
        times = traces.time_of(
            np.full(len(nth) + 1, layout.people.user[person]), np.append(nth, awards.anchor[row])
        )
        columns = {"day": times[:-1] - times[-1], "count": nth + layout.people.shift[person]}
        parts.append(pl.DataFrame({"user": name, **columns, "probability": probability}))
    return pl.concat(parts)
