"""The fast path: a compiled scan of rows that are written exactly as dumps write them.

It knows `<row Name="value" ... />`, the five named entities and ASCII character references. At
anything else it declines the whole chunk, and `parsing` decides what that chunk means.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earnest.arrays import Ints, compiled

Bytes = NDArray[np.uint8]
Places = NDArray[np.int32]

_DECLINED = -1
_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE, _HASH, _AMPERSAND, _APOSTROPHE = b"\t\n\r \"#&'"
_SLASH, _SEMICOLON, _LESS, _GREATER = b"/;<>"
_ROW, _OPENS_VALUE, _LT, _GT, _AMP, _QUOT, _APOS = (
    int.from_bytes(word, "little")
    for word in (b"<row", b'="', b"lt;", b"gt;", b"amp;", b"quot", b"apos")
)
_ROW_END, _CELL_END, _WRAP = 1, 2, 3
_LOWER_CASE = 0x20
_STRIDE = 32

_inner = partial(compiled, no_cpython_wrapper=True)
"""For what only compiled code calls, which is then quicker to compile."""


def scan(chunk: bytes, columns: Sequence[str]) -> pl.DataFrame | None:
    """What `parsing.parse` would give, or None for a chunk that needs it."""
    data = np.frombuffer(chunk, np.uint8)
    names = np.zeros((len(columns), 1 + max(map(len, columns))), np.uint8)
    for name, column in zip(names, columns, strict=True):
        name[: len(column)] = list(column.lower().encode())
    lengths = np.array([len(column) for column in columns], np.int64)
    # No dump's rows are this short. The room that they leave unused is never touched.
    spans = np.empty((16 + len(chunk) // _STRIDE, len(columns), 2), np.int32)
    if (rows := _locate(data, names, lengths, spans)) == _DECLINED:
        return None
    # Polars is handed the values as a table, marked out by three bytes that no value can hold.
    head = bytes([_CELL_END]).join(map(str.encode, columns)) + bytes([_ROW_END])
    text = np.empty(len(chunk) + rows * len(columns), np.uint8)
    if (size := _unescape(data, spans[:rows], text)) == _DECLINED:
        return None
    try:
        return pl.read_csv(
            head + text.data[:size],
            separator=chr(_CELL_END),
            eol_char=chr(_ROW_END),
            quote_char=chr(_WRAP),
            infer_schema=False,
        )
    except pl.exceptions.PolarsError:  # not UTF-8
        return None


@compiled
def _locate(data: Bytes, names: Bytes, lengths: Ints, spans: Places) -> int:
    """Count the rows, and fill `spans[row, column]` with where each value starts and ends."""
    at = _past_spaces(data, int(np.int64(0)))  # for a literal, Numba would compile it all again
    for row in range(len(spans)):
        if at == len(data):
            return row
        if _word(data, at) != _ROW:
            return _DECLINED
        for column in range(len(names)):
            spans[row, column, 0] = spans[row, column, 1] = 0
        at += 4
        while True:
            name = _past_spaces(data, at)
            if _byte(data, name) == _SLASH and _byte(data, name + 1) == _GREATER:
                at = _past_spaces(data, name + 2)
                break
            equals = name
            while 97 <= _byte(data, equals) | _LOWER_CASE <= 122:
                equals += 1
            if not at < name < equals or _word(data, equals) & 0xFFFF != _OPENS_VALUE:
                return _DECLINED
            end = _end_of_value(data, equals + 2)
            if _byte(data, end) != _QUOTE:
                return _DECLINED
            for column in range(len(names)):
                if lengths[column] == equals - name and _spells(data, name, names, column):
                    if spans[row, column, 1]:
                        return _DECLINED
                    spans[row, column, 0], spans[row, column, 1] = equals + 2, end
            at = end + 1
    return _DECLINED


@compiled
def _unescape(data: Bytes, spans: Places, text: Bytes) -> int:
    """Copy the values into `text`, with their references resolved, and count its bytes."""
    one = np.uint64(1)
    size = np.uint64(0)
    for row in range(len(spans)):
        for column in range(spans.shape[1]):
            at, end = np.uint64(spans[row, column, 0]), np.uint64(spans[row, column, 1])
            filled = np.uint64(at < end)
            text[size] = _WRAP
            size += filled
            while at < end:
                byte = data[at]
                at += one
                if byte == _AMPERSAND:
                    code, length = _reference(data, int(np.int64(at)))
                    if code == _DECLINED:
                        return _DECLINED
                    byte = np.uint8(code)
                    at += np.uint64(length)
                elif byte < _SPACE:
                    return _DECLINED
                text[size] = byte
                size += one
            text[size] = _WRAP
            text[size + filled] = _CELL_END
            size += filled + one
        text[size - one] = _ROW_END
    return int(np.int64(size))


@_inner
def _reference(data: Bytes, at: int) -> tuple[int, int]:
    """The character that an ampersand before `at` stands for, and the bytes that it takes."""
    word = _word(data, at)
    if word & 0xFFFFFF == _LT:
        return _LESS, 3
    if word & 0xFFFFFF == _GT:
        return _GREATER, 3
    if word == _AMP:
        return _AMPERSAND, 4
    if (word == _QUOT) | (word == _APOS) and data[at + 4] == _SEMICOLON:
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


@_inner
def _end_of_value(data: Bytes, at: int) -> int:
    """Most of a dump is text that is only stepped over, so look at many bytes in one go."""
    while at + _STRIDE <= len(data):
        least = np.uint8(255)
        for place in range(_STRIDE):
            # Zero at any of the three bytes below: the form that compiles to vector instructions.
            byte = data[np.uint64(at + place)]
            least = min(least, byte, np.uint8(byte ^ _QUOTE), np.uint8(byte ^ _LESS))
        if least == 0:
            break
        at += _STRIDE
    while _byte(data, at) != 0 and _byte(data, at) != _QUOTE and _byte(data, at) != _LESS:
        at += 1
    return at


@_inner
def _byte(data: Bytes, at: int) -> int:
    """Zero past the end, which stops every loop. An unsigned index spares a test for its sign."""
    return int(data[np.uint64(at)]) if at < len(data) else 0


@_inner
def _word(data: Bytes, at: int) -> int:
    word = 0
    for place in range(4):
        word |= _byte(data, at + place) << 8 * place
    return word


@_inner
def _spells(data: Bytes, at: int, names: Bytes, column: int) -> bool:
    place = 0
    while data[at + place] | _LOWER_CASE == names[column, place]:
        place += 1
    return bool(names[column, place] == 0)


@_inner
def _past_spaces(data: Bytes, at: int) -> int:
    while _is_space(_byte(data, at)):
        at += 1
    return at


@_inner
def _is_space(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _NEWLINE) | (byte == _RETURN) | (byte == _TAB)
