"""The rows of one table on their way through the checks."""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from earnest.cleaning.parsing import AWARDS, EMPTY, SKIP, BadRowError, Parser
from earnest.cleaning.paths import NESTED, fields_in
from earnest.errors import InputError, unknown
from earnest.provenance import RowCount


class Sieve:
    """Leaves rows out, and counts each under the first reason that applies to it.

    A check that finds nothing adds nothing to the query, so clean data stays cheap to read.
    """

    def __init__(self, parser: Parser) -> None:
        self.table, self.parser, self.raw = parser.table, parser, parser.raw
        self.columns: Mapping[str, str] = parser.columns
        self.frame = parser.parsed()
        self.notes: list[str] = []
        self._skipped = Counter[str]()
        self._uses: dict[str, pl.DataFrame] = {}
        nulls = self.frame.select(pl.exclude("text").null_count()).collect().row(0, named=True)
        height = self.frame.select(pl.len()).collect().item()
        if nulls.get(SKIP, height) < height:
            counts = self.frame.select(SKIP).drop_nulls().group_by(SKIP).len().collect()
            self._skipped.update(dict(counts.iter_rows()))
        self._kept = [pl.col(SKIP).is_null()] if self._skipped else []
        self._read = height - self._skipped.pop(EMPTY, 0)
        self._full = {column for column, count in nulls.items() if not count}
        self._check_paths()

    def _check_paths(self) -> None:
        """Refuse a path of the user's that leads nowhere in any row."""
        given = self.parser.paths.intersection(self.parser.options.columns.values())
        for column, path in self.columns.items():
            if path not in given or column in self._full or column.startswith(AWARDS):
                continue
            if self._read and not self._skipped[f"unreadable {column}"] and self._is_empty(column):
                raise InputError(
                    f"{self.raw.label}: {unknown('field', path, fields_in(self.raw.sample))}"
                )

    def _is_empty(self, column: str) -> bool:
        return self.frame.select(column).drop_nulls().head(1).collect().is_empty()

    @property
    def passed(self) -> pl.Expr:
        """Whether each row of `frame` has passed so far."""
        return pl.all_horizontal(True, *self._kept)

    @property
    def rows(self) -> pl.LazyFrame:
        """The rows that have passed so far."""
        return self.frame.filter(*self._kept) if self._kept else self.frame

    @property
    def count(self) -> RowCount:
        return RowCount(self._read, dict(sorted(self._skipped.items())))

    def dtype(self, column: str) -> pl.DataType:
        return self.frame.collect_schema()[column]

    def set(self, **columns: pl.Expr) -> None:
        self.frame = self.frame.with_columns(**columns)
        self._full.difference_update(columns)
        self._uses = {column: uses for column, uses in self._uses.items() if column not in columns}

    def as_text(self, column: str) -> None:
        if self.dtype(column) != pl.String:
            self.frame = self.frame.with_columns(pl.col(column).cast(pl.String))

    def uses(self, column: str) -> pl.DataFrame:
        """Each name in a column, as text, and in `len` how many of the `rows` have it."""
        if column not in self._uses:
            self.as_text(column)
            self._uses[column] = self.rows.group_by(column).len().drop_nulls().collect()
        return self._uses[column]

    def how_many(self, condition: pl.Expr) -> int:
        return int(self.rows.select(condition.sum()).collect().item())

    def skip(self, reason: str, condition: pl.Expr) -> None:
        """Leave out the rows that meet a condition."""
        if found := self.how_many(condition):
            self._skipped[reason] += found
            self._uses.clear()
            # The verdict gets a column of its own, since later steps may change what it was about.
            verdict = f"(passed {len(self._kept)})"
            self.frame = self.frame.with_columns((~condition.fill_null(False)).alias(verdict))
            self._kept.append(pl.col(verdict))

    def hand_over(self, condition: pl.Expr) -> None:
        """Leave out rows that belong to another table, which counts them."""
        self.skip(EMPTY, condition)
        self._read -= self._skipped.pop(EMPTY, 0)

    def require(self, column: str) -> None:
        """Leave out the rows that have nothing in a column."""
        if column not in self._full:
            self.skip(f"no {column}", pl.col(column).is_null())

    def refuse(self, column: str, condition: pl.Expr, problem: str) -> None:
        """Stop at the first row that meets a condition, unless told to skip bad rows."""
        if self.parser.options.skip_bad_rows:
            self.skip(f"unusable {column}", condition)
        elif self.how_many(condition):
            numbered = self.frame.with_row_index("(row)").filter(*self._kept, condition)
            index = numbered.select(pl.col("(row)").min()).collect().item()
            header = self.columns.get(column, column)
            fault = self.raw.fault(index, header, self._cell(index, header), problem)
            raise BadRowError(fault, self.parser)

    def refuse_nested(self, column: str, distinct: pl.Series) -> None:
        """Refuse JSON text where an id or a name belongs, given the column's distinct values."""
        if distinct.str.contains(NESTED).any():
            problem = f"is a list or a record. {self.parser.inside(self.columns[column])}"
            self.refuse(column, pl.col(column).str.contains(NESTED), problem)

    def keep_one(self, column: str, *more: str) -> None:
        """Skip the repeats of a row, and refuse rows that differ but share an id and any `more`."""
        shared = (pl.struct(column, *more) if more else pl.col(column)).is_duplicated()
        if not self.how_many(shared):
            return
        row = pl.struct(pl.exclude(SKIP))
        self.skip("repeated row", self._among_passed("(repeat)", ~row.is_first_distinct()))
        problem = "stands in more than one row, and those rows differ. Keep one of them."
        self.refuse(column, self._among_passed("(clash)", shared), problem)

    def _among_passed(self, name: str, condition: pl.Expr) -> pl.Expr:
        """Work out, once, a condition that compares the rows that have passed with one another."""
        among = condition.over(self.passed) if self._kept else condition
        self.frame = self.frame.with_columns(among.alias(name)).collect().lazy()
        return pl.col(name)

    def _cell(self, index: int, header: str) -> object:
        for batch in self.parser.cells():
            if index < batch.height:
                return batch[header][index] if header in batch else None
            index -= batch.height
        return None
