import subprocess
import sys

import pytest
from sklearn.neighbors import KNeighborsClassifier

from earnest import InputError
from earnest.options.paper import PaperOptions


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": "logistc"}, "Did you mean 'logistic'"),
        ({"prior": 0.5}, "logistic, constant or a classifier"),
        ({"prior": KNeighborsClassifier()}, "takes `sample_weight`"),
        ({"predict": "guess"}, "no way to predict 'guess'"),
        ({"window_days": 0}, "window_days must be above 0"),
        ({"window_days": float("nan")}, "window_days must be a finite number"),
        ({"level": 5}, "level must be above 0 and under 1"),
        ({"draws": 2.5}, "draws must be a whole number"),
        ({"draws": 10}, "With 10 draws no p-value can reach"),
        ({"margin": -1}, "margin must be at least 0"),
        ({"margin": 5, "window_days": 5}, "under window_days"),
        ({"restarts": 0}, "restarts must be at least 1"),
        ({"clusters": (1, 0)}, "clusters must be at least 1"),
        ({"clusters": (1, 2, 3)}, "one number or a pair"),
        ({"fpr": 25}, "fpr must be above 0 and under 1"),
        ({"fnr": -0.1}, "fnr must be above 0 and under 1"),
        ({"fpr": 0.7}, "add up to 1.1"),
        ({"sigma": 0}, "sigma must be above 0"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        PaperOptions(**options)


def test_options_can_be_had_without_the_numerical_libraries():
    check = "import sys, earnest.options.studies; print({'numpy', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
