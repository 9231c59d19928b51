"""The methods of Kusmierczyk and Nørvåg, each shown beside its own false-alarm rate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from earnest.badges.paper.options import METHODS, PaperOptions

if TYPE_CHECKING:
    from earnest.badges.paper.analysis import analyse, analyse_all
    from earnest.badges.paper.covariates import paper_features

__all__ = ["METHODS", "PaperOptions", "analyse", "analyse_all", "paper_features"]

# Imported on first use, so that a command can show the options without waiting for Numba.
_MODULES = {"analyse": "analysis", "analyse_all": "analysis", "paper_features": "covariates"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
