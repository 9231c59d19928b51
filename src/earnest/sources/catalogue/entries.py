"""Checks the entries of a catalogue."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from earnest.cleaning.names import folded
from earnest.errors import InputError, unknown
from earnest.rules import Rule, kind_of
from earnest.schema import BADGES

_KEYS = [column for column in BADGES if column not in ("badge", "rule_source")]
_SHAPE = 'Start each badge with a line like [badges."Regular"].'


def rules_in(document: Mapping[str, Any], file: str, source: str, zone: str) -> pl.DataFrame:
    """The `[badges]` of a catalogue. A reason or caveat may name a sentence under `[sentences]`."""
    badges, sentences = document.get("badges"), document.get("sentences", {})
    if strays := [name for name in document if name not in ("badges", "sentences")]:
        raise InputError(f"{file} has {strays[0]!r} outside [badges]. {_SHAPE}")
    if not badges or not isinstance(badges, dict) or not isinstance(sentences, dict):
        raise InputError(f"{file} has no badges. {_SHAPE}")
    rules: dict[str, dict[str, Any]] = {}
    for badge, entry in badges.items():
        try:
            if folded(badge) in rules:
                raise InputError("It is listed twice. Keep one.")
            rule = _rule(entry, sentences, zone)
            rules[folded(badge)] = {"badge": badge.strip(), "rule_source": source, **rule}
        except InputError as error:
            raise InputError(f"{file}, badge {badge!r}: {error}") from None
    return pl.DataFrame(list(rules.values()), BADGES)


def _rule(entry: Any, sentences: Mapping[str, Any], zone: str) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise InputError(f"It has no keys of its own. {_SHAPE}")
    rule = {key.lower(): value for key, value in entry.items()}
    for key, value in rule.items():
        if key not in _KEYS:
            raise unknown("key", key, _KEYS)
        if BADGES[key] == pl.String and not isinstance(value, str):
            raise InputError(f"Its {key} must be text in quotation marks, not {value!r}.")
        if key in ("reason", "caveat"):
            rule[key] = str(sentences.get(value, value))
    rule["kind"] = folded(rule.get("kind", "count"))
    kind = kind_of(rule["kind"])
    threshold = rule.get("threshold", kind.usual_threshold)
    if threshold is not None:
        rule["threshold"] = _threshold(threshold, kind)
    for key in {"introduced", "retired"} & set(rule):
        rule[key] = _moment(key, rule[key], ZoneInfo(zone))
    traced = "action" in rule and threshold is not None
    if kind.needs_threshold and not (traced or "reason" in rule):
        raise InputError("Give it an action and a threshold, or the reason why it has no trace.")
    return rule


def _threshold(value: Any, kind: type[Rule]) -> float:
    if type(value) in (int, float) and 0 < value < math.inf and (kind.by_amount or value % 1 == 0):
        return float(value)
    number = "number" if kind.by_amount else "whole number"
    raise InputError(f"Its threshold must be a {number} above 0 without quotes, not {value!r}.")


def _moment(event: str, value: object, zone: ZoneInfo) -> datetime:
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    if isinstance(value, datetime):
        return value.replace(tzinfo=value.tzinfo or zone).astimezone(UTC)
    if isinstance(value, date):
        return datetime.combine(value, time(), zone).astimezone(UTC)
    raise InputError(f"Write when it was {event} like 2014-07-02, not {value!r}.")
