"""SOURCE and the options for reading it, shared by every command that takes a community."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from earnest.cli.signatures import Command, parameters_of, with_parameters
from earnest.display import printable
from earnest.errors import InputError

if TYPE_CHECKING:
    from earnest.community import Community
    from earnest.provenance import Provenance


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, show_default=False)


def _reading(
    source: Annotated[Path, Argument(help="A dump, plain tables, or a store.")],
    catalogue: Annotated[Path | None, _option("FILE", "Badge rules of your own, as TOML.")] = None,
    column: Annotated[
        list[str] | None,
        _option("[TABLE.]COLUMN=HEADER", "The header that holds a column. Repeatable."),
    ] = None,
    table: Annotated[str | None, _option("NAME", "Which table a single file is.")] = None,
    dates: Annotated[
        str | None, _option("ORDER", "day-first, month-first, year-first, or like '%d %b %Y'.")
    ] = None,
    timezone: Annotated[
        str | None, _option("ZONE", "Zone of times with no offset, if not UTC: Europe/Paris.")
    ] = None,
    decimal: Annotated[str | None, _option("MARK", "The decimal mark: . or ,")] = None,
    encoding: Annotated[str | None, _option("NAME", "Encoding, if not UTF-8: cp1252.")] = None,
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="Leave out and count unreadable rows.")
    ] = False,
) -> tuple[Path, dict[str, Any]]:
    """The source, and the keyword arguments of `load` that were given for it."""
    columns = {}
    for mapping in column or ():
        name, sign, header = mapping.partition("=")
        if not sign:
            raise InputError(f"--column takes COLUMN=HEADER, as in user=Member, not {mapping!r}.")
        columns[name.strip().lower()] = header.strip()
    keywords = {
        "catalogue": catalogue,
        "columns": columns,
        "table": table,
        "dates": dates,
        "timezone": timezone,
        "decimal": decimal,
        "encoding": encoding,
        "skip_bad_rows": skip_bad_rows,
    }
    return source, {name: value for name, value in keywords.items() if value}


def _selecting(
    exclude: Annotated[
        list[str] | None,
        _option("IDS|FILE", "Users to leave out: ids with commas, or a file of them. Repeatable."),
    ] = None,
    since: Annotated[
        str | None, _option("DATE", "Analyse from this day. Earlier actions still count.")
    ] = None,
    until: Annotated[str | None, _option("DATE", "Analyse up to and including this day.")] = None,
    segment: Annotated[
        list[str] | None,
        _option("CONDITION", "Only these users, as in country=FR or 'age>=30'. Repeatable."),
    ] = None,
) -> dict[str, Any]:
    """The keyword arguments of `Community.select`."""
    ids = [user for given in exclude or () for user in _ids(given)]
    return {"exclude": ids, "since": since, "until": until, "segment": segment}


def _ids(given: str) -> list[str]:
    from earnest.sources.plain.id_lists import read_ids

    if "," not in given and Path(given).is_file():
        return read_ids(Path(given))
    if given.lower().endswith((".txt", ".csv", ".tsv")):
        raise InputError(f"There is no file {given!r} of users to exclude.")
    return [user for user in given.split(",") if user.strip()]


def takes_source(command: Command) -> Command:
    """Replace a command's first two parameters, a path and the keywords to `load` it with."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        command(*_call(_reading, arguments), **arguments)

    return with_parameters(run, [*parameters_of(command)[2:], *parameters_of(_reading)])


def takes_community(command: Command, *, warn: bool = True) -> Command:
    """Replace a command's first parameter, a `Community`, with the arguments that load one.

    Without `warn`, it is up to the command to say what was left out.
    """

    @wraps(command)
    def run(**arguments: Any) -> None:
        from earnest.sources import load

        source, keywords = _call(_reading, arguments)
        selection = _call(_selecting, arguments)
        keywords |= {name: arguments[name] for name in ("workers", "cluster") if name in arguments}
        community: Community = load(source, **keywords).select(**selection)
        if warn:
            warn_of(community.provenance)
        command(community, **arguments)

    shared = [*parameters_of(_selecting), *parameters_of(_reading)]
    return with_parameters(run, [*parameters_of(command)[1:], *shared])


def warn_of(provenance: "Provenance") -> None:
    """Say on standard error what was left out of a source, so that nothing goes in silence."""
    # Every dump has bots and deleted users; in someone's own tables, a skipped row is news.
    skips = () if provenance.platform == "stackexchange" else provenance.skips()
    for note in (*skips, *provenance.notes):
        print(printable(f"Note: {note}"), file=sys.stderr)


def _call(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Call a function with its own share of `arguments`, taking that share out."""
    return function(**{each.name: arguments.pop(each.name) for each in parameters_of(function)})
