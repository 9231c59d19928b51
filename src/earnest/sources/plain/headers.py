"""Telling the row of headers from a title above it, and from the data below."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from earnest.cleaning.columns import key

TITLE_ROWS = 50
"""How far down the headers may be."""
_TELLING = 100
"""How much of a cell shows whether it is a known header. It may be a whole post."""


class Claim(NamedTuple):
    """A row's claim to be the headers: its place, its known names, and its filled cells."""

    place: int
    known: int
    width: int

    def displaces(self, above: "Claim") -> bool:
        """Data can hold known words too, such as `member`, but is no wider than its headers."""
        is_title = not above.known or self.width > above.width or self.known == self.width
        return is_title and self.known > above.known


def header_row(rows: Sequence[Sequence[str | None]], known: Iterable[str]) -> Claim | None:
    """The row that holds the headers; None if every row is empty."""
    keys = {key(name[:_TELLING]) for name in known}
    claims = [
        Claim(place, len(keys.intersection(cells)), len(cells))
        for place, row in enumerate(rows)
        if (cells := [key(cell[:_TELLING]) for cell in row if cell and cell.strip()])
    ]
    if not claims:
        return None
    best = claims[0]
    for claim in claims:
        if claim.displaces(best):
            best = claim
    # "Date,2024-01-31" above the table has a known name too, so one is not enough to go by.
    usual = min(3, max(claim.width for claim in claims))
    if best.known < 2 and usual > 1:
        return next(claim for claim in claims if claim.width >= usual)
    return best
