"""Models of the chance that a user is influenced, given their features (π_u, Eq. 5)."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy.special import expit, logit

from earnest.arrays import Floats
from earnest.options.paper import Classifier

RIDGE = 1.0
"""The precision of a normal prior on each weight, for scaled features."""
_INTERCEPT_RIDGE = 1e-3  # only keeps the odds finite when one class is empty


class Prior(Protocol):
    @property
    def penalty(self) -> float:
        """What this prior's own parameters take off the objective."""
        ...

    def log_odds(self, features: Floats) -> Floats: ...

    def improved(self, features: Floats, labels: Floats) -> Self:
        """A prior that fits these soft labels no worse."""
        ...


def agreement(prior: Prior, features: Floats, labels: Floats) -> float:
    """The penalised log-likelihood of soft labels."""
    odds = prior.log_odds(features)
    return float(labels @ odds - softplus(odds).sum() - prior.penalty)


def softplus(odds: Floats) -> Floats:
    """Minus the log probability of the uninfluenced class; twice as fast as `np.logaddexp`."""
    return np.asarray(np.maximum(odds, 0) + np.log(1 + np.exp(-np.abs(odds))))


@dataclass(frozen=True)
class Constant:
    """One share for everyone (π, Eq. 4)."""

    share: float = 0.5
    penalty = 0.0

    def log_odds(self, features: Floats) -> Floats:
        return np.full(len(features), logit(self.share))

    def improved(self, features: Floats, labels: Floats) -> Self:
        return type(self)(float(np.clip(labels.mean(), 1e-12, 1 - 1e-12)))


@dataclass(frozen=True)
class Logistic:
    """Logistic regression. `weights` (w) begins with the intercept."""

    weights: Floats

    @classmethod
    def flat(cls, features: Floats) -> Self:
        return cls(np.zeros(features.shape[1] + 1))

    @classmethod
    def fitted(cls, features: Floats, labels: Floats) -> Self:
        model = cls.flat(features)
        for _ in range(50):
            model, previous = model.improved(features, labels), model
            if np.abs(model.weights - previous.weights).max() < 1e-8:
                break
        return model

    @property
    def penalty(self) -> float:
        return float(self._ridge @ self.weights**2) / 2

    @property
    def _ridge(self) -> Floats:
        return np.array([_INTERCEPT_RIDGE] + [RIDGE] * (len(self.weights) - 1))

    def log_odds(self, features: Floats) -> Floats:
        return np.asarray(features @ self.weights[1:] + self.weights[0])

    def slopes(self, features: Floats, labels: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian of `agreement`."""
        design = np.vstack([np.ones(len(features)), features.T])
        chance, ridge = expit(self.weights @ design), self._ridge
        gradient = design @ (labels - chance) - ridge * self.weights
        return gradient, -(design * (chance * (1 - chance))) @ design.T - np.diag(ridge)

    def improved(self, features: Floats, labels: Floats) -> Self:
        gradient, hessian = self.slopes(features, labels)
        step = np.linalg.solve(-hessian, gradient)
        # A user's curvature grows at most e-fold for each unit that their log odds move, so a step
        # damped like this always climbs, and needs no line search.
        reach = np.abs(features @ step[1:] + step[0]).max()
        return type(self)(self.weights + step * (np.log1p(reach) / reach if reach > 1 else 1))


@dataclass(frozen=True)
class Borrowed:
    """A scikit-learn classifier as the prior. It sees each user twice, once in either class."""

    template: Classifier
    seed: int
    trained: Classifier | None = None
    penalty = 0.0

    def log_odds(self, features: Floats) -> Floats:
        if self.trained is None or not len(features):
            return np.zeros(len(features))
        chance = self.trained.predict_proba(features)[:, 1].astype(float)
        return np.asarray(logit(np.clip(chance, 1e-9, 1 - 1e-9)))

    def improved(self, features: Floats, labels: Floats) -> Self:
        from sklearn.base import clone

        model = clone(self.template, safe=False)
        if getattr(model, "random_state", 0) is None:
            model.random_state = self.seed
        classes = np.repeat([0, 1], len(labels))
        weights = np.concatenate([1 - labels, labels])
        model.fit(np.vstack([features, features]), classes, sample_weight=weights)
        rival = type(self)(self.template, self.seed, model)
        if self.trained is None:
            return rival
        return max(self, rival, key=lambda prior: agreement(prior, features, labels))
