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
    # "Date,2024-01-31" above the table has a known name too, so one is not enough to go by.
    place = max(claims, key=lambda at: claims[at][0])
    if claims[place][0] < 2:
        usual = min(3, max(cells for _, cells in claims.values()))
        wide = [at for at, (_, cells) in claims.items() if cells >= usual]
        place = place if usual == 1 else wide[0]
    return place, claims[place]
