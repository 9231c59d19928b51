"""The fast path: a compiled scan of rows that are written exactly as dumps write them.

It knows `<row Name="value" ... />`, the five named entities and ASCII character references. At
anything else it declines the whole chunk, and `parsing` decides what that chunk means.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from earnest.arrays import Ints, compiled

Bytes = NDArray[np.uint8]

_DECLINED = -1
_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE, _HASH, _AMPERSAND, _APOSTROPHE = b"\t\n\r \"#&'"
_SLASH, _SEMICOLON, _LESS, _EQUALS, _GREATER = b"/;<=>"
_ROW, _LT, _GT, _AMP, _QUOT, _APOS = (
    int.from_bytes(word, "little") for word in (b"<row", b"lt;", b"gt;", b"amp;", b"quot", b"apos")
)
_LOWER_CASE = 0x20
_STRIDE = 32


def scan(chunk: bytes, columns: Sequence[str]) -> pl.DataFrame | None:
    """What `parsing.parse` would give, or None for a chunk that needs it."""
    # The quotation marks stop every loop, so that none has to look out for the end.
    data = np.frombuffer(chunk + b'"' * 2 * _STRIDE, np.uint8)
    names = np.zeros((len(columns), 1 + max(map(len, columns))), np.uint8)
    for name, column in zip(names, columns, strict=True):
        name[: len(column)] = list(column.lower().encode())
    lengths = np.array([len(column) for column in columns], np.int64)
    starts, ends = _locate(data, len(chunk), names, lengths)
    if starts.shape[1] == 0:
        return None
    series = {}
    for column, first, last in zip(columns, starts, ends, strict=True):
        text = np.empty((last - first).sum(), np.uint8)
        offsets = np.zeros(len(first) + 1, np.int64)
        if not _unescape(data, first, last, text, offsets):
            return None
        filled = np.packbits(last > first, bitorder="little")
        values = pa.LargeStringArray.from_buffers(
            len(first), *map(pa.py_buffer, (offsets, text, filled))
        )
        try:
            values.validate(full=True)
        except pa.ArrowInvalid:  # not UTF-8
            return None
        series[column] = pl.Series(values)
    return pl.DataFrame(series)


@compiled
def _locate(data: Bytes, size: int, names: Bytes, lengths: Ints) -> tuple[Ints, Ints]:
    """Where each wanted value starts and ends, of shape (columns, rows); no rows if declined."""
    rows = 0
    holes = False
    for at in range(size):
        rows += data[at] == _LESS
        holes |= data[at] == 0
    starts = np.zeros((len(names), rows), np.int64)
    ends = np.zeros((len(names), rows), np.int64)
    declined = starts[:, :0].copy(), ends[:, :0].copy()
    if holes:
        return declined
    at = _past_spaces(data, 0)
    # A stray `<` inside a value makes one row too many, which is then not found.
    for row in range(rows):
        if _word(data, at) != _ROW:
            return declined
        at += 4
        while True:
            name = _past_spaces(data, at)
            if data[name] == _SLASH and data[name + 1] == _GREATER:
                at = _past_spaces(data, name + 2)
                break
            equals = name
            while 97 <= data[np.uint64(equals)] | _LOWER_CASE <= 122:
                equals += 1
            if not at < name < equals or data[equals] != _EQUALS or data[equals + 1] != _QUOTE:
                return declined
            at = _next_quote(data, equals + 2) + 1
            if at > size:
                return declined
            for column in range(len(names)):
                if lengths[column] == equals - name and _spells(data, name, names, column):
                    if ends[column, row]:
                        return declined
                    starts[column, row], ends[column, row] = equals + 2, at - 1
    return (starts, ends) if at == size else declined


@compiled
def _unescape(data: Bytes, starts: Ints, ends: Ints, text: Bytes, offsets: Ints) -> bool:
    """Copy the values into `text`, end to end, with their references resolved."""
    one = np.uint64(1)
    size = np.uint64(0)
    for row in range(len(starts)):
        at, end = np.uint64(starts[row]), np.uint64(ends[row])
        while at < end:
            byte = data[at]
            at += one
            if byte == _AMPERSAND:
                code, length = _reference(data, int(np.int64(at)))
                if code == _DECLINED:
                    return False
                byte = np.uint8(code)
                at += np.uint64(length)
            elif byte < _SPACE:
                return False
            text[size] = byte
            size += one
        offsets[row + 1] = size
    return True


@compiled
def _reference(data: Bytes, at: int) -> tuple[int, int]:
    """The character that an ampersand before `at` stands for, and the bytes that it takes."""
    word = _word(data, at)
    if word & 0xFFFFFF == _LT:
        return _LESS, 3
    if word & 0xFFFFFF == _GT:
        return _GREATER, 3
    if word == _AMP:
        return _AMPERSAND, 4
    if word in (_QUOT, _APOS) and data[at + 4] == _SEMICOLON:
        return (_QUOTE if word == _QUOT else _APOSTROPHE), 5
    if data[at] != _HASH:
        return _DECLINED, 0
    base, end = (16, at + 2) if data[at + 1] == 120 else (10, at + 1)
    code = 0
    while data[end] != _SEMICOLON:
        byte = int(data[end])
        digit = byte - 48 if byte <= 57 else (byte | _LOWER_CASE) - 87 if byte >= 65 else -1
        code = code * base + digit
        if not 0 <= digit < base or code > 127:
            return _DECLINED, 0
        end += 1
    if code == 0:
        return _DECLINED, 0
    return (code if code > _SPACE or _is_space(code) else _SPACE), end + 1 - at


@compiled
def _next_quote(data: Bytes, at: int) -> int:
    """Most of a dump is text that is only stepped over, so look at many bytes in one go."""
    while True:
        found = False
        for place in range(_STRIDE):
            found |= data[np.uint64(at + place)] == _QUOTE
        if found:
            break
        at += _STRIDE
    while data[np.uint64(at)] != _QUOTE:
        at += 1
    return at


@compiled
def _word(data: Bytes, at: int) -> int:
    word = 0
    for place in range(4):
        word |= int(data[np.uint64(at + place)]) << 8 * place
    return word


@compiled
def _spells(data: Bytes, at: int, names: Bytes, column: int) -> bool:
    place = 0
    while data[at + place] | _LOWER_CASE == names[column, place]:
        place += 1
    return bool(names[column, place] == 0)


@compiled
def _past_spaces(data: Bytes, at: int) -> int:
    while _is_space(data[at]):
        at += 1
    return at


@compiled
def _is_space(byte: int) -> bool:
    return byte in (_SPACE, _NEWLINE, _RETURN, _TAB)
