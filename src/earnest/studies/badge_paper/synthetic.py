"""One simulated community, and how well each method finds its moved users."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from earnest.arrays import Bools, Floats
from earnest.badges.events.assignment import assign
from earnest.badges.events.log import EventLog
from earnest.badges.events.rules import choose_rule
from earnest.badges.events.treatment import Treatment
from earnest.badges.members.features import stated_features
from earnest.badges.paper.methods import Sample, fit
from earnest.badges.paper.windows import award_windows
from earnest.options.paper import METHODS, PaperOptions
from earnest.scoring import area_under_curve
from earnest.simulate.paper import BADGE, simulate_paper
from earnest.studies.questions import badge_influence


class Score(NamedTuple):
    method: str
    validation: float | None
    """AUC among holders."""
    prediction: float | None
    """AUC among prospects; None for a method that cannot predict."""
    called: float
    """The fraction of holders that the method calls influenced."""
    moved: float
    """The fraction that truly are."""


@dataclass(frozen=True)
class Trial:
    treatment: Treatment
    sample: Sample
    moved: Bools
    """The truth, for the whole roster."""

    def score(self, method: str) -> Score:
        """The accuracy of one of the paper's methods, or of the default."""
        holders, prospects = self.sample.windows.users, self.treatment.prospects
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
        community, seed = self.treatment.log.community, self.sample.seed
        members = badge_influence(community, BADGE, seed=seed, workers=1).members
        average = members.filter(stage="holder")["probability"].mean()
        return members.sort("user")["probability"].fill_null(average or 0.5).to_numpy()


def trial(*, seed: int = 0, **setting: Any) -> Trial:
    """Draw `simulate_paper(**setting)` and open a window around each award."""
    options, simulation = PaperOptions(), simulate_paper(seed=seed, **setting)
    community = simulation.community
    log = EventLog(community, seed)
    treatment = assign(log, choose_rule(community, BADGE))
    roster, traces = log.roster, treatment.traces
    windows = award_windows(treatment, options.window_days)
    sample = Sample(
        times=traces.times,
        windows=windows[windows.two_sided],
        covariates=stated_features(community, roster),
        options=options,
        seed=seed,
    )
    return Trial(treatment, sample, simulation.truth.sort("user")["moved"].to_numpy())
