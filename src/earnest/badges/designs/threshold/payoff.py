"""What the badge bought: net extra actions."""

import numpy as np

from earnest.arrays import Floats
from earnest.badges.designs.threshold.contrast import measure
from earnest.badges.designs.threshold.evidence import Evidence
from earnest.badges.designs.threshold.members import Members
from earnest.badges.designs.threshold.mixture import DRAWS
from earnest.badges.designs.threshold.share import Moved
from earnest.badges.events.traces import Traces
from earnest.badges.events.treatment import Treatment
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.regression import clustered_mean
from earnest.badges.outcomes import ACTIONS
from earnest.badges.windows.layout import Layout

_LARGEST_CHANGE = 3.0  # in log pace: twentyfold
_BIAS = 0.15  # relative: real changes are not the plain steps that are assumed here
_REST = 3  # gaps after the award in which chasers may take one long break


def extra_actions(
    treatment: Treatment,
    evidence: Evidence,
    moved: Moved,
    members: Members,
    horizon: float,
    random: np.random.Generator,
) -> Effect:
    """Per tested holder, from the opening of their window to `horizon` days after.

    Someone who does n actions at ρ times their usual pace would have done n / ρ in that time. The
    usual pace is the one before the award for a lift. For a chase it is the one after, once any
    slump has passed, and the slump counts against the badge. So does what quitters leave undone.
    """
    layout, traces = evidence.layout, treatment.traces
    people, tested = layout.people, evidence.tested
    earned = traces.time_of(people.user, people.anchor)
    later = np.maximum(traces.count_by(people.user, earned + horizon) - people.anchor, 0) * tested
    soon = np.minimum(later, layout.window)
    awards = layout.awards()
    approach = np.bincount(awards.person, awards.anchor - awards.opens, len(people))

    def per_holder(draws: Floats) -> Effect:
        count = int(tested.sum())
        baseline = float(approach.sum() + later.sum() - np.median(draws)) / count
        return Effect.of_draws(ACTIONS, draws / count, baseline=baseline, people=count)

    rate = evidence.bandwidths[0].changes["rate"]
    if not (moved.pace_changed or moved.quit_more):
        return per_holder(random.normal(rate.mean, rate.error, DRAWS) * approach.sum())
    quitting = evidence.quitting
    quitters, undone = moved.by_quitting * tested.sum(), later[tested & ~quitting.stopped]
    chance = random.normal(0, undone.std() * np.sqrt(quitters))
    extra = (chance - quitters * undone.mean()) * (1 - quitting.base_rate)
    if not moved.pace_changed:
        return per_holder(extra)

    # The best mix of measures is the more precise, but only the rate is about numbers of actions.
    scores = moved.mixture.scores
    mix = scores.mix * scores.contrast.units / evidence.contrast.units
    mixed = evidence.contrast.mean_change(mix)
    centre = np.clip(mixed.mean, rate.mean - 2 * rate.error, rate.mean + 2 * rate.error)
    step = random.normal(centre, rate.error, DRAWS)
    share, draws = moved.by_pace, moved.mixture.draws
    both = moved.mixture.way == "both"
    # With both directions the mean change hides their size, which the mixture must then supply.
    size = draws[:, 1] if both else np.abs(step) / share
    rebound = _follow_up(evidence, mix, random) / share * (not both)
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
    return per_holder(extra * random.lognormal(0, _BIAS, DRAWS))


def _gain(log_pace: Floats) -> Floats:
    """The fraction of actions done at that pace that would not have been done otherwise."""
    return -np.expm1(-np.clip(log_pace, -_LARGEST_CHANGE, _LARGEST_CHANGE))


def _follow_up(evidence: Evidence, mix: Floats, random: np.random.Generator) -> Floats:
    """Draws of the mean slowdown one window after the award, or zeros if none stands out."""
    windows, compared = evidence.layout.follow_up(), evidence.contrast
    if evidence.layout.period or len(windows) < 10:
        return np.zeros(DRAWS)
    changes = measure(evidence.pace, evidence.drift, windows)
    mean, influence = clustered_mean(
        changes.change @ mix, changes.information, changes.windows.person
    )
    error = np.hypot(np.linalg.norm(influence), compared.mean_change(mix).centre_error)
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
