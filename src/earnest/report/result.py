"""What every result can do in a terminal and a notebook."""

from abc import ABC, abstractmethod
from typing import Any

import polars as pl

from earnest.display import notebook_html, printable


class Result(ABC):
    """A result with a summary table and an account in words."""

    @abstractmethod
    def summary(self) -> pl.DataFrame:
        """The headline figures."""

    @abstractmethod
    def describe(self) -> str:
        """The headline figures in plain sentences."""

    def to_pandas(self) -> Any:
        """`summary()` as a pandas frame. Every other table has its own `to_pandas()`."""
        return self.summary().to_pandas()

    def __repr__(self) -> str:
        return printable(self.describe())

    def _repr_html_(self) -> str:
        return notebook_html(self.describe(), {"": self.summary()})
