"""Effects, their errors, multiple testing and the verdict. Everything here works on arrays."""

from earnest.options.badges import FEWEST_HOLDERS as FEWEST_HOLDERS

LEVEL = 0.05
"""The false-alarm rate of every verdict."""

FEWEST_PLACEBOS = 3
"""With fewer, nothing says how far a comparison strays."""
