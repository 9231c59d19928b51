"""Times, numbers, ids and names, however they are written."""

from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earnest import Community, InputError

MOMENT = datetime(2024, 3, 25, 14, 5, tzinfo=UTC)


def read(column, values, **options):
    columns = {"user": "a", "time": MOMENT} | {column: values}
    return Community(actions=pl.DataFrame(columns), **options).actions.collect()[column].to_list()


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-25T14:05:00Z",
        "2024-03-25 14:05:00.000",
        " 2024-03-25 14:05 ",
        "2024-03-25 14:05:00 UTC",
        "2024-03-25T16:05:00+02:00",
        "2024-03-25 09:05:00-05",
        "2024-03-25 19:35:00 +0530",
        "2024/3/25 14:05",
        "25/03/2024 14:05",
        "25.03.2024, 14.05",
        "3/25/2024 2:05 PM",
        "3/25/24 2:05:00\u202fp.m.",
        "25-Mar-2024 14:05",
        "March 25th, 2024 at 2:05pm",
        "Mon, 25 Mar 2024 14:05:00 GMT",
        "1711375500",
        "1711375500.0",
        "1711375500000",
        "45376,586805556",
        "20240325140500",
        "20240325T150500+0100",
        1711375500,
        1711375500.0,
        1711375500000,
        1711375500000000,
        1711375500000000000,
        45376.586805556,
        datetime(2024, 3, 25, 14, 5),
        MOMENT.astimezone(ZoneInfo("Asia/Tokyo")),
    ],
)
def test_every_way_to_write_a_time(written):
    assert read("time", [written]) == [MOMENT]


@pytest.mark.parametrize(
    "written", ["2024-03-25", "25 March 2024", 20240325, 45376, date(2024, 3, 25)]
)
def test_a_date_is_its_local_midnight(written):
    assert read("time", [written], timezone="Europe/Paris") == [
        datetime(2024, 3, 24, 23, tzinfo=UTC)
    ]


def test_forms_may_be_mixed_and_an_offset_beats_the_zone():
    written = ["2024-03-25 15:05:00", "2024-03-25T14:05:00Z", "1711375500", "25/3/2024 15:05"]
    assert read("time", written, timezone="Europe/Paris") == [MOMENT] * 4


def test_noon_and_midnight():
    times = read("time", ["3/25/2024 12:00 AM", "3/25/2024 12:00 PM"])
    assert [time.hour for time in times] == [0, 12]


def test_the_hours_that_summer_time_skips_and_repeats():
    times = read("time", ["2024-03-31 02:30", "2024-10-27 02:30"], timezone="Europe/Paris")
    assert [f"{time:%H:%M}" for time in times] == ["01:30", "00:30"]


@pytest.mark.parametrize(("other", "month"), [("13/02/2024", 2), ("02/13/2024", 1)])
def test_one_plain_date_settles_the_rest(other, month):
    assert read("time", ["01/02/2024", other])[0].month == month


@pytest.mark.parametrize(
    ("written", "order", "meant"),
    [
        ("01/02/2024", "day-first", date(2024, 2, 1)),
        ("01/02/2024", "month-first", date(2024, 1, 2)),
        ("01-02-24", "day-first", date(2024, 2, 1)),
        ("24/03/15", "year-first", date(2024, 3, 15)),
    ],
)
def test_an_ambiguous_date_is_a_question(written, order, meant):
    with pytest.raises(
        InputError, match=f"row 0, column 'time': '{written}' is amb.*--dates {order}"
    ):
        read("time", [written])
    assert read("time", [written], dates=order)[0].date() == meant


def test_dates_in_both_orders_are_refused_either_way():
    written = ["13/02/2024", "02/14/2024"]
    with pytest.raises(InputError, match="ambiguous"):
        read("time", written)
    with pytest.raises(InputError, match=r"row 1.*not a date or time with --dates day-first"):
        read("time", written, dates="day-first")


def test_any_other_form_can_be_declared():
    assert read("time", ["Mon Mar 25 14:05:00 +0000 2024"], dates="%a %b %d %H:%M:%S %z %Y") == [
        MOMENT
    ]
    assert read("time", [86_400], dates="%s") == [datetime(1970, 1, 2, tzinfo=UTC)]
    with pytest.raises(InputError, match="not a date or time with --dates %d of %B"):
        read("time", ["25 of March"], dates="%d of %B")


@pytest.mark.parametrize("written", [[0, 45_000.5], ["0", "45000,5"]])
def test_seconds_from_zero_are_a_question(written):
    with pytest.raises(InputError, match=r"counts seconds from 0, say --dates %s"):
        read("time", pl.Series(written, strict=False))
    times = read("time", pl.Series(written, strict=False), dates="%s", timezone="Asia/Tokyo")
    assert [time.timestamp() for time in times] == [0, 45_000.5]


@pytest.mark.parametrize(
    "written",
    ["soon", "2024-02-30", "2024-03-25 25:00", "2024-03-25 14:05 EST", "14:05", "2024", 3],
)
def test_what_is_no_time_is_refused(written):
    with pytest.raises(
        InputError, match=f"row 0, column 'time': '{written}' is not a date or time"
    ):
        read("time", [written])


