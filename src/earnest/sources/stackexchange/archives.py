"""Streams the members of a 7z archive. Nothing is ever unpacked to disk under a member's name."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from queue import Empty, Queue
from threading import Event, Thread

import py7zr
from py7zr.io import Py7zIO, WriterFactory

from earnest.errors import InputError
from earnest.sources.stackexchange.framing import BLOCK_BYTES

_WAITING_BLOCKS = 24
_SIGNATURE = b"7z\xbc\xaf\x27\x1c"


def sizes_in(archive: Path) -> dict[str, int]:
    """The unpacked size of each file in the archive, in the order in which they are packed."""
    with _opened(archive) as packed:
        files = [entry for entry in packed.list() if not entry.is_directory]
    sizes = {entry.filename: entry.uncompressed for entry in files}
    if len(sizes) < len(files):
        raise InputError(f"{archive} holds two files of one name. Unpack it, and keep one.")
    if strays := [name for name in sizes if ".." in PureWindowsPath(name).parts]:
        raise InputError(
            f"{archive} has a member outside its own folder, {strays[0]!r}, which no dump has. "
            "Download the dump from its publisher."
        )
    return sizes


@contextmanager
def unpacking(archive: Path, names: Collection[str]) -> Iterator["Pipe"]:
    """Unpack the named members on a thread of their own, only a few blocks ahead of the reader."""
    pipe = Pipe()

    def unpack() -> None:
        try:
            with _opened(archive) as packed:
                packed.extract(targets=names, factory=pipe)
            pipe.blocks.put(None)
        except InputError as error:
            pipe.blocks.put(error)

    thread = Thread(target=unpack, daemon=True)
    thread.start()
    try:
        yield pipe
    finally:
        pipe.abandoned.set()
        while thread.is_alive():
            with suppress(Empty):
                pipe.blocks.get(timeout=0.01)


class Pipe(WriterFactory, Py7zIO):
    """Turns py7zr's pushing into pulling. Members come in the order of the archive."""

    def __init__(self) -> None:
        self.blocks: Queue[bytes | InputError | None] = Queue(_WAITING_BLOCKS)
        self.abandoned = Event()
        self._started = False

    def next_member(self) -> Iterator[bytes]:
        """The blocks of the next member. They end only once its checksum has been verified."""
        while (block := self.blocks.get()) is not None:
            if isinstance(block, InputError):
                raise block
            yield block

    def create(self, filename: str) -> Py7zIO:
        if self._started:
            self.blocks.put(None)
        self._started = True
        return self

    def write(self, s: bytes | bytearray) -> int:
        for start in range(0, len(s), BLOCK_BYTES):
            if self.abandoned.is_set():
                raise BrokenPipeError
            self.blocks.put(bytes(memoryview(s)[start : start + BLOCK_BYTES]))
        return len(s)

    def read(self, size: int | None = None) -> bytes:
        raise io.UnsupportedOperation

    def seek(self, offset: int, whence: int = 0) -> int:
        return 0

    def flush(self) -> None:
        pass

    def size(self) -> int:
        return 0


@contextmanager
def _opened(archive: Path) -> Iterator[py7zr.SevenZipFile]:
    try:
        # Given a file and not a path, py7zr unpacks one member at a time, in order.
        with archive.open("rb") as file, py7zr.SevenZipFile(file) as packed:
            if packed.needs_password():
                raise py7zr.PasswordRequired
            yield packed
    except PermissionError:
        raise InputError(f"Cannot read {archive}: permission denied.") from None
    except Exception as error:  # py7zr lets each codec's own errors through
        raise InputError(f"{archive} {_diagnosis(archive, error)}") from None


def _diagnosis(archive: Path, error: Exception) -> str:
    if isinstance(error, py7zr.PasswordRequired):
        return "needs a password. Unpack it, and name the folder."
    if isinstance(error, py7zr.UnsupportedCompressionMethodError):
        return "is packed by a method that Earnest cannot read. Unpack it, and name the folder."
    with archive.open("rb") as file:
        start = file.read(32)
    if not start.startswith(_SIGNATURE):
        cause = f"it starts with {start[:16]!r}" if start else "it is empty"
        return f"is not a 7z archive: {cause}. Download the dump again."
    # The start of the file gives the place and length of the index, which comes last.
    promised = 32 + sum(int.from_bytes(start[at : at + 8], "little") for at in (12, 20))
    if (size := archive.stat().st_size) < promised:
        return f"is cut short: it has {size:,} of its {promised:,} bytes. Download it again."
    return f"is damaged ({type(error).__name__} while unpacking). Download it again."
