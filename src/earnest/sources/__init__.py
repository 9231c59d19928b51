"""One reader for each kind of source, and the platforms' badge catalogues."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

from earnest.addresses import address_in, without_passwords
from earnest.community import Community
from earnest.community.store import FIRST_FILES, is_store, open_store
from earnest.errors import InputError
from earnest.folders import Place, check_writable, publish
from earnest.options.base import checked, documents
from earnest.options.reading import INPUT_TABLES, LoadOptions
from earnest.sources.base import Source
from earnest.sources.catalogue import Own
from earnest.sources.databases import Database
from earnest.sources.discourse.backup import Backup
from earnest.sources.plain import Tables
from earnest.sources.several import Communities
from earnest.sources.stackexchange import StackExchange
from earnest.sources.stored import Store

SOURCES: tuple[type[Source], ...] = (Store, Database, Backup, StackExchange, Tables)
"""The first that recognises a path reads it."""


@overload
def load(source: Place, **options: Any) -> Community: ...
@overload
def load(source: Sequence[Place | Community], **options: Any) -> Communities: ...
@documents(LoadOptions)
def load(source: Any, **options: Any) -> Community | Communities:
    """Read a Stack Exchange dump, a Discourse backup, plain tables, a database, or a store.

    A list of them is for pooling.
    """
    if isinstance(source, list | tuple):
        return Communities.of(source, **options)
    return _find(source, options).read()


@documents(LoadOptions)
def import_source(source: Place, store: Place, **options: Any) -> Community:
    """Convert whatever `load` reads into a store, and open that. Later loads of it are instant."""
    found, target = _find(source, options), checked("store", store, Path)
    same = target.resolve() == found.path.resolve()
    if not is_store(target) and (same or _holds_tables(target)):
        raise InputError(
            f"A store in {target} would hide the source files there from every later run. "
            "Name another folder."
        )
    check_writable(target, FIRST_FILES, kind="store")
    with publish(target, kind="store") as staging:
        found.write(staging)
    return open_store(target)


def _find(source: Place, keywords: Mapping[str, Any]) -> Source:
    options = LoadOptions(**keywords)
    own = Own.read(options.catalogue, options.timezone) if options.catalogue else None
    if address := address_in(source):
        return Database.on_server(address, options, own)
    path = checked("source", source, Path)
    try:
        if not path.exists():
            shown = without_passwords(str(path))
            raise InputError(f"There is no file or folder {shown!r}. Check the path.")
        found = next(filter(None, (kind.at(path, options, own) for kind in SOURCES)))
    except OSError as error:
        shown = without_passwords(str(error.filename or path))
        raise InputError(f"Cannot read {shown}: {error.strerror}.") from None
    if options.queries and not isinstance(found, Database):
        raise InputError(f"{path} is no database, and only a database takes --query.")
    # A store has a zone of its own, which even "UTC" replaces if it is asked for.
    return replace(found, rezoned="timezone" in keywords) if isinstance(found, Store) else found


def _holds_tables(folder: Path) -> bool:
    """A report's `badges.csv` is no table of a source, and a store may stand beside it."""
    names = {file.name.lower().split(".")[0] for file in folder.glob("*.*")}
    return not names.isdisjoint(set(INPUT_TABLES) - {"badges"})