@given(
    st.lists(st.integers(10**9, 13 * 10**8), min_size=1, max_size=5),
    st.sampled_from(["America/St_Johns", "Asia/Kathmandu", "Europe/London", "Pacific/Auckland"]),
)
def test_the_zone_in_which_times_are_written_changes_nothing(seconds, zone):
    times = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=each) for each in seconds]
    local = [time.astimezone(ZoneInfo(zone)) for time in times]
    assert read("time", [time.isoformat() for time in local]) == times
    assert read("time", [f"{time:%d %b %Y %H:%M:%S %z}" for time in local]) == times
    if not any(time.fold for time in local):
        assert read("time", [f"{time:%F %T}" for time in local], timezone=zone) == times


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1.5", "-2", "1e3", "1.234"], [1.5, -2, 1000, 1.234]),
        (["1,5", "1.234", "1.234,5"], [1.5, 1234, 1234.5]),
        (["1,234", "1,234,567.5", "12,34,567"], [1234, 1234567.5, 1234567]),
        (["1\u202f234,5", "−3", " 7 ", "\uff11\uff12"], [1234.5, -3, 7, 12]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.234", "n/a", "", "NULL"], [1.234, None, None, None]),
    ],
)
def test_every_way_to_write_a_number(written, meant):
    assert read("amount", written) == meant


@pytest.mark.parametrize(("column", "written"), [("amount", "2,000"), ("count", "2.000")])
def test_an_ambiguous_number_is_a_question(column, written):
    with pytest.raises(InputError, match=f"'{written}' is ambiguous.*--decimal"):
        read(column, [written])
    assert {read(column, [written], decimal=mark)[0] for mark in ".,"} == {2, 2000}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ([12, 7], ["12", "7"]),
        ([12.0, float("nan"), 1e15], ["12", "1000000000000000"]),
        (["12.0", " 7 ", "3,00", "nan", "NULL", ""], ["12", "7", "3"]),
        (["007", "7", '="08"'], ["007", "7", "08"]),
        (["Nan", "nan", "None", "1.10"], ["Nan", "nan", "None", "1.10"]),
        (["NA", "null"], ["NA", "null"]),
        (["99999", "1e+05", "1.2e+07", "1e5"], ["99999", "100000", "12000000", "1e5"]),
        ([str(10**18 + each) for each in range(6)],) * 2,
    ],
)
def test_ids_are_text(written, meant):
    assert read("user", written) == meant


@pytest.mark.parametrize(
    "written", [["1.23457E+17"], [1.2e18], [f"{1.23e18 + each * 1e5:.0f}" for each in range(6)]]
)
def test_ids_that_lost_digits_are_refused(written):
    with pytest.raises(InputError, match="lost its last digits"):
        read("user", written)


def test_zeros_that_one_table_lost_are_restored():
    community = Community(
        actions=pl.DataFrame({"user": ["007", "012"], "time": MOMENT}),
        awards=pl.DataFrame({"user": [7], "badge": "B", "time": MOMENT}),
    )
    assert community.awards.collect()["user"].to_list() == ["007"]
    assert "lost the leading zeros of 1 id," in community.provenance.notes[0]


def test_names_are_one_across_tables_whatever_their_case_and_spacing():
    community = Community(
        actions=pl.DataFrame(
            {"user": "a", "time": MOMENT, "action": ["Tag  Edit", " tag edit.\0"]}
        ),
        awards=pl.DataFrame({"user": "a", "time": MOMENT, "badge": ["top\u00a0dog ", "Top Dog"]}),
        badges=pl.DataFrame({"badge": "TOP DOG", "action": "TAG EDIT", "threshold": 2}),
    )
    assert community.actions.collect()["action"].to_list() == ["tag edit"] * 2
    assert community.awards.collect()["badge"].to_list() == ["Top Dog"] * 2
    assert community.badges.collect().row(0)[:2] == ("Top Dog", "tag edit")


@pytest.mark.parametrize("utc", ["Z", "+00:00", "+0000", "+00", " UTC", ""])
def test_the_first_times_shape_is_not_forced_on_the_rest(utc):
    others = ["+01:00", "+0100", "+01", ".000+01:00", ".000000+01"]
    written = [f"2024-03-25 14:05:00{utc}", *(f"2024-03-25 15:05:00{each}" for each in others)]
    assert read("time", written) == [MOMENT] * 6


def test_ids_that_lost_digits_can_be_skipped():
    assert read("user", [7.0, 1.2e18], skip_bad_rows=True) == ["7"]


MOMENTS = st.lists(st.datetimes(datetime(2020, 1, 1), datetime(2024, 1, 1)), min_size=1, max_size=9)


@given(MOMENTS, st.data())
def test_each_row_may_have_an_offset_of_its_own(moments, data):
    quarters = st.integers(-48, 56).map(lambda each: timezone(timedelta(minutes=15 * each)))
    times = [moment.replace(tzinfo=data.draw(quarters)) for moment in moments]
    forms = st.sampled_from([datetime.isoformat, str, "{:%Y-%m-%dT%H:%M:%S.%f%z}".format])
    assert read("time", [data.draw(forms)(time) for time in times]) == times


@given(MOMENTS, st.sampled_from(["day-first", "month-first"]), st.data())
def test_dates_as_spreadsheets_write_them_may_be_mixed(moments, order, data):
    zone, written, meant = ZoneInfo("Asia/Kolkata"), [], []
    for moment in moments:
        mark = data.draw(st.sampled_from("/.-"))
        day = mark.join(("%d", "%m", "%Y") if order == "day-first" else ("%m", "%d", "%Y"))
        form = day + data.draw(st.sampled_from(["", " %H:%M", " %H:%M:%S", " %I:%M:%S %p"]))
        written.append(moment.strftime(form))
        meant.append(datetime.strptime(written[-1], form).replace(tzinfo=zone))
    assert read("time", written, dates=order, timezone=zone.key) == meant


def test_a_time_that_was_cut_short_is_refused_among_whole_ones():
    with pytest.raises(InputError, match=r"row 1.*is not a date"):
        read("time", ["25/03/2024 14:05", "25/03/2024 14:0"])


def test_a_word_for_nothing_among_plain_ids_is_nobody():
    assert read("user", ["ada", "NULL", "bo-2"]) == ["ada", "bo-2"]
