"""Members' names, which Discourse writes into the HTML of other members' posts."""

import polars as pl

_ATTRIBUTION = (
    r' data-(?:username|display-name)="[^"]*"'
    r'|<img [^>]*class="avatar">[^<]*'  # a quotation's title: the picture, then the name
    r'| href="/(?:[^"/]+/)?u(?:sers)?/[^"]*"'
)
_MENTION_OR_EMAIL = r"[A-Za-z0-9._+-]*@[\w-]+(?:\.[\w-]+)*"


def without_names(cooked: pl.Expr) -> pl.Expr:
    """No analysis counts what this removes as words, so none changes."""
    return cooked.str.replace_all(_ATTRIBUTION, "").str.replace_all(_MENTION_OR_EMAIL, "@member")
