import numpy as np
import polars as pl
import pytest

from earnest.effort.jet.convergence import Convergence, chain_errors, check
from earnest.effort.settings import Settings
from earnest.options.effort import EffortOptions
from earnest.report.effort.result import convergence_in_words


def judged(offset):
    """Four chains of independent draws, each of which sits `offset` or so from the truth."""
    rng = np.random.default_rng(0)
    centre = rng.normal(5, 1, 2_000) + rng.normal(0, offset, (4, 1, 2_000))
    draws = centre + rng.normal(0, 0.3, (30, 4, 2, 2_000))
    error, r_hat = chain_errors(draws.mean(0), (draws**2).mean(0))
    effort = draws.mean((0, 1, 2))
    return check([pl.DataFrame({"effort": effort, "sampling_error": error, "r_hat": r_hat})])


def test_independent_draws_converge():
    found = judged(0)
    assert found.sampling_error == pytest.approx(0.3 / 240**0.5, rel=0.05)
    assert convergence_in_words(found, Settings.of(EffortOptions())).startswith(
        "The sampler converged"
    )


def test_stuck_chains_do_not():
    found = judged(1)
    assert found.agreement == pytest.approx(1 / 1.25, abs=0.03)
    assert found.unsettled > 0.9
    assert "Run more than 40 sweeps" in convergence_in_words(
        found, Settings.of(EffortOptions(sweeps=40))
    )


def test_a_near_miss_is_called_one():
    near = Convergence(agreement=0.99, unsettled=0.08, sampling_error=0.03)
    assert not near.converged
    assert "nearly converged" in convergence_in_words(near, Settings.of(EffortOptions()))
