"""Did a badge change what members did, and how much effort do contributions take?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from earnest.errors import InputError
from earnest.version import __version__

if TYPE_CHECKING:
    from earnest.badges import BadgeResult, badge_influence
    from earnest.community import Community
    from earnest.effort import EffortResult, contribution_effort
    from earnest.sources import load

__all__ = [
    "BadgeResult",
    "Community",
    "EffortResult",
    "InputError",
    "__version__",
    "badge_influence",
    "contribution_effort",
    "load",
]

# Imported on first use, so that `earnest --help` does not wait for Polars and Numba.
_PACKAGES = {
    "BadgeResult": "badges",
    "Community": "community",
    "EffortResult": "effort",
    "badge_influence": "badges",
    "contribution_effort": "effort",
    "load": "sources",
}


def __getattr__(name: str) -> Any:
    if name not in _PACKAGES:
        raise AttributeError(f"module 'earnest' has no attribute {name!r}")
    return getattr(import_module(f"earnest.{_PACKAGES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
