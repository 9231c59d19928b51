from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import earnest
from earnest import badge_writing
from earnest.badges.windows.layout import Windows
from earnest.effort.labour.estimates import Labour
from earnest.options.studies import WritingOptions
from earnest.simulate import simulate_community
from earnest.studies.questions import event_log
from earnest.writing.contrast import Series, change_at_award
from earnest.writing.hours import with_hours
from earnest.writing.measures import repetition, written


def forum(**conditions):
    common = {"action": "answer", "threshold": 30, "holders": 80, "shape": "sprint", "share": 0.5}
    return simulate_community(text=True, **common | conditions).community


@pytest.fixture(scope="module")
def cheap():
    return forum(pace=1, cheaper=True)


@pytest.fixture(scope="module")
def found(cheap):
    return badge_writing(cheap, "Badge")


def test_cheaper_writing_is_found_even_with_no_hurry(found):
    change = dict(found.measures["measure", "change"].rows())
    assert found.verdict == "cheaper"
    assert change["length"] < 0 < change["repetition"]
    assert "posts were shorter" in found.reason
    assert "minutes less on a post" in found.time_spent


def test_hurry_alone_is_not_cheaper_writing():
    hurried = badge_writing(forum(pace=5), "Badge")
    assert hurried.verdict == "none-found"
    assert "did not clearly change" in hurried.time_spent


def priced(community, minutes):
    """The badge's result, where the platform measured every post at so many `minutes`."""
    tables = community.tables | {"posts": community.posts.with_columns(minutes=minutes)}
    community = earnest.Community.from_clean(tables, community.provenance)
    result, writing = earnest.badge_influence(community, "Badge"), badge_writing(community, "Badge")
    log, labour = event_log(community, WritingOptions()), Labour.of(community)
    return with_hours(result, log, labour, writing), labour


def test_hours_are_the_extra_actions_at_their_price():
    result, _ = priced(forum(pace=5), pl.lit(6.0))
    actions, hours = result.effect("actions"), result.effect("hours")
    assert hours.interval == pytest.approx(np.array(actions.interval) / 10, abs=0.02)
    outcomes = result.effects["outcome"].to_list()
    assert outcomes[outcomes.index("actions") + 1] == "hours"


def test_thinner_texts_are_taken_off_the_hours_bought(cheap):
    by_length = pl.col("text").str.len_chars() / 20
    (thin, less), (full, more) = priced(cheap, by_length), priced(forum(pace=1), by_length)
    lost = thin.in_total(thin.effect("hours")).value - full.in_total(full.effect("hours")).value
    assert lost == pytest.approx(less.hours.value - more.hours.value, rel=0.35)
    assert lost < 0


def test_the_order_of_rows_and_the_workers_do_not_matter(cheap, found):
    tables = {name: table.reverse() for name, table in cheap.tables.items()}
    again = badge_writing(
        earnest.Community.from_clean(tables, cheap.provenance), "Badge", workers=1
    )
    assert again.measures.equals(found.measures)


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"effort": -1, "minutes": -1}, "none-found"),
        ({"repetition": 1, "effort": 1}, "cheaper"),
        ({"score": 1}, "fuller"),
        ({"score": 1, "length": -1}, "mixed"),
    ],
)
def test_effort_and_minutes_have_no_say_in_the_verdict(found, changes, verdict):
    change = pl.col("measure").replace_strict(changes, default=0)
    measures = found.measures.with_columns(change=change, q_value=1.0 - change.abs())
    assert replace(found, measures=measures).verdict == verdict


def test_what_cannot_be_compared_says_why():
    silent = simulate_community(holders=30, threshold=20).community
    assert "no post or comment" in badge_writing(silent, "Badge").reason
    assert "streak" in badge_writing(silent, "Badge", kind="streak").reason
    few = badge_writing(forum(holders=10), "Badge")
    assert (few.verdict, few.reason[:15]) == ("untestable", "Too few holders")


def test_repetition_by_hand():
    texts = [[1], [2], [3, 4, 5, 6], [3, 4, 5, 9], [1], [], [1], [1]]
    words = pl.DataFrame({"row": range(len(texts)), "word": texts})
    words = words.explode("word").drop_nulls()
    shares = repetition(words, pl.Series(["a"] * 7 + ["b"]))
    # The fifth text repeats the first, which is too long ago; the last is another author's.
    assert shares.to_list() == [None, None, None, 0.75, 0, None, 1, None]


def test_a_day_with_more_texts_than_actions_is_left_out():
    days = ["2024-01-01", "2024-01-02", "2024-01-03"]
    actions = pl.DataFrame({"user": "a", "time": days, "action": "answer", "count": [2, 1, 1]})
    times = [days[n] for n in (0, 0, 1, 1, 2)]
    posts = pl.DataFrame({"post": [10, 9, 11, 12, 13], "user": "a", "time": times, "text": "x"})
    found = written(earnest.Community(actions=actions, posts=posts), "answer", pl.Series(["a"]), 9)
    assert found.texts["nth", "id"].rows() == [(1, "9"), (2, "10"), (4, "13")]


def windows(people, levels):
    person, level = np.repeat(np.arange(people), len(levels)), np.tile(levels, people)
    at = 30 + level
    return Windows(person=person, level=level, opens=at - 8, anchor=at, resumes=at, closes=at + 8)


@pytest.mark.parametrize("planted", [0, -0.5])
def test_intervals_cover_the_truth_while_writing_drifts_with_experience(planted):
    people, random, covered = 40, np.random.default_rng(0), []
    person, nth = np.repeat(np.arange(people), 70), np.tile(np.arange(1, 71), people)
    for _ in range(60):
        values = 3 * random.normal(size=people)[person] + random.normal(size=len(nth))
        values += np.log(nth) + planted * ((nth > 22) & (nth <= 30))
        series = Series.of(person, nth, nth, values)
        found = change_at_award(
            series, windows(people, [0]), windows(people, [-16, 16, 30]), random
        )
        covered.append((found.low < planted < found.high, found.change))
    coverage, mean = np.mean(covered, axis=0)
    assert coverage > 0.9
    assert mean == pytest.approx(planted, abs=0.04)  # the drift alone would add -0.27
