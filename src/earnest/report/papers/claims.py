"""Section 6's claims, each turned into a check on the reproduced figures."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Floats
from earnest.options.paper import METHODS
from earnest.simulate.grids import DELTA_FEATURES, SHARES, TRENDS

_BEST = "two-phase-bootstrap"
_TIE = 0.01  # AUCs closer than this are the same
_LOW = 0.05  # a smaller change of AUC is a low impact
_FAILING = 0.6  # an AUC under this is a failure

Claim = tuple[str, bool | np.bool_, str]
"""What the paper says, whether it held, and the figures that decide it."""


@dataclass(frozen=True)
class _Figure:
    means: pl.DataFrame

    def __call__(self, method: str, column: str = "validation", **setting: float) -> Floats:
        """A column over the settings that match, in the order of the figure."""
        return self.means.filter(method=method, **setting)[column].to_numpy()


def judge_claims(means: pl.DataFrame) -> pl.DataFrame:
    """One row for each claim about a figure in `means`: `figure`, `claim`, `held`, `evidence`."""
    judges = {2: _on_effect_sizes, 3: _on_trends, 4: _on_imbalance}
    rows = [
        (number, claim, bool(held), evidence)
        for number in means["figure"].unique().sort()
        for claim, held, evidence in judges[number](_Figure(means.filter(figure=number)))
    ]
    return pl.DataFrame(rows, schema=["figure", "claim", "held", "evidence"], orient="row")


def _on_effect_sizes(auc: _Figure) -> Iterator[Claim]:
    for rival, name in (("bootstrap", "its test alone"), ("poisson", "Poisson clustering")):
        lead = auc(_BEST) - auc(rival)
        yield (
            f"The two-phase procedure beats {name}",
            lead.mean() > _TIE,
            f"by {lead.mean():+.3f} on average; ahead in {(lead > _TIE).sum()} of {len(lead)} "
            f"settings, behind in {(lead < -_TIE).sum()}",
        )
    gap = np.abs(auc(_BEST) - auc("two-phase-chi2")).mean()
    yield "Its two variants do equally well", gap < _TIE, f"{gap:.3f} apart on average"
    weak = np.mean([auc("poisson", delta_rate=delta) for delta in (0.25, 0.5)])
    yield "Poisson clustering fails where Δλ ≤ 0.5", weak < _FAILING, f"AUC {weak:.2f}"
    own, best = (
        auc(method, delta_features=DELTA_FEATURES[-1]).mean() - auc(method, delta_features=0).mean()
        for method in ("poisson", _BEST)
    )
    yield (
        "Poisson clustering gains too little from features",
        own < best - _TIE,
        f"{own:+.2f} from Δx = 0 to {DELTA_FEATURES[-1]:g}, against {best:+.2f} for two phases",
    )
    called, moved = auc("poisson", "called").mean(), auc("poisson", "moved").mean()
    yield (
        "Poisson clustering underestimates influence",
        called < moved,
        f"it calls {called:.0%} of holders influenced, where {moved:.0%} are",
    )


def _on_trends(auc: _Figure) -> Iterator[Claim]:
    losses = {method: auc(method)[0] - auc(method)[1:].mean() for method in METHODS}
    least, *_, most = sorted(losses, key=lambda method: losses[method])
    yield (
        "A trend lowers every method's AUC",
        losses[least] > _TIE,
        f"by {losses[least]:.2f} to {losses[most]:.2f}, on average over the trends",
    )
    for method, extreme, word in (("two-phase-chi2", most, "most"), ("poisson", least, "least")):
        rival = "" if extreme == method else f", and {extreme} {losses[extreme]:.2f}"
        yield (
            f"A trend hurts {method} {word}",
            extreme == method,
            f"it loses {losses[method]:.2f}{rival}",
        )
    called, moved = auc("chi2", "called")[-1], auc("chi2", "moved")[-1]
    yield (
        "Under a strong trend the chi-square test overestimates influence",
        called > moved,
        f"it calls {called:.0%} of holders influenced, where {moved:.0%} are",
    )
    lead = auc("poisson") - auc(_BEST)
    yield (
        f"Poisson clustering never beats {_BEST} under a trend",
        lead.max() < _TIE,
        f"its best margin is {lead.max():+.2f}, at A = {TRENDS[lead.argmax()]:g}",
    )


def _on_imbalance(auc: _Figure) -> Iterator[Claim]:
    validation, prediction = auc(_BEST), auc(_BEST, "prediction")
    yield (
        "Class imbalance has little impact on validation",
        np.ptp(validation) < _LOW,
        f"{_BEST} ranges from {validation.min():.2f} to {validation.max():.2f}",
    )
    yield (
        "Prediction fails where one class is rare",
        max(prediction[0], prediction[-1]) < _FAILING,
        f"{_BEST} has {prediction[0]:.2f} at π = {SHARES[0]:g} and {prediction[-1]:.2f} at "
        f"{SHARES[-1]:g}, against {prediction[SHARES.index(0.5)]:.2f} at 0.5",
    )
