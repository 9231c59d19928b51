"""The page and the output tables, made from result objects alone."""

from earnest.report.spreadsheet import write_csv

__all__ = ["write_csv"]
