import numpy as np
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
    assert "row 59: 'age' holds a word" in community.provenance.notes[0]


RANDOM = np.random.default_rng(0)
MANY = 600


def drawn(low, high):
    return RANDOM.integers(low, high, MANY).tolist()


def features_among(header, values):
    ids = [f"u{number}" for number in range(MANY)]
    users = {"user": ids, "name": [f"Ann {each}" for each in ids]}
    column = pl.Series(header, [*values, *[None] * (MANY - len(values))], strict=False)
    return Community(users=pl.DataFrame(users).with_columns(column)).users.drop(*USERS).collect()


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("x", drawn(10**8, 10**9)),
        ("points", drawn(10**9, 10**10)),
        ("x", [float(each) for each in drawn(10**6, 10**7)]),
        ("x", [0] * 500 + drawn(10**9, 10**12)[:40]),
        ("x", [f"0{each}" for each in drawn(10**4, 10**5)]),
        ("x", list(range(10_001, 10_001 + MANY))),
        ("x", ["+44 20 7946 0018", "(555) 010-4477", "555.010.1234"] * 50),
        ("x", ["QQ 12 34 56 C", "QQ654321A", "n/a"]),
        ("x", ["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000"]),
        ("x", ["078-05-1120"]),
        ("x", [f"{each:,}" for each in drawn(10**8, 10**9)]),
        ("Staff No.", drawn(1000, 10_000)[:30]),
        ("manager", ["Ada Byron", "Al Turing"] * 300),
        ("Line Manager Name", ["Ada", "Al"] * 300),
        ("referredBy", [3, 17] * 300),
        ("reports_to", ["Ada", "Al"] * 300),
        ("mentor_id", [3, 17] * 300),
        ("x", ["u1", "U2", "none"] * 200),
        ("x", ["Ann u1", "Ann u2"] * 300),
    ],
)
def test_numbers_and_names_of_people_are_no_features_under_any_header(header, values):
    assert features_among(header, values).columns == []


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("salary", drawn(300_000, 900_000)),
        ("x", drawn(30_000, 90_000)),
        ("x", [1000 * each for each in drawn(3000, 9000)]),
        ("x", RANDOM.lognormal(11, 3, MANY).astype(int).tolist()),
        ("x", RANDOM.random(MANY).tolist()),
        ("x", [f"{each / 100:,.2f}" for each in drawn(10**6, 10**9)]),
        ("x", drawn(1950, 2005)),
        ("x", ["10000-19999", "20000-49999"] * 300),
        ("x", ["2019/2020", "2020/2021"] * 300),
        ("number of posts", drawn(0, 5000)),
        ("manager_rating", drawn(1, 6)),
        ("is_manager", ["yes", "no"] * 300),
        ("hobby", ["chess", "golf"] * 300),
        ("referrer", ["search", "direct"] * 300),
        ("team_name", ["Sales", "Customer Care"] * 300),
    ],
)
def test_quantities_and_groups_stay_features(header, values):
    assert features_among(header, values).columns == [header]
