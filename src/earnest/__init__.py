"""Did a badge change what members did, and how much effort do contributions take?"""

from typing import TYPE_CHECKING

from earnest.errors import InputError
from earnest.lazy import exports
from earnest.version import __version__

if TYPE_CHECKING:
    from earnest.badges import BadgeResult as BadgeResult
    from earnest.badges import all_badges as all_badges
    from earnest.badges import badge_influence as badge_influence
    from earnest.badges.planning import plan_badge as plan_badge
    from earnest.community import Community as Community
    from earnest.effort import EffortResult as EffortResult
    from earnest.effort import contribution_effort as contribution_effort
    from earnest.sources import import_source as import_source
    from earnest.sources import load as load
    from earnest.studies.findings import CommunityResult as CommunityResult
    from earnest.studies.inspection import inspect as inspect
    from earnest.studies.run import analyse as analyse
    from earnest.studies.writing import badge_writing as badge_writing

_MODULES = {
    "BadgeResult": "badges",
    "Community": "community",
    "CommunityResult": "studies.findings",
    "EffortResult": "effort",
    "all_badges": "badges",
    "analyse": "studies.run",
    "badge_influence": "badges",
    "badge_writing": "studies.writing",
    "contribution_effort": "effort",
    "import_source": "sources",
    "inspect": "studies.inspection",
    "load": "sources",
    "plan_badge": "badges.planning",
}
__all__ = ["InputError", "__version__", *_MODULES]
__getattr__ = exports(__name__, _MODULES)
__dir__ = __all__.copy
