"""Databases: SQLite and DuckDB files, and PostgreSQL servers."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from earnest.addresses import Address, source_name
from earnest.community import Community
from earnest.errors import InputError
from earnest.execution import step
from earnest.options.reading import LoadOptions
from earnest.sources.base import Source
from earnest.sources.catalogue import Own
from earnest.sources.databases.connection import Connection, cause_of
from earnest.sources.databases.duck import Duck
from earnest.sources.databases.forum import forum_batches, is_forum
from earnest.sources.databases.postgres import Postgres
from earnest.sources.databases.sqlite import Sqlite
from earnest.sources.databases.tables import community_of, read_tables
from earnest.sources.discourse.importer import write_forum
from earnest.sources.temporary import through_a_store

_ENDINGS = (".sqlite", ".sqlite3", ".db", ".db3", ".duckdb", ".ddb")


@dataclass(frozen=True)
class Database(Source):
    name: str
    connect: Callable[[], Connection]

    @classmethod
    def at(cls, path: Path, options: LoadOptions, own: Own | None) -> Self | None:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            start = file.read(16)
        if start == b"SQLite format 3\0":
            return cls(path, options, own, source_name(path), partial(Sqlite, path))
        if start[8:12] == b"DUCK" and b"\0" in start[12:]:
            return cls(path, options, own, source_name(path), partial(Duck, path))
        if path.suffix.lower() in _ENDINGS:
            raise InputError(
                f"{path.name} is neither a SQLite nor a DuckDB database. It may be empty, "
                "encrypted or of another kind: export its tables to CSV or Parquet files."
            )
        return None

    @classmethod
    def on_server(cls, address: Address, options: LoadOptions, own: Own | None) -> Self:
        return cls(Path(address.name), options, own, address.name, partial(Postgres, address))

    def read(self) -> Community:
        with self._connected() as database:
            if self._is_forum(database):
                return through_a_store(partial(self._write_forum, database))
            tables = read_tables(database, self.name, self.options)
        community = self.with_own_rules(community_of(tables, self.name, self.options))
        community.location = str(self.path) if self.path.is_file() else self.name
        return community

    def write(self, folder: Path) -> None:
        with self._connected() as database:
            if self._is_forum(database):
                return self._write_forum(database, folder)
        return super().write(folder)

    def _is_forum(self, database: Connection) -> bool:
        return not self.options.queries and is_forum(database)

    def _write_forum(self, database: Connection, folder: Path) -> None:
        with closing(forum_batches(database)) as batches:
            write_forum(self.name, batches, folder, self.options, self.own)

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        with step(f"Reading {self.name}"), closing(self.connect()) as database:
            try:
                yield database
            except database.error as error:
                raise InputError(
                    f"{self.name} cannot be read: {cause_of(error)}. Try once more, or if it is a "
                    "file that may be cut short, copy it again."
                ) from None
