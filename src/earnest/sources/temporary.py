"""A store that nobody asked for: the way that a dump is loaded in bounded memory."""

import atexit
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

from filelock import FileLock

from earnest.community import Community
from earnest.community.store import open_store
from earnest.folders import explained

IN_MEMORY_BYTES = 32 << 20
"""A store up to this size is read into memory, and deleted at once."""

_PREFIX = "earnest-dump-"


def through_a_store(write: Callable[[Path], None]) -> Community:
    """Open the store that `write` makes in a temporary folder.

    A large one stays until Python exits, as any lazy frame, however derived, may still scan it.
    """
    remedy = "Set TMPDIR to a folder with more room, or use `earnest import`."
    with explained(Path(gettempdir()), if_full=remedy), ExitStack() as cleanup:
        _clear_abandoned()
        folder = Path(mkdtemp(prefix=_PREFIX))
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        cleanup.enter_context(FileLock(folder / "lock", thread_local=False))
        (folder / "store").mkdir()
        write(folder / "store")
        community = open_store(folder / "store")
        if sum(part.stat().st_size for part in folder.rglob("*.parquet")) > IN_MEMORY_BYTES:
            atexit.register(cleanup.pop_all().close)
            return community
        tables = {name: table.collect() for name, table in community.tables.items()}
        return Community.from_clean(tables, community.provenance)


def _clear_abandoned() -> None:
    """Delete what killed runs left. A live run takes its lock before it makes its store."""
    for store in Path(gettempdir()).glob(f"{_PREFIX}*/store"):
        if not store.parent.is_symlink():
            with suppress(OSError), FileLock(store.parent / "lock", timeout=0):
                shutil.rmtree(store.parent)
