"""An effort result as a file, which later releases will open too."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from earnest.effort.archive import read_archive, write_archive
from earnest.effort.corpus import Corpus
from earnest.effort.jet.fit import Fit
from earnest.effort.labour.estimates import Labour
from earnest.effort.settings import Priors, Settings
from earnest.effort.text.tokens import as_lists
from earnest.parts import Parts

_KIND = "effort result"
_OF_FIT = ("scores", "words", "topic_words", "topic_agreement")


def save(path: Path, settings: Settings, corpus: Corpus, fit: Fit, labour: Labour | None) -> None:
    facts = {"settings": asdict(settings)}
    parts = {name: getattr(fit, name) for name in _OF_FIT}
    parts |= {"texts": corpus.parts, "vocabulary": corpus.vocabulary.to_frame()}
    if labour:
        facts["labour"], parts["labour"] = labour.facts(), labour.parts
    write_archive(path, _KIND, facts, parts)


def load(path: Path) -> tuple[Settings, Corpus, Fit, Labour | None]:
    facts, parts = read_archive(path, _KIND)
    if facts["format"] == 1:
        parts |= _from_format_1(parts)
    chosen = facts["settings"]
    return (
        Settings(**chosen | {"priors": Priors(**chosen["priors"])}),
        Corpus(parts["texts"], parts["vocabulary"].to_series()),
        Fit(**{name: parts[name] for name in _OF_FIT}, sweeps=chosen["sweeps"]),
        Labour.from_facts(parts["labour"], facts["labour"]) if "labour" in facts else None,
    )


def _from_format_1(parts: dict[str, Any]) -> dict[str, Parts]:
    """It has one volume, with an array for each figure of the words and of the topics."""
    words, stanines, effort = (
        as_lists(parts[name], parts["offsets"]) for name in ("words", "stanines", "word_effort")
    )
    by_topic = {
        f"{kind} {topic}": column
        for kind, name in (("size", "topic_sizes"), ("total", "topic_effort"))
        for topic, column in enumerate(parts[name].T, 1)
    }
    return {
        "texts": Parts.of([parts["texts"].with_columns(words=words)]),
        "scores": Parts.of([parts["scores"].with_columns(**by_topic, kept=pl.lit(1, pl.Float32))]),
        "words": Parts.of([pl.DataFrame({"stanines": stanines, "word_effort": effort})]),
    }
