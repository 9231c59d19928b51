"""Temporary folders for what does not fit in memory."""

import shutil
import weakref
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

from filelock import FileLock

from earnest.folders import explained

_PREFIX = "earnest-scratch-"


class Scratch:
    """A folder at `path` that goes with the last reference to it, or when Python exits."""

    def __init__(self) -> None:
        _clear_abandoned()
        cleanup = ExitStack()
        self.close = weakref.finalize(self, cleanup.close)
        folder = Path(mkdtemp(prefix=_PREFIX))
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        cleanup.enter_context(FileLock(folder / "lock", thread_local=False))
        self.path = folder / "data"
        self.path.mkdir()


def room_explained(remedy: str = "") -> AbstractContextManager[None]:
    """Turn a refusal to write in a temporary folder into one clear message."""
    return explained(Path(gettempdir()), if_full=f"Set TMPDIR to a folder with more room{remedy}.")


def _clear_abandoned() -> None:
    """Delete what killed runs left. A live run takes its lock before it makes its `path`."""
    for data in Path(gettempdir()).glob(f"{_PREFIX}*/data"):
        if not data.parent.is_symlink():
            with suppress(OSError), FileLock(data.parent / "lock", timeout=0):
                shutil.rmtree(data.parent)
