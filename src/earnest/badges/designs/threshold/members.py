"""What can be said of each holder and each prospect."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from earnest.arrays import Floats, Ints
from earnest.badges.designs.threshold.evidence import Evidence
from earnest.badges.designs.threshold.null import Scores
from earnest.badges.designs.threshold.share import Moved
from earnest.badges.events.treatment import Standing, Treatment
from earnest.badges.findings import Exclusion, Forecast
from earnest.badges.inference.distributions import false_discovery_rates
from earnest.badges.members.drivers import Propensity, Scaler, fit_propensity, placebo_slopes
from earnest.badges.members.features import feature_source
from earnest.badges.outcomes import STOPPING
from earnest.options.badges import DesignOptions

_QUITTING_PART = 0.2  # of a holder's false-alarm rate; the rest is for their change of pace
_LEAST_SEPARATION = 0.6  # the expected AUC under which holders' probabilities are marked
_MOST_PLACEBOS = 20_000


@dataclass(frozen=True, kw_only=True)
class Members:
    table: pl.DataFrame
    drivers: pl.DataFrame | None
    telling: bool
    predictive: bool
    forecast: Forecast


def judge_members(
    treatment: Treatment,
    evidence: Evidence,
    moved: Moved,
    options: DesignOptions,
    random: np.random.Generator,
) -> Members:
    tested, effect = np.flatnonzero(evidence.tested), moved.pace_changed or moved.quit_more
    scores, share, prospects = moved.mixture.scores, moved.share.value, treatment.listed

    size = max(scores.contrast.window, evidence.layout.window)
    known = feature_source(treatment, options)(*_openings(treatment, evidence, moved, tested, size))
    scaler = Scaler.of(known.values[: len(tested)])
    holders, hopefuls, placebos = np.split(
        scaler(known.values), [len(tested), len(tested) + len(prospects)]
    )
    sample = _placebo_sample(moved)
    person = scores.contrast.placebos.windows.person[sample]
    slopes = placebo_slopes(placebos, scores.placebos[sample], person)
    paced = np.searchsorted(tested, scores.contrast.awards.windows.person)
    changes = scores.awards - holders[paced] @ slopes

    ways = _likelihood_ratios(evidence, moved, changes)[:, tested]
    ratios = ways.sum(axis=0)
    propensity = fit_propensity(holders, ratios, share, random)
    prior, forecast = propensity.chance(holders), propensity.chance(hopefuls)
    drivers = propensity.ranking(known.names, scaler) if effect else None
    predictive = effect and propensity.predictive

    probability = prior * ratios / np.maximum(1 - prior + prior * ratios, 1e-300)
    telling = effect and _expected_auc(probability) >= _LEAST_SEPARATION
    p_values = holder_p_values(evidence, scores)[tested]
    lifted = ways[1] > ratios / 2

    reasons = evidence.layout.reasons.clone()
    users = evidence.layout.people.user
    unseen = np.searchsorted(
        treatment.holders, users[evidence.layout.people.holder & ~evidence.tested]
    )
    reasons.scatter(unseen, Exclusion.CENSORED.value)
    rows = [
        {
            "index": treatment.holders[reasons.is_not_null().to_numpy()],
            "reason": reasons.drop_nulls(),
        },
        {"index": prospects, "probability": forecast, "informative": predictive},
        {
            "index": users[tested],
            "p_value": p_values,
            "q_value": false_discovery_rates(p_values),
            "probability": probability,
            "informative": telling,
            "direction": pl.Series(["chase", "lift", None]).gather(
                np.where(telling & (probability > 0.5), lifted, 2)
            ),
        },
    ]
    columns = pl.concat([pl.DataFrame(each) for each in rows if len(each["index"])], how="diagonal")
    table = treatment.members(columns["index"].to_numpy(), **columns.drop("index").to_dict())
    later = partial(
        _forecast, options, evidence.layout.run_up - size, scaler, propensity, predictive
    )
    return Members(
        table=table, drivers=drivers, telling=telling, predictive=predictive, forecast=later
    )


def _forecast(
    options: DesignOptions,
    opens: int,
    scaler: Scaler,
    propensity: Propensity,
    predictive: bool,
    standing: Standing,
) -> dict[str, Any]:
    users = standing.prospects
    moments = _moments(standing, users, _opening(standing, users, opens))
    known = feature_source(standing, options)(users, moments)
    return {"probability": propensity.chance(scaler(known.values)), "informative": predictive}


def _likelihood_ratios(evidence: Evidence, moved: Moved, changes: Floats) -> Floats:
    """Per person, against not being moved: the evidence of chasing, of a lift and of quitting."""
    mixture, quitting = moved.mixture, evidence.quitting
    ratios = np.empty((3, len(evidence.tested)))
    ratios[0] = mixture.draws[:, 2].mean()
    ratios[1] = 1 - ratios[0]
    ratios[:2, mixture.scores.contrast.awards.windows.person] = mixture.likelihood_ratios(changes)
    ratios[2] = quitting.stopped / quitting.base_rate
    quitters = moved.by_quitting.mean() / max(moved.draws.mean(), 1e-12)
    return np.asarray(ratios * np.array([[1 - quitters], [1 - quitters], [quitters]]))


def holder_p_values(evidence: Evidence, scores: Scores) -> Floats:
    """Per person: how often someone at a placebo changes pace as much, or stops."""
    quitting = evidence.quitting
    by_pace = np.ones(len(evidence.tested))
    by_pace[scores.contrast.awards.windows.person] = scores.p_values()
    if evidence.shows(STOPPING) > 0:
        # Where the badge makes people stop, stopping is the most extreme change of all.
        return quitting.base_rate + (1 - quitting.base_rate) * by_pace * ~quitting.stopped
    by_quitting = np.where(quitting.stopped, quitting.base_rate / _QUITTING_PART, 1.0)
    return np.asarray(np.minimum(by_pace / (1 - _QUITTING_PART), by_quitting).clip(max=1))


def _placebo_sample(moved: Moved) -> slice:
    return slice(None, None, 1 + len(moved.mixture.scores.placebos) // _MOST_PLACEBOS)


def _openings(
    treatment: Treatment, evidence: Evidence, moved: Moved, tested: Ints, size: int
) -> tuple[Ints, Floats]:
    """Tested holders, prospects and placebos, in that order, each with their window's opening."""
    layout, compared = evidence.layout, moved.mixture.scores.contrast
    people, prospects = layout.people, treatment.listed
    placebos = compared.placebos.windows[_placebo_sample(moved)]
    users = np.concatenate([people.user[tested], prospects, people.user[placebos.person]])
    # Where an award follows no action, the count at the award is itself a sign of pace.
    earned = np.where(treatment.adrift[people.user], layout.run_up, people.anchor)
    nth = np.concatenate(
        [
            np.clip(earned - size, people.first, people.anchor)[tested],
            _opening(treatment, prospects, layout.run_up - size),
            placebos.opens,
        ]
    )
    return users, _moments(treatment, users, nth)


def _opening(standing: Standing, users: Ints, count: int) -> Ints:
    """Which of each user's recorded actions brings them to the count."""
    return np.asarray(np.maximum(count - np.maximum(standing.prior[users], 0), 1))


def _moments(standing: Standing, users: Ints, nth: Ints) -> Floats:
    """Someone who has not come that far is taken as they were when last seen."""
    roster = standing.traces.roster
    latest = np.fmin(roster.days("last_seen")[users], roster.last_day)
    return np.fmin(standing.traces.time_of(users, nth), latest)


def _expected_auc(probability: Floats) -> float:
    """How well the probabilities would rank the moved above the rest, if they are calibrated."""
    ordered = np.sort(probability)
    unmoved = 1 - ordered
    pairs = ordered.sum() * unmoved.sum()
    return float(ordered @ (np.cumsum(unmoved) - unmoved / 2) / pairs) if pairs else 0.5
