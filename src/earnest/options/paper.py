"""The badge paper's methods by name, and their options."""

from inspect import signature
from pathlib import Path
from typing import Any, Literal, Protocol, get_args, runtime_checkable

from earnest.errors import InputError
from earnest.options.base import Options, option

Method = Literal["poisson", "chi2", "bootstrap", "two-phase-chi2", "two-phase-bootstrap"]
DEFAULT_METHOD = "placebo"
METHODS: tuple[str, ...] = get_args(Method)


@runtime_checkable
class Classifier(Protocol):
    """A scikit-learn classifier that takes sample weights, such as `MLPClassifier`."""

    def fit(self, features: Any, labels: Any, /, sample_weight: Any = None) -> Any: ...

    def predict_proba(self, features: Any, /) -> Any: ...


def _paper(default: Any, text: str, **more: Any) -> Any:
    return option(default, f"Badge paper: {text}", **more)


class PaperOptions(Options):
    """The choices of Kusmierczyk and Nørvåg's methods. Each method reads those that concern it."""

    window_days: float = _paper(1000.0, "days on each side of the award.", above=0)
    level: float = _paper(0.05, "the test's significance level (α).", above=0, below=1)
    draws: int = _paper(300, "virtual badges per holder (B).", least=1)
    margin: float = _paper(0.05, "days about the award that they keep clear of (m).", least=0)
    prior: Literal["logistic", "constant"] | Classifier = _paper(
        "logistic", "Poisson clustering's prior (π)."
    )
    restarts: int = _paper(4, "starting points of each fit by EM.", least=1)
    clusters: int | tuple[int, ...] = _paper(1, "Gaussian clusters per class.", least=1)
    fpr: float = _paper(0.25, "share of the test's positives believed false.", above=0, below=1)
    fnr: float = _paper(0.4, "share of the test's negatives believed false.", above=0, below=1)
    sigma: float = _paper(1.0, "weight of those beliefs against the features (σ).", above=0)
    predict: Literal["classifier", "co-clustering"] = _paper(
        "classifier", "how to reach prospects.", noun="way to predict"
    )
    min_reputation: int | None = _paper(None, "reputation that a prospect needs.")
    location: bool = _paper(True, "have location among its features.")
    word_vectors: Path | None = _paper(None, "embed places with this word2vec file.")

    def check(self) -> None:
        prior = self.prior
        if not isinstance(prior, str) and "sample_weight" not in signature(prior.fit).parameters:
            raise InputError(f"prior needs a `fit` that takes `sample_weight`, unlike {prior!r}.")
        if len(self.clusters_by_class) != 2:
            raise InputError(f"clusters must be one number or a pair, not {self.clusters}.")
        if self.margin >= self.window_days:
            raise InputError(f"margin must be under window_days, not {self.margin}.")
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
        """|C⁰| and |C¹|: for the uninfluenced and the influenced."""
        return self.clusters if isinstance(self.clusters, tuple) else (self.clusters,) * 2
