"""Output folders that change all at once, or not at all.

A run writes into a hidden staging folder. Only when it has succeeded do its files move into
place, under a journal that lets a failed or killed move be undone. A hidden manifest records the
digest of every file that Earnest put there, and no other file is ever replaced or deleted.
"""

import errno
import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypedDict, cast

from filelock import FileLock, Timeout

from earnest.errors import InputError
from earnest.options.base import checked

Place = str | os.PathLike[str]

MANIFEST = ".earnest-manifest.json"
_STAGING = ".earnest-staging"
_PATIENCE = 60  # seconds to wait for another run that is writing to the same folder
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Entry(TypedDict):
    kind: str
    sha256: str


@contextmanager
def publish(
    directory: Place, *, kind: str = "results", keep: Collection[str] = ()
) -> Iterator[Path]:
    """Yield an empty staging folder, and move its files into `directory` if the block succeeds.

    The new files supersede those that earlier runs wrote as the same `kind` ("results", "tables",
    "store"): the ones not written again are deleted, so that none lingers as if current, unless
    `keep` names them. A file of another kind, an edited one and anyone else's are left alone, and
    a name that clashes with one of them is an `InputError`, raised before anything moves.
    """
    directory = folder_at(directory)
    with _workspace(directory) as work:
        yield work / "new"
        names = _files(work / "new")
        with ThreadPoolExecutor() as pool:
            sealed = pool.map(_sealed, (work / "new" / name for name in names))
            written = {n: _Entry(kind=kind, sha256=s) for n, s in zip(names, sealed, strict=True)}
        if work.name == _STAGING:
            _commit(work, directory, written, kind, keep)
        elif not _founded(work / "new", directory, written):
            # The folder has been made meanwhile, and only its own workspace may change it.
            with _workspace(directory) as inner:
                (inner / "new").rmdir()
                _move(work / "new", inner / "new")
                _commit(inner, directory, written, kind, keep)


def check_writable(directory: Place, names: Iterable[str] = (), *, kind: str = "results") -> None:
    """Raise now what `publish` would raise after a long analysis that writes the files `names`."""
    directory = folder_at(directory)
    with _workspace(directory):
        _refuse_clashes(directory, names, _manifest(directory), kind)


def folder_at(directory: Place) -> Path:
    return cast(Path, checked("the folder", directory, Path))


def digests(directory: Path) -> dict[str, str]:
    """The SHA-256 that each file had when Earnest put it in `directory`."""
    return {name: entry["sha256"] for name, entry in _manifest(directory).items()}


def recover(directory: Path) -> None:
    """Put back the earlier output, if a run was killed while its files were moving."""
    if (directory / _STAGING / "journal").exists():
        check_writable(directory)


@contextmanager
def _workspace(directory: Path) -> Iterator[Path]:
    """A locked folder on the same disk as `directory`, which need not exist yet."""
    with explained(directory):
        place = directory.resolve()
        host = next(folder for folder in (place, *place.parents) if folder.exists())
        if not host.is_dir():
            raise InputError(f"Cannot write to {directory}: {host} is a file. Name a folder.")
        outside = f"{_STAGING}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:8]}"
        # A run that was killed before the folder existed has left its workspace further up.
        for abandoned in filter(os.path.isdir, (parent / outside for parent in host.parents)):
            with suppress(OSError), _locked(abandoned, directory, patience=0):
                pass
        work = host / (_STAGING if host == place else outside)
        with _locked(work, directory, _PATIENCE):
            (work / "new").mkdir(parents=True)
            yield work


@contextmanager
def _locked(work: Path, directory: Path, patience: float) -> Iterator[None]:
    """Have a workspace to oneself: empty at the start, and gone at the end."""
    if work.is_symlink() or work.is_file():
        raise InputError(f"Will not write in {work}: Earnest did not make it. Move it away.")
    try:
        with _held(work / "lock", patience):
            _reset(work, directory)
            try:
                yield
            finally:
                _reset(work, directory)
                with suppress(OSError):
                    (work / "lock").unlink()
    finally:
        with suppress(OSError):  # another run may already be waiting inside
            work.rmdir()


def _held(path: Path, patience: float) -> AbstractContextManager[object]:
    """Wait for a lock, whose file and folder each holder removes as it leaves."""
    deadline = time.monotonic() + patience
    while True:
        try:
            path.parent.mkdir(exist_ok=True)
            return FileLock(path).acquire(timeout=0)
        except (Timeout, FileNotFoundError, FileExistsError):
            if time.monotonic() >= deadline:
                raise Timeout(str(path)) from None
            time.sleep(0.05)


