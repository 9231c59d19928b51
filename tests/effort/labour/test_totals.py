"""The platform measures every post here, so the right totals are plain sums."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import earnest
from earnest.effort.labour.estimates import Labour
from earnest.effort.labour.load import members_of
from earnest.effort.trend import slope
from earnest.parts import Parts
from earnest.report.effort.labour import headlines

START = datetime(2020, 1, 1, 9, 30, tzinfo=UTC)


def table(rows):
    """From (user, day, minutes)."""
    rows = [(user, START + timedelta(days=day), float(minutes)) for user, day, minutes in rows]
    return pl.DataFrame(rows, ["user", "time", "minutes"], orient="row")


def labour(rows, **selection):
    posts = table(rows).with_columns(post=pl.int_range(pl.len()), text=pl.lit("malt hops"))
    return Labour.of(earnest.Community(posts=posts).select(**selection))


def test_months_that_the_data_only_touch_are_left_out_of_the_mean():
    rows = [("a", 20, 60), ("a", 35, 90), ("b", 40, 30), ("a", 95, 120)]
    found = labour(rows)
    assert found.months["hours", "members", "whole"].rows() == [
        (1, 1, False),
        (2, 2, True),
        (0, 0, True),
        (2, 1, False),
    ]
    assert (found.hours, found.hours_a_month, found.trend) == ((5, 5, 5), (1, 1, 1), None)
    assert labour(rows, since="2020-02-01").hours.value == 4
    assert labour(rows[:1]).hours_a_month is None


@pytest.mark.parametrize(
    ("growth", "direction"), [(0.5, "rising"), (-0.3, "falling"), (0, "steady")]
)
def test_a_planted_trend_is_stated(growth, direction):
    found = labour([("a", day, 10 * (1 + growth) ** (day / 365)) for day in range(800)])
    assert found.trend.direction == direction
    assert found.trend.change.value == pytest.approx(growth, abs=0.03)
    assert headlines(found)["trend"].answer.lower().startswith(direction)


@pytest.mark.parametrize("likeness", [0, 0.6])
def test_months_that_resemble_their_neighbours_seldom_make_a_trend(likeness):
    noise = lfilter([1], [1, -likeness], np.random.default_rng(0).normal(size=(500, 60)))
    found = [slope(np.arange(24.0), series[-24:], np.ones(24)).sign for series in noise]
    assert np.abs(found).mean() < 0.06


def test_who_carries_the_load_and_who_is_easing_off():
    rows = [("steady", day, 60) for day in range(0, 364, 7)]
    rows += [("gone", day, 60) for day in range(0, 240, 4)]
    rows += [("new", day, 10) for day in range(300, 364, 7)]
    rows += [(f"guest {n}", 8 * n, 60) for n in range(40)]
    found = labour(rows)
    assert found.members.filter("carries")["user", "easing"].rows() == [
        ("gone", True),
        ("steady", False),
    ]
    # Sixty hours, from the first day to 91 days before the last, which is day 363.
    assert found.members["before"][0] == pytest.approx(60 / ((363 - 91) * 12 / 365), abs=1e-5)
    assert found.members["easing"].sum() == found.concentration.easing == 1
    assert found.concentration.top_share == pytest.approx(60 / (152 + 10 / 6), abs=1e-5)
    assert (found.concentration.members, found.concentration.four_fifths) == (43, 13)


def test_members_who_keep_their_rate_are_seldom_called_easing():
    random = np.random.default_rng(0)
    users = np.repeat(np.arange(500), random.integers(5, 60, 500))
    days, minutes = random.uniform(0, 400, len(users)), random.lognormal(2, 1, len(users))
    assert (
        members_of(Parts.of([table(zip(users.astype(str), days, minutes, strict=True))]))[
            "easing"
        ].mean()
        < 0.02
    )


def test_a_first_post_is_set_against_a_regulars():
    rows = [(f"r{n}", day, 5 + n % 2) for n in range(6) for day in range(30)]
    rows = [(user, day, 22 if day == 0 else minutes) for user, day, minutes in rows]
    found = labour(rows).newcomers
    assert (found.first, found.regular, found.ratio.value, found.timed) == (22, 5.5, 4, 6)
    assert labour(rows[:60]).newcomers is None
