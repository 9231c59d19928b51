"""Did a badge change what members did, and how much effort do contributions take?"""

from typing import TYPE_CHECKING

from earnest.errors import InputError
from earnest.lazy import exports
from earnest.version import __version__

if TYPE_CHECKING:
    from earnest.badges import BadgeResult as BadgeResult
    from earnest.badges import all_badges as all_badges
    from earnest.badges import badge_influence as badge_influence
    from earnest.community import Community as Community
    from earnest.effort import EffortResult as EffortResult
    from earnest.effort import contribution_effort as contribution_effort
    from earnest.sources import import_source as import_source
    from earnest.sources import load as load
    from earnest.studies.inspection import inspect as inspect

_MODULES = {
    "BadgeResult": "badges",
    "Community": "community",
    "EffortResult": "effort",
    "all_badges": "badges",
    "badge_influence": "badges",
    "contribution_effort": "effort",
    "import_source": "sources",
    "inspect": "studies.inspection",
    "load": "sources",
}
__all__ = ["InputError", "__version__", *_MODULES]
__getattr__ = exports(__name__, _MODULES)
__dir__ = __all__.copy
