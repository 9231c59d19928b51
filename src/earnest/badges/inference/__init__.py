"""Effects, their errors, multiple testing and the verdict. Everything here works on arrays."""

LEVEL = 0.05
"""The false-alarm rate of every verdict."""

FEWEST_HOLDERS = 20
"""With fewer usable holders a badge is untestable."""

FEWEST_PLACEBOS = 3
"""With fewer, nothing says how far a comparison strays."""
