"""The transplant test: ground truth for effort on real text.

Texts are swapped between authors. A measure of familiarity must score the foreign ones higher.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earnest.arrays import Bools
from earnest.effort.corpus import Corpus
from earnest.scoring import area_under_curve


@dataclass(frozen=True)
class Transplant:
    """A corpus with some texts under the wrong name, and the posts to judge a measure on."""

    corpus: Corpus
    foreign: Bools
    judged: Bools

    def auc(self, effort: pl.Series) -> float | None:
        """The chance that a foreign text outscores a native one, among judged, scored posts."""
        rows = self.judged & effort.is_not_null().to_numpy()
        return area_under_curve(self.foreign[rows], effort.filter(rows).to_numpy())


def transplant(corpus: Corpus, seed: int) -> Transplant:
    """Among authors of ten posts or more, deal a seventh of the texts to other authors.

    The posts judged are those after their author's third active period.
    """
    whole = corpus.whole()
    columns = whole.texts.select(
        regular=pl.col("user").is_not_null() & (pl.len().over("user") >= 10),
        settled=pl.col("period").rank("dense").over("user") > 3,
        author=pl.col("user").rank("dense").fill_null(0),
    )
    regular, settled, author = (column.to_numpy() for column in columns)
    rng = np.random.default_rng(seed)
    chosen = rng.choice(np.flatnonzero(regular), regular.sum() // 7, replace=False)
    order = np.arange(len(author))
    order[chosen] = np.roll(chosen, 1)
    swapped = Corpus.of(whole.texts, whole.tokens.take(order))
    return Transplant(swapped, author[order] != author, regular & settled)
