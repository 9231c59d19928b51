import polars as pl
import pytest

from earnest import Community
from earnest.schema import USERS

PEOPLE = range(60)


def read(**columns):
    community = Community(users=pl.DataFrame({"user": PEOPLE, **columns}))
    return community, community.users.drop(*USERS).collect()


def test_numbers_are_numbers_and_the_rest_is_text():
    _, features = read(
        **{" Karma  Score": ["\uff11\uff0c\uff15", "1.200", "n/a"] * 20},
        age=[30, 40, None] * 20,
        paying=["TRUE", "false", ""] * 20,
        staff=[True, False, None] * 20,
        country=["NO", " SE", "NA"] * 20,
        team_id=[1, 2, 3] * 20,
    )
    assert features.head(3).to_dict(as_series=False) == {
        "karma score": [1.5, 1200, None],
        "age": [30, 40, None],
        "paying": [1, 0, None],
        "staff": [1, 0, None],
        "country": ["NO", "SE", "NA"],
        "team_id": ["1", "2", "3"],
    }


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("Name", "Ada"),
        ("first_name", "Ada"),
        ("username", "ada"),
        ("E-mail", "none"),
        ("last_ip", "none"),
        ("Phone number", "5551{}"),
        ("contact", "ada@example.org"),
        ("seen_from", "192.0.2.1"),
        ("Nachname", "Lovelace{}"),
        ("account_id", "9{}"),
        ("Unnamed: 0", "{}"),
        ("last_seen", "2024-01-31"),
    ],
)
def test_what_could_tell_who_somebody_is_becomes_no_feature(header, pattern):
    community, features = read(**{header: [pattern.format(each) for each in PEOPLE]})
    assert features.columns == []
    assert any("not used" in note and repr(header) in note for note in community.provenance.notes)


def test_whether_a_detail_was_given_is_a_feature():
    _, features = read(has_avatar=[True, False] * 30, email_verified=["yes", "no"] * 30)
    assert features.head(2).rows() == [(1, 1), (0, 0)]


def test_a_location_is_kept_apart():
    community, features = read(Location="Oslo")
    assert features.columns == []
    assert set(community.profiles.collect()["location"]) == {"Oslo"}


def test_a_word_among_numbers_is_pointed_out():
    community, features = read(age=["30"] * 59 + ["thirty"])
    assert features["age"].dtype == pl.String
    assert "because it holds 'thirty'" in community.provenance.notes[0]
