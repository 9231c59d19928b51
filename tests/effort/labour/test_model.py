from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.optimize import approx_fprime

import earnest
from earnest.effort.labour import clock, model
from earnest.effort.labour.clock import Clock, binned
from earnest.effort.labour.estimates import Labour
from earnest.effort.text.form import form_of
from earnest.provenance import Provenance
from earnest.report.effort.labour import basis_in_words
from earnest.simulate.minutes import Workplace, simulate_minutes
from earnest.simulate.text import SUBJECTS
from tests.effort.miniature import miniature

SHAPE = np.array([-0.5, -2.0, 1, 0.5, 0, -0.5, 0.5, 0])
NOON = datetime(2020, 1, 1, 12, 0, 7, tzinfo=UTC)
SOURCE = Provenance(source="test")


@pytest.fixture(scope="module")
def world():
    return simulate_minutes(Workplace(hardest=1.6))


@pytest.fixture(scope="module")
def found(world):
    return earnest.contribution_effort(world[0], model="astan")


def with_posts(community, posts):
    return earnest.Community.from_clean({"posts": posts}, community.provenance)


def posts_at(*minutes, **columns):
    times = [NOON + timedelta(minutes=each) for each in minutes]
    usual = {"post": range(len(times)), "user": "ann", "time": times, "text": "malt and hops"}
    return pl.DataFrame(usual | columns)


def test_the_clocks_quantiles_are_those_of_its_story_played_out():
    random, size = np.random.default_rng(0), 400_000
    work = np.where(
        random.random(size) < 1 / (1 + np.exp(2)),
        random.lognormal(np.log(0.4), 0.8, size),
        random.lognormal(np.log(20), np.exp(-0.5), size),
    )
    parts = random.choice(clock.AWAY, size, p=np.exp(SHAPE[2:]) / np.exp(SHAPE[2:]).sum())
    gaps = work + random.lognormal(np.log(parts), 0.7)
    for measured, times in ((True, work), (False, gaps[gaps <= 90])):
        for level in (0.05, 0.5, 0.95):
            exact = Clock(SHAPE).quantile(np.log([20]), level, measured=measured)
            assert exact == pytest.approx(np.quantile(times, level), rel=0.04)


def test_the_gradient_is_that_of_the_likelihood():
    random = np.random.default_rng(0)
    bins = binned(random.lognormal(2, 1.2, 30), random.random(30) < 0.3)
    point = np.append(random.normal(1.5, 1, 30), SHAPE)

    def likelihood(at):
        return Clock(at[30:]).log_likelihood(at[:30], bins)

    numeric = approx_fprime(point, lambda at: likelihood(at)[0], 1e-6)
    assert np.append(*likelihood(point)[1:]) == pytest.approx(numeric, abs=1e-3)


def test_true_minutes_are_recovered_through_idling_and_pasting(world, found):
    posts = found.posts.join(world[1], on="post")
    hours = found.labour.hours
    assert hours.value == pytest.approx(posts["work"].sum() / 60, rel=0.15)
    assert hours.low < posts["work"].sum() / 60 < hours.high
    assert posts["minutes"].sum() / 60 == pytest.approx(hours.value)
    assert posts["minutes_measured"].mean() > 1.4 * posts["work"].mean()  # the gaps would not do
    minutes, length = (
        posts.select(pl.corr(name, "work", method="spearman")).item()
        for name in ("minutes", "words")
    )
    assert minutes > length
    assert posts["minutes"].is_between(posts["minutes_low"], posts["minutes_high"]).all()
    assert found.tag_costs["tag"][0] == SUBJECTS[0]
    assert not found.labour.bases["post"].leans_on_defaults


def test_the_scorecard_agrees_with_the_table_of_posts(found):
    card = {row["measure"]: row for row in found.scorecard().iter_rows(named=True)}
    assert set(card) == {"minutes", "length", "ajet", "jet", "astan", "stan"}
    for measure, column in (("minutes", "minutes"), ("astan", "effort")):
        both = found.posts.drop_nulls([column, "minutes_measured"])
        expected = both.select(pl.corr(column, "minutes_measured", method="spearman")).item()
        assert (card[measure]["correlation"], card[measure]["posts"]) == pytest.approx(
            (expected, len(both))
        )
    assert abs(card["astan"]["correlation"]) < 0.15  # novelty costs nothing in this world
    assert card["length"]["low"] > 0 > card["length"]["ht2_effect_size"]
    assert 0.85 < card["minutes"]["covered"] < 0.95


def test_a_posts_own_time_has_no_part_in_its_estimate():
    community, _ = simulate_minutes(Workplace(sittings=200, measured=0.5))
    posts = community.posts.collect()
    row = posts["minutes"].is_not_null().arg_true()[50]
    before, after = (
        Labour.of(with_posts(community, table)).texts
        for table in (posts, posts.with_columns(posts["minutes"].clone().scatter(row, 80.0)))
    )
    assert after["minutes"][row] == 80
    assert before["predicted", "low", "high"].row(row) == after["predicted", "low", "high"].row(row)
    assert not before["predicted"].equals(after["predicted"])


def test_row_order_and_batches_change_nothing_and_a_sample_little(world, found, monkeypatch):
    monkeypatch.setattr("earnest.effort.text.reading.TEXTS_AT_ONCE", 500)
    shuffled = world[0].posts.collect().sample(fraction=1, shuffle=True, seed=0)
    again = Labour.of(with_posts(world[0], shuffled), workers=3)
    assert_frame_equal(again.texts, found.labour.texts, check_exact=True)
    monkeypatch.setattr(model, "_MOST_FITTED", 500)
    assert Labour.of(world[0]).hours.value == pytest.approx(again.hours.value, rel=0.15)


