"""What is asked of each kind of database."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import polars as pl

from earnest.addresses import without_passwords
from earnest.errors import InputError

BATCH_ROWS = 50_000


class Connection(ABC):
    """Read-only, and in one transaction, so that all the tables are of the same moment."""

    error: type[Exception]
    """What its driver raises."""

    @abstractmethod
    def names(self) -> list[str]:
        """Of the tables and views that a query can name without their schema."""

    @abstractmethod
    def columns(self, name: str) -> list[str]:
        """Those of a table or view that may be read."""

    @abstractmethod
    def batches(self, query: str) -> Iterator[pl.DataFrame]:
        """The rows of a query, in one frame or more, all of one schema."""

    @abstractmethod
    def close(self) -> None: ...


def driver(module: str, database: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"{database} needs its driver: install Earnest with its `databases` extra."
        ) from None


def cause_of(error: Exception) -> str:
    """The first line of a driver's message. Later ones quote the query, or rows."""
    return without_passwords(" ".join(str(error).strip().partition("\n")[0].split())).rstrip(".")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def subquery(query: str) -> str:
    """Nothing but a single query can stand here, so a statement that would write is refused."""
    return f"(\n{query}\n) AS given"
