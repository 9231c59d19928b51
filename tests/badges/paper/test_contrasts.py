import numpy as np
import pytest
from scipy import integrate, stats

from earnest.badges.paper.contrasts import agreement_between, rank_features


def test_divergence_is_the_integral_and_the_planted_feature_leads():
    random = np.random.default_rng(0)
    influenced = np.repeat([0.0, 1.0], 20_000)
    noise, age = random.normal(size=40_000), random.normal(40 - 10 * influenced, 8 - 3 * influenced)
    features = np.column_stack([noise, np.full(40_000, 0.1), age])
    ranking = rank_features(["noise", "constant", "age"], features, influenced)
    own, others = stats.norm(30, 5), stats.norm(40, 8)
    divergence, _ = integrate.quad(lambda x: own.pdf(x) * (own.logpdf(x) - others.logpdf(x)), 0, 70)
    assert ranking["feature"].to_list() == ["age", "noise", "constant"]
    assert ranking.row(0)[1:] == pytest.approx((divergence, 30, 40), rel=0.03)
    assert ranking["divergence"][2] == 0


def test_a_feature_that_is_the_class_itself_has_a_finite_divergence():
    influenced = np.repeat([0.0, 1.0], 10)
    assert 1 < rank_features(["same"], influenced[:, None], influenced)["divergence"][0] < np.inf


def test_an_empty_class_has_no_ranking():
    assert rank_features(["x"], np.arange(5.0)[:, None], np.zeros(5)).is_empty()


def test_agreement_is_tested_against_chance_not_against_a_half():
    first = np.repeat([True, True, False, False], [81, 9, 9, 1])
    unrelated = np.repeat([True, False, True, False], [81, 9, 9, 1])
    table = agreement_between({"first": first, "unrelated": unrelated, "same": first})
    exact = stats.fisher_exact([[81, 9], [9, 1]], alternative="greater").pvalue
    assert table.row(0)[2:] == pytest.approx((100, 0.82, 0.82, exact))
    assert table["agreement"][1] == 1
    assert table["p_value"][1] < 1e-12
