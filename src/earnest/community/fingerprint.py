"""Whether two communities are the same people: a copy, or an export of another date."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earnest.community.model import Community

_KEPT = 64  # hashes
_FIRST = 5  # times of a member's, which two strangers with one id are unlikely to share


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """The smallest hashes of members' ids with their first few times: a bottom-k sketch."""

    hashes: NDArray[np.uint64]

    @classmethod
    def of(cls, community: Community) -> Self:
        times = pl.col("time").unique().bottom_k(_FIRST).sort()
        members = community.actions.group_by("user").agg(times)
        marks = members.filter(pl.col("time").list.len() == _FIRST).select(
            pl.struct("user", "time").hash().bottom_k(_KEPT).sort()
        )
        return cls(marks.collect(engine="streaming").to_series().to_numpy())

    def overlaps(self, other: "Fingerprint") -> bool:
        """Whether most members of the smaller are in the larger too."""
        both = self.hashes, other.hashes
        limit = min((each[-1] for each in both if len(each) == _KEPT), default=np.inf)
        mine, theirs = (each[each <= limit] for each in both)
        return len(np.intersect1d(mine, theirs)) > min(len(mine), len(theirs)) / 2
