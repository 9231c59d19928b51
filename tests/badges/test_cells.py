"""Adjusted means, against a plain regression and against repeated samples."""

import numpy as np
import pytest

from earnest.badges.inference.cells import Cells

GAP = np.array([1.0, -1.0])


def sample(random, people=150):
    """The first cell is busier to begin with, and gains 0.5. A person's rows share their luck."""
    person = np.repeat(np.arange(people), 4)
    cell = (person % 3 > 0).astype(int)
    before = random.normal(cell == 0, 1)[:, None]
    luck = random.normal(0, 1, people)[person] + random.normal(0, 1, len(person))
    return 0.5 * (cell == 0) + 2 * before[:, 0] + luck, cell, person, before


def test_the_gap_is_that_of_least_squares():
    values, cell, person, before = sample(np.random.default_rng(0))
    design = np.column_stack([cell == 0, before**0, before, before**2, before**3])
    expected = np.linalg.lstsq(design, values, rcond=None)[0][0]
    assert Cells.of(values, cell, person, before, 2).contrast(GAP)[0] == pytest.approx(expected)


def test_the_variance_is_that_of_repeated_samples():
    random = np.random.default_rng(1)
    gaps, variances = np.array([Cells.of(*sample(random), 2).contrast(GAP) for _ in range(400)]).T
    assert gaps.mean() == pytest.approx(0.5, abs=0.04)
    assert variances.mean() == pytest.approx(gaps.var(), rel=0.2)


def test_what_nobody_did_is_not_known_exactly():
    cell = np.repeat([0, 1], [30, 3000])
    found = Cells.of(np.zeros(len(cell)), cell, np.arange(len(cell)), np.ones((len(cell), 1)), 2)
    assert 2 * np.sqrt(found.contrast(GAP)[1]) == pytest.approx(3 / 30, rel=0.01)
