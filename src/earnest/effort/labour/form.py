"""What a text is made of."""

import polars as pl

from earnest.effort.text.markup import PLACEHOLDER
from earnest.effort.text.tokens import tokenize_batch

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


def form_of(texts: pl.DataFrame) -> pl.DataFrame:
    """`FORM` for a few thousand texts, and a `fingerprint` that copies share.

    `length` is the words of the author's own prose, and is counted where `texts` has none beside
    the `text`. All is null for a text that is missing.
    """
    unknown = texts["length"].is_null().arg_true()
    counted = tokenize_batch(texts["text"][unknown]).lengths
    text = pl.col("text")
    counts = {name: text.str.count_matches(pattern) for name, pattern in _COUNTED.items()}
    sizes = {
        name: text.str.extract_all(pattern).list.join("").str.len_chars() // _LETTERS_A_WORD
        for name, pattern in _MEASURED.items()
    }
    return texts.with_columns(
        texts["length"].scatter(unknown, counted), **counts, **sizes, fingerprint=text.hash()
    ).select(
        pl.when(~text.str.contains(PLACEHOLDER)).then(
            pl.col(FORM).cast(pl.Int32),
        ),
        "fingerprint",
    )
