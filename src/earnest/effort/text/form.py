"""What a text is made of."""

import polars as pl

from earnest.arrays import Ints
from earnest.effort.text.markup import PLACEHOLDER

# Each in HTML, and then in Markdown.
_COUNTED = {
    "links": r"<a\s|(?:^|[^\"'>=])https?://",
    "images": r"<img\s+(?:src|alt)=\"[^\"]*\"(?:\s+(?:alt|src|width|style)|\s*/?>)|!\[[^\]]*\]\(",
    "formulas": r"class=\"math\"|\$\$[^$]+\$\$|\$[^$\s\d][^$\n]*\$",
    "snippets": r"<code\b|`[^`\n]+`",
}
_MEASURED = {
    "code": r"(?s)<pre\b.*?</pre>|```.*?```",
    "quoted": r"(?s)<blockquote\b.*?</blockquote>|\[quote\b.*?\[/quote\]|(?m:^>[^\n]*)",
}
_LETTERS_A_WORD = 6

FORM = ("length", *_COUNTED, *_MEASURED)


def form_of(texts: pl.Series, lengths: Ints) -> pl.DataFrame:
    """`FORM` for a few thousand texts, and a `fingerprint` that copies share.

    `lengths` count the words of the author's own prose. All is null for a text that is missing.
    """
    text = pl.col("text")
    counts = {name: text.str.count_matches(pattern) for name, pattern in _COUNTED.items()}
    sizes = {
        name: text.str.extract_all(pattern).list.join("").str.len_chars() // _LETTERS_A_WORD
        for name, pattern in _MEASURED.items()
    }
    table = pl.DataFrame({"text": texts, "length": lengths}).with_columns(**counts, **sizes)
    return table.select(
        pl.when(~text.str.contains(PLACEHOLDER)).then(pl.col(FORM).cast(pl.Int32)),
        fingerprint=text.hash(),
    )
