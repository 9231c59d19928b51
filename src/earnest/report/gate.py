"""The one gate between a run and what is written of it.

A word or a tag always needs several people behind it. Under pseudonyms no other text of the user's
passes unless it is known here to be shareable, so a new column of text is withheld until it is
listed. Stand-ins are dealt by lot from the system's entropy, and the deal is kept nowhere. Unlike a
hash, they cannot be undone by trying every id.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
import polars.selectors as cs

from earnest.badges.events.rules import with_caveats
from earnest.badges.members.features import COMPUTED
from earnest.badges.members.listing import Listing
from earnest.display import SEVERAL
from earnest.effort.corpus import Corpus
from earnest.options.reading import DATE_ORDERS
from earnest.parts import sums
from earnest.report.badges.result import BadgeResults
from earnest.report.effort.result import EffortResult
from earnest.report.run import Run
from earnest.rules import Rule

AnyRun = TypeVar("AnyRun", bound=Run)

STAND_IN = "community"
"""The source's name under pseudonyms."""

_WITHHELD = "WITHHELD"
# A post's id names its author to anyone who looks the post up.
_IDS = ("user", "post", "comment")
# The columns and fields that hold names from the data, by what they name.
_NAMES = {
    **dict.fromkeys(("badge", "badges", "other", "same_day_badge", "siblings", "beyond"), "badge"),
    **dict.fromkeys(("feature", "lumpy"), "trait"),
    "action": "action",
    "version_of": "badge",
}
# Those that hold only Earnest's own words.
_OWN = {
    "arm",  # each has twenty members or more
    "stage",
    "direction",
    "reason",
    "axis",
    "test",
    "outcome",
    "method",
    "fault",
    "measure",
    "rate",
}
_READING = {
    "timezone",
    "decimal",
    "encoding",
    "table",
    "skip_bad_rows",
    "restricted_text",
    "since",
    "until",
}


def shareable(run: AnyRun, pseudonyms: bool) -> AnyRun:
    if run.effort:
        corpus = run.effort.corpus
        tagged = corpus.parts.filter("reported").each(
            lambda texts: texts.select("user", "tags").explode("tags").drop_nulls("tags").unique()
        )
        people = sums(tagged.select("tags", people=pl.col("user").is_not_null()), "tags")
        few = people.filter(pl.col("people") < SEVERAL)["tags"]
        words = corpus.vocabulary.filter(corpus.authors_by_word() < SEVERAL)
        run = replace(run, effort=_without(run.effort, words, few))
    return _pseudonymised(run) if pseudonyms else run


def _without(effort: EffortResult, words: pl.Series, tags: pl.Series) -> EffortResult:
    corpus, shown = effort.corpus, pl.col("tags").list.filter(~pl.element().is_in(tags.implode()))
    kept = corpus.vocabulary.set(corpus.vocabulary.is_in(words.implode()).fill_null(False), None)
    return replace(effort, corpus=Corpus(corpus.parts.with_columns(shown), kept))


def _pseudonymised(run: AnyRun) -> AnyRun:
    """The run with no id or text of the user's, but names and words that several people share."""
    gate = _Gate(run)
    source = run.provenance
    provenance = replace(
        source,
        source=STAND_IN,
        notes=source.shareable_notes,
        options=_settings(source.options),
        selections=tuple(map(_settings, source.selections)),
    )
    options = replace(
        run.options,
        badges=run.options.badges and tuple(each.badge for each in gate(run.badges)),
        action=gate(run.options.action and run.badges[0].rule.action, "action"),
        prior=run.options.prior if isinstance(run.options.prior, str) else "logistic",
        experiment=run.options.experiment and Path(_WITHHELD),
        word_vectors=run.options.word_vectors and Path(_WITHHELD),
    )
    return replace(
        run,
        provenance=provenance,
        options=options,
        badges=BadgeResults(gate(run.badges)),
        health=gate(run.health),
        attrition=gate(run.attrition),
        trials={gate(name, "badge"): gate(each) for name, each in run.trials.items()},
        writing={gate(name, "badge"): gate(each) for name, each in run.writing.items()},
        paper_methods={gate(name, "badge"): gate(each) for name, each in run.paper_methods.items()},
        effort=run.effort and gate.effort(run.effort),
    )


def untraceable(table: pl.LazyFrame) -> pl.LazyFrame:
    """A table of people without their exact times or their order, either of which names them."""
    columns = table.collect_schema().names()
    if not (ids := [name for name in _IDS if name in columns]):
        return table
    groups = [name for name in ("badge", "design", "stage") if name in columns]
    # The faults in a log are nobody's.
    times = cs.datetime() - cs.by_name("start", "end", require_all=False)
    # The exact gap between two posts would find them as surely as their times.
    gaps = cs.by_name("minutes_measured", require_all=False) & cs.float()
    return table.drop(times).with_columns(gaps.round()).sort(*groups, *ids, maintain_order=True)


