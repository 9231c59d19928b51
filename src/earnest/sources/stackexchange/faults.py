"""A fault in one chunk of a table, whose place in the file only the importer knows."""


class RowError(Exception):
    """`problem` follows the file's name and the row's number; `row` counts from the chunk's 0."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem
