"""The choices that every badge design shares."""

from dataclasses import dataclass
from numbers import Integral

from earnest.errors import InputError

LEVEL = 0.05
"""The false-alarm rate of every verdict."""

FEWEST_HOLDERS = 20
"""With fewer usable holders a badge is untestable."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int = 0
    window: int | None = None
    """Actions on each side of the award; by default chosen from the threshold."""
    horizon: float = 90.0
    """Days over which extra actions are counted."""
    negligible: float = 0.05
    """The verdict is `no-effect` where the share is surely under this."""

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"seed must not be negative, but is {self.seed}.")
        if self.window is not None and not (isinstance(self.window, Integral) and self.window > 0):
            raise InputError(
                f"window must be a whole number, at least 1 action, not {self.window}."
            )
        if not 0 < self.horizon <= 36_500:
            raise InputError(f"horizon must be between 0 and 36,500 days, not {self.horizon}.")
        if not 0 < self.negligible < 1:
            raise InputError(f"negligible must be a share between 0 and 1, not {self.negligible}.")
