import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.sandbox.regression.gmm import IV2SLS

from earnest.badges.designs.experiment.effects import Comparison
from earnest.badges.inference.randomisation import Adjustment, contrast
from earnest.badges.inference.sequential import Reading


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_the_estimates_are_those_of_statsmodels(share):
    random = np.random.default_rng(0)
    earlier, offered = random.poisson(3, (2000, 3)).astype(float), random.random(2000) < share
    awarded = offered & (random.random(2000) < 0.2 + 0.1 * earlier[:, 0])
    values = random.poisson(1 + earlier[:, 0] + 2 * awarded).astype(float)
    design, stage = (sm.add_constant(np.column_stack([x, earlier])) for x in (offered, awarded))
    # A covariate that repeats another, or never varies, must change nothing.
    adjustment = Adjustment(np.column_stack([earlier, 2 * earlier[:, 0], np.full(2000, 364.1)]))
    compared = Comparison(values, offered, adjustment, final=True)

    offer, fit = compared.of_offer("x"), sm.OLS(values, design).fit()
    assert offer.estimate == pytest.approx(fit.params[1])
    assert offer.std_error == pytest.approx(max(fit.bse[1], fit.HC1_se[1]))
    assert offer.baseline == pytest.approx(fit.predict([1, 0, *earlier.mean(axis=0)])[0])

    award, fit = compared.of_award("x", awarded), IV2SLS(values, stage, design).fit()
    assert award.estimate == pytest.approx(fit.params[1])
    assert 0.999 < award.std_error / fit.bse[1] < 1.1


def test_the_tail_holds_for_a_small_arm_of_skewed_members():
    random = np.random.default_rng(0)
    values, plain = np.floor(random.lognormal(0, 1.5, 400)), Adjustment(np.zeros((400, 0)))
    values = np.minimum(values, np.quantile(values, 0.99))
    found = [contrast(values, random.permutation(400) < 20, plain) for _ in range(10_000)]
    critical = stats.norm.isf(0.002 / 2)
    assert np.mean([each.z > critical for each in found]) <= 0.002


def test_a_walk_that_is_read_at_every_step_keeps_the_level():
    steps = np.arange(1, 2001)
    z = np.abs(np.random.default_rng(0).normal(size=(2000, 2000)).cumsum(axis=1)) / np.sqrt(steps)
    critical = [Reading(final=False, information=5 * step).critical() for step in steps]
    last = z[:, -1] > Reading(final=True, information=1).critical()
    assert 0.03 < np.mean((z > critical).any(axis=1) | last) < 0.05
    assert np.mean((z > 1.96).any(axis=1)) > 0.5


@pytest.mark.parametrize("final", [False, True])
@pytest.mark.parametrize("information", [0.5, 100, 1e6])
def test_the_interval_reaches_zero_where_the_p_value_is_the_level(final, information):
    reading = Reading(final=final, information=information, freedom=40)
    assert reading.p_value(reading.critical(0.01)) == pytest.approx(0.01)
