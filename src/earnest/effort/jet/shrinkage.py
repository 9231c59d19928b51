"""The default preset's corrections to a text's mean effort."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
import polars.selectors as cs

from earnest.arrays import Floats, Ints
from earnest.effort.settings import LABELS, Settings

_STEPS, _WIDTH = 8, 0.4  # of the smoother: bins to a unit of log history, and its deviation
_BINS = 30 * _STEPS


def by_history(parts: Iterable[tuple[Ints, Floats]]) -> Floats:
    """From texts' history and values, the smoothed mean in each bin of history."""
    tally = np.zeros((2, _BINS))
    for history, values in parts:
        weights = np.nan_to_num(values), 1.0 * ~np.isnan(values)
        tally += [np.bincount(_bins(history), each, _BINS) for each in weights]
    reach = round(4 * _STEPS * _WIDTH)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (_STEPS * _WIDTH)) ** 2)
    total, count = (np.convolve(each, bell / bell.sum(), "same") for each in tally)
    return np.asarray(total / (count + 1))


def shrunk(
    parts: Iterable[pl.DataFrame], at_random: Floats, settings: Settings
) -> Iterator[pl.DataFrame]:
    """Each volume's scores, corrected by what all of them show. `parts` is read three times.

    `at_random` is the pull of volume: what so much history does to stanines with no habit.
    `kept` is the share of each score's variance that is not the luck of its few distinct words.
    """
    pull = at_random + by_history(
        (part["history"].to_numpy(), _departure(part, settings)) for part in parts
    )

    def mended(part: pl.DataFrame) -> Floats:
        expected = pull[_bins(part["history"].to_numpy())]
        return np.asarray(part["plain"].to_numpy() + _departure(part, settings) - expected)

    scored, total, known, *moments = sum(_moments(mended(part), part) for part in parts)  # type: ignore[misc]
    mean, square, noise, of_a_word = np.array(moments) / max(known, 1)
    # Noise is never taken to explain all of the spread, which would leave no ranking.
    real = max(square - mean**2 - noise, (square - mean**2) / 10, 1e-12)
    centre = total / max(scored, 1)
    for part in parts:
        kept = real / (real + (known > 1) * of_a_word / part["distinct"].to_numpy().clip(1))
        effort = (centre + kept * (mended(part) - centre)).clip(1, LABELS)
        yield _moved(part, effort, kept, _sampler_share(part, settings))


def _sampler_share(part: pl.DataFrame, settings: Settings) -> Floats:
    """How much to keep of the sampler's departure from a text's stanines.

    Once a text's words outnumber the prior on its labels, those labels feed on themselves, and
    carry a long text to an extreme that its words do not show.
    """
    prior = LABELS * settings.priors.labels
    return np.asarray(prior / (prior + part["words"].to_numpy()))


def _departure(part: pl.DataFrame, settings: Settings) -> Floats:
    return np.asarray(_sampler_share(part, settings) * (part["effort"] - part["plain"]).to_numpy())


def _moments(effort: Floats, part: pl.DataFrame) -> Floats:
    variance, distinct = part["choice_variance"].to_numpy(), part["distinct"].to_numpy()
    known = ~np.isnan(effort + variance)
    sums = [each[known].sum() for each in (known, effort, effort**2, variance, variance * distinct)]
    return np.array([(~np.isnan(effort)).sum(), np.nansum(effort), *sums])


def _moved(part: pl.DataFrame, effort: Floats, kept: Floats, share: Floats) -> pl.DataFrame:
    """Give each text a new `effort`, and move its topics so that they still add up."""
    scale = np.where(np.isnan(effort), 1, kept).astype(np.float32)
    shift = np.nan_to_num(effort - kept * part["effort"].to_numpy()).astype(np.float32)
    sizes, totals = (part.select(cs.starts_with(name)) for name in ("size ", "total "))
    return part.with_columns(
        *(total * scale + size * shift for size, total in zip(sizes, totals, strict=True)),
        effort=pl.Series(effort, nan_to_null=True),
        effort_sd=pl.col("effort_sd") * np.sqrt(kept),
        sampling_error=pl.col("sampling_error") * (kept * share),
        kept=scale,
    )


def _bins(history: Ints) -> Ints:
    return np.asarray(np.rint(_STEPS * np.log1p(history)), np.int64)
