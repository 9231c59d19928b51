from dataclasses import replace

import numpy as np
import pytest

from earnest.badges.members import Features
from earnest.badges.paper.methods import CannotFitError, Diagnostics, fit
from earnest.badges.paper.scaling import Scaler
from earnest.options.paper import PaperOptions
from earnest.scoring import area_under_curve

WITH_FEATURES = ["poisson", "two-phase-chi2", "two-phase-bootstrap"]


def with_features(trial, *columns):
    values = np.column_stack([np.empty((len(trial.moved), 0)), *columns])
    names = tuple(f"x{number}" for number in range(len(columns)))
    return replace(trial.sample, covariates=Features(names, values))


def test_two_phase_bootstrap_reaches_its_accuracy_on_the_basic_setting(simulated):
    scores = [simulated(seed=seed).score("two-phase-bootstrap") for seed in range(20)]
    assert np.mean([score.validation for score in scores]) >= 0.75
    assert np.mean([score.prediction for score in scores]) >= 0.70


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("poisson", {}),
        ("two-phase-chi2", {"predict": "classifier"}),
        ("two-phase-chi2", {"predict": "co-clustering"}),
        ("two-phase-bootstrap", {"clusters": (2, 1), "restarts": 2}),
    ],
)
def test_every_way_to_predict_finds_the_moved_prospects(simulated, method, options):
    trial = simulated(delta_rate=3.0, delta_features=2.0)
    sample = replace(trial.sample, options=PaperOptions(**options))
    assert replace(trial, sample=sample).score(method).prediction > 0.88  # the ceiling is 0.92


def test_a_constant_prior_predicts_the_share(simulated):
    trial = simulated(delta_rate=4.0)
    sample = replace(trial.sample, options=PaperOptions(prior="constant"))
    predicted = fit("poisson", sample, trial.treatment.prospects).predict(sample.features)
    assert np.ptp(predicted) == 0
    assert predicted[0] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("method", WITH_FEATURES)
def test_constant_collinear_and_huge_features_do_no_harm(simulated, method):
    trial = simulated(delta_rate=3.0, delta_features=2.0)
    x1, x2 = trial.sample.covariates.values.T
    awkward = with_features(trial, x1, 1e12 * x2, np.full(len(x1), 0.1), x1, 3 * x1 - x2)
    plain = trial.score(method)
    score = replace(trial, sample=awkward).score(method)
    assert score.validation == pytest.approx(plain.validation, abs=0.02)
    assert score.prediction == pytest.approx(plain.prediction, abs=0.02)


@pytest.mark.parametrize("predict", ["classifier", "co-clustering"])
def test_without_features_the_second_phase_restates_the_test(simulated, predict):
    trial = simulated(delta_rate=3.0, delta_features=2.0)
    sample = replace(with_features(trial), options=PaperOptions(predict=predict))
    fitted = fit("two-phase-chi2", sample, trial.treatment.prospects)
    expected = np.where(sample.rejected("chi2"), 0.75, 0.4)
    assert fitted.probability(sample) == pytest.approx(expected)
    assert fitted.predict(sample.features) == pytest.approx(expected.mean(), abs=1e-4)
    assert fitted.diagnostics.nothing_to_cluster


def test_a_feature_that_is_mostly_zero_does_not_take_over_the_clusters(simulated):
    trial = simulated(delta_rate=3.0, delta_features=2.0)
    rare = np.random.default_rng(0).poisson(0.1, len(trial.moved))
    sample = with_features(trial, *trial.sample.covariates.values.T, rare)
    fitted = fit("two-phase-chi2", sample, trial.treatment.prospects)
    assert area_under_curve(trial.moved[sample.windows.users], fitted.probability(sample)) > 0.9
    assert fitted.diagnostics == Diagnostics(lumpy=("x2",))


def test_clusters_that_ignore_the_test_are_pointed_out(simulated):
    trial, random = simulated(delta_rate=3.0, delta_features=2.0), np.random.default_rng(0)
    sample = with_features(trial, random.lognormal(0, 2, len(trial.moved)))
    assert fit("two-phase-chi2", sample, trial.treatment.prospects).diagnostics.unrelated_to_test


def test_a_test_that_rejects_nobody_leaves_nobody_influenced(simulated):
    trial = simulated(users=200)
    sample = replace(trial.sample, options=PaperOptions(level=1e-9, draws=10**9))
    fitted = fit("two-phase-chi2", sample, trial.treatment.prospects)
    assert not fitted.probability(sample).any()
    assert not fitted.predict(sample.features).any()
    assert fitted.diagnostics.rejected_nobody


def test_fifteen_features_on_62_holders_are_refused(simulated):
    trial = simulated(users=124)
    sample = with_features(trial, *np.random.default_rng(0).normal(size=(15, 124)))
    with pytest.raises(CannotFitError, match="'features': 15, 'needed': 96, 'usable': 62"):
        fit("two-phase-chi2", sample, trial.treatment.prospects)


def test_only_features_with_no_value_that_half_share_are_clustered():
    features = np.array([[0, 0, 0, 7], [0, 0, 1, 7], [1, 2, 2, 7], [1, 3, 3, 7.0]])
    assert Scaler.standardising(features).kept.tolist() == [True, True, True, False]
    assert Scaler.whitening(features).kept.tolist() == [False, False, True, False]
