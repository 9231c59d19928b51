"""Text files, whatever their compression and declared encoding."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from earnest.cleaning.raw import damaged
from earnest.cleaning.spill import keeping_on_disk
from earnest.errors import InputError

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")

_ENCRYPTED = 1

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


class TextFile:
    """A text file whose compression is declared by its name, and its encoding by a mark."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        with open_bytes(path) as stream:
            marked = marked_encoding(stream.read(4))
        self.encoding = codecs.lookup(marked or encoding or "utf-8").name

    @contextmanager
    def open(self) -> Iterator[io.TextIOWrapper]:
        """The text, with every kind of line end as a line feed."""
        try:
            with open_bytes(self.path) as stream:
                yield io.TextIOWrapper(stream, self.encoding)
        except UnicodeError as error:
            raise self.wrong_encoding(error) from error

    def for_polars(self, *, copy: bool = False) -> str:
        """The path of the same text in a form that Polars reads: UTF-8, at most gzipped."""
        native = self.path.suffix.lower() not in (".bz2", ".xz", ".zip")
        if native and self.encoding in ("utf-8", "utf-8-sig") and not copy:
            return str(self.path.absolute())
        # The copy is removed when this object is.
        self._copy = NamedTemporaryFile(prefix="earnest-", buffering=0)  # noqa: SIM115
        with self.open() as text:
            while block := text.read(1 << 20):
                with keeping_on_disk(), Path(self._copy.name).open("ab") as out:
                    out.write(block.encode())
        return self._copy.name

    def wrong_encoding(self, error: UnicodeError | None = None) -> InputError:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            near = f" (near {error.object[max(0, error.start - 20) : error.end + 10]!r})"
        return InputError(
            f"{self.path.name} is not {self.encoding.upper()} text{near}. Save it as UTF-8, or "
            "name its encoding: for example --encoding cp1252 or --encoding utf-16-le."
        )


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked as the ending of its name says."""
    try:
        with ExitStack() as stack:
            yield stack.enter_context(_unpacked(path, stack))
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise damaged(path.name, error) from error


def _unpacked(path: Path, stack: ExitStack) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".zst":
        import pyarrow

        return pyarrow.input_stream(path, compression="zstd")
    if suffix == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        # macOS adds a folder of its own to every archive.
        members = [each for each in archive.infolist() if not each.filename.startswith("__MACOSX")]
        if len(members) != 1 or members[0].flag_bits & _ENCRYPTED:
            raise InputError(
                f"{path.name} holds several files, or has a password. Unpack it first."
            )
        return archive.open(members[0])
    openers: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
    return openers.get(suffix, open)(path, "rb")
