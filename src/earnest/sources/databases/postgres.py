"""PostgreSQL servers."""

import os
from collections.abc import Iterator

import polars as pl

from earnest.addresses import Address
from earnest.cleaning.raw import distinct
from earnest.errors import InputError
from earnest.schema import TIME
from earnest.sources import copy_text
from earnest.sources.databases.connection import Connection, cause_of, driver, identifier, subquery

_CONNECT_SECONDS = 15
# The rest stay text. So does `numeric`, which may hold an id with more digits than a float.
_TYPES: dict[str, pl.DataType] = {
    **dict.fromkeys(("int2", "int4", "int8"), pl.Int64()),
    **dict.fromkeys(("float4", "float8"), pl.Float64()),
    "bool": pl.Boolean(),
    "date": pl.Date(),
    "timestamp": pl.Datetime("us"),
    "timestamptz": TIME,
}
_NAMES = """
    SELECT relname FROM pg_catalog.pg_class
    WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition
      AND pg_table_is_visible(oid) AND relnamespace <> 'pg_catalog'::regnamespace"""
_COLUMNS = """
    SELECT attname FROM pg_catalog.pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
      AND has_column_privilege(attrelid, attnum, 'SELECT')"""


class Postgres(Connection):
    def __init__(self, address: Address) -> None:
        psycopg = driver("psycopg", "PostgreSQL")
        self.error = psycopg.Error
        patience = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS)}
        try:
            settings = patience | psycopg.conninfo.conninfo_to_dict(address.whole)
            self._server = psycopg.connect(**settings | {"client_encoding": "UTF8"})
        except (psycopg.ProgrammingError, UnicodeError):
            # The driver would quote the part that it could not read, which may be the password.
            raise InputError(
                f"The address of {address.name} has a setting that PostgreSQL does not know, or a "
                "password with a space, % or &. Write those as %20, %25 and %26, or leave the "
                "password out and set PGPASSWORD."
            ) from None
        except psycopg.Error as error:
            raise InputError(
                f"Cannot connect to {address.name}: {cause_of(error)}. Check the address, and that "
                "the server is running. A password can also be given in PGPASSWORD or ~/.pgpass."
            ) from None
        self._server.read_only = True
        self._server.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        self._server.execute("SET LOCAL DateStyle = ISO")

    def names(self) -> list[str]:
        return [name for (name,) in self._server.execute(_NAMES)]

    def columns(self, name: str) -> list[str]:
        return [column for (column,) in self._server.execute(_COLUMNS, [identifier(name)])]

    def batches(self, query: str) -> Iterator[pl.DataFrame]:
        query = f"SELECT * FROM {subquery(query)}"
        # A prepared statement is a single one.
        cursor = self._server.execute(f"{query} LIMIT 0", prepare=True)
        names = distinct(column.name for column in cursor.description)
        kinds = (column.type_display.partition("(")[0] for column in cursor.description)
        schema = {n: _TYPES.get(kind, pl.String()) for n, kind in zip(names, kinds, strict=True)}
        lines = bytearray()
        with cursor.copy(f"COPY ({query}) TO STDOUT") as rows:
            for row in rows:
                lines += row
                if len(lines) > copy_text.BLOCK_BYTES:
                    yield copy_text.parse(bytes(lines), names, schema)
                    lines.clear()
        yield copy_text.parse(bytes(lines), names, schema)

    def close(self) -> None:
        self._server.close()
