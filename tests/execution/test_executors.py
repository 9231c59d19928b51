import itertools

import pytest

from earnest import InputError
from earnest.execution import executor


def test_map_keeps_order_and_draws_items_only_as_needed():
    items = itertools.count()
    with executor(2) as pool:
        assert list(itertools.islice(pool.map(str, items), 3)) == ["0", "1", "2"]
    assert next(items) < 10


def test_states_move_on_step_by_step():
    with executor(2) as pool:
        resident = pool.keep([1, 10, 100], [0, 0, 0])
        for message in (2, 3):
            replies = list(resident.advance(lambda shard, s, m: (s + shard * m, s), message))
        assert (replies, resident.states()) == ([2, 20, 200], [5, 50, 500])


def test_there_must_be_a_worker():
    with pytest.raises(InputError, match="workers must be at least 1"), executor(0):
        pass
