"""Users' text, made safe for a message, a terminal or a notebook."""

import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

SEVERAL = 5
"""A word, a tag or a name is shown only with this many people behind it."""

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Users' text, without the control characters that could style or reorder a terminal."""
    return _CONTROL.sub("\ufffd", text)


def notebook_html(words: str, tables: Mapping[str, Any]) -> str:
    """Sentences, and Polars frames under their titles."""
    parts = [f"<p>{escape(words)}</p>".replace("\n", "<br>")]
    parts += [f"<b>{title}</b>{table._repr_html_()}" for title, table in tables.items()]
    # These classes stop a notebook from reading dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def quoted(text: str, width: int = 60) -> str:
    """Users' text for a message, exactly as far as it goes."""
    return repr(text if len(text) <= width else f"{text[:width]}…")


def shortened(text: str, width: int) -> str:
    """Users' text on one printable line of at most `width` characters."""
    text = printable(" ".join(text.split()))
    return text if len(text) <= width else f"{text[: width - 1]}…"


def listed(items: Iterable[str], most: int = 20) -> str:
    """Users' names for things, quoted, with commas between."""
    names = [quoted(item.strip()) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def counted(count: int, noun: str) -> str:
    """`1 badge`, `1,200 badges`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
