"""A store that nobody asked for: the way that a dump is loaded in bounded memory."""

import atexit
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from earnest.community import Community
from earnest.community.store import open_store
from earnest.scratch import Scratch, room_explained

IN_MEMORY_BYTES = 32 << 20
"""A store up to this size is read into memory, and deleted at once."""


def through_a_store(write: Callable[[Path], None]) -> Community:
    """Open the store that `write` makes in a temporary folder.

    A large one stays until Python exits, as any lazy frame, however derived, may still scan it.
    """
    with room_explained(", or use `earnest import`"), ExitStack() as cleanup:
        folder = cleanup.enter_context(closing(Scratch())).path
        write(folder)
        community = open_store(folder)
        if sum(part.stat().st_size for part in folder.rglob("*.parquet")) > IN_MEMORY_BYTES:
            atexit.register(cleanup.pop_all().close)
            return community
        tables = {name: table.collect() for name, table in community.tables.items()}
        return Community.from_clean(tables, community.provenance)