class _Gate:
    def __init__(self, run: Run) -> None:
        people = [
            pl.Series(dtype=pl.String),
            *(pl.DataFrame(e.found.members)["user"] for e in run.badges),
        ]
        people += {
            id(e.listing.roster): e.listing.roster.users for e in run.badges if e.listing
        }.values()
        people += [run.health.bots["user"]] if run.health else []
        people += [part["user"].unique() for part in _texts(run.effort)] if run.effort else []
        self._users = _deal(pl.concat(people), "U")
        actions = (
            run.health.actions.filter(pl.col("users") >= SEVERAL)["action"] if run.health else ()
        )
        builtin = [each.rule for each in run.badges if each.rule.rule_source == "catalogue"]
        known = {
            "badge": [
                *(rule.badge for rule in builtin),
                *(e.badge for e in run.badges if e.holders >= SEVERAL),
            ],
            "action": [*actions, *(rule.action for rule in builtin if rule.action)],
            "trait": [*COMPUTED, "effort", *(f"{action} share of actions" for action in actions)],
        }
        self._names: dict[str, dict[str, str]] = {
            kind: {name: name for name in names} for kind, names in known.items()
        }
        self._source = run.provenance
        self._dealt = Counter[str]()

    def __call__(self, value: Any, field: str = "") -> Any:
        """Any part of a run, given the name of the field that holds it."""
        if isinstance(value, str) and field in _NAMES:
            return self._name(_NAMES[field], value)
        if isinstance(value, pl.DataFrame):
            return pl.DataFrame(
                [column for column in map(self._column, value) if column is not None]
            )
        if isinstance(value, Listing):
            return value.through(self)
        if isinstance(value, Rule) and value.rule_source != "catalogue":
            value = replace(value, description=None, reason=None, caveat=None)
            value = with_caveats(self._source, value)  # those are Earnest's own words
        if is_dataclass(value) and not isinstance(value, type):
            return replace(
                value, **{f.name: self(getattr(value, f.name), f.name) for f in fields(value)}
            )
        if isinstance(value, Mapping):
            return {key: self(each, key) for key, each in value.items()}
        if hasattr(value, "_fields"):
            return value._make(map(self, value, value._fields))
        if isinstance(value, tuple | list):
            return tuple(self(each, field) for each in value)
        return value

    def effort(self, effort: EffortResult) -> EffortResult:
        """Its words and tags have several people behind them already, but may be members' names."""
        lower = self._users["id"].str.to_lowercase().str.replace("@.*", "")
        names = pl.concat([lower, lower.str.split(" ").explode()])
        ids, labour = pl.col("id"), effort.labour
        every = pl.concat(_texts(effort))
        for is_comment, letter in ((False, "P"), (True, "C")):
            deal = _deal(every.filter(is_comment=is_comment)["id"], letter)
            ids = pl.when(is_comment=is_comment).then(pl.col("id").replace(*deal)).otherwise(ids)
        hidden = pl.col("user").replace(*self._users), ids.alias("id")
        corpus = replace(effort.corpus, parts=effort.corpus.parts.with_columns(hidden))
        labour = labour and replace(labour, parts=labour.parts.with_columns(hidden))
        tags = corpus.parts.select(pl.col("tags").explode().unique()).whole()["tags"]
        named = tags.filter(tags.str.to_lowercase().is_in(names.implode()))
        return _without(replace(effort, corpus=corpus, labour=labour), names, named)

    def _name(self, kind: str, name: str) -> str:
        names = self._names[kind]
        if name not in names:
            self._dealt[kind] += 1
            names[name] = f"{kind} {self._dealt[kind]}"
        return names[name]

    def _column(self, column: pl.Series) -> pl.Series | None:
        if column.name == "user":
            return column.replace_strict(*self._users, default=None)
        if column.name in _NAMES and column.dtype == pl.String:
            names = column.drop_nulls().unique(maintain_order=True)
            return column.replace({name: self(name, column.name) for name in names})
        text = column.dtype == pl.String or column.dtype.is_nested()
        return column if column.name in _OWN or not text else None


def _texts(effort: EffortResult) -> Iterator[pl.DataFrame]:
    for parts in (effort.corpus.parts, *([effort.labour.parts] if effort.labour else [])):
        yield from parts.select("user", "id", "is_comment")


def _deal(ids: pl.Series, letter: str) -> pl.DataFrame:
    """Each `id` and its `alias`."""
    ids = ids.drop_nulls().unique()
    lots = pl.Series(np.random.default_rng().permutation(len(ids)) + 1)
    digits = lots.cast(pl.String).str.zfill(len(str(len(ids))))
    return pl.DataFrame({"id": ids, "alias": f"{letter}-" + digits})


def _settings(given: Mapping[str, Any]) -> dict[str, Any]:
    known = (name for name in given if name in _READING or given[name] in DATE_ORDERS)
    return dict.fromkeys(given, _WITHHELD) | {name: given[name] for name in known}
