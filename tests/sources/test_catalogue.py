from datetime import UTC, datetime

import polars as pl
import pytest

import earnest
from earnest import InputError
from earnest.sources import catalogue, import_source
from earnest.sources.stackexchange.actions import NEEDS
from tests.sources.stackexchange.example import folder_of, xml_files

OWN = """\ufeff
[badges." supporter"]
action = "Comment"
threshold = 3
introduced = 2020-02-01

[badges.Opener]
kind = "first"
action = "question"
"""


@pytest.fixture
def dump(tmp_path):
    return folder_of(tmp_path / "dump", xml_files())


def test_every_stack_exchange_badge_has_a_trace_or_a_reason():
    for rule in catalogue.builtin("stackexchange").iter_rows(named=True):
        assert rule["description"], rule
        if rule["kind"] == "conferred":
            assert rule["action"] in (None, "question", "answer"), rule
        elif rule["action"]:
            assert rule["action"] in NEEDS, rule
            assert rule["threshold"], rule
            assert rule["caveat"] or "Posts.Score" not in NEEDS[rule["action"]], rule
        else:
            assert " would " in rule["reason"], rule
        assert rule["caveat"] is None or rule["caveat"].endswith("."), rule


@pytest.mark.parametrize("given_to", ["dump", "import", "store"])
def test_a_users_catalogue_adds_and_replaces_rules(dump, tmp_path, given_to):
    (own := tmp_path / "own.toml").write_text(OWN, "utf-8")
    source = dump if given_to == "dump" else tmp_path / "store"
    if given_to != "dump":
        import_source(dump, source, catalogue=own if given_to == "import" else None)
    community = earnest.load(source, catalogue=None if given_to == "import" else own)
    rules = community.badges.filter(pl.col("badge").is_in(["Supporter", "Opener", "Editor"]))
    assert rules.drop("description", "caveat", "retired").sort("badge").collect().rows() == [
        ("Editor", "edit:any", 1, None, "first", None, "catalogue"),
        ("Opener", "question", 1, None, "first", None, "given"),
        ("Supporter", "comment", 3, datetime(2020, 2, 1, tzinfo=UTC), "count", None, "given"),
    ]
    assert community.provenance.options == {"catalogue": "own.toml"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "Cannot read the catalogue .*own.toml: No such file"),
        ("badge,action\nA,comment", r"is not TOML in UTF-8 \(.*line 1"),
        ("", "own.toml has no badges"),
        ("[Regular]", r"has 'Regular' outside \[badges\]"),
        ("[badges]\nA = 3", "badge 'A': It has no keys of its own"),
        ("[badges.A]\ntreshold = 3", "no key 'treshold'. Did you mean 'threshold'"),
        ("[badges.A]\naction = 3", "Its action must be text in quotation marks, not 3"),
        ("[badges.A]\nkind = 'streek'", "no kind of rule 'streek'. Did you mean 'streak'"),
        ("[badges.A]\naction = 'comment'", "Give it an action and a threshold, or the reason"),
        ("[badges.A]\nthreshold = 2.5", "must be a whole number above 0 without quotes, not 2.5"),
        ("[badges.A]\nthreshold = true", "must be a whole number above 0"),
        ("[badges.A]\nintroduced = '1/2/20'", "like 2014-07-02, not '1/2/20'"),
        ("[badges.A]\nkind = 'manual'\n[badges.a]", "badge 'a': It is listed twice"),
        ("[badges.A]\naction = 'coment'\nthreshold = 3", "badge 'A'.*Did you mean 'comment'"),
    ],
)
def test_a_bad_catalogue_is_refused(dump, tmp_path, text, message):
    if text is not None:
        (tmp_path / "own.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        earnest.load(dump, catalogue=tmp_path / "own.toml")


def test_a_date_of_introduction_is_local(dump, tmp_path):
    (own := tmp_path / "own.toml").write_text(OWN, "utf-8")
    rules = earnest.load(dump, catalogue=own, timezone="Europe/Paris").badges.collect()
    assert rules.filter(badge="Supporter")["introduced"][0] == datetime(2020, 1, 31, 23, tzinfo=UTC)
