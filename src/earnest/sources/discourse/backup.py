"""A Discourse backup as it is downloaded: `dump.sql.gz`, alone or in an archive with uploads."""

import re
import tarfile
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from isal import igzip, isal_zlib

from earnest.addresses import source_name
from earnest.community import Community
from earnest.errors import InputError
from earnest.execution import step
from earnest.options.reading import LoadOptions
from earnest.sources.base import Source
from earnest.sources.catalogue import Own
from earnest.sources.discourse.dump import Unfinished, batches_in
from earnest.sources.discourse.importer import Batch, write_forum
from earnest.sources.temporary import through_a_store

_DUMPS = ("dump.sql.gz", "dump.sql")
_ENDINGS = (".tar", ".tar.gz", ".tgz", ".sql", ".sql.gz")
_SQL = re.compile(rb"(\xef\xbb\xbf)?--\r?\n-- PostgreSQL database (cluster )?dump")
_GZIP, _CUSTOM = b"\x1f\x8b", b"PGDMP"
_FAULTS: Any = (Unfinished, EOFError, igzip.BadGzipFile, isal_zlib.error, tarfile.TarError)
_CHUNK = 1 << 20


class Backup(Source):
    @classmethod
    def at(cls, path: Path, options: LoadOptions, own: Own | None) -> Self | None:
        """Told by its first bytes, since browsers rename and unpack what they download."""
        if not (file := _file_at(path)).is_file():
            return None
        start = b""
        with file.open("rb") as raw, suppress(*_FAULTS):
            start = _unpacked(raw).read(tarfile.BLOCKSIZE)
        if start.startswith(_CUSTOM):
            raise InputError(
                f"{file.name} is in pg_dump's custom format. If it holds a Discourse forum, make "
                f"it plain SQL with `pg_restore -f dump.sql {file.name}`. Otherwise restore it, "
                "and give its postgresql:// address."
            )
        if _is_archive(start) or _SQL.match(start):
            return cls(path, options, own)
        if file.name.lower().endswith(_ENDINGS):
            raise InputError(
                f"{file.name} does not start as a Discourse backup does. If it is one, it is cut "
                "short or damaged: download it again. Restore any other database, and give its "
                "file or its postgresql:// address."
            )
        return None

    def read(self) -> Community:
        return through_a_store(self.write)

    def write(self, folder: Path) -> None:
        with closing(self._batches()) as batches:
            write_forum(source_name(self.path), batches, folder, self.options, self.own)

    def _batches(self) -> Generator[Batch]:
        file = _file_at(self.path)
        name, size = file.name, file.stat().st_size
        remedy = "Download the backup again."
        try:
            with file.open("rb") as raw, step(f"Reading {name}", size) as advance:
                stream, done = _unpacked(raw), 0
                archived = _is_archive(stream.peek(tarfile.BLOCKSIZE))
                for batch in batches_in(_dump_in(stream, name) if archived else stream, name):
                    advance(raw.tell() - done)
                    done = raw.tell()
                    yield batch
                remedy += " Only its uploads are affected, so you may also unpack dump.sql.gz."
                if archived:
                    _pass_uploads(stream)
        except _FAULTS:
            raise InputError(f"{name} is cut short or damaged. {remedy}") from None


def _file_at(path: Path) -> Path:
    """The dump of a folder that holds an unpacked backup and no tables; else the path itself."""
    files = [file for file in path.glob("[!.]*") if file.is_file()]
    if all(file.name == "meta.json" or file.name.endswith(_ENDINGS) for file in files):
        return next((file for file in files if file.name in _DUMPS), path)
    return path


def _unpacked(stream: Any) -> Any:
    packed = stream.peek(len(_GZIP)).startswith(_GZIP)
    return igzip.open(stream) if packed else stream  # type: ignore[no-untyped-call]


def _is_archive(start: bytes) -> bool:
    return start[257:262] == b"ustar"


def _dump_in(stream: IO[bytes], name: str) -> Any:
    archive = tarfile.TarFile(fileobj=stream)
    for member in archive:
        if member.isfile() and PurePosixPath(member.name).name in _DUMPS:
            return _unpacked(archive.extractfile(member))
    raise InputError(
        f"{name} is no Discourse backup: it holds no dump.sql.gz. If it holds tables or a Stack "
        "Exchange dump, unpack it and name the folder."
    )


def _pass_uploads(stream: IO[bytes]) -> None:
    """Only the archive's checksum and its closing blocks show that it is all there."""
    closing_blocks, last = bytes(2 * tarfile.BLOCKSIZE), b""
    while chunk := stream.read(_CHUNK):
        last = (last + chunk[-len(closing_blocks) :])[-len(closing_blocks) :]
    if last != closing_blocks:
        raise Unfinished
