"""Expectation-maximisation with restarts, which both of the paper's mixtures plug into."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from earnest.arrays import Floats

Parameters = TypeVar("Parameters")

TOLERANCE = 1e-6
"""A fit has converged when a round adds less than this to the objective, per user."""
MOST_ROUNDS = 500


class Mixture(Protocol[Parameters]):
    """A model together with its data."""

    def expect(self, parameters: Parameters) -> tuple[float, Floats]:
        """The objective, and the responsibilities (γ), shape (clusters, users)."""
        ...

    def maximise(self, responsibilities: Floats, previous: Parameters | None) -> Parameters:
        """Parameters that explain the responsibilities at least as well as `previous`."""
        ...


@dataclass(frozen=True)
class Fit(Generic[Parameters]):
    parameters: Parameters
    responsibilities: Floats
    objectives: tuple[float, ...]
    """The objective after each round."""
    converged: bool


def climb(
    mixture: Mixture[Parameters], responsibilities: Floats, rounds: int = MOST_ROUNDS
) -> Fit[Parameters]:
    """Alternate the two steps from the given responsibilities, until the objective settles."""
    parameters = mixture.maximise(responsibilities, None)
    objectives = [-np.inf]
    while True:
        objective, responsibilities = mixture.expect(parameters)
        converged = objective - objectives[-1] < TOLERANCE * responsibilities.shape[1]
        objectives.append(objective)
        if converged or len(objectives) > rounds:
            return Fit(parameters, responsibilities, tuple(objectives[1:]), converged)
        parameters = mixture.maximise(responsibilities, parameters)


def best_fit(mixture: Mixture[Parameters], starts: Iterable[Floats]) -> Fit[Parameters]:
    """The highest of the summits reached from `starts`."""
    return max((climb(mixture, start) for start in starts), key=lambda fit: fit.objectives[-1])


def normalise(log_joint: Floats) -> tuple[float, Floats]:
    """Bayes' rule on (clusters, users): the log-likelihood, and the responsibilities."""
    peak = log_joint.max(axis=0)
    joint = np.exp(log_joint - peak)
    evidence = joint.sum(axis=0)
    return float(np.log(evidence).sum() + peak.sum()), joint / evidence
