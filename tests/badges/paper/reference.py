"""The paper's methods, one user at a time, in plain NumPy and SciPy.

The fast routines are tested and timed against these. A user is (times, opens, award, closes).
"""

import numpy as np
from scipy.special import digamma, expit, gammaln, polygamma, xlogy
from scipy.stats import chi2

from earnest.badges.paper.windows import Windows


def users_of(times, windows):
    return [
        (times[first:last], opens, anchor, closes)
        for first, last, opens, anchor, closes in zip(
            windows.first, windows.last, windows.opens, windows.anchor, windows.closes, strict=True
        )
    ]


def windows_of(users):
    """The flat times and the `Windows` that the fast routines take."""
    traces, opens, anchor, closes = zip(*users, strict=True)
    last = np.cumsum([len(times) for times in traces])
    first = np.concatenate([[0], last[:-1]])
    return np.concatenate(traces).astype(float), Windows(
        users=np.arange(len(users)),
        opens=np.array(opens, float),
        anchor=np.array(anchor, float),
        closes=np.array(closes, float),
        first=first,
        split=first + [np.sum(np.array(times) <= award) for times, _, award, _ in users],
        last=last,
    )


def log_likelihood_ratio(times, opens, award, closes):
    """For one award, or an array of virtual ones."""
    before = np.searchsorted(times, award, side="right")
    after = len(times) - before
    return (
        xlogy(before, before / (award - opens))
        + xlogy(after, after / (closes - award))
        - xlogy(len(times), len(times) / (closes - opens))
    )


def chi2_p_value(user):
    return chi2.sf(2 * log_likelihood_ratio(*user), df=1)


def bootstrap_p_value(user, fractions, margin):
    """`fractions` place the virtual badges along the time outside the margin."""
    times, opens, award, closes = user
    stop, resume = award - margin, award + margin
    before, after = max(stop - opens, 0), max(closes - resume, 0)
    if before + after == 0:
        return 1.0
    places = fractions * (before + after)
    early = opens + places[places < before]
    late = resume + places[places >= before] - before
    virtual = []
    if len(early):
        virtual.append(log_likelihood_ratio(times[times <= stop], opens, early, stop))
    if len(late):
        own = times[(times >= resume) & (times > award)]
        virtual.append(log_likelihood_ratio(own, resume, late, closes))
    rivals = np.sum(np.concatenate(virtual) >= log_likelihood_ratio(*user) - 1e-9)
    return (1 + rivals) / (1 + len(fractions))


def log_marginal(count, length, alpha, beta):
    return (
        alpha * np.log(beta)
        - (alpha + count) * np.log(length + beta)
        + gammaln(alpha + count)
        - gammaln(alpha)
    )


def stretches(user):
    """(count, length) of the whole window, and of each side."""
    times, opens, award, closes = user
    before = np.sum(times <= award)
    return [
        (len(times), closes - opens),
        (before, award - opens),
        (len(times) - before, closes - award),
    ]


def poisson_posterior(user, laws, prior):
    """The user's chance of influence and their evidence. `laws` holds three (alpha, beta)."""
    whole, before, after = (
        log_marginal(*stretch, *law) for stretch, law in zip(stretches(user), laws, strict=True)
    )
    same, changed = np.log1p(-prior) + whole, np.log(prior) + before + after
    return expit(changed - same), np.logaddexp(same, changed)


def poisson_fit(users, features, influenced, tolerance=1e-6):
    """EM with a logistic prior, from first responsibilities. Each round takes one Newton step."""
    data = list(zip(*map(stretches, users), strict=True))
    rows = [np.append(1.0, row) for row in features]
    ridge = np.array([1e-3] + [1.0] * features.shape[1])
    weights, objective = np.zeros(len(ridge)), -np.inf
    laws = [np.array([1.0, sum(t for _, t in own) / sum(n for n, _ in own)]) for own in data]
    for steps in [6] + [1] * 499:
        for _ in range(steps):
            members = [1 - influenced, influenced, influenced]
            laws = [_gamma_step(*each) for each in zip(data, members, laws, strict=True)]
        gradient, hessian = -ridge * weights, -np.diag(ridge)
        for row, label in zip(rows, influenced, strict=True):
            chance = expit(weights @ row)
            gradient += (label - chance) * row
            hessian -= chance * (1 - chance) * np.outer(row, row)
        weights = weights - np.linalg.solve(hessian, gradient)
        influenced, evidence = np.transpose(
            [
                poisson_posterior(user, laws, expit(weights @ row))
                for user, row in zip(users, rows, strict=True)
            ]
        )
        objective, previous = evidence.sum() - ridge @ weights**2 / 2, objective
        if objective - previous < tolerance * len(users):
            break
    return influenced, objective


def _gamma_step(data, weights, law):
    alpha, beta = law
    gradient, hessian = np.zeros(2), np.zeros((2, 2))
    by_count = polygamma(1, alpha + np.array([count for count, _ in data])) - polygamma(1, alpha)
    for (count, length), weight, bend in zip(data, weights, by_count, strict=True):
        span = length + beta
        by_alpha = np.log(beta / span) + digamma(alpha + count) - digamma(alpha)
        mixed = 1 / beta - 1 / span
        gradient += weight * np.array([by_alpha, alpha / beta - (alpha + count) / span])
        hessian += weight * np.array(
            [[bend, mixed], [mixed, (alpha + count) / span**2 - alpha / beta**2]]
        )
    # In logs, so that both stay positive.
    curvatures, axes = np.linalg.eigh(hessian * np.outer(law, law) + np.diag(gradient * law))
    step = axes @ (axes.T @ (gradient * law) / np.abs(curvatures))
    return law * np.exp(step / max(1, np.abs(step).max()))


def gaussian_fit(features, groups, concentration, shrinkage, start, tolerance=1e-6):
    """EM for the mixture with priors per group. `start` has shape (users, clusters)."""
    shares, objective = start, -np.inf
    clusters, size = start.shape[1], features.shape[1]
    for _ in range(500):
        mixing, means = concentration.copy(), np.zeros((clusters, size))
        for row, group, share in zip(features, groups, shares, strict=True):
            mixing[:, group] += share
            means += np.outer(share, row)
        mixing /= mixing.sum(axis=0)
        means /= shares.sum(axis=0)[:, None]
        covariances = np.array([shrinkage * np.eye(size)] * clusters)
        for row, share in zip(features, shares, strict=True):
            for cluster, mean in enumerate(means):
                covariances[cluster] += share[cluster] * np.outer(row - mean, row - mean)
        covariances /= shares.sum(axis=0)[:, None, None] + shrinkage

        precisions, determinants = np.linalg.inv(covariances), np.linalg.det(covariances)
        heights = 1 / np.sqrt((2 * np.pi) ** size * determinants)
        joint = np.empty_like(shares)
        for user, (row, group) in enumerate(zip(features, groups, strict=True)):
            for cluster, mean in enumerate(means):
                distance = (row - mean) @ precisions[cluster] @ (row - mean)
                density = heights[cluster] * np.exp(-distance / 2)
                joint[user, cluster] = mixing[cluster, group] * density
        shares = joint / joint.sum(axis=1, keepdims=True)
        penalty = np.log(determinants).sum() + np.trace(precisions, axis1=1, axis2=2).sum()
        belief = xlogy(concentration, mixing).sum() - shrinkage * penalty / 2
        objective, previous = np.log(joint.sum(axis=1)).sum() + belief, objective
        if objective - previous < tolerance * len(features):
            break
    return shares, objective
