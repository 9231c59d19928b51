"""A pooled run's output folder."""

import json
import pickle
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from earnest.execution import step
from earnest.options.running import OutputOptions
from earnest.report.badges.result import BadgeResult, BadgeResults
from earnest.report.community import CommunityResult
from earnest.report.gate import shareable
from earnest.report.output import PAGE, SUMMARY, staged, write_files, write_summary
from earnest.report.pooled.gate import AnyPooled, pseudonymised
from earnest.report.pooled.run import PooledRun
from earnest.report.pooled.shelf import Shelf
from earnest.report.pooled.sources import failures_in_words, sources_table
from earnest.report.record import command_line, record
from earnest.report.spreadsheet import write_csv

_FOLDER = "communities"
_SOURCES, _OWN = "communities.csv", "community_badges.csv"
ALSO = (_SOURCES, _OWN, f"{_FOLDER}/{SUMMARY}")
"""The names that must be free, beyond those of a run on one community."""


def publish_pooled(whole: AnyPooled, directory: Path, options: OutputOptions) -> AnyPooled:
    """Each community's folder is what a run on it alone would write."""
    with staged(directory, whole.run.command, options, ALSO) as (staging, earlier):
        listed, written = list(whole.listed), Shelf[CommunityResult]()
        files: dict[str, list[str]] = {"badges": ["badges.csv", "effects.csv", _SOURCES, _OWN]}
        with step("Writing communities", len(whole.communities)) as advance:
            for place, each in enumerate(whole.listed):
                if each.error or each.name not in whole.communities:
                    continue
                name = "community" if options.pseudonyms else re.sub(r"\W+", "-", each.name)[:50]
                folder = f"{_FOLDER}/{place + 1:0{len(str(len(listed)))}}-{name}"
                (staging / folder).mkdir(parents=True)
                own = write_files(whole.communities[each.name], staging / folder, options)
                listed[place] = replace(each, folder=folder)
                if options.pseudonyms:
                    written.put(each.name, pickle.dumps(own))
                summary = json.loads((staging / folder / SUMMARY).read_bytes())
                for part, names in summary["files"].items():
                    files.setdefault(part, []).extend(f"{folder}/{name}" for name in names)
                advance(1)
        result = replace(whole, listed=tuple(listed))
        result = pseudonymised(result, written) if options.pseudonyms else result

        write_csv(result.summary(), staging / "badges.csv")
        write_csv(result.effects, staging / "effects.csv")
        write_csv(sources_table(result.listed), staging / _SOURCES)
        write_csv(result.badges.communities, staging / _OWN)
        summary = _record(result, options) | {"files": files}
        write_summary(summary, staging, earlier)
        if result.run.command == "report":
            from earnest.report.pooled.page import page  # Matplotlib is slow to import

            (staging / PAGE).write_text(page(result, summary), encoding="utf-8", errors="replace")
    return result


def _record(result: PooledRun, options: OutputOptions) -> dict[str, Any]:
    """`summary.json`. What each community's reader had to say is in its own."""
    # The options may name badges, which the gate looks up among results.
    some = (next(iter(each.contributions.values())) for each in result.badges)
    run = replace(result.run, badges=BadgeResults(BadgeResult.of(each.own) for each in some))
    run, sources = shareable(run, options.pseudonyms), sources_table(result.listed)
    usual = record(run, options)
    return {
        "version": usual["version"],
        "command": command_line(run, options, sources["community"].to_list()),
        "communities": sources.to_dicts(),
        "notes": failures_in_words(result.listed),
        **{name: usual[name] for name in ("seed", "settings", "selections")},
        "verdicts": dict(sorted(Counter(each.verdict for each in result.badges).items())),
    }
