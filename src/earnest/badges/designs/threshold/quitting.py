"""Which holders stopped altogether with the award's sitting, and how many usually would."""

from dataclasses import dataclass

import numpy as np

from earnest.arrays import Bools, Floats
from earnest.badges.inference.bunching import Excess


@dataclass(frozen=True)
class Quitting:
    stopped: Bools
    """Per person of the layout."""
    found: Excess | None

    @property
    def base_rate(self) -> float:
        return float(np.clip(self.found.baseline, 1e-9, 0.99)) if self.found else 0.99

    def quitters(self, random: np.random.Generator, draws: int) -> Floats:
        """Draws of the fraction of holders whom the badge stops. Some would have stopped anyway."""
        if self.found is None:
            return np.zeros(draws)
        excess = random.normal(self.found.estimate, self.found.error, draws)
        return np.clip(excess / (1 - self.base_rate), 0, 1)
