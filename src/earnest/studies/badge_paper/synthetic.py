"""One simulated community, and how well each method finds its moved users."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from earnest.arrays import Bools, Floats
from earnest.badges.awards import open_case
from earnest.badges.case import Case
from earnest.badges.features import stated_features
from earnest.badges.influence import badge_influence
from earnest.badges.paper import METHODS, PaperOptions
from earnest.badges.paper.methods import Sample, fit
from earnest.badges.paper.windows import award_windows
from earnest.badges.rules import choose_rule
from earnest.badges.traces import roster_of, trace
from earnest.simulate.paper import BADGE, simulate_paper

DEFAULT_METHOD = "placebo"


class Score(NamedTuple):
    method: str
    validation: float
    """AUC among holders."""
    prediction: float
    """AUC among prospects; NaN for a method that cannot predict."""
    called: float
    """The fraction of holders that the method calls influenced."""
    moved: float
    """The fraction that truly are."""


@dataclass(frozen=True)
class Trial:
    case: Case
    sample: Sample
    moved: Bools
    """The truth, for the whole roster."""

    def score(self, method: str) -> Score:
        """The accuracy of one of the paper's methods, or of the default."""
        holders, prospects = self.sample.windows.users, self.case.prospects
        if method in METHODS:
            fitted = fit(method, self.sample, prospects)
            validated = (
                fitted.probability(self.sample)
                if fitted.probability
                else -self.sample.p_values(method)
            )
            predicted = fitted.predictions(self.sample.covariates, prospects)
            called = fitted.calls(self.sample)
        else:
            chances = self._default_probabilities()
            validated, predicted = chances[holders], chances[prospects]
            called = validated > 0.5
        return Score(
            method,
            area_under_curve(self.moved[holders], validated),
            area_under_curve(self.moved[prospects], predicted),
            float(called.mean()),
            float(self.moved[holders].mean()),
        )

    def _default_probabilities(self) -> Floats:
        """A user whom the default leaves untested is ranked with the average holder."""
        community, seed = self.case.community, self.sample.seed
        members = badge_influence(community, BADGE, seed=seed, workers=1).members
        average = members.filter(stage="holder")["probability"].mean()
        return members.sort("user")["probability"].fill_null(average or 0.5).to_numpy()


def trial(*, seed: int = 0, **setting: Any) -> Trial:
    """Draw `simulate_paper(**setting)` and open a window around each award."""
    options, simulation = PaperOptions(), simulate_paper(seed=seed, **setting)
    community = simulation.community
    roster = roster_of(community)
    traces = trace(community, roster, "action", seed)
    case = open_case(community, choose_rule(community, BADGE), traces, seed)
    windows = award_windows(case, options.window_days)
    sample = Sample(
        times=traces.times,
        windows=windows[windows.two_sided],
        covariates=stated_features(community, roster),
        options=options,
        seed=seed,
    )
    return Trial(case, sample, simulation.truth.sort("user")["moved"].to_numpy())


def area_under_curve(moved: Bools, scores: Floats) -> float:
    """The chance that a moved user outscores an unmoved one; NaN if there is no such pair."""
    others = np.sort(scores[~moved])
    if moved.all() or not moved.any() or np.isnan(scores).any():
        return np.nan
    below, up_to = (np.searchsorted(others, scores[moved], side) for side in ("left", "right"))
    return float((below + up_to).mean() / 2 / len(others))
