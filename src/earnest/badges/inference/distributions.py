"""What is needed of `scipy.stats`, which takes longer to import than a small analysis to run."""

import numpy as np
from scipy.special import betaln, gammaln

from earnest.arrays import Floats


def normal_log_density(points: Floats) -> Floats:
    """Of independent standard normals: a point to a row."""
    return np.asarray((-(points**2) / 2 - np.log(np.sqrt(2 * np.pi))).sum(axis=1))


def t_log_density(points: Floats, shape: Floats, freedom: float) -> Floats:
    """Of a multivariate t about zero: a point to a row."""
    size, (scales, axes) = len(shape), np.linalg.eigh(shape)
    distances = np.square(points @ (axes / np.sqrt(scales))).sum(axis=1)
    level = gammaln((freedom + size) / 2) - gammaln(freedom / 2)
    level -= (size * np.log(freedom * np.pi) + np.log(scales).sum()) / 2
    return np.asarray(level - (freedom + size) / 2 * np.log1p(distances / freedom))


def t_draws(shape: Floats, freedom: float, count: int, random: np.random.Generator) -> Floats:
    spread = np.sqrt(random.chisquare(freedom, count) / freedom)
    return random.multivariate_normal(np.zeros(len(shape)), shape, count) / spread[:, None]


def fisher_p_value(seen: int, total: int, marked: int, drawn: int) -> float:
    """The chance that `seen` or more of those `drawn` from a `total` are among the `marked`."""

    def log_ways(among: int, chosen: Floats | int) -> Floats:
        return np.asarray(-np.log(among + 1) - betaln(among - chosen + 1, chosen + 1))

    counts = np.arange(max(seen, marked + drawn - total, 0), min(marked, drawn) + 1.0)
    ways = log_ways(marked, counts) + log_ways(total - marked, drawn - counts)
    return min(float(np.exp(ways - log_ways(total, drawn)).sum()), 1.0)


def false_discovery_rates(p_values: Floats) -> Floats:
    """By Benjamini and Hochberg."""
    order, rates = np.argsort(p_values), np.empty(len(p_values))
    scaled = p_values[order] * (len(order) / np.arange(1, len(order) + 1))
    rates[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return rates.clip(0, 1)
