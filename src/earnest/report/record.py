"""What was read and how it was analysed: `summary.json`, and the command that repeats the run."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from earnest.options.badges import MethodOptions
from earnest.options.paper import PaperOptions
from earnest.options.reading import LoadOptions, flags
from earnest.options.running import OutputOptions
from earnest.options.studies import ReportOptions
from earnest.provenance import Provenance
from earnest.report.effort.labour import headline_figures
from earnest.report.gate import STAND_IN
from earnest.report.run import Run
from earnest.version import __version__

_UNRECORDED = ("seed", "workers", "cluster", "timed_features", "checkpoint", "checkpoint_seconds")


def record(result: Run, output: OutputOptions) -> dict[str, Any]:
    """The contents of `summary.json`, but for the list of files."""
    source = result.provenance
    found: dict[str, Any] = {
        "version": __version__,
        "command": command_line(result, output),
        "source": source.source,
        "platform": source.platform,
        "seed": result.seed,
        "rows": {table: asdict(count) for table, count in source.rows.items()},
        "sizes": dict(result.sizes),
        "span": result.span and [moment.isoformat() for moment in result.span],
        "notes": list(source.notes),
        "limits": dict(result.limits),
        "settings": _plain(
            {**_settings(result), "reading": source.options, "output": vars(output)}
        ),
        "selections": _plain(source.selections),
    }
    if result.command != "effort":
        found["health"] = result.faults
        found["verdicts"] = dict(sorted(Counter(each.verdict for each in result.badges).items()))
    if result.effort:
        found["effort"] = result.effort.summary().fill_nan(None).row(0, named=True)
    if result.labour:
        found["minutes"] = headline_figures(result.labour)
    return found


def _settings(result: Run) -> dict[str, Any]:
    """Every setting in force, by analysis."""
    options, found = result.options, {}
    if result.command != "effort":
        found["badges"] = options.of(MethodOptions)
        found["paper"] = options.of(PaperOptions)
        del found["badges"]["timed_features"]
    if result.effort:
        found["effort"] = asdict(result.effort.settings) | {"shuffles": options.shuffles}
    return found


def command_line(result: Run, output: OutputOptions, sources: Sequence[str] = ()) -> str:
    """The command that gives this result again, from the folder that holds the source."""
    source = result.provenance
    asked = {name: now for name, now in result.options.given().items() if name not in _UNRECORDED}
    words = ["earnest", result.command, *(sources or [source.source]), "-o", "out"]
    options = source.options, *source.selections, asked, output.given()
    return shlex.join([*words, "--seed", str(result.seed), *_flags(*options)])


def source_words(result: Run) -> list[str]:
    """The source and how to read it, for any other command. Dates would cut a new run short."""
    source = result.provenance
    if source.source in (Provenance().source, STAND_IN):
        return ["SOURCE"]
    kept = ({k: v for k, v in e.items() if k not in ("since", "until")} for e in source.selections)
    return [source.source, *_flags(source.options, *kept)]


def _flags(*groups: Mapping[str, Any]) -> Iterator[str]:
    for options in groups:
        for name, value in _plain(options).items():
            group = LoadOptions if name in LoadOptions.defaults() else ReportOptions
            yield from flags({name: value}, group)


def _plain(value: Any) -> Any:
    """As JSON. A file keeps its name alone, since its path says who ran this and where."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Path):
        return Path(value).name
    return value if isinstance(value, str | int | float | None) else repr(value)
