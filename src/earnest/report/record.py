"""What was read and how it was analysed: `summary.json`, and the command that repeats the run."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earnest.version import __version__

if TYPE_CHECKING:
    from earnest.studies.findings import CommunityResult


def record(result: "CommunityResult", written_with: Mapping[str, bool]) -> dict[str, Any]:
    """The contents of `summary.json`, but for the list of files."""
    source = result.provenance
    found: dict[str, Any] = {
        "version": __version__,
        "command": command_line(result, written_with),
        "source": source.source,
        "platform": source.platform,
        "seed": result.seed,
        "rows": {table: asdict(count) for table, count in source.rows.items()},
        "sizes": dict(result.sizes),
        "span": result.span and [moment.isoformat() for moment in result.span],
        "notes": list(source.notes),
        "limits": dict(result.limits),
        "settings": _plain({**result.settings, "reading": source.options, "output": written_with}),
        "selections": _plain(source.selections),
    }
    if result.command != "effort":
        found["verdicts"] = dict(sorted(Counter(each.verdict for each in result.badges).items()))
    if result.effort:
        found["effort"] = result.effort.summary().fill_nan(None).row(0, named=True)
    return found


def command_line(result: "CommunityResult", written_with: Mapping[str, bool]) -> str:
    """The command that gives this result again, from the folder that holds the source."""
    source = result.provenance
    switches = {name: True for name, wanted in written_with.items() if wanted}
    words = ["earnest", result.command, source.source, "-o", "out", "--seed", str(result.seed)]
    for options in (source.options, *source.selections, result.asked, switches):
        for name, value in _plain(options).items():
            words += _flags(name, value)
    return shlex.join(words)


def _flags(name: str, value: Any) -> Iterator[str]:
    flag = "column" if name == "columns" else name.replace("_", "-")
    if isinstance(value, bool):
        yield f"--{flag}" if value else f"--no-{flag}"
        return
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    elif name == "exclude":
        value = ",".join(value)
    for each in value if isinstance(value, list) else [value]:
        yield from (f"--{flag}", str(each))


def _plain(value: Any, name: str = "") -> Any:
    """As JSON. A file keeps its name alone, since its path says who ran this and where."""
    if isinstance(value, Mapping):
        return {key: _plain(each, key) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Path) or (name == "word_vectors" and value):
        return Path(value).name
    if hasattr(value, "item"):
        return value.item()
    return value if isinstance(value, str | int | float | None) else repr(value)
