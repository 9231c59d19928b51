"""What the badge bought: net extra actions."""

import numpy as np

from earnest.arrays import Floats
from earnest.badges.case import Case
from earnest.badges.placebo.contrast import measure, weighted_mean
from earnest.badges.placebo.evidence import Evidence
from earnest.badges.placebo.layout import Layout
from earnest.badges.placebo.members import Members
from earnest.badges.placebo.mixture import DRAWS
from earnest.badges.placebo.share import Moved
from earnest.badges.result import Estimate
from earnest.badges.traces import Traces

_LARGEST_CHANGE = 3.0  # in log pace: twentyfold
_DOUBT = 0.15  # relative: real changes are not the plain steps that are assumed here
_REST = 3  # gaps after the award in which chasers may take one long break


def extra_actions(
    case: Case,
    evidence: Evidence,
    moved: Moved,
    members: Members,
    horizon: float,
    random: np.random.Generator,
) -> Estimate:
    """Summed over tested holders, from the opening of their window to `horizon` days after.

    Someone who does n actions at ρ times their usual pace would have done n / ρ in that time. The
    usual pace is the one before the award for a lift. For a chase it is the one after, once any
    slump has passed, and the slump counts against the badge. So does what quitters leave undone.
    """
    layout, traces = evidence.layout, case.traces
    people, tested = layout.people, evidence.tested
    earned = traces.time_of(people.user, people.anchor)
    later = np.maximum(traces.count_by(people.user, earned + horizon) - people.anchor, 0) * tested
    soon = np.minimum(later, layout.window)
    awards = layout.awards()
    approach = np.bincount(awards.person, awards.anchor - awards.opens, len(people))

    rate = evidence.readings[0].changes["rate"]
    if not (moved.pace_changed or moved.quit_more):
        return Estimate.of(
            random.normal(rate.mean, rate.error, DRAWS) * approach.sum()
        ).reaching_zero()
    quitting = evidence.quitting
    quitters, undone = moved.by_quitting * tested.sum(), later[tested & ~quitting.stopped]
    chance = random.normal(0, undone.std() * np.sqrt(quitters))
    extra = (chance - quitters * undone.mean()) * (1 - quitting.base_rate)
    if not moved.pace_changed:
        return Estimate.of(extra)

    # The best mix of measures is the more precise, but only the rate is about numbers of actions.
    scores = moved.mixture.scores
    mix = scores.mix * scores.contrast.units / evidence.contrast.units
    mixed = evidence.contrast.pooled(mix)
    centre = np.clip(mixed.mean, rate.mean - 2 * rate.error, rate.mean + 2 * rate.error)
    step = random.normal(centre, rate.error, DRAWS)
    share, draws = moved.by_pace, moved.mixture.draws
    both = moved.mixture.way == "both"
    # With both directions the mean change hides their size, which the mixture must then supply.
    size = draws[:, 1] if both else np.abs(step) / share
    rebound = _sequel(evidence, mix, random) / share * (not both)
    scale = share / np.mean(share)
    chased, lifted = members.chased, members.lifted
    if chased.any():
        lasting = _still_ahead(traces, layout, chased, earned + horizon, float(np.median(size)))
        hurried = (chased @ approach) * _gain(size + rebound) * random.uniform(lasting, 1, DRAWS)
        hurried *= 1 - _given_back(traces, layout, chased, random)
        extra += scale * (hurried + (chased @ soon) * _gain(rebound))
    if lifted.any():
        extra += scale * (lifted @ soon) * _gain(size)
        extra += scale * (lifted @ (later - soon)) * _gain(np.maximum(size - rebound, 0))
    return Estimate.of(extra * random.lognormal(0, _DOUBT, DRAWS))


def _gain(log_pace: Floats) -> Floats:
    """The fraction of actions done at that pace that would not have been done otherwise."""
    return -np.expm1(-np.clip(log_pace, -_LARGEST_CHANGE, _LARGEST_CHANGE))


def _sequel(evidence: Evidence, mix: Floats, random: np.random.Generator) -> Floats:
    """Draws of the mean slowdown one window after the award, or zeros if none stands out."""
    windows, compared = evidence.layout.sequel(), evidence.contrast
    if evidence.layout.period or len(windows) < 10:
        return np.zeros(DRAWS)
    changes = measure(evidence.pace, evidence.drift, windows)
    mean, influence = weighted_mean(changes.change @ mix, changes.information, changes.windows)
    error = np.hypot(np.linalg.norm(influence), compared.pooled(mix).centre_error)
    return np.asarray(random.normal(mean, error, DRAWS) * (abs(mean) > 2.5 * error))


def _given_back(
    traces: Traces, layout: Layout, chased: Floats, random: np.random.Generator
) -> Floats:
    """Draws of the part of the time that chasers saved and then spent on a break after the award.

    The measures of pace tame long gaps, so one long break needs plain durations to be seen.
    """
    awards = layout.awards()
    awards = awards[awards.closes - awards.resumes >= 2 * _REST]
    if len(awards) < 10:
        return np.zeros(DRAWS)
    users, weights = layout.people.user[awards.person], chased[awards.person] + 1e-12
    opens, earned, closes = layout.times(traces, awards)
    resumes, rested = (traces.time_of(users, awards.resumes + gaps) for gaps in (0, _REST))
    usual = (closes - rested) / (awards.closes - awards.resumes - _REST)
    lost = rested - resumes - _REST * usual
    # Unweighted, this has a mean of zero if the gaps after the award are alike.
    part = lost / (closes - resumes + 1e-9)
    if part.mean() < 3 * part.std() / np.sqrt(len(part)):
        return np.zeros(DRAWS)
    saved = (awards.anchor - awards.opens) * usual - (earned - opens)
    weights /= closes - opens + 1e-9
    resamples = random.exponential(size=(DRAWS, min(len(weights), 5000)))
    lost, saved = (resamples @ (weights * each)[: resamples.shape[1]] for each in (lost, saved))
    return np.asarray(np.clip(lost / np.maximum(saved, 1e-9), 0, 1.25))


def _still_ahead(
    traces: Traces, layout: Layout, chased: Floats, deadline: Floats, size: float
) -> float:
    """The part of chasers' lead that remains if hurrying also brings their leaving forward.

    The data cannot tell whether it does, so the estimate spans both accounts.
    """
    awards = layout.awards()
    rows = awards[np.unique(awards.person, return_index=True)[1]]
    opens, earned, _ = layout.times(traces, rows)
    users, due = layout.people.user[rows.person], deadline[rows.person]
    saved = (earned - opens) * np.expm1(min(size, _LARGEST_CHANGE))
    active = (
        traces.time_of(users, traces.counts[users]) > np.minimum(due, traces.end[users]) - saved / 2
    )
    return float(np.average(active, weights=chased[rows.person] + 1e-12))
