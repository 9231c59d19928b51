"""What is assumed of a community until its own timed texts say otherwise.

The means are those of fits to Beer, Cardano and French Language Meta on Stack Exchange, and to a
Discourse forum. No copies were timed there: a copy is assumed to cost little for its length.
"""

from typing import NamedTuple

import numpy as np

from earnest.arrays import Floats

# Of log minutes: the mean for posts, the mean for comments, and the spread between communities.
COEFFICIENTS = {
    "intercept": (1.6, 1.05, 0.6),
    "length": (0.63, 0.83, 0.15),
    "links": (0.17, 0.17, 0.1),
    "images": (0.09, 0.09, 0.06),
    "formulas": (0.1, 0.1, 0.1),
    "snippets": (0.14, 0.11, 0.1),
    "code": (0.03, 0.03, 0.06),
    "quoted": (0.05, 0.05, 0.06),
    "copied": (-0.5, -0.5, 0.15),
    "answer": (0.0, 0.0, 0.15),
    "fresh_parent": (0.0, 0.03, 0.06),
    "live_thread": (0.03, 0.05, 0.06),
    "position": (0.0, 0.0, 0.06),
    "experience": (0.0, -0.03, 0.06),
    "author": (0.9, 0.65, 0.3),
    "day": (0.6, 0.05, 0.3),
    "thread": (0.45, 0.1, 0.3),
    "tag": (0.3, 0.2, 0.3),
}
# The shape of the `Clock`. Comments are too short for their spread to be told from time away.
_POSTS = [(-0.4, 0.2), (-3.7, 1.0), *((np.log(w), 2.5) for w in (15, 30, 9, 11, 11, 24))]
_COMMENTS = [(-0.4, 0.1), (-3.0, 1.0), *((np.log(w), 2.5) for w in (22, 8, 13, 15, 16, 26))]


class Prior(NamedTuple):
    """Independent normals: on the `COEFFICIENTS`, and then on the clock's shape."""

    means: Floats
    spreads: Floats

    @classmethod
    def of(cls, *, comments: bool) -> "Prior":
        slopes = [(row[comments], row[2]) for row in COEFFICIENTS.values()]
        return cls(*np.array(slopes + (_COMMENTS if comments else _POSTS)).T)
