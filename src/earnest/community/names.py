"""Names of badges and actions, which are the same whatever their letter case and spacing."""

from collections import Counter
from collections.abc import Callable, Sequence
from unicodedata import normalize

import polars as pl

from earnest.community.cells import NULLS, SPACES
from earnest.community.sieve import Sieve


def folded(name: str) -> str:
    """What is left of a name without its letter case, spacing and style of apostrophe."""
    return _spaced(normalize("NFKC", name)).replace("’", "'").casefold()


def _spaced(name: str) -> str:
    return " ".join(name.strip(SPACES).split())


def respell(sieve: Sieve, column: str, spelling: Callable[[str], str]) -> None:
    """Replace each name with its `spelling`, and a name that says nothing with null."""
    changes = {}
    for name in _uses(sieve, column):
        right = None if _spaced(name) in NULLS else spelling(name)
        if right != name:
            changes[name] = right
    if changes:
        sieve.set(**{column: pl.col(column).replace(changes)})


def action_spelling(name: str) -> str:
    return _spaced(normalize("NFC", name)).lower()


def unify_badges(sieves: Sequence[Sieve]) -> None:
    """Spell each badge one way: in mixed case if any row does, and as the first table does."""
    ranked = [
        (name.isupper() or name.islower(), place, -uses, normalize("NFC", _spaced(name)))
        for place, sieve in enumerate(sieves)
        for name, uses in _uses(sieve, "badge").items()
    ]
    best = {folded(name): name for *_, name in sorted(ranked, reverse=True)}
    for sieve in sieves:
        respell(sieve, "badge", lambda name: best[folded(name)])


def _uses(sieve: Sieve, column: str) -> Counter[str]:
    if sieve.dtype(column) != pl.String:
        sieve.set(**{column: pl.col(column).cast(pl.String)})
    return Counter(dict(sieve.rows.group_by(column).len().drop_nulls().collect().iter_rows()))
