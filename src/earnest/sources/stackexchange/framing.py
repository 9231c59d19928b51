"""Cuts the XML of a table into chunks of whole rows, which can be parsed side by side."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from earnest.errors import InputError
from earnest.sources.plain.streams import marked_encoding

BLOCK_BYTES = 1 << 20
CHUNK_BYTES = 8 << 20
MAX_ROW_BYTES = 32 << 20  # the site allows 65,535 characters in a post

_ASIDES = rb"(?>\s+|<\?.*?\?>|<!--.*?-->)*+"
_OPENING = re.compile(_ASIDES + rb"<(?:(!DOCTYPE)|([A-Za-z_][\w.:-]*)[^<>]*?(/?)>)", re.DOTALL)
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["'](?!(?i:utf-?(?:8|16)))([\w.-]+)""")
_AGAIN = "Download or unpack the dump again."


def chunks_of_rows(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """What lies between the root's two tags, in UTF-8, cut only in front of a `<row`."""
    blocks = _in_utf8(blocks, name)
    root, head = _after_opening(next(blocks, b""), name)
    held: list[bytes] = []
    size = 0
    for block in chain([head], blocks):
        size += len(block)
        cut = _last_row(block) if size >= CHUNK_BYTES else -1
        if cut >= 0:
            yield b"".join([*held, block[:cut]])
            held, size = [block[cut:]], len(block) - cut
        elif size > CHUNK_BYTES + MAX_ROW_BYTES:
            raise InputError(
                f"{name} goes on for over {MAX_ROW_BYTES >> 20} MB without a new <row>, which is "
                f"the limit for one row, so it is damaged or is no table of a dump. {_AGAIN}"
            )
        else:
            held.append(block)
    yield _before_closing(b"".join(held), root, name)


def _in_utf8(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    first = next(blocks, b"")
    declared = _DECLARED.match(first)
    encoding = declared[1].decode() if declared else marked_encoding(first)
    if encoding is None or encoding == "utf-8-sig":
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from blocks
        return
    try:
        b" ".decode(encoding, "ignore")  # refuses the codecs that are not for text
        yield from (text.encode() for text in codecs.iterdecode(chain([first], blocks), encoding))
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{name} cannot be read as {encoding}: {error}. {_AGAIN}") from None


def _after_opening(head: bytes, name: str) -> tuple[bytes | None, bytes]:
    """The name of the root (None if it closes itself), and what follows its opening tag."""
    opening = _OPENING.match(head)
    if opening is None:
        cause = f"it starts with {head[:20]!r}, not with XML" if head.strip() else "it is empty"
        raise InputError(f"{name} is no table of a dump: {cause}. {_AGAIN}")
    doctype, root, closed = opening.groups()
    if doctype:
        raise InputError(
            f"{name} has a <!DOCTYPE>, which no dump has. Earnest never expands or fetches "
            "entities: remove the declaration, and write out any entity that it defines."
        )
    return None if closed else root, head[opening.end() :]


def _last_row(block: bytes) -> int:
    """Where the last row starts, or the comment around it. XML has no bare `<` in a value."""
    row = block.rfind(b"<row")
    comment = block.rfind(b"<!--", 0, max(row, 0))
    return comment if comment >= 0 and block.find(b"-->", comment, row) < 0 else row


def _before_closing(tail: bytes, root: bytes | None, name: str) -> bytes:
    end = tail.rfind(b"</" + root) if root else 0
    closing = rb"</" + re.escape(root) + rb"\s*>" if root else b""
    if end < 0 or not re.fullmatch(closing + _ASIDES, tail[end:], re.DOTALL):
        cause = "it is cut short" if end < 0 else "something follows the end of its table"
        tag = f"</{root.decode()}>" if root else "its root"
        raise InputError(f"{name} does not end with {tag}: {cause}. {_AGAIN}")
    return tail[:end]
