"""The paper's methods by name, and their options. This module imports no numerical library."""

from dataclasses import dataclass
from inspect import signature
from math import inf
from pathlib import Path
from typing import Any, Protocol

from earnest.errors import InputError, unknown

METHODS = ("poisson", "chi2", "bootstrap", "two-phase-chi2", "two-phase-bootstrap")
PRIORS = ("logistic", "constant")
PREDICTIONS = ("classifier", "co-clustering")


class Classifier(Protocol):
    """A scikit-learn classifier that takes sample weights, such as `MLPClassifier`."""

    def fit(self, features: Any, labels: Any, /, sample_weight: Any = None) -> Any: ...

    def predict_proba(self, features: Any, /) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class PaperOptions:
    """The choices of Kusmierczyk and Nørvåg's methods. Each method reads those that concern it."""

    window_days: float = 1000.0
    """Days on each side of the award."""
    level: float = 0.05
    """The significance level (α) at which the test calls a holder influenced."""
    draws: int = 300
    """Virtual badges per holder (B)."""
    margin: float = 0.05
    """Days on each side of the award that virtual badges keep clear of (m)."""
    prior: str | Classifier = "logistic"
    """Poisson clustering's prior (π): `logistic` on the features, `constant`, or a classifier."""
    restarts: int = 4
    """Starting points of each fit by EM."""
    clusters: int | tuple[int, int] = 1
    """Gaussian clusters per class; or a pair, for the uninfluenced and the influenced."""
    fpr: float = 0.25
    """The fraction of the test's positives that are believed to be false."""
    fnr: float = 0.4
    """The fraction of the test's negatives that are believed to be false."""
    sigma: float = 1.0
    """The weight of those beliefs against the features (σ)."""
    predict: str = "classifier"
    """How the two-phase methods reach prospects: `classifier` or `co-clustering`."""
    min_reputation: int | None = None
    """Prospects need this much reputation."""
    location: bool = True
    """Whether the paper's features include location."""
    word_vectors: str | Path | None = None
    """A word2vec file to embed places with, in place of the pretrained sentence model."""

    def __post_init__(self) -> None:
        if isinstance(self.prior, str) and self.prior not in PRIORS:
            raise unknown("prior", self.prior, PRIORS)
        if not isinstance(self.prior, str) and not _is_classifier(self.prior):
            raise InputError(
                "prior must be 'logistic', 'constant' or a classifier with `predict_proba` and a "
                f"`fit` that takes `sample_weight`, not {self.prior!r}."
            )
        if self.predict not in PREDICTIONS:
            raise unknown("way to predict", self.predict, PREDICTIONS)
        pair = self.clusters_by_class
        demands = {
            "window_days": (self.window_days > 0, "a positive number of days"),
            "level": (0 < self.level < 1, "between 0 and 1"),
            "draws": (_counts(self.draws), "a whole number, at least 1"),
            "margin": (0 <= self.margin < self.window_days, "at least 0 and under window_days"),
            "restarts": (_counts(self.restarts), "a whole number, at least 1"),
            "clusters": (len(pair) == 2 and all(map(_counts, pair)), "at least 1 for each class"),
            "fpr": (0 < self.fpr < 1, "between 0 and 1"),
            "fnr": (0 < self.fnr < 1, "between 0 and 1"),
            "sigma": (0 < self.sigma < inf, "a positive number"),
        }
        for name, (met, demand) in demands.items():
            if not met:
                raise InputError(f"{name} must be {demand}, not {getattr(self, name)}.")
        if self.fpr + self.fnr >= 1:
            raise InputError(
                f"fpr and fnr add up to {self.fpr + self.fnr:g}, which makes the test no better "
                "than chance. They must add up to less than 1."
            )
        if 1 / (1 + self.draws) > self.level:
            raise InputError(
                f"With {self.draws} draws no p-value can reach the level of {self.level}. "
                "Raise draws."
            )

    @property
    def clusters_by_class(self) -> tuple[int, ...]:
        """|C⁰| and |C¹|."""
        if isinstance(self.clusters, tuple | list):
            return tuple(self.clusters)
        return self.clusters, self.clusters


def _is_classifier(model: Any) -> bool:
    methods = hasattr(model, "fit") and hasattr(model, "predict_proba")
    return methods and "sample_weight" in signature(model.fit).parameters


def _counts(value: Any) -> bool:
    return hasattr(value, "__index__") and bool(value >= 1)
