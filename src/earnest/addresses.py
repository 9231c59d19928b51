"""Addresses of database servers, whose passwords must reach the driver and nothing else."""

import re
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from urllib.parse import unquote

from earnest.errors import InputError

_FORM = "postgresql://USER@HOST:PORT/DATABASE"
# A scheme has two letters or more, unlike a drive. A `Path` keeps only one of its slashes.
_SCHEME = re.compile(r"""[\s'"]*(?:\w+=['"]?)?((?:jdbc:)?[a-z][a-z\d+]+):/""", re.IGNORECASE)
_POSTGRES = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://"
    r"(?:(?P<user>[^:@/?]*)(?::[^@/]*)?@)?"
    r"(?P<hosts>(?:(?:\[[^\]@/]+\]|[^:@/?,\[]*)(?::\d+)?,?)*+)"
    r"(?P<database>/[^@?]*)?(?:\?(?P<settings>[^@]*))?",
    re.IGNORECASE,
)
_SHOWN_SETTINGS = ("host", "port", "dbname", "user", "service", "options", "sslmode")
_PASSWORDS = (
    re.compile(r"(://?[^:/@\s]*:|^[^:/\\@\s]{2,}:(?!/)).*(?=@)", re.DOTALL),
    re.compile(r"(\b(?:(?:ssl|pg)?password|pwd)\s*=\s*)(?:'+[^']*'+|\S+?(?='?(?:[\s,)]|$)))", re.I),
)


@dataclass(frozen=True)
class Address:
    name: str
    """The address without its secrets, which still leads to the same database."""
    whole: str = field(repr=False)


def address_in(source: object) -> Address | None:
    """The address that `source` is, or None if it is a path. No message quotes it."""
    text = fspath(source) if isinstance(source, str | PathLike) else ""
    if not isinstance(text, str) or not (scheme := _SCHEME.match(text)):
        return None
    kind, text = scheme[1].lower(), text.strip()
    if "postgres" not in kind:
        raise InputError(
            f"Earnest reads no {kind}: address. Give a SQLite or DuckDB file by its path, "
            f"PostgreSQL as {_FORM}, or export the tables to files."
        )
    # A driver would take part of a password for the host or the port, and quote it.
    if not (parts := _POSTGRES.fullmatch(text)):
        raise InputError(
            f"The address is not text of the form {_FORM}. In a name or a password, write @ as "
            "%40 and / as %2F, or leave the password out and set PGPASSWORD."
        )
    settings = [
        each
        for each in (parts["settings"] or "").split("&")
        if unquote(each.partition("=")[0]) in _SHOWN_SETTINGS
    ]
    user = f"{parts['user']}@" if parts["user"] else ""
    name = f"postgresql://{user}{parts['hosts']}{parts['database'] or ''}"
    return Address(
        name + (f"?{'&'.join(settings)}" if settings else ""),
        f"postgresql://{text.partition('://')[2]}",
    )


def source_name(source: str | PathLike[str]) -> str:
    """What a source is called in output: a file without its path, an address without its password.

    >>> source_name("postgresql://ada:hunter2@db.example.org/forum")
    'postgresql://ada@db.example.org/forum'
    """
    if address := address_in(source):
        return address.name
    return Path(without_passwords(fspath(source))).expanduser().resolve().name


def without_passwords(text: str) -> str:
    """Any text that the user typed, with the password of each address in it masked."""
    for password in _PASSWORDS:
        text = password.sub(r"\1***", text)
    return text
