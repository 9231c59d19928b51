"""One answer from several communities that give the same badge."""

from earnest.badges.pooling.assessment import Pooled, pool_badges
from earnest.badges.pooling.contributions import Contribution, Site, contribution
from earnest.badges.pooling.findings import PooledFinding

__all__ = ["Contribution", "Pooled", "PooledFinding", "Site", "contribution", "pool_badges"]