@contextmanager
def explained(
    directory: Path, if_full: str = "Free some space, or name a folder on another disk."
) -> Iterator[None]:
    """Turn the disk's refusal to write in `directory` into one clear message."""
    try:
        yield
    except Timeout:
        raise InputError(
            f"Another run is writing to {directory}. Wait for it, or name another folder."
        ) from None
    except InputError:
        raise
    except Exception as error:
        # Polars gives the system's error number only in its text.
        quoted = re.search(r"\(os error (\d+)\)", str(error))
        code = int(quoted[1]) if quoted else getattr(error, "errno", None)
        if code not in (*_NO_ROOM, errno.EACCES, errno.EPERM, errno.EROFS, errno.ENAMETOOLONG):
            raise
        cause = f"Cannot write to {directory}: {os.strerror(code).lower()}. Nothing was changed."
        if code in _NO_ROOM:
            raise OSError(f"{cause} {if_full}") from error
        raise InputError(f"{cause} Name a folder that you can write to.") from error


def _founded(new: Path, directory: Path, written: dict[str, _Entry]) -> bool:
    """Make `directory` out of the new files in one move, unless something has made it first."""
    if directory.exists():
        return False
    _write_manifest(new, written)
    try:
        _move(new, directory.resolve())
    except OSError:
        if not directory.is_dir():
            raise
        return False
    return True


def _write_manifest(folder: Path, files: dict[str, _Entry]) -> Path:
    manifest = folder / MANIFEST
    manifest.write_text(json.dumps({"format": 1, "files": files}, indent=1, sort_keys=True))
    return manifest


def _commit(
    work: Path, directory: Path, written: dict[str, _Entry], kind: str, keep: Collection[str]
) -> None:
    earlier = _manifest(directory)
    _refuse_clashes(directory, written, earlier, kind)
    dropped = [
        name
        for name, entry in earlier.items()
        if entry["kind"] == kind and name not in written and name not in keep
    ]
    stale = [name for name in dropped if _holds(directory / name, earlier[name]["sha256"])]
    files = {name: entry for name, entry in earlier.items() if name not in dropped} | written
    manifest = _write_manifest(work / "new", files)
    journal = dict.fromkeys(stale, "") | {name: entry["sha256"] for name, entry in written.items()}
    journal[MANIFEST] = _sealed(manifest)
    (work / "draft").write_text(json.dumps(journal))
    _move(work / "draft", work / "journal")
    for name, sha256 in journal.items():
        if (directory / name).exists():
            _move(directory / name, work / "old" / name)
        if sha256:
            _move(work / "new" / name, directory / name)
    (work / "journal").unlink()
    _prune(directory, stale)


def _reset(work: Path, directory: Path) -> None:
    """Undo any unfinished move, and empty the workspace."""
    if (work / "journal").exists():
        journal: dict[str, str] = json.loads((work / "journal").read_text())
        names = [name for name in journal if _is_inside(name)]
        for name in names:
            moved = not (work / "new" / name).exists()
            if moved and _holds(directory / name, journal[name]):
                _move(directory / name, work / "new" / name)
            if (work / "old" / name).exists() and not os.path.lexists(directory / name):
                _move(work / "old" / name, directory / name)
        _prune(directory, names)
    for name in ("journal", "draft"):
        (work / name).unlink(missing_ok=True)
    for name in ("new", "old"):
        shutil.rmtree(work / name, ignore_errors=True)


def _refuse_clashes(
    directory: Path, names: Iterable[str], earlier: dict[str, _Entry], kind: str
) -> None:
    for name in names:
        path, entry = directory / name, earlier.get(name)
        folders = [directory / parent for parent in Path(name).parents[:-1]]
        blocked = [f for f in folders if f.is_symlink() or (f.exists() and not f.is_dir())]
        if blocked:
            path, cause = blocked[0], "it is in the way of a folder"
        elif not os.path.lexists(path):
            continue
        elif entry is None:
            cause = "Earnest did not write it"
        elif entry["kind"] != kind:
            cause = f"it belongs to the {entry['kind']} written there earlier"
        elif not _holds(path, entry["sha256"]):
            cause = "it has been edited since Earnest wrote it"
        else:
            continue
        raise InputError(f"Will not replace {path}: {cause}. Move it, or name another folder.")


def _manifest(directory: Path) -> dict[str, _Entry]:
    path = directory / MANIFEST
    if not path.exists():
        return {}
    try:
        return {
            name: _Entry(kind=entry["kind"], sha256=entry["sha256"])
            for name, entry in json.loads(path.read_bytes())["files"].items()
            if _is_inside(name)
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged, so Earnest cannot tell which files there are its own. "
            "Name another folder."
        ) from None


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _files(folder: Path) -> list[str]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(name for name in names if name != MANIFEST)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _sealed(path: Path) -> str:
    """The digest of a new file, once it is on the disk: some admit to being full only then."""
    with path.open("ab") as file:
        os.fsync(file.fileno())
    return digest(path)


def _holds(path: Path, sha256: str) -> bool:
    return path.is_file() and not path.is_symlink() and digest(path) == sha256


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)


def _prune(directory: Path, names: Iterable[str]) -> None:
    """Remove the subfolders that the departure of `names` has left empty."""
    for name in names:
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):
                (directory / parent).rmdir()
