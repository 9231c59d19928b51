"""Numbers and tables as text."""

import polars as pl

COULD_BE_CHANCE = ", which among all that was tested could be chance"
"""Follows a range that misses zero, where the verdict shows nothing."""


def roughly(value: float, *, signed: bool = False) -> str:
    """An estimated count to two figures, since more would claim a precision that it lacks."""
    whole = round(float(f"{value:.2g}"))
    return f"{whole:{'+' if signed and whole else ''},}".replace("-", "−")


def signed(value: float, digits: int) -> str:
    """With up to two more decimals where these would make it 0, since a range's end has a side."""
    places = next((each for each in range(digits, digits + 3) if round(value, each)), None)
    return "0" if places is None else f"{value:+,.{places}f}".replace("-", "−")


def percent(share: float) -> str:
    """A share in whole percent, which never rounds something to nothing or to everything."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def aligned(frame: pl.DataFrame, **forms: str) -> list[str]:
    """A table as lines of text, with numbers to the right. `forms` format the columns named."""
    columns = []
    for column in frame:
        numeric = column.dtype.is_numeric()
        usual = "," if numeric else "%Y-%m-%d" if column.dtype.is_temporal() else ""
        form = forms.get(column.name, usual)
        cells = [
            *column.name.split("\n"),
            *("" if cell is None else format(cell, form) for cell in column),
        ]
        justify = str.rjust if numeric else str.ljust
        columns.append([justify(cell, max(map(len, cells))) for cell in cells])
    rows = zip(*columns, strict=True) if len(frame) else ()
    return [("  " + "  ".join(row)).rstrip() for row in rows]
