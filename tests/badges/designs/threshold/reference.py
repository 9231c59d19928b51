"""The equations of docs/method.md, as plain loops over lists of times.

It covers a count rule on a whole history with exact times and nothing that looks like a badge.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

PAUSE, SECOND = 2 / 24, 1 / 86_400


def sitting_end(times, count):
    while count < len(times) and times[count] - times[count - 1] <= PAUSE:
        count += 1
    return count


def has_stopped(times, end):
    return end - times[-1] > 3 * (times[-1] - times[0]) / max(len(times) - 1, 1)


def last_sitting(times, count, end):
    return has_stopped(times, end) and sitting_end(times, count) == len(times)


def excess(outcome, people, target, reference, foreseen=lambda count: 0.0):
    """The estimate, its baseline and its sampling error. `target` has a weight for each count."""
    counts = [*target, *reference]
    y = np.array(
        [[outcome(p, c) if len(p) >= c else np.nan for c in counts] for p in people], float
    )
    n, rate = np.sum(~np.isnan(y), axis=0), np.nanmean(y, axis=0)
    a = np.array([target.get(count, 0.0) for count in counts])
    known = np.array([foreseen(count) for count in counts])
    fitted = a == 0
    x = np.vander(np.log(counts) - np.average(np.log(counts), weights=abs(a)), 3, increasing=True)
    prior = np.diag(np.array([5, 5, 0.25]) ** -2.0)

    def loss(beta):
        odds = known + x @ beta
        return (n * fitted) @ (np.logaddexp(0, odds) - rate * odds) + beta @ prior @ beta / 2

    p = expit(known + x @ minimize(loss, np.zeros(3), method="BFGS", jac="3-point", tol=1e-10).x)
    h = np.linalg.solve(x.T * (n * fitted * p * (1 - p)) @ x + prior, (a * p * (1 - p)) @ x)
    residuals = np.nan_to_num(y - rate)
    products = residuals.T @ residuals + 1e-9 * np.eye(len(counts))
    correlation = products / np.sqrt(np.outer(np.diag(products), np.diag(products)))
    q = np.where(fitted, p, (p + rate) / 2)
    spread = (a / n - fitted * (x @ h)) * np.sqrt(n * q * (1 - q))
    return a @ (rate - p), a @ p, np.sqrt(spread @ correlation @ spread + h @ prior @ h)


def place(gap, total):
    ahead = total - gap
    edges = 0.6 ** min(gap, 39), 0.6 ** min(ahead, 39), gap == 1, ahead == 1
    return [np.log(gap), np.log(ahead), gap / total, *edges]


def so_far(times, count):
    start = count
    while start > 1 and times[start - 1] - times[start - 2] <= PAUSE:
        start -= 1
    return start == 1, count - start


def ending_chances(spans):
    seen = {}
    for times, counts in spans:
        for count in counts:
            seen.setdefault(so_far(times, count), []).append(sitting_end(times, count) == count)
    overall = (sum(map(sum, seen.values())) + 0.5) / (sum(map(len, seen.values())) + 1)
    return {kind: (sum(ends) + overall) / (len(ends) + 1) for kind, ends in seen.items()}


def timing_terms(people, threshold, zone, reach):
    """The step, the approach and the aftermath, for a zone of at most eight counts."""
    spans = [(p, range(1, min(len(p), threshold + reach))) for p in people if len(p) >= 3]
    chance = ending_chances(spans)
    tables = []
    for times, gaps in spans:
        offset, holder = np.array(gaps) - threshold, len(times) >= threshold
        approach, aftermath = (-zone <= offset) & (offset < 0), (offset >= 0) & (offset < zone)
        wait = np.diff(times)[: len(gaps)] + SECOND
        pauses = np.array([chance[so_far(times, gap)] for gap in gaps])
        marks = offset >= 0, approach & holder, aftermath, approach & (not holder)
        places = [place(gap, len(times)) for gap in gaps]
        table = np.column_stack([*marks, places, wait / wait.mean() - pauses / pauses.mean()])
        for side in (approach, aftermath):
            table[side] = table[side].mean(axis=0) if side.any() else 0
        tables.append(table - table.mean(axis=0))
    x, y = np.vstack(tables)[:, :-1], np.vstack(tables)[:, -1]
    return np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)[:3]


def actions_by(times, moment):
    return sum(time <= moment for time in times)


def price_of_time(holders, threshold, zone, horizon, end):
    return np.mean(
        [
            actions_by(times, times[count] + horizon)
            - actions_by(times, times[count - 1] + horizon)
            for times in holders
            for count in range(threshold - zone, min(threshold + zone + 1, len(times)))
            if times[count - 1] + horizon <= end
        ]
    )


def from_stops(people, threshold, zone, reach, horizon, end, quitting):
    """Actions per holder from the stops within the zone. `quitting` is the effect on `stopping`."""
    holders = [times for times in people if len(times) >= threshold]
    due = [actions_by(times, times[threshold - 1] + horizon) for times in holders]
    near = range(threshold - zone, threshold + zone)
    target = {count: np.mean(np.array(due) >= count) for count in near}
    clear = [count for count in range(2, threshold + reach) if count not in near]
    chance = ending_chances([(p, range(2, min(len(p) + 1, threshold + reach))) for p in people])

    def foreseen(count):
        ends = [chance[so_far(times, count)] for times in people if len(times) >= count]
        return np.log((sum(ends) + 0.5) / (len(ends) + 1))

    stops, usual, _ = excess(
        lambda times, count: len(times) == count and has_stopped(times, end),
        people,
        target,
        clear,
        foreseen,
    )
    stay = [sitting_end(times, threshold) < len(times) for times in holders]
    worth = np.mean(np.array(due)[stay]) - threshold
    time = price_of_time(holders, threshold, zone, horizon, end)
    price = min((1 - time) * sum(target.values()) / usual, worth)
    return -price * stops - (worth - price) * np.clip(stops, 0, max(quitting, 0))


def pause_scores(times, gaps):
    """The measure `sittings` of each gap, and then its place."""
    roots = np.sqrt([max(times[gap] - times[gap - 1], SECOND) for gap in gaps])
    pause = roots**2 > PAUSE
    scores = np.where(pause, 2 * (roots / roots[pause].mean() - 1), 0) if pause.any() else 0 * roots
    return np.column_stack([scores, [place(gap, len(times)) for gap in gaps]])


def changes_of_pace(people, threshold, window, reach):
    """Each holder's mean score after the award less before it, with the drift taken off."""
    guard, centred, changes = threshold - 1 - window, [], []
    for times in people:
        last, clear = min(len(times), threshold + reach), guard * (len(times) >= threshold)
        for side in (range(1, min(threshold - clear, last)), range(threshold + clear, last)):
            if len(side) and last >= 3:
                rows = pause_scores(times, side)
                centred.append(rows - rows.mean(axis=0))
        if last > threshold:
            rows = pause_scores(times, range(threshold - window, min(last, threshold + window)))
            changes.append(rows[window:].mean(axis=0) - rows[:window].mean(axis=0))
    centred, changes = np.vstack(centred), np.array(changes)
    drift = np.linalg.lstsq(centred[:, 1:], centred[:, 0])[0]
    return changes[:, 0] - changes[:, 1:] @ drift


def placebo_error(outcome, people, threshold, reference, clear):
    """Of the excess at `threshold`, where no divisor of it makes a class that stands out."""
    odds = []
    for count in clear:
        moved = [each + count - threshold for each in reference]
        moved = [each for each in moved if each in clear]
        if min(sum(each < count for each in moved), sum(each > count for each in moved)) >= 2:
            estimate, baseline, error = excess(outcome, people, {count: 1.0}, moved)
            odds.append(np.array([estimate, error]) / (baseline * (1 - baseline)))
    estimates, errors = np.transpose(odds)
    variance = (np.sum(estimates**2 / errors**2) - len(odds)) / np.sum(errors**-2)
    baseline = excess(outcome, people, {threshold: 1.0}, reference)[1]
    return np.sqrt(max(variance, 0)) * baseline * (1 - baseline)
