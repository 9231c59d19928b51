"""Did a badge change what members did, and for whom?"""

from typing import TYPE_CHECKING

from earnest.lazy import exports

if TYPE_CHECKING:
    from earnest.badges.influence import all_badges as all_badges
    from earnest.badges.influence import badge_influence as badge_influence
    from earnest.badges.influence import testability as testability
    from earnest.badges.result import BadgeResult as BadgeResult
    from earnest.badges.result import Estimate as Estimate

_MODULES = {
    "BadgeResult": "result",
    "Estimate": "result",
    "all_badges": "influence",
    "badge_influence": "influence",
    "testability": "influence",
}
__all__ = [*_MODULES]
__getattr__ = exports(__name__, _MODULES)
