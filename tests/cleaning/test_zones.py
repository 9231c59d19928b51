from datetime import UTC, datetime

import polars as pl
import pytest

from earnest import Community, InputError
from earnest.cleaning.zones import _by_name, zones_of
from earnest.options.reading import zone_names

SPELLINGS = {
    "Europe/Paris": ["Europe/Paris", " europe/paris", "Paris", "CEST", "Romance Standard Time"],
    "America/New_York": ["America/New York", "EST", "(GMT-05:00) Eastern Time (US & Canada)"],
    "Europe/Amsterdam": ["(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna"],
    "Europe/London": ["GMT Standard Time", "London"],
    "Etc/GMT+8": ["-8", "-8.0", "UTC−8", "GMT -08:00", "-0800", "-28800", "Etc/GMT+8", "'-08:00"],
    "Etc/GMT-1": ["1", "+01:00", "GMT+1", "3600", "+3600", "(UTC+01:00) Somewhere"],
    "Asia/Kolkata": ["+05:30", "5.5", "5,5", "UTC+5:30", "+0530", "19800", "India Standard Time"],
    "UTC": ["UTC", "Z", "0", "+00:00", "GMT", "(UTC) Coordinated Universal Time"],
    None: ["", "EMEA", "IST", "CST", "480", "-480", "+25:00", "5.51", "localtime"],
}


@pytest.mark.parametrize("zone", SPELLINGS)
def test_spellings_of_a_zone(zone):
    assert zones_of(pl.Series(SPELLINGS[zone])).to_list() == [zone] * len(SPELLINGS[zone])


def test_polars_takes_every_zone_that_can_come_out():
    offsets = [f"{quarters / 4:+}" for quarters in range(-48, 57)]
    zones = set(zones_of(pl.Series([*_by_name(), *offsets])).drop_nulls()) | zone_names()
    time = pl.Series([datetime(2024, 1, 1, tzinfo=UTC)])
    assert {time.dt.convert_time_zone(zone).dtype.time_zone for zone in zones} == zones


def test_a_members_zone_changes_no_time_and_an_unknown_one_follows_the_option():
    community = Community(
        users=pl.DataFrame({"user": ["a", "b", "c"], "Time Zone": ["PST", "EMEA", None]}),
        actions=pl.DataFrame({"user": ["a", "b"], "time": "2024-01-31 01:00"}),
        timezone="Europe/Paris",
    )
    assert community.users.collect()["timezone"].to_list() == ["America/Los_Angeles", None, None]
    assert community.names("actions", "time") == [datetime(2024, 1, 31, tzinfo=UTC)]
    assert community.provenance.read_in == "Europe/Paris"
    assert "of 1 user names no one zone" in community.provenance.plain_notes[0]
    assert community.select(segment="timezone=PST").names("actions", "user") == ["a"]
    again = Community(users=community.users).users.collect()
    assert again["timezone"].equals(community.users.collect()["timezone"])


def test_a_systems_own_file_is_no_zone():
    with pytest.raises(InputError, match="no time zone 'localtime'"):
        Community(users=pl.DataFrame({"user": [1]}), timezone="localtime")
