"""Did a badge change what members did, and how much effort do contributions take?"""

from typing import TYPE_CHECKING

from earnest.errors import InputError
from earnest.lazy import exports
from earnest.version import __version__

if TYPE_CHECKING:
    from earnest.community import Community as Community
    from earnest.report.badges.result import BadgeResult as BadgeResult
    from earnest.report.community import CommunityResult as CommunityResult
    from earnest.report.effort.result import EffortResult as EffortResult
    from earnest.report.pooled.result import PooledResult as PooledResult
    from earnest.sources import import_source as import_source
    from earnest.sources import load as load
    from earnest.sources.several import Communities as Communities
    from earnest.studies.assigning import assign as assign
    from earnest.studies.dispatch import all_badges as all_badges
    from earnest.studies.dispatch import analyse as analyse
    from earnest.studies.dispatch import badge_influence as badge_influence
    from earnest.studies.dispatch import inspect as inspect
    from earnest.studies.questions import badge_writing as badge_writing
    from earnest.studies.questions import contribution_effort as contribution_effort
    from earnest.studies.questions import plan_badge as plan_badge

_MODULES = {
    "BadgeResult": "report.badges.result",
    "Communities": "sources.several",
    "Community": "community",
    "CommunityResult": "report.community",
    "EffortResult": "report.effort.result",
    "PooledResult": "report.pooled.result",
    "all_badges": "studies.dispatch",
    "analyse": "studies.dispatch",
    "assign": "studies.assigning",
    "badge_influence": "studies.dispatch",
    "badge_writing": "studies.questions",
    "contribution_effort": "studies.questions",
    "import_source": "sources",
    "inspect": "studies.dispatch",
    "load": "sources",
    "plan_badge": "studies.questions",
}
__all__ = ["InputError", "__version__", *_MODULES]
__getattr__ = exports(__name__, _MODULES)
__dir__ = __all__.copy
