"""Inferred rules and their evidence, in words and as a table."""

from collections.abc import Iterable

import polars as pl

from earnest.badges.assessment import Assessment
from earnest.badges.findings import Finding, Refusal
from earnest.display import counted, shortened
from earnest.rules import Rule

_RULES = pl.Schema(
    dict.fromkeys(("badge", "kind", "action"), pl.String())
    | {"threshold": pl.Float64(), "used": pl.Boolean()}
    | dict.fromkeys(("fitting", "early", "missed", "stalled"), pl.Int64())
    | {"delay": pl.Float64(), "sampled": pl.Boolean()}
)


def rules_table(results: Iterable[Assessment]) -> pl.DataFrame:
    """`rules.csv`: each rule that was inferred, whether `used` or only proposed."""
    rows = [
        vars(rule) | vars(rule.evidence) | {"kind": rule.kind, "used": rule is result.rule}
        for result in results
        for rule in (result.rule, _proposed(result.found))
        if rule and rule.evidence
    ]
    return pl.DataFrame(rows, _RULES)


def inference_in_words(rule: Rule) -> str:
    """Empty unless the rule was inferred."""
    if rule.evidence is None:
        return ""
    return f"Its rule was inferred from the awards: {_terms(rule)}. {_grounds(rule)}"


def proposal_in_words(refusal: Refusal) -> str:
    """Empty unless the awards fit another rule than the one that they contradict."""
    rule = _proposed(refusal)
    return f"The awards fit {_terms(rule)}. {_grounds(rule)}" if rule else ""


def _proposed(found: Finding | Refusal) -> Rule | None:
    return found.facts.get("fits") if isinstance(found, Refusal) else None


def _terms(rule: Rule) -> str:
    action = shortened(str(rule.action), 60)
    return f"action “{action}”, kind “{rule.kind}”, threshold {rule.threshold:,.10g}"


def _grounds(rule: Rule) -> str:
    seen = rule.evidence
    assert seen is not None
    words = (
        f"{'In a sample, of' if seen.sampled else 'Of'} "
        f"{counted(seen.fitting + seen.missed, 'member')} who met that rule, {seen.fitting:,} got "
        f"the badge within {_duration(seen.delay)}."
    )
    if seen.early:
        words += (
            f" Another {seen.early:,} got it with less on record, as deleted actions or an "
            "earlier rule would explain."
        )
    return words


def _duration(days: float) -> str:
    minutes = round(days * 1440)
    if minutes < 60:
        return counted(minutes, "minute")
    return counted(round(days * 24), "hour") if days < 2 else counted(round(days), "day")
