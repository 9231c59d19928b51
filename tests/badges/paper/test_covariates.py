import numpy as np
import polars as pl
import pytest

import earnest
from earnest import InputError
from earnest.badges.events.roster import roster_of
from earnest.badges.members.paper_features import paper_features, split_locations
from earnest.options.paper import PaperOptions
from earnest.simulate import simulate_paper

TOWNS = {"Oslo": "Norway", "Lima": "Peru", "Pune": "India", "Cork": "Ireland", "Kobe": "Japan"}


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    """Each town and its country lie along an axis of their own."""
    path = tmp_path_factory.mktemp("vectors") / "places.txt"
    lines = [
        f"{place} {' '.join(map(str, axis))}"
        for pair, axis in zip(TOWNS.items(), np.eye(5), strict=True)
        for place in pair
    ]
    path.write_text("\n".join(["10 5", *lines]))
    return path


def dump(**replaced):
    """300 users. The first of every ten has no age, and the second lives nowhere known."""
    community, number = simulate_paper(users=300).community, np.arange(300)
    homes = [f"{town}, {country}" for town, country in TOWNS.items()] * 2
    profiles = {
        "user": community.users.collect()["user"],
        "age": [None if each % 10 == 0 else 20.0 + each % 37 for each in number],
        "location": [homes[0], "Atlantis", *homes[2:]] * 30,
        "reputation": number,
        "views": number,
        "up_votes": number % 50,
        "down_votes": number % 7,
    }
    tables = community.tables | {"profiles": pl.DataFrame(profiles | replaced)}
    tables["actions"] = tables["actions"].with_columns(action=pl.lit("comment"))
    tables["badges"] = tables["badges"].with_columns(action=pl.lit("comment"))
    return earnest.Community.from_clean(tables, community.provenance)


def features_of(community, **options):
    found = paper_features(community, roster_of(community), PaperOptions(**options))
    return pl.DataFrame(found.values, schema=list(found.names), orient="row")


def test_the_fifteen_features(vectors):
    community = dump()
    table = features_of(community, word_vectors=vectors)
    comments = community.actions.filter(user="u013").collect().height
    assert table.row(12)[:5] == pytest.approx([32, *np.log1p([12, comments, 12, 5])])
    assert table["log comments"][299] == 0
    distances = {name.split("(")[1].split(",")[0]: table[name][12] for name in table.columns[5:]}
    places = [place for pair in TOWNS.items() for place in pair]
    expected = {place: 0 if place in ("Pune", "India") else np.sqrt(2) for place in places}
    assert distances == pytest.approx(expected, abs=1e-6)
    assert np.isnan(table.to_numpy()).any(axis=1).tolist() == [True, True, *[False] * 8] * 30


def test_a_fact_that_nobody_has_is_left_out_and_nothing_is_embedded():
    table = features_of(dump(age=None, location=None), word_vectors="never opened")
    assert table.columns == ["log views", "log comments", "log up-votes", "log down-votes"]


def test_fewer_places_than_centres_give_fewer_centres(vectors):
    assert features_of(dump(location="Oslo, Norway"), word_vectors=vectors).width == 5 + 1 + 1


def test_locations_are_split_at_their_outer_commas():
    typed = ["Austin, TX, USA", " New  York ,NY, ", "Peru", "127.0.0.1", "", None]
    expected = [("Austin", "USA"), ("New York", "NY"), ("Peru", "Peru"), *[(None, None)] * 3]
    assert split_locations(pl.Series(typed)).rows() == expected


def test_incomplete_records_are_counted_and_prospects_limited_by_reputation(vectors):
    result = earnest.badge_influence(
        dump(),
        "Centurion",
        method="two-phase-chi2",
        features="paper",
        word_vectors=vectors,
        min_reputation=200,
    )
    prospects = result.members.filter(stage="prospect")
    assert result.exclusions == {"incomplete record": 30}
    assert (prospects.height, prospects["probability"].count()) == (100, 80)
    assert result.details["shares"].select("users", "incomplete").rows() == [(120, 30), (80, 20)]
    assert "Prospects with an incomplete record have no probability (20)." in result.notes


def test_the_default_method_takes_the_papers_features(vectors):
    result = earnest.badge_influence(dump(), "Centurion", features="paper", word_vectors=vectors)
    assert result.method == "placebo"
    assert result.members["probability"].drop_nulls().is_between(0, 1).all()
    assert result.tested >= 100


def test_missing_inputs_are_explained(vectors):
    plain = simulate_paper(users=60).community
    with pytest.raises(InputError, match="Use the default features"):
        features_of(plain)
    with pytest.raises(InputError, match="min_reputation needs users' reputations"):
        earnest.badge_influence(plain, "Centurion", method="chi2", min_reputation=1)
    with pytest.raises(InputError, match="has a vector for no city here"):
        features_of(dump(location="Atlantis"), word_vectors=vectors)
