"""Is the change at the launch larger than the changes at dates when nothing was launched?"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from earnest.arrays import Bools, Floats
from earnest.badges.inference import LEVEL
from earnest.badges.inference.effect import Effect
from earnest.badges.outcomes import LOG_RATE


@dataclass(frozen=True)
class Comparison:
    effect: Effect
    """The launch's change, less what was usual for a site growing as it was."""
    usual: Floats
    """The change that was usual at each date."""
    spread: Floats
    """Its standard deviation there, up to one factor."""


def compare(
    change: Floats, variance: Floats, growth: Floats, placebos: Bools, launch: int, overlap: int
) -> Comparison:
    """Set the change at the date `launch` against those at the `placebos`.

    The usual change at a date follows from the columns of `growth`. It varies by its own sampling
    `variance`, which shrinks as a site grows, and by the site's moods, which do not. All three are
    allowed for, so that an early launch can be compared with late placebos. A window spans
    `overlap` dates, so only placebos twice that far apart share no data.
    """
    design = np.column_stack([np.ones(len(change)), growth])
    known, seen, sampling = design[placebos], change[placebos], variance[placebos]
    moods = np.concatenate([[0.0], np.geomspace(1e-3, 3, 24) * seen.var()])
    mood = min(moods, key=lambda each: _fit(known, seen, sampling + each)[0])
    _, slopes, covariance = _fit(known, seen, sampling + mood)
    usual = design @ slopes
    spread = np.sqrt(variance + mood + np.einsum("di,ij,dj->d", design, covariance, design))
    scores = (change - usual) / spread
    sizes, size = np.abs(scores[placebos]), abs(scores[launch])

    # Few placebos, or placebos with wild outliers, both mean that extremes are less surprising.
    windows = len(sizes) / overlap
    scale = np.sqrt(np.mean(sizes**2) * windows / (windows - design.shape[1]))
    kurtosis = np.mean(sizes**4) / np.mean(sizes**2) ** 2 - 3
    freedom = min(windows / 2, 4 + 6 / max(kurtosis, 1e-9))
    p_value = max(2 * special.stdtr(freedom, -size / scale), np.mean(sizes >= size))
    critical = max(
        scale * special.stdtrit(freedom, 1 - LEVEL / 2),
        np.quantile(sizes, 1 - LEVEL, method="inverted_cdf"),
    )
    excess, margin = float(change[launch] - usual[launch]), float(critical * spread[launch])
    error = float(scale * spread[launch])
    own = min(error, float(np.sqrt(variance[launch])))
    test = {"low": excess - margin, "high": excess + margin, "p_value": float(p_value), "weight": 1}
    effect = Effect.wald(LOG_RATE, excess, own, np.sqrt(error**2 - own**2), people=0, **test)
    return Comparison(effect, usual, spread)


def _fit(design: Floats, values: Floats, variance: Floats) -> tuple[float, Floats, Floats]:
    """Weighted least squares: the deviance, the coefficients and their covariance."""
    weighted = design.T / variance
    covariance = np.asarray(np.linalg.pinv(weighted @ design), float)
    slopes = covariance @ weighted @ values
    misfit = np.mean((values - design @ slopes) ** 2 / variance)
    return float(np.mean(np.log(variance)) + misfit), slopes, covariance
