from contextlib import contextmanager

import pytest

from earnest import parts
from earnest.effort import corpus
from earnest.effort.text import reading


@contextmanager
def miniature(rows=300, words=15_000):
    """Limits under which a small community is handled as a very large one is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts, "ROWS", rows)
        patch.setattr(parts, "HELD_BYTES", 50 * rows)
        patch.setattr(corpus, "VOLUME", words)
        patch.setattr(reading, "WORDS", words)
        patch.setattr(reading, "TEXTS_AT_ONCE", rows // 3)
        yield
