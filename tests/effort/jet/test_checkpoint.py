from contextlib import contextmanager

import pytest
from polars.testing import assert_frame_equal

from earnest import InputError, contribution_effort
from earnest.effort.jet import scoring, shards
from earnest.execution import shown_on


def interrupted_after(sweeps):
    @contextmanager
    def display(label, _total):
        done = []

        def advance(amount):
            done.append(amount)
            if label.startswith("Sampling") and sum(done) == sweeps:
                raise KeyboardInterrupt

        yield advance

    return shown_on(display)


@pytest.mark.parametrize("stop", [3, 9])  # in the burn-in, and among the kept draws
def test_an_interrupted_run_ends_as_it_would_have(planted, tmp_path, monkeypatch, stop):
    options = {"sweeps": 12, "checkpoint": tmp_path / "run", "checkpoint_seconds": 0}
    with interrupted_after(stop), pytest.raises(KeyboardInterrupt):
        contribution_effort(planted, workers=3, **options)
    expected = contribution_effort(planted, sweeps=12)

    steps, advance = [], shards.advance
    monkeypatch.setattr(shards, "advance", lambda *given: steps.append(1) or advance(*given))
    for _ in range(2):  # the second run finds nothing left to do
        resumed = contribution_effort(planted, workers=2, **options)
        assert len(steps) == 2 * (12 - stop)
        for table in ("posts", "topics", "topic_effort"):
            assert_frame_equal(getattr(resumed, table), getattr(expected, table), check_exact=True)
        assert resumed.fit.words.whole().equals(expected.fit.words.whole())


@pytest.mark.parametrize("stop", [2, 8, 10, 19])  # on the first topics, at a stop, and past one
def test_so_does_one_that_decides_when_to_stop(planted, tmp_path, monkeypatch, stop):
    monkeypatch.setattr(scoring, "_is_stable", lambda _scores, draws, _rough: draws.sweeps == 32)
    options = {"checkpoint": tmp_path / "run", "checkpoint_seconds": 0, "chains": 1}
    with interrupted_after(stop), pytest.raises(KeyboardInterrupt):
        contribution_effort(planted, **options)
    expected = contribution_effort(planted, sweeps=32, chains=1)
    for _ in range(2):
        resumed = contribution_effort(planted, **options)
        assert resumed.settings.sweeps == 32
        for table in ("posts", "topics"):
            assert_frame_equal(getattr(resumed, table), getattr(expected, table), check_exact=True)


def test_another_runs_checkpoint_is_refused_and_kept(planted, tmp_path):
    path = tmp_path / "run"
    contribution_effort(planted, sweeps=8, checkpoint=path)
    saved = path.read_bytes()
    for community, seed in ((planted, 1), (planted.select(until="2016-01-01"), 0)):
        with pytest.raises(InputError, match="belongs to other posts, other settings"):
            contribution_effort(community, sweeps=8, seed=seed, checkpoint=path)
    assert path.read_bytes() == saved


def test_a_file_that_is_no_checkpoint_is_left_alone(planted, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="is not an effort checkpoint"):
        contribution_effort(planted, checkpoint=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"
