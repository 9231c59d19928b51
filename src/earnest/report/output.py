"""A run's output folder."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from earnest.errors import InputError
from earnest.execution import step
from earnest.folders import check_writable, publish
from earnest.options.running import OutputOptions
from earnest.report.gate import AnyRun, shareable, untraceable
from earnest.report.record import record
from earnest.report.spreadsheet import Table, pieces_of, write_csv
from earnest.report.tables import NAMES, badge_tables, effort_tables

SUMMARY, PAGE, SAVED = "summary.json", "report.html", "effort.zip"
_OTHER_PART = {"badges": "effort", "effort": "badges"}


def check_output(
    directory: Path, command: str, options: OutputOptions, also: Sequence[str] = ()
) -> None:
    """Raise now what writing this command's results would raise after a long analysis."""
    earlier = _earlier_run(directory, _OTHER_PART.get(command))
    if options.pseudonyms and earlier and not earlier["settings"]["output"]["pseudonyms"]:
        raise InputError(
            f"{directory} holds earlier {_OTHER_PART[command]} tables with the real ids, which "
            "would stay beside the pseudonyms. Name another folder."
        )
    names = NAMES.get(command) or [PAGE, *NAMES["badges"], *NAMES["effort"]]
    check_writable(directory, [SUMMARY, *names, *also, *[SAVED] * options.save])


def publish_result(result: AnyRun, directory: Path, options: OutputOptions) -> AnyRun:
    with staged(directory, result.command, options) as (staging, earlier):
        return write_files(result, staging, options, earlier)


@contextmanager
def staged(
    directory: Path, command: str, options: OutputOptions, also: Sequence[str] = ()
) -> Iterator[tuple[Path, dict[str, Any] | None]]:
    """A folder whose files will replace the earlier results in `directory`.

    A run of the badges alone leaves the earlier effort tables, and the other way round, with the
    record of the run that made them. An earlier page goes, as it would no longer be true.
    """
    check_output(directory, command, options, also)
    earlier = _earlier_run(directory, _OTHER_PART.get(command))
    keep = [name for names in earlier["files"].values() for name in names] if earlier else []
    with publish(directory, keep=keep) as staging:
        yield staging, earlier


def write_files(
    whole: AnyRun, folder: Path, options: OutputOptions, earlier: dict[str, Any] | None = None
) -> AnyRun:
    """Write the tables, the summary and, for a whole run, the page into a staging folder."""
    result = shareable(whole, options.pseudonyms)
    parts: dict[str, Mapping[str, Table]] = {}
    if result.command != "effort":
        parts["badges"] = badge_tables(result, options.window_table, by_badge=options.pseudonyms)
    if result.command != "badges":
        parts["effort"] = effort_tables(result)
    tables = {name: table for part in parts.values() for name, table in part.items()}
    if options.pseudonyms:
        tables = {name: map(untraceable, pieces_of(table)) for name, table in tables.items()}
    with step("Writing tables", len(tables)) as advance:
        for name, table in tables.items():
            write_csv(table, folder / name)
            advance(1)

    summary = record(result, options)
    summary["files"] = {part: list(names) for part, names in parts.items()}
    if options.save and whole.effort:
        whole.effort.save(folder / SAVED)
        summary["files"]["effort"].append(SAVED)
    write_summary(summary, folder, earlier)
    if result.command == "report":
        from earnest.report.page.html import page  # Matplotlib is slow to import

        html = page(result, summary)
        (folder / PAGE).write_text(html, encoding="utf-8", errors="replace")
    return result


def write_summary(summary: dict[str, Any], folder: Path, earlier: dict[str, Any] | None) -> None:
    whole = summary | ({"earlier_run": earlier} if earlier else {})
    text = json.dumps(whole, indent=2, ensure_ascii=False) + "\n"
    (folder / SUMMARY).write_text(text, encoding="utf-8", errors="replace")


def _earlier_run(directory: Path, part: str | None) -> dict[str, Any] | None:
    """The record of the run that wrote this part's tables in `directory`, if there is one."""
    try:
        latest = json.loads((directory / SUMMARY).read_bytes())
        run = latest if part in latest["files"] else latest["earlier_run"]
        run.pop("earlier_run", None)
        run["settings"]["output"].setdefault("pseudonyms", False)
        return {**run, "files": {part: list(run["files"][part])}}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        # Someone else's summary.json is for `publish` to refuse.
        return None
