"""How far each user has come under a rule: a count, a sum of amounts, or a streak of days."""

import numpy as np

from earnest.arrays import Floats, Ints, compiled
from earnest.badges.rules import Rule
from earnest.badges.traces import Traces


def progress(traces: Traces, rule: Rule, prior: Ints, done: Ints) -> Floats:
    """Each user's best score under the rule after their first `done` recorded actions."""
    if rule.kind in ("sum", "streak"):
        return _walk(traces, rule, done, np.inf)[1]
    return (done + np.maximum(prior, 0)).astype(float)


def meeting(traces: Traces, rule: Rule, prior: Ints) -> Ints:
    """Which recorded action first meets the rule, counting from 1; 0 if none does."""
    goal = rule.threshold or 1.0
    if rule.kind in ("sum", "streak"):
        steps, best = _walk(traces, rule, traces.counts, goal)
        return np.where(best >= goal, steps, 0)
    nth = int(np.ceil(goal)) - np.maximum(prior, 0)
    return np.where((nth >= 1) & (nth <= traces.counts), nth, 0)


def _walk(traces: Traces, rule: Rule, most: Ints, goal: float) -> tuple[Ints, Floats]:
    if rule.kind == "streak":
        return _climb(traces.offsets, traces.times, True, most, goal)
    amounts = np.zeros(len(traces.times)) if traces.amounts is None else traces.amounts
    return _climb(traces.offsets, amounts, False, most, goal)


@compiled
def _climb(
    offsets: Ints, values: Floats, streak: bool, most: Ints, goal: float
) -> tuple[Ints, Floats]:
    """Follow each user for `most` actions or up to `goal`: the actions taken, the best score."""
    steps, best = np.zeros(len(most), np.int64), np.zeros(len(most))
    for user in range(len(most)):
        score, today = 0.0, -np.inf
        for value in values[offsets[user] : offsets[user] + most[user]]:
            if not streak:
                score += value
            elif np.floor(value) != today:
                score = score + 1 if np.floor(value) == today + 1 else 1.0
                today = np.floor(value)
            steps[user] += 1
            # Ten amounts of 0.1 must reach 1.
            best[user] = max(best[user], round(score, 9))
            if best[user] >= goal:
                break
    return steps, best