def test_fits_to_samples_of_the_authors_give_about_the_same_minutes(world, found):
    whole = found.labour
    with miniature(rows=len(whole.texts) // 2):
        split = Labour.of(world[0])
    assert len(split.parts) > 1
    assert split.bases["post"].timed == whole.bases["post"].timed
    assert split.hours.value == pytest.approx(whole.hours.value, rel=0.1)
    assert np.corrcoef(*(np.log(each.posts["minutes"]) for each in (split, whole)))[0, 1] > 0.9


def test_which_posts_are_timed():
    posts = posts_at(0, 12, 200, 206, 210, 500, minutes=[None, None, None, 3.5, 0, 9_000])
    times = [NOON + timedelta(minutes=195), NOON + timedelta(minutes=12, seconds=-1), NOON]
    actions = pl.DataFrame({"user": ["ann", "ann", "bob"], "time": times})
    found = Labour.of(earnest.Community(posts=posts, actions=actions))
    assert found.posts["minutes_measured"].to_list() == [None, 12, 5, 3.5, 4, None]
    assert found.posts["minutes", "minutes_low", "minutes_high"].row(3) == (3.5, 3.5, 3.5)
    # Ann's sittings last 12, 15 and 0 minutes, and Bob's 0.
    assert found.session_hours == pytest.approx((27 * 60 + 4 * 430) / 3600)


@pytest.mark.parametrize("rounding", ["1h", "1d"])
def test_rounded_times_time_nothing_and_the_output_says_so(world, rounding):
    posts = world[0].posts.with_columns(pl.col("time").dt.truncate(rounding))
    found = Labour.of(with_posts(world[0], posts))
    assert (found.posts["minutes_measured"].count(), found.session_hours) == (0, None)
    assert found.posts["minutes"].is_finite().all()
    assert "lean on defaults" in basis_in_words(found)
    assert found.hours.high > 5 * found.hours.low


def test_a_log_of_autosaves_is_not_taken_for_the_time_of_writing(world):
    posts = world[0].posts.collect()
    seconds = pl.Series(np.random.default_rng(0).integers(5, 120, len(posts)))
    saves = posts.select("user", pl.col("time") - pl.duration(seconds=seconds))
    found = Labour.of(earnest.Community.from_clean({"posts": posts, "actions": saves}, SOURCE))
    assert found.hours.low < world[1]["work"].sum() / 60 < found.hours.high
    assert found.posts["minutes_measured"].count() == 0
    assert "do not grow with their length" in basis_in_words(found)


def test_every_text_has_minutes_and_a_copy_has_few():
    essay = " ".join(f"word{n}" for n in range(200))
    texts = [essay, essay, "Thanks!", "(post deleted by author)", None, "`code`"]
    posts = posts_at(*range(0, 6_000, 1_001), text=texts, user=["a", "b", "c", "d", "e", None])
    comments = posts_at(7_000).rename({"post": "comment"})
    found = Labour.of(earnest.Community.from_clean({"posts": posts, "comments": comments}, SOURCE))
    first, copy, short, deleted, missing, _ = found.posts["minutes"]
    assert first > 5 * copy
    assert first > deleted == missing > short > 0
    assert found.texts["minutes"].count() == 7 == len(found.posts) + len(found.comments)


def test_a_bot_gives_no_hours():
    people = simulate_minutes(Workplace(sittings=60))[0].posts.collect()
    notices = posts_at(*range(1_000), user="bot", post=[f"b{n}" for n in range(1_000)])
    posts = pl.concat([people.select(notices.columns), notices])
    with_bot, without = (
        earnest.contribution_effort(earnest.Community(posts=each), model="astan")
        for each in (posts, posts.head(len(people)))
    )
    assert with_bot.labour.hours == without.labour.hours
    assert with_bot.posts.filter(user="bot")["minutes"].to_list() == [0] * 1_000


def test_comments_without_ids_have_minutes_too():
    comments = posts_at(5, 9, 400).drop("post")
    community = earnest.Community(posts=posts_at(0), comments=comments)
    found = earnest.contribution_effort(community, model="astan", comments=True).comments
    assert found["minutes_measured"].to_list() == [5, 4, None]
    assert found["minutes"].count() == 3


def test_form_is_read_alike_from_html_and_markdown():
    html = (
        '<p>see <a href="https://x.org">this</a> <img src="y.png" alt="y"> <code>f</code> $x$</p>'
        '<img src="smile.png" title=":)" class="emoji">'
    )
    markdown = "see [this](https://x.org) ![y](y.png) `f` $x$"
    counts = form_of(pl.Series([html, markdown]), np.ones(2))[
        "links", "images", "snippets", "formulas"
    ]
    assert counts.rows() == [(1, 1, 1, 1)] * 2


@pytest.mark.parametrize("name", ["beer-2020.7z", "dba-meta-2024.7z"])
def test_minutes_beat_length_on_real_timed_posts(real, name):
    texts = Labour.of(real(name)).texts
    time = pl.col("minutes_measured")
    minutes, length, covered = (
        texts.filter(time >= 0.5, is_comment=False)
        .select(
            *(pl.corr(name, time, method="spearman") for name in ("minutes", "length")),
            time.is_between("minutes_low", "minutes_high").mean(),
        )
        .row(0)
    )
    assert minutes > max(0.5, length + 0.1)
    assert 0.8 < covered < 0.95
    assert texts["minutes"].null_count() == 0


@pytest.mark.parametrize("comments", [False, True])
def test_minutes_are_the_same_from_the_words_that_the_score_has_read(real, comments):
    community = real("beer-2014.7z")
    found = earnest.contribution_effort(community, model="astan", comments=comments)
    assert found.labour.texts.equals(Labour.of(community).texts)
