"""Text files, whatever their compression and declared encoding."""

import bz2
import codecs
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import IO, Any

import numpy as np
from isal import igzip
from isal.igzip_lib import IsalError

from earnest.cleaning.raw import damaged
from earnest.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
BLOCK_BYTES = 4 << 20
FIRST_BLOCK_BYTES = 1 << 20  # enough for any title and headers, and quick to sample
MAX_LINE_BYTES = 32 << 20
MAX_EMPTY_LINES = 2_000_000  # a spreadsheet can leave a million under its last row

_NOTHING = b' \t\r\n,;|"\0'
_FAULTS: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    IsalError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zstd.ZstdError,
)
_gunzip: Callable[..., IO[bytes]] = igzip.open
_ENCRYPTED = 1
_JSON_PART = re.compile(r"\.(nd)?jsonl?(\.gz)?$", re.IGNORECASE)

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark declares, if the text starts with one."""
    return next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)


def count(block: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


class TextFile:
    """A text file whose compression is declared by its name, and its encoding by a mark."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        with open_bytes(path) as stream:
            marked = marked_encoding(stream.read(4))
        self._marked = marked is not None
        self.encoding = codecs.lookup(marked or encoding or "utf-8").name

    @contextmanager
    def open(self) -> Iterator[io.TextIOWrapper]:
        """The text, with every kind of line end as a line feed."""
        try:
            with open_bytes(self.path) as stream:
                yield io.TextIOWrapper(stream, self.encoding)
        except UnicodeError as error:
            raise self.wrong_encoding(error) from error

    def blocks(self, *, decode: bool = False) -> Iterator[bytes]:
        """The text in UTF-8, some whole lines at a time. `decode` makes each end in a line feed.

        A small file can unpack to any size, so this refuses what no table holds as it meets it.
        """
        empty = 0
        with self.open() as text:
            as_it_is = self.encoding in ("utf-8", "utf-8-sig") and not decode
            stream: Any = text.buffer if as_it_is else text
            stream.read(len(codecs.BOM_UTF8) if as_it_is and self._marked else 0)
            sizes = chain([min(FIRST_BLOCK_BYTES, BLOCK_BYTES)], repeat(BLOCK_BYTES))
            read = _reusing(stream) if as_it_is else stream.read
            while start := read(next(sizes)):
                if len(rest := stream.readline(MAX_LINE_BYTES)) == MAX_LINE_BYTES:
                    raise self.beyond(f"a line of over {MAX_LINE_BYTES >> 20} MB")
                block = b"".join((start, rest)) if as_it_is else (start + rest).encode()
                if len(block[-(1 << 16) :].translate(None, _NOTHING)) < 1 << 9:
                    empty += max(count(block, "\n"), len(block) // 64)
                if empty > MAX_EMPTY_LINES:
                    raise self.beyond(f"over {MAX_EMPTY_LINES:,} empty lines")
                yield block

    def lines(self) -> Iterator[str]:
        for block in self.blocks(decode=True):
            yield from io.StringIO(block.decode())

    def beyond(self, limit: str) -> InputError:
        return InputError(
            f"{self.path.name} has {limit}, which is the limit, so it is damaged or is no table. "
            "Export it again."
        )

    def wrong_encoding(self, error: UnicodeError | None = None) -> InputError:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            near = f" (near {error.object[max(0, error.start - 20) : error.end + 10]!r})"
        return InputError(
            f"{self.path.name} is not {self.encoding.upper()} text{near}. Save it as UTF-8, or "
            "name its encoding: for example --encoding cp1252 or --encoding utf-16-le."
        )


def _reusing(stream: io.BufferedIOBase) -> Callable[[int], memoryview]:
    """`stream.read` into one buffer: fresh memory for every block costs more than reading it."""
    buffer = np.empty(BLOCK_BYTES, np.uint8).data
    return lambda size: buffer[: stream.readinto(buffer[:size])]


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked as the ending of its name says."""
    try:
        with ExitStack() as stack:
            yield stack.enter_context(_unpacked(path, stack))
    except _FAULTS as error:
        raise damaged(path.name, error) from error


def _unpacked(path: Path, stack: ExitStack) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".zst":
        # Reddit's archives are packed with the longest window that the format has.
        return zstd.open(path, options={zstd.DecompressionParameter.window_log_max: 31})
    if suffix == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        # macOS adds a folder of its own to every archive.
        members = [
            each
            for each in archive.infolist()
            if not each.is_dir() and not re.search(r"^__MACOSX|\.DS_Store$", each.filename)
        ]
        if not any(each.flag_bits & _ENCRYPTED for each in members):
            if members and all(_JSON_PART.search(each.filename) for each in members):
                return io.BufferedReader(_Joined(_pieces(archive, members)))
            if len(members) == 1 and "." in path.stem:
                return archive.open(members[0])
        raise InputError(
            f"{path.name} holds several files that are not all JSON, or a table whose format its "
            "own name does not give, or has a password. Unpack it first."
        )
    openers: dict[str, Any] = {".gz": _gunzip, ".bz2": bz2.open, ".xz": lzma.open}
    return openers.get(suffix, open)(path, "rb")


def _pieces(archive: zipfile.ZipFile, members: list[zipfile.ZipInfo]) -> Iterator[bytes]:
    """Files of JSON end to end, each perhaps packed again, as Amplitude exports them."""
    for member in sorted(members, key=lambda each: each.filename):
        with archive.open(member) as packed:
            stream = _gunzip(packed) if member.filename.endswith(".gz") else packed
            yield from iter(partial(stream.read, FIRST_BLOCK_BYTES), b"")
        yield b"\n" if len(members) > 1 else b""


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._left = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(left))
        buffer[:size], self._left = left[:size], left[size:]
        return size
