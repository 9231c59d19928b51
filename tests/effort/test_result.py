import json
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from polars.testing import assert_frame_equal
from scipy import stats

import earnest
from earnest import EffortResult, InputError
from earnest.effort import archive
from earnest.effort.averages import average
from earnest.parts import Parts
from earnest.simulate.text import subject_words, write_texts


def test_explanations_add_up_to_the_score(result):
    for post, effort, words in result.posts["post", "effort", "words"].tail(5).rows():
        explained = result.explain(post)
        assert 5 + explained["contribution"].sum() == pytest.approx(effort)
        assert explained["uses"].sum() == words
        assert explained["contribution"].is_sorted(descending=True)


def test_explain_says_why_it_cannot(result, written):
    with pytest.raises(InputError, match="There is no post 'x'"):
        result.explain("x")
    with pytest.raises(InputError, match="nothing earlier bears on its words"):
        result.explain(result.posts["post"][0])
    empty = earnest.contribution_effort(
        written(("a", 1, "malt hops"), ("a", 2, "the")), model="stan"
    )
    with pytest.raises(InputError, match="it has no words"):
        empty.explain(1)


def test_a_users_interval_is_students(result):
    user = result.users.row(0, named=True)
    effort = result.posts.filter(user=user["user"])["effort"].drop_nulls()
    expected = stats.ttest_1samp(effort, 5).confidence_interval()
    assert (user["effort_low"], user["effort_high"]) == pytest.approx(expected)
    assert (user["effort"], user["scored"]) == pytest.approx((effort.mean(), len(effort)))


def test_intervals_cover_although_an_authors_posts_are_alike():
    rng = np.random.default_rng(0)
    posts = rng.geometric(0.2, 1_000 * 15)
    author = np.repeat(np.arange(len(posts)), posts)
    effort = 5 + rng.normal(0, 0.4, len(posts))[author] + rng.normal(0, 0.3, len(author))
    table = pl.DataFrame({"period": author // 15, "user": author, "effort": effort, "words": 1})
    means = average(Parts.of([table]), "period")
    assert 0.92 < ((means["effort_low"] < 5) & (means["effort_high"] > 5)).mean() < 0.975


def test_effort_by_topic_finds_the_subject_written_with_more_novelty(truth):
    novelty = np.where(
        write_texts(truth["user"], seed=2, novelty=0)["subject"] == "music", 0.9, 0.1
    )
    texts = write_texts(truth["user"], seed=2, novelty=novelty)
    posts = truth.select("post", "user", "time", text=texts["text"])
    topics = earnest.contribution_effort(earnest.Community(posts=posts)).topic_effort
    highest = topics.sort("effort").row(-1, named=True)
    assert set(highest["label"].split(", ")) <= set(subject_words()["music"])
    assert topics["share"].sum() == pytest.approx(1)


def test_answers_count_under_their_questions_tags_and_tenure_from_the_first_post(planted):
    posts = pl.DataFrame(
        {
            "post": ["q", "a", "b"],
            "user": ["ann", "bob", "ann"],
            "time": [datetime(2020, 1, 1), datetime(2020, 2, 1), datetime(2020, 8, 1)],
            "text": "malt hops",
            "parent": [None, "q", None],
            "tags": [["ale", "$x$"], None, ["ale"]],
        }
    ).with_columns(pl.col("time").dt.replace_time_zone("UTC"))
    community = earnest.Community.from_clean({"posts": posts}, planted.provenance)
    found = earnest.contribution_effort(community, model="stan")
    assert found.tags["tag", "posts"].rows() == [("ale", 3), ("$x$", 2)]
    assert found.tenure["tenure", "posts"].rows() == [("under 3 months", 2), ("6 to 12 months", 1)]
    ax = found.plot(Figure().subplots(), by="tag")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["ale", r"\$x\$"]


def test_figures_draw_their_tables(result):
    ax = result.plot(Figure().subplots())
    assert list(ax.lines[0].get_ydata()) == result.periods["effort"].drop_nulls().to_list()
    for by, table in (("topic", result.topic_effort), ("tenure", result.tenure)):
        ax = result.plot(Figure().subplots(), by=by)
        assert list(ax.lines[0].get_xdata()) == table["effort"].to_list()
    assert not result.plot(Figure().subplots(), by="tag").lines
    with pytest.raises(InputError, match="Did you mean 'topic'"):
        result.plot(by="topics")


def test_a_saved_result_is_the_same_result(result, tmp_path):
    for _ in range(2):
        result.save(tmp_path / "new" / "effort.zip")
    loaded = EffortResult.load(tmp_path / "new" / "effort.zip")
    assert (loaded.settings, loaded.describe()) == (result.settings, result.describe())
    for table in ("posts", "users", "topics", "topic_effort", "topic_costs"):
        assert_frame_equal(getattr(loaded, table), getattr(result, table), check_exact=True)
    post = result.posts["post"][-1]
    assert_frame_equal(loaded.explain(post), result.explain(post))
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["effort.zip"]


def test_format_1_still_opens():
    """The file was saved from generated posts. Never write it again."""
    saved = EffortResult.load(Path(__file__).with_name("format-1.zip"))
    assert saved.summary().row(0)[:6] == ("ajet", "default", 3, 12, 6, 533)
    assert saved.posts["effort"].sum() == pytest.approx(27.224755)
    assert saved.topics["word"][0] == "gear"
    assert len(saved.topic_effort) == 5
    assert len(saved.hypotheses()) == 3
    assert (saved.labour, saved.posts["minutes"].count()) == (None, 0)
    assert "hours" not in saved.describe()
    assert not saved.plot(Figure().subplots(), by="hours").lines
    with pytest.raises(InputError, match="saved without minutes"):
        saved.scorecard()


def test_a_failed_save_keeps_the_earlier_file(result, tmp_path, monkeypatch):
    path = tmp_path / "effort.zip"
    result.save(path)
    before = path.read_bytes()
    monkeypatch.setattr(archive, "_write_part", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        result.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == before


def test_other_files_are_neither_replaced_nor_opened(result, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(InputError, match="Will not replace"):
        result.save(notes)
    with pytest.raises(InputError, match="Cannot write"):
        result.save(notes / "effort.zip")
    with pytest.raises(InputError, match="is not an effort result"):
        EffortResult.load(notes)
    with pytest.raises(InputError, match="There is no file"):
        EffortResult.load(tmp_path / "absent.zip")
    assert notes.read_text() == "mine"


def test_damaged_and_later_files_are_explained(result, tmp_path):
    path = tmp_path / "effort.zip"
    result.save(path)
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="is damaged"):
        EffortResult.load(path)
    with ZipFile(path, "w") as later:
        later.writestr("earnest.json", json.dumps({"kind": "effort result", "format": 3}))
    with pytest.raises(InputError, match="later release"):
        EffortResult.load(path)
