"""The methods of Kusmierczyk and Nørvåg, each shown beside its own false-alarm rate."""

from typing import TYPE_CHECKING

from earnest.badges.paper.options import METHODS, PaperOptions
from earnest.lazy import exports

if TYPE_CHECKING:
    from earnest.badges.paper.analysis import analyse, analyse_all
    from earnest.badges.paper.covariates import paper_features

__all__ = ["METHODS", "PaperOptions", "analyse", "analyse_all", "paper_features"]
__getattr__ = exports(
    __name__, {"analyse": "analysis", "analyse_all": "analysis", "paper_features": "covariates"}
)
