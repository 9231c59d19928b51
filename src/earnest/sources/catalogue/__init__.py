"""Badge rules as data: a TOML file for each platform, and one of the user's own over it."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import polars as pl

from earnest.cleaning.names import folded
from earnest.errors import InputError, unknown
from earnest.rules import KINDS
from earnest.rules.blend import unknown_part
from earnest.schema import BADGES
from earnest.sources.catalogue.entries import rules_in

_BADGE, _ACTION = pl.col("badge"), pl.col("action")
_TELLING = ("description", "threshold", "introduced")


@cache
def builtin(platform: str) -> pl.DataFrame:
    """Every named badge of a platform, as rows of the `badges` table."""
    file = files(__name__) / f"{platform}.toml"
    return rules_in(tomllib.loads(file.read_text("utf-8")), file.name, "catalogue", "UTC")


def for_site(
    rules: pl.DataFrame,
    *,
    awarded: Collection[str],
    missing: Mapping[str, str],
    unvoted: str | None,
) -> pl.DataFrame:
    """The rules that are awarded on a site or can be traced there.

    `missing` gives, for each action that the data lack, the reason that its badges then carry.
    `unvoted` is the reason of the badges for a post's score, if the data lack votes.
    """
    by_votes = pl.col("kind").is_in([name for name, kind in KINDS.items() if kind.by_votes])
    why = pl.coalesce(
        _ACTION.replace_strict(dict(missing), default=None, return_dtype=pl.String),
        pl.when(by_votes).then(pl.lit(unvoted, pl.String)),
    )
    lacking = why.is_not_null()
    rules = rules.with_columns(
        action=pl.when(lacking).then(None).otherwise(_ACTION),
        reason=pl.coalesce(why, "reason"),
        caveat=pl.when(lacking).then(None).otherwise("caveat"),
    )
    traced = _ACTION.is_not_null() & pl.col("threshold").is_not_null()
    return rules.filter(traced | _BADGE.is_in(list(awarded)))


def with_sources(rules: pl.DataFrame, platform: str, *, own_catalogue: bool) -> pl.DataFrame:
    """Say where each rule came from, for a store that was written without saying."""
    known = {} if platform == "plain" else builtin(platform).rows_by_key("badge", named=True)
    entries = {folded(name): rows[0] for name, rows in known.items()}
    only_builtin = platform == "stackexchange" and not own_catalogue

    def source(rule: Mapping[str, object]) -> str:
        entry = entries.get(folded(str(rule["badge"])))
        # The first catalogues gave no threshold to a badge that they could not trace.
        parts = [part for part in _TELLING if part != "threshold" or rule[part] is not None]
        same = entry and all(rule[part] == entry[part] for part in parts)
        return "catalogue" if same or only_builtin else "given"

    return rules.with_columns(rule_source=pl.Series(map(source, rules.to_dicts()), dtype=pl.String))


@dataclass(frozen=True)
class Own:
    """A user's own catalogue."""

    file: str
    rules: pl.DataFrame

    @classmethod
    def read(cls, path: Path, zone: str) -> "Own":
        try:
            document = tomllib.loads(path.read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(f"Cannot read the catalogue {path}: {error.strerror}.") from None
        except ValueError as error:
            raise InputError(
                f"The catalogue {path} is not TOML in UTF-8 ({error}). Start each badge with a "
                'line like [badges."Regular"], then action = "comment" and threshold = 25.'
            ) from None
        return cls(path.name, rules_in(document, path.name, "given", zone))

    def over(
        self, rules: pl.DataFrame, *, actions: Collection[str], awarded: Collection[str]
    ) -> pl.DataFrame:
        """Add these rules to `rules`, in place of any of the same name.

        Names take the spelling that they have in the data, whatever their case and spacing here.
        """
        badges = {folded(name): name for name in (*rules["badge"], *sorted(awarded))}
        spelling = {folded(name): name for name in actions}
        own = self.rules.to_dicts()
        for rule in own:
            rule["badge"] = badges.get(folded(rule["badge"]), rule["badge"])
            if rule["action"] is not None:
                rule["action"] = spelling.get(folded(rule["action"]), rule["action"])
                if (lost := unknown_part(rule["action"], actions)) is not None:
                    error = unknown("action", lost, actions)
                    raise InputError(f"{self.file}, badge {rule['badge']!r}: {error}")
        kept = rules.filter(~_BADGE.is_in([rule["badge"] for rule in own]))
        return pl.concat([kept, pl.DataFrame(own, BADGES)])
