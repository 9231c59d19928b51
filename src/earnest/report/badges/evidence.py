"""The picture that a verdict rests on: its clearest test, at the award and where none is given."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from earnest.badges.designs.conferred.vote import VoteFinding
from earnest.badges.findings import Finding
from earnest.badges.inference import FEWEST_PLACEBOS, LEVEL
from earnest.badges.inference.calibration import Placebos
from earnest.badges.inference.effect import Effect
from earnest.badges.inference.verdict import clearest
from earnest.report.badges.outcomes import outcome_of
from earnest.report.badges.summary import noun
from earnest.report.badges.view import BadgeView
from earnest.report.drawing import BLUE, GREY, blank, legend_above

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The sources of placebos that repeat the test elsewhere, and what their places are.
_ELSEWHERE = {
    **dict.fromkeys(("thresholds", "counts", "runs of counts"), "counts"),
    "scores": "scores",
    "dates": "dates",
}
_NEAREST = 24


def deciding(result: BadgeView) -> Effect | None:
    """The test that showed an effect. With none shown, the one that the advice quotes if it was
    repeated elsewhere, and else the one that came closest."""
    if not isinstance(result.found, Finding):
        return None
    best, quoted = clearest(result.found.effects), result.effect("return")
    if result.verdict != "effect" and quoted and _repeats(quoted):
        return quoted
    return best if best and (_repeats(best) or result.method == "holdout") else None


def _repeats(effect: Effect) -> tuple[str, Placebos] | None:
    placebos = (effect.recipe.parts[0] if effect.recipe else effect).placebos
    found = ((_ELSEWHERE[name], each) for name, each in placebos.items() if name in _ELSEWHERE)
    return next((each for each in found if len(each[1].places) >= FEWEST_PLACEBOS), None)


def title_of(result: BadgeView, effect: Effect) -> str:
    if result.method == "holdout":
        return "With it on offer, against without"
    return outcome_of(effect.outcome).title


def caption_of(result: BadgeView, effect: Effect) -> str:
    if not (repeats := _repeats(effect)):
        return "Each line is a range. One that lies clear of zero is blue, and gives the verdict."
    words, (places, _) = outcome_of(effect.outcome), repeats
    told = f"At the award: {words.in_words(effect.interval)}. "
    told += f"The grey marks are the same measure at {places} that bring no badge. "
    if result.verdict == "effect":
        return f"{told}The award stands out from them, and the verdict rests on that."
    if result.doubt(effect):
        return f"{told}Among all that was tested, a gap this large could be chance."
    return f"{told}The award does not stand out."


def plot_evidence(result: BadgeView, ax: "Axes") -> "Axes":
    if (effect := deciding(result)) is None:
        return blank(ax, result.reason)
    if not (repeats := _repeats(effect)):
        return _arms(result, ax)
    (kind, placebos), words = repeats, outcome_of(effect.outcome)
    near = np.argsort(np.abs(placebos.places), kind="stable")[:_NEAREST]
    origin, unit, across = _axis(result, kind)
    at, estimates = origin + placebos.places[near] / unit, placebos.estimates[near]
    margins = -ndtri(LEVEL / 2) * np.sqrt(placebos.variances[near])
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.vlines(at, *words.shown([estimates - margins, estimates + margins]), color=GREY, alpha=0.4)
    (others,) = ax.plot(at, words.shown(estimates), "o", color=GREY, markersize=3.5)
    value, low, high = words.shown(effect.interval)
    ax.vlines(origin, low, high, color=BLUE, linewidth=2.5)
    (award,) = ax.plot(origin, value, "D", color=BLUE, markersize=7)
    # A count that few reach has a long range, which must not flatten the others.
    ends = [
        0,
        low,
        high,
        *words.shown(estimates),
        *words.shown(np.median(margins) * np.array([-1, 1])),
    ]
    ax.set_ylim(min(ends) - 0.1 * np.ptp(ends) - 1e-9, max(ends) + 0.1 * np.ptp(ends) + 1e-9)
    ax.locator_params(axis="x", integer=True, nbins=6)
    ax.set(xlabel=across, ylabel="Change" + f" ({words.unit.strip()})" * bool(words.unit))
    legend_above(ax, [award, others], ["The award", "No badge"])
    return ax


def _axis(result: BadgeView, kind: str) -> tuple[float, float, str]:
    """Where the award lies, the places in one unit of the axis, and its label."""
    if isinstance(result.found, VoteFinding):
        return result.found.score, 1, "The post’s score"
    if kind == "dates":
        return 0, 7, "Weeks from the award"
    if result.rule.counts_actions:
        return result.rule.goal, 1, f"{noun(result.rule).capitalize()} so far"
    return 0, 1, "Steps from the award"


def _arms(result: BadgeView, ax: "Axes") -> "Axes":
    """An experiment's tests, each as a part of what the others did."""
    assert isinstance(result.found, Finding)
    tests = [each for each in result.found.effects if each.weight and each.baseline][:8]
    for row, test in enumerate(tests):
        value, low, high = 100 * np.array(test.interval) / (test.baseline or 1)
        colour = (
            BLUE
            if (test.p_value or 0) < LEVEL * test.weight and result.verdict == "effect"
            else GREY
        )
        ax.hlines(row, low, high, color=colour, linewidth=2)
        ax.plot(value, row, "o", color=colour)
        outcome, _, arm = test.outcome.partition(":")
        label = outcome_of(outcome).title + f" ({arm[:12]})".replace("$", "") * bool(arm)
        ax.annotate(label, (0, row - 0.2), xycoords=("axes fraction", "data"))
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.set(ylim=(len(tests) - 0.6, -0.7), yticks=[], xlabel="Change (% of the others’ level)")
    ax.spines["left"].set_visible(False)
    return ax
