"""Spreadsheets: a table to a sheet."""

from collections.abc import Collection
from pathlib import Path

from earnest.cleaning.raw import RawTable, damaged, distinct
from earnest.sources.plain.headers import TITLE_ROWS, header_row


def open_sheets(path: Path, known: Collection[str]) -> dict[str, RawTable]:
    """Every sheet that is not empty, by name, as text: one column can mix dates and words."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        raise damaged(path.name, error) from error
    tables = {}
    for name, cells in sheets.items():
        if best := header_row(cells.head(TITLE_ROWS).rows(), known):
            place = best.place
            headers = dict(zip(cells.columns, distinct(cells.row(place)), strict=True))
            tables[name] = RawTable(
                label=f"{path.name}, sheet {name!r}",
                frame=cells.slice(place + 1).rename(headers).lazy(),
                first_row=place + 2,
            )
    return tables
