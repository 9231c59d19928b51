import polars as pl
import pytest

from earnest.provenance import RowCount
from tests.sources.stackexchange.example import at, award, change, csv_files, post, site, xml_files

EXPECTED = {
    "question": ["1 01-13 12", "1 01-13 20", "3 03-01 12", "3 03-01 13"],
    "question:score-1": ["1 01-13 12", "1 01-13 20", "3 03-01 12", "3 03-01 13"],
    "question:well-received-day": ["1 01-13 12"],
    "answer": ["1 01-14 12", "2 01-13 13"],
    "answer:score-1": ["1 01-14 12", "2 01-13 13"],
    "answer:own": ["1 01-14 12"],
    "answer:own-score-3": ["1 01-20 00"],
    "answer:refined": ["2 01-13 15"],
    "comment": ["2 01-13 13", "3 01-13 14"],
    "comment:score-5": ["2 01-13 13"],
    "edit": ["2 01-13 15", "2 02-03 12", "3 08-01 12", "3 08-02 12"],
    "edit:any": ["1 01-15 12", "2 01-13 15", "2 02-03 12", "3 08-01 12", "3 08-02 12"],
    "edit:dormant": ["3 08-01 12"],
    "own-edit": ["1 01-15 12"],
    "retag": ["3 01-16 12"],
    "retag:any": ["2 01-13 15", "3 01-16 12"],
    "reputation": ["1 01-13 00", "1 01-14 00", "1 01-20 00", "2 01-13 00", "3 03-01 00"],
    "rollback": ["1 01-17 12"],
    "tag-wiki-edit": ["3 02-01 12", "3 02-02 12"],
    "tag-wiki-edit:body": ["3 02-02 12"],
}


def done(community):
    brief = pl.format("{} {}", "user", pl.col("time").dt.to_string("%m-%d %H")).sort()
    return dict(community.actions.group_by("action").agg(brief).collect().iter_rows())


def rule(community, badge):
    return community.badges.filter(pl.col("badge") == badge).collect().row(0, named=True)


def test_every_action_is_the_one_worked_out_by_hand(clean):
    assert done(clean) == EXPECTED


def test_every_row_is_counted_and_every_skip_has_its_reason(clean):
    history = {"bot": 1, "not an edit": 1, "post not in the dump": 1}
    assert clean.provenance.rows == {
        "badges": RowCount(6, {"bot": 1}),
        "comments": RowCount(3, {"no user": 1}),
        "posthistory": RowCount(14, history),
        "posts": RowCount(9, {"no user": 1, "not a question or answer": 2}),
        "users": RowCount(4, {"bot": 1}),
        "votes": RowCount(17, {"no vote, acceptance or bounty": 1}),
    }
    assert clean.provenance.platform == "stackexchange"
    assert clean.provenance.whole_history
    assert clean.provenance.notes == ()


def test_posts_hold_title_and_body_as_html(clean):
    posts = clean.posts.collect().rows_by_key("post", named=True, unique=True)
    assert sorted(posts) == list("1234789")
    assert posts["1"]["text"] == "<h1>Is 1 &lt; 2?</h1>\n<p>Café 1 &amp; co</p>"
    assert posts["1"]["tags"] == ["stout", "c#"]
    assert posts["1"]["time"].isoformat() == "2020-01-13T12:00:00.250000+00:00"
    assert (posts["2"]["text"], posts["2"]["parent"]) == ("<p>Café 2 &amp; co</p>", "1")
    assert posts["4"]["user"] is None


def test_a_comment_with_empty_text_still_counts(clean):
    comments = clean.comments.sort("comment").select("user", "text").collect()
    assert comments.rows() == [("2", "Thanks, that's it"), ("3", None)]


def test_profiles_stand_apart_and_no_name_is_kept(clean):
    assert clean.profiles.sort("user").collect().row(0)[:7] == ("1", 30, "Köln, DE", 1234, 5, 6, 7)
    users = clean.users.collect()
    assert [column.name for column in users if column.count()] == ["user", "joined"]
    assert not any("Zebedee" in str(table.collect().rows()) for table in clean.tables.values())


def test_tag_badges_fold_by_class(clean):
    names = ["Bronze tag badge", "Gold tag badge", "Strunk & White", "Student", "Supporter"]
    assert sorted(clean.awards.collect()["badge"]) == names
    assert rule(clean, "Gold tag badge")["description"].startswith("Tag badge")


def test_tag_badges_of_old_dumps_are_told_by_their_lower_case(load):
    names = ["student", "Student", "c++", "学生"]
    rows = [award(id_, 1, name, None, None) for id_, name in enumerate(names)]
    community = load(xml_files({"Badges": rows}))
    assert community.awards.collect()["badge"].to_list() == [
        "Tag badge",
        "Student",
        "Tag badge",
        "学生",
    ]
    assert "no rule for '学生'" in community.provenance.notes[-1]


def test_listed_badges_are_awarded_or_traceable(clean):
    listed = set(clean.badges.collect()["badge"])
    assert {"Supporter", "Illuminator"} <= listed
    assert "Critic" not in listed


def test_a_missing_table_is_named_by_the_badges_that_need_it(load):
    community = load({k: v for k, v in xml_files().items() if k != "PostHistory.xml"})
    assert rule(community, "Strunk & White")["action"] is None
    assert "Add PostHistory.xml" in rule(community, "Strunk & White")["reason"]
    assert rule(community, "Student")["action"] == "question:score-1"
    assert "no PostHistory, so edits cannot be traced" in community.provenance.notes[0]


def test_a_missing_column_is_named_too(load):
    tables = site()
    for row in tables["Posts"]:
        del row["Score"], row["Body"]
    community = load(csv_files(tables))
    assert "Posts has no Score" in rule(community, "Student")["reason"]
    assert community.posts.collect()["text"].count() == 0
    assert community.provenance.notes == ("Posts has no Body, so effort cannot be measured.",)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (post(20, 1, 2, at("04-01"), DeletionDate=at("04-02")), "deleted"),
        (post(1_000_000_001, 1, -1, at("04-01")), "fake post"),
        (post(1, 1, 1, at("01-13")), "repeated id"),
    ],
)
def test_deleted_fake_and_repeated_posts_change_nothing(load, clean, row, reason):
    tables = site()
    tables["Posts"].append(row)
    if reason != "repeated id":
        tables["PostHistory"].append(change(20, 5, row["Id"], 3, at("04-01", 13)))
    community = load(xml_files(tables))
    assert done(community) == EXPECTED
    assert community.posts.collect().equals(clean.posts.collect())
    assert community.provenance.rows["posts"].skipped[reason] == 1


def test_an_export_from_partway_is_not_taken_for_the_whole_history(load):
    rows = [site()["Comments"][0] | {"Id": 70_001 + n} for n in range(50_000)]
    provenance = load(csv_files({"Comments": rows})).provenance
    assert not provenance.whole_history
    assert "exactly 50,000 rows" in provenance.notes[-2]
    assert "Comments starts at an Id over 1,000" in provenance.notes[-1]
