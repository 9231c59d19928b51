"""A file that lists users."""

import csv
from pathlib import Path

from earnest.cleaning.columns import candidates
from earnest.errors import InputError
from earnest.sources.plain.streams import TextFile


def read_ids(path: Path, encoding: str | None = None) -> list[str]:
    """The ids in a file: one to a line, or the `user` column of a table."""
    text = TextFile(path, encoding).lines()
    lines = [line for line in text if line.strip() and not line.startswith("#")]
    try:
        separator = max(",;\t", key="".join(lines[:1]).count)
        rows = list(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error as error:
        raise InputError(f"{path.name} has a stray quotation mark ({error}). Remove it.") from None
    if rows and (headers := candidates("users", "user", rows[0])):
        place = rows[0].index(headers[0])
        rows = [row[place : place + 1] for row in rows[1:]]
    elif len(rows) > 1 and any(len(row) > 1 for row in rows):
        raise InputError(f"{path.name} must have one id to a line, or a column headed 'user'.")
    if any("\n" in cell.strip() for row in rows for cell in row):
        raise InputError(f"{path.name} has a stray quotation mark, which joins ids. Remove it.")
    return [cell.strip() for row in rows for cell in row if cell.strip()]
