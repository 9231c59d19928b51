"""Votes and likes as platforms export them."""

from dataclasses import replace

import polars as pl

from earnest.cleaning.cells import code, is_blank, is_simple
from earnest.cleaning.columns import key
from earnest.cleaning.raw import RawTable
from earnest.cleaning.repeats import skip_repeated_votes
from earnest.cleaning.sieve import Sieve
from earnest.provenance import Plain

_WORDS = dict.fromkeys(("up", "upvote", "upvoted", "like", "liked"), "1")
_WORDS |= dict.fromkeys(("down", "downvote", "downvoted", "dislike", "disliked", "unlike"), "-1")


def with_words_as_amounts(raw: RawTable, header: str) -> RawTable:
    """Read `up` as 1 and `down` as -1."""
    dtype = raw.repair(raw.frame).collect_schema()[header]
    if dtype.is_numeric() or not is_simple(dtype):
        return raw
    word = code(header).str.replace_all(r"[-_ ]", "")
    amount = word.replace_strict(_WORDS, default=pl.col(header).cast(pl.String)).alias(header)
    return replace(raw, repair=lambda rows: raw.repair(rows).with_columns(amount))


def check_votes(sieve: Sieve) -> None:
    if "deleted_at" in sieve.columns:
        sieve.skip("deleted", ~is_blank(pl.col("deleted_at").cast(pl.String)))
    if "amount" in sieve.columns:
        _check_amounts(sieve)
    skip_repeated_votes(sieve)


def _check_amounts(sieve: Sieve) -> None:
    amount = pl.col("amount")
    if "type" in key(sieve.columns["amount"]):
        problem = "is a code, and no amount. Write 1 or up, and -1 or down."
        sieve.refuse("amount", amount.abs() != 1, problem)
    sieve.skip("amount of zero", amount == 0)
    if blank := sieve.how_many(amount.is_null()):
        sieve.notes.append(Plain(f"In votes, an empty amount is taken as 1 ({blank:,} in all)."))
        sieve.set(amount=amount.fill_null(1))
