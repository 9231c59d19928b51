import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from earnest import InputError
from earnest.options.paper import METHODS
from earnest.report.papers.figures import Reproduction
from earnest.scoring import area_under_curve
from earnest.simulate.grids import FIGURES
from earnest.studies.badge_paper import reproduce_figures


def as_the_paper_says(method, delta_rate, delta_features, trend, share):
    """Made-up scores that bear out every claim."""
    start = {"poisson": 0.52, "chi2": 0.65, "bootstrap": 0.65}.get(method, 0.7)
    gain = 0.01 if start < 0.7 else 0.1
    loss = {"poisson": 0.04, "two-phase-chi2": 0.3}.get(method, 0.1)
    return {
        "validation": start + 0.03 * delta_rate + gain * delta_features - loss * 10 * trend,
        "prediction": None if start == 0.65 else 0.5 + share * (1 - share),
        "called": 0.2 + 7 * trend,
        "moved": share,
    }


@pytest.fixture(scope="module")
def ideal():
    rows = [
        {"figure": figure, **setting._asdict(), "repeat": 1, "method": method}
        | as_the_paper_says(method, *setting)
        for figure, settings in FIGURES.items()
        for setting in settings
        for method in (*METHODS, "placebo")
    ]
    return Reproduction(pl.DataFrame(rows))


def test_area_under_curve_counts_pairs_with_ties_as_halves():
    random = np.random.default_rng(0)
    moved = random.random(200) < 0.3
    scores = random.integers(5, size=200) + moved
    wins = (np.sign(scores[moved, None] - scores[~moved]) + 1) / 2
    assert area_under_curve(moved, scores) == pytest.approx(wins.mean())
    assert area_under_curve(np.zeros(200, bool), scores) is None


def test_every_claim_can_hold_and_can_fail(ideal):
    assert ideal.claims["held"].to_list() == [True] * 13
    upside_down = ideal.scores.with_columns(
        validation=1.5
        - pl.col("validation")
        + 0.3 * pl.col("share")
        + 0.1 * (pl.col("method") == "two-phase-chi2"),
        prediction=1.5 - pl.col("prediction"),
        called=1 - pl.col("called"),
    )
    assert not Reproduction(upside_down).claims["held"].any()


def test_figures_show_the_means(ideal):
    corner = ideal.figure(2).axes[0].texts[-1].get_text()
    assert corner == f"{as_the_paper_says('poisson', 4, 2, 0, 0.5)['validation']:.2f}"
    curves = {line.get_label(): line.get_xydata() for line in ideal.figure(3).axes[0].lines}
    assert curves["two-phase-chi2"][-1] == pytest.approx([0.2, 0.23])


def test_a_small_run_is_the_same_for_any_workers_and_is_saved(tmp_path):
    one, two = (reproduce_figures(figures=[4], repeats=1, users=200, workers=n) for n in (1, 2))
    assert_frame_equal(one.scores, two.scores, check_exact=True)
    one.write(tmp_path)
    saved = pl.read_csv(tmp_path / "figure-4.csv")
    assert saved["method"].unique(maintain_order=True).to_list() == [*METHODS, "placebo"]
    assert saved["validation"].mean() > 0.55
    assert "<svg" in (tmp_path / "figure-4.svg").read_text("utf-8")
    assert pl.read_csv(tmp_path / "claims.csv").height == 2
    assert "Figure 4, " in one.describe()
    with pytest.raises(InputError, match="no figure '2'"):
        one.figure(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"figures": [5]}, "at least 2 and at most 4, not 5"),
        ({"repeats": 0}, "repeats must be at least 1"),
        ({"users": 10}, "users must be at least 200"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        reproduce_figures(**options)
