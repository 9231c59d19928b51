"""The simulated settings behind each of the paper's Figures 2 to 4."""

from typing import NamedTuple

DELTA_RATES = (0.25, 0.5, 1.0, 2.0, 4.0)
DELTA_FEATURES = (0.0, 0.5, 1.0, 2.0)
TRENDS = (0.0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)  # at 0.1, rates double by the typical award
SHARES = (0.01, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9, 0.95, 0.99)


class Setting(NamedTuple):
    """The arguments of `simulate_paper`. The defaults are the paper's basic setting."""

    delta_rate: float = 1.0
    delta_features: float = 1.0
    trend: float = 0.0
    share: float = 0.5


FIGURES = {
    2: [Setting(rate, features) for rate in DELTA_RATES for features in DELTA_FEATURES],
    3: [Setting(trend=trend) for trend in TRENDS],
    4: [Setting(share=share) for share in SHARES],
}
