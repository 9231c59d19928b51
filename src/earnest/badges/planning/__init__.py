"""Planning a new badge from what members have done so far."""

from earnest.badges.planning.plan import Plan
from earnest.badges.planning.tables import plan_badge

__all__ = ["Plan", "plan_badge"]
