"""Telling the row of headers from a title above it."""

from collections.abc import Iterable, Sequence

from earnest.community.columns import key

TITLE_ROWS = 50
"""How far down the headers may be."""


def header_row(
    rows: Sequence[Sequence[str | None]], known: Iterable[str]
) -> tuple[int, tuple[int, int]] | None:
    """The place of the first row with the most known names, and how good a claim it has."""
    keys = set(map(key, known))
    claims = {}
    for place, row in enumerate(rows):
        if cells := [key(cell) for cell in row if cell and cell.strip()]:
            claims[place] = (len(keys.intersection(cells)), len(cells))
    if not claims:
        return None
    # "Date,2024-01-31" above the table has a known name too, and a row of data may have one.
    widest = max(cells for _, cells in claims.values())
    best = max(
        claims, key=lambda at: (claims[at][0] if claims[at][0] > 1 else 0, claims[at][1] == widest)
    )
    if claims[best][0] < 2:
        usual = min(widest, 3)
        best = next(at for at, (_, cells) in claims.items() if cells >= usual)
    return best, claims[best]
