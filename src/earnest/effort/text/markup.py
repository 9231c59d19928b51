"""The author's own prose: text without markup, code, quotations, addresses or formulas."""

import polars as pl
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

_HTML = r"(?i)^\s*<(?:p|div|h[1-6]|[uo]l|pre|blockquote|aside|table|details|html|body|!doctype)\b"
# Code, a quotation, a link, a tag or an entity. Emphasis and lists need no parser to yield words.
_MARKDOWN = r"(?m)`|~~~|^(?: {4}|\t)|^[\s*+\-\d.]*>|\][(\[:]|<[A-Za-z/!]|&#?\w+;"

# Forums put quotations and link previews in <aside>, and an image's file name in `.meta`.
_NOT_PROSE = "pre, code, blockquote, aside, script, style, svg, .math, .lightbox .meta"
_BLOCK_TAG = r"(?i)(</?(?:p|div|br|hr|li|h[1-6]|t[dhr]|d[dt]|pre|blockquote|aside|summary)\b)"

_BBCODE_QUOTE = r"(?is)\[quote\b[^\]]*\].*?\[/quote\]"
_ADDRESS = r"(?i:(?:https?|ftp)://|www\.)[!-~\p{Latin}]+|[A-Za-z0-9._+-]*@[\w.-]+"
_FORMULA = r"\$\$[^$]+\$\$|\\[A-Za-z]+"

# What Discourse and Reddit show in place of a text that is gone, or post as a notice of their own.
PLACEHOLDER = (
    r"(?i)^\s*(?:<p>)?\s*(?:"
    r"\((?:post|topic) (?:deleted|withdrawn) by author[^)]*\)"
    r"|\[\s*(?:deleted|removed)(?: by [\w ]+)?\s*\]"
    r"|This post was flagged by the community and is temporarily hidden\."
    r"|This topic was automatically (?:closed|opened)[^<\n]*"
    r")\s*(?:</p>)?\s*$"
)

_MARKDOWN_PARSER = MarkdownIt("commonmark").disable("emphasis")


def prose(texts: pl.Series) -> pl.Series:
    """Plain, Markdown or HTML texts as plain text. What is missing or withdrawn is empty."""
    texts = texts.cast(pl.String).fill_null("").str.replace(PLACEHOLDER, "")
    texts = texts.str.replace_all(_BBCODE_QUOTE, " ")
    html = texts.str.contains(_HTML)
    markdown = (~html & texts.str.contains(_MARKDOWN)).arg_true()
    texts = _replace(texts, markdown, [_MARKDOWN_PARSER.render(text) for text in texts[markdown]])
    tagged = pl.concat([html.arg_true(), markdown]).sort()
    spaced = texts[tagged].str.replace_all(_BLOCK_TAG, " $1")
    texts = _replace(texts, tagged, [_html_prose(page) for page in spaced])
    return texts.str.replace_all(_ADDRESS, " ").str.replace_all(_FORMULA, " ")


def _replace(texts: pl.Series, rows: pl.Series, values: list[str]) -> pl.Series:
    return texts.scatter(rows, pl.Series(values, dtype=pl.String)) if values else texts


def _html_prose(page: str) -> str:
    tree = LexborHTMLParser(page)
    for node in reversed(tree.css(_NOT_PROSE)):  # inner nodes first, while they still exist
        node.replace_with(" ")
    return tree.body.text() if tree.body else ""
