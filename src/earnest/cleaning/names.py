"""Names of badges and actions, which are the same whatever their letter case and spacing."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from unicodedata import normalize

import polars as pl

from earnest.cleaning.cells import NULLS, SPACES
from earnest.cleaning.sieve import Sieve


def folded(name: str) -> str:
    """What is left of a name without its letter case, spacing, last full stop and typography."""
    return _spaced(normalize("NFKC", name)).replace("’", "'").rstrip(".").casefold()


def _spaced(name: str) -> str:
    return " ".join(name.strip(SPACES).split())


def respell(sieve: Sieve, column: str, spelling: Callable[[str], str]) -> None:
    """Replace each name with its `spelling`, and a name that says nothing with null."""
    _replace(sieve, column, _uses(sieve, column), spelling)


def _replace(
    sieve: Sieve, column: str, names: Iterable[str], spelling: Callable[[str], str]
) -> None:
    changes = {}
    for name in names:
        right = None if _spaced(name) in NULLS else spelling(name)
        if right != name:
            changes[name] = right
    if changes:
        sieve.set(**{column: pl.col(column).replace(changes)})


def unify_names(sieves: Sequence[Sieve], column: str, *, lower: bool = False) -> None:
    """Spell each name one way: in mixed case if any row does, and as the first table does."""
    ranked, tallies = [], [_uses(sieve, column) for sieve in sieves]
    for place, tally in enumerate(tallies):
        for written, uses in tally.items():
            name = normalize("NFC", _spaced(written.lower() if lower else written))
            plain = name.casefold() == folded(name)
            ranked.append((not plain, name.isupper() or name.islower(), place, -uses, name))
    best = {folded(name): name for *_, name in sorted(ranked, reverse=True)}
    for sieve, tally in zip(sieves, tallies, strict=True):
        _replace(sieve, column, tally, lambda name: best[folded(name.lower() if lower else name)])


def _uses(sieve: Sieve, column: str) -> Counter[str]:
    uses = sieve.uses(column)
    sieve.refuse_nested(column, uses[column])
    return Counter(dict(uses.iter_rows()))
