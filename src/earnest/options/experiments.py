"""How an experiment is split, how long it runs, and what it should show."""

from contextlib import suppress
from datetime import date
from fractions import Fraction
from math import gcd, lcm
from pathlib import Path

from earnest.errors import InputError
from earnest.options.base import Options, option
from earnest.options.running import Seeded, Threaded

_FINEST = 10_000  # parts of a split in all


class Retained(Options):
    retention: str | tuple[float, ...] = option(
        "30:90", "The days after the award that count as retention.", "FROM:TO"
    )

    def check(self) -> None:
        _as_flag(self, "retention")
        self.retention_days  # noqa: B018

    @property
    def retention_days(self) -> tuple[float, float]:
        with suppress(ValueError):
            first, last = map(float, str(self.retention).split(":"))
            if 0 <= first < last <= 36_500:
                return first, last
        raise InputError(
            "retention must be two days from 0 to 36,500, in order, as in 30:90, not "
            f"{self.retention!r}."
        )


class Planned(Retained):
    split: str | tuple[float, ...] | None = option(
        None, "The split that an experiment intends, the holdout first.", "A:B[:C...]"
    )
    weeks: int | None = option(
        None, "An experiment's length, if fixed before it began.", "N", least=1, most=5200
    )

    def check(self) -> None:
        _as_flag(self, "split")
        self.parts  # noqa: B018

    @property
    def parts(self) -> tuple[int, ...] | None:
        """The split in the smallest whole numbers."""
        if self.split is None:
            return None
        with suppress(ValueError, OverflowError):
            given = [float(each.rstrip("% ")) for each in str(self.split).split(":")]
            if len(given) > 1 and min(given) > 0:
                ratios = [Fraction(each / min(given)).limit_denominator(_FINEST) for each in given]
                whole = [int(each * lcm(*(r.denominator for r in ratios))) for each in ratios]
                if sum(parts := tuple(each // gcd(*whole) for each in whole)) <= _FINEST:
                    return parts
        raise InputError(
            "split must give each arm's part, to no finer than a hundredth of a percent, as in "
            f"50:50 or 20:40:40, not {self.split!r}."
        )


def _as_flag(options: Options, name: str) -> None:
    """Numbers as the command line writes them, so that the recorded command runs."""
    if isinstance(value := getattr(options, name), tuple):
        object.__setattr__(options, name, ":".join(f"{each:.15g}" for each in value))


class ExperimentOptions(Planned):
    experiment: Path | None = option(
        None, "The folder that assign wrote, or a table of user, arm and entered.", "PATH"
    )


class SizeOptions(Planned):
    lift: float = option(0.2, "The rise that it should show: 0.2 is 20%.", above=0)
    retention_change: float | None = option(
        None,
        "For return and retention: 0.02 is 2 points.",
        "SHARE",
        above=0,
        below=1,
        unset="the same lift",
    )
    active_within: float | None = option(
        None, "Enrol only those who joined or acted this lately.", "DAYS", above=0, unset="everyone"
    )
    newcomers: bool = option(True, "Also enrol those who join while it runs.")


class AssignOptions(Threaded, Seeded, SizeOptions):
    action: str | None = option(None, "The action that will earn the badge.", "NAME", unset="all")
    start: str | date | None = option(
        None, "When the badge will be on offer.", "DATE", unset="the day after the data end"
    )
