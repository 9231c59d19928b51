"""A corpus too large for memory, in miniature: every table is in parts, and on disk."""

import gc
import pickle
import tempfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from earnest.effort import corpus
from earnest.effort.jet import fit, scoring
from earnest.simulate import demo_community
from earnest.simulate.text import simulate_posts
from tests.effort.miniature import miniature

TABLES = ("posts", "users", "periods", "tags", "tenure", "topic_effort", "tag_costs", "topic_costs")


@pytest.fixture(scope="module")
def community():
    posts = simulate_posts(60, 1_500, seed=3, months=18).drop("subject", "novelty")
    number = pl.col("post").cast(pl.Int64)
    return earnest.Community(
        posts=posts.with_columns(
            user=pl.when(number % 50 > 0).then("user"),
            parent=pl.when(number % 3 > 0).then(number // 3 * 3),
            tags=pl.when(number % 3 == 0).then(pl.format("t{}", number % 7)),
        )
    )


@pytest.fixture(scope="module")
def whole(community):
    return earnest.contribution_effort(community)


@pytest.fixture(scope="module")
def split(community):
    with miniature():
        found = earnest.contribution_effort(community, workers=1)
        for table in TABLES:
            getattr(found, table)
    assert len(found.corpus.parts) > 3
    assert len(found.labour.parts) > 3
    assert found.corpus.parts.folders
    return found


def assert_same(found, expected):
    for table in (*TABLES, "topics"):
        assert_frame_equal(getattr(found, table), getattr(expected, table), check_exact=True)


def test_volumes_give_the_scores_and_topics_of_the_whole(split, whole):
    exact = ["post", "user", "time", "period", "words", "evidence", "history", "minutes_measured"]
    assert_frame_equal(split.posts[exact], whole.posts[exact])
    one, other = (each.posts["effort"].drop_nulls().to_numpy() for each in (split, whole))
    assert np.corrcoef(one, other)[0, 1] > 0.995
    assert one.mean() == pytest.approx(other.mean(), abs=0.03)
    pairs = pl.DataFrame({"one": split.posts["topic"], "other": whole.posts["topic"]})
    assert pairs.group_by("one", "other").len().top_k(5, by="len")["len"].sum() > 0.98 * len(pairs)
    assert split.topic_effort["share"].is_sorted(descending=True)
    assert split.fit.topic_words.sum() == pytest.approx(split.posts["words"].sum())
    assert split.labour.session_hours == pytest.approx(whole.labour.session_hours)


def test_tables_from_parts_are_those_of_the_same_rows_in_one(split):
    def joined(parts):
        return parts.dealt(None, 1)

    one = replace(
        split,
        corpus=replace(split.corpus, parts=joined(split.corpus.parts)),
        fit=replace(split.fit, scores=joined(split.fit.scores)),
        labour=replace(split.labour, parts=joined(split.labour.parts)),
    )
    for table in TABLES:
        # The posts without an author are one unit of the jackknife in each part.
        exact = pl.exclude("^.*_(low|high)$") if table not in ("posts", "users") else pl.all()
        found, expected = getattr(split, table), getattr(one, table)
        assert_frame_equal(found.select(exact), expected.select(exact))
        assert_frame_equal(found, expected, rel_tol=0.03)
    for table in ("months", "members", "posts"):
        assert_frame_equal(getattr(split.labour, table), getattr(one.labour, table))
    assert split.convergence.agreement == pytest.approx(one.convergence.agreement)
    assert_frame_equal(split.hypotheses(shuffles=0), one.hypotheses(shuffles=0))


def test_neither_workers_nor_the_order_of_rows_change_a_digit(community, split):
    rows = community.posts.collect().sample(fraction=1, shuffle=True, seed=0)
    with miniature():
        other = earnest.Community.from_clean({"posts": rows}, community.provenance)
        assert_same(earnest.contribution_effort(other, workers=3), split)


def test_a_result_in_volumes_is_explained_saved_and_pickled(split, tmp_path):
    split.save(tmp_path / "saved")
    for copy in (earnest.EffortResult.load(tmp_path / "saved"), pickle.loads(pickle.dumps(split))):
        assert_same(copy, split)
        for post, effort in copy.posts["post", "effort"].drop_nulls().tail(8).rows():
            assert 5 + copy.explain(post)["contribution"].sum() == pytest.approx(effort)


def test_a_shuffle_sends_texts_anywhere_and_loses_none(split):
    def texts(of):
        return [[tuple(words) for words in part["words"].to_list()] for part in of.parts]

    before, after = texts(split.corpus), texts(split.corpus.shuffled(1))
    assert list(map(len, before)) == list(map(len, after))
    assert sorted(sum(before, [])) == sorted(sum(after, []))  # noqa: RUF017
    stayed = len(set(before[0]) & set(after[0])) / len(before[0])
    assert stayed == pytest.approx(len(before[0]) / split.corpus.parts.rows, abs=0.08)


def test_an_interrupted_run_keeps_its_finished_volumes(community, split, tmp_path, monkeypatch):
    scored = []

    def failing(plan, volume):
        if len(scored) == 2:
            raise KeyboardInterrupt
        scored.append(volume)
        return scoring.score_alone(plan, volume)

    options = {"checkpoint": tmp_path / "run", "workers": 1}
    with miniature():
        monkeypatch.setattr(fit, "score_alone", failing)
        with pytest.raises(KeyboardInterrupt):
            earnest.contribution_effort(community, **options)
        monkeypatch.setattr(
            fit, "score_alone", lambda *given: scored.append(0) or scoring.score_alone(*given)
        )
        assert_same(earnest.contribution_effort(community, **options), split)
        assert len(scored) == len(split.corpus.parts) - 1

        (tmp_path / "run").unlink()  # what is left of another run is not taken for this one's
        earnest.contribution_effort(community, seed=1, **options)
        assert len(scored) == 2 * (len(split.corpus.parts) - 1)


def test_two_authors_leave_no_volume_empty(community):
    rows = community.posts.with_columns(user=pl.col("post").str.slice(-1).is_in(["0"]).cast(str))
    few = earnest.Community.from_clean({"posts": rows}, community.provenance)
    with miniature():
        found = earnest.contribution_effort(few)
        assert all(len(volume.tokens.words) >= corpus.VOLUME / 4 for volume in found.corpus)
        assert found.posts["minutes"].count() == 1_500


@pytest.mark.parametrize("model", ["jet", "stan", "astan"])
def test_models_without_a_first_volume_lose_nothing_by_parts(community, model):
    expected = earnest.contribution_effort(community, model=model, preset="paper", sweeps=8)
    with miniature():
        found = earnest.contribution_effort(community, model=model, preset="paper", sweeps=8)
        assert_frame_equal(found.posts["post", "effort"], expected.posts["post", "effort"])


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_a_whole_report_is_written_and_leaves_no_files(tmp_path, monkeypatch, pseudonyms):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    site = demo_community().community
    with miniature(rows=5_000, words=100_000):
        result = earnest.analyse(site, model="astan", comments=True, draws=20, restarts=1)
        result.write(tmp_path / "out", pseudonyms=pseudonyms)
    assert len(result.effort.corpus.parts) > 1
    for name, table in (("effort.csv", "posts"), ("minutes_comments.csv", "comments")):
        written = pl.read_csv(tmp_path / "out" / name)
        assert len(written) == site.sizes()[table]
        assert pseudonyms or written["time"].is_sorted()
    assert list(scratch.iterdir())
    del result
    gc.collect()
    assert not list(scratch.iterdir())
