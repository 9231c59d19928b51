"""A plain table of votes or likes."""

import polars as pl
import pytest

import earnest
from earnest import Community, InputError
from tests.sources.stackexchange.example import folder_of

POSTS = "post,user,time\n007,1,2024-01-01\n8,2,2024-01-02\n"


@pytest.fixture
def load(tmp_path):
    return lambda files, **options: earnest.load(
        folder_of(tmp_path, {"posts.csv": POSTS} | files), **options
    )


def amounts(community):
    return community.votes.sort("time", "amount").select("post", "amount").collect().rows()


@pytest.mark.parametrize("name", ["votes.csv", "Likes.csv", "post_likes.csv", "votes (1).csv"])
def test_a_like_is_one_point_whoever_gave_it(load, name):
    forum = load({name: "user_id,post_id,created_at\n5,7,2024-01-03\n6,7,2024-01-03\n5,8.0,\n"})
    assert amounts(forum) == [("007", 1), ("007", 1)]
    assert forum.provenance.rows["votes"].skipped == {"no time": 1}
    assert forum.names("actions", "user") == ["1", "2"]


@pytest.mark.parametrize(
    ("header", "up", "down"),
    [("amount", "+1", "-1"), ("Direction", "Up", " down"), ("vote_type", "upvote", "Down-vote")],
)
def test_amounts_as_numbers_or_words(load, header, up, down):
    rows = f"post,time,{header}\n8,2024-01-03,{up}\n8,2024-01-04,{down}\n8,2024-01-05,\n"
    assert amounts(load({"votes.csv": rows})) == [("8", 1), ("8", -1), ("8", 1)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("post,time,vote_type_id\n8,2024-01-03,3\n", "is a code, and no amount"),
        ("post,time,vote\n8,2024-01-03,sideways\n", "'sideways'.* is not a number"),
        ("thing,time\n8,2024-01-03\n", "--column votes.post=HEADER"),
    ],
)
def test_what_could_be_misread_is_refused(load, rows, message):
    with pytest.raises(InputError, match=message):
        load({"votes.csv": rows})


def test_withdrawn_and_repeated_votes_do_not_count(load):
    rows = ["1,8,2024-01-03,", "1,8,2024-01-03,", "2,8,2024-01-03,", "3,8,2024-01-04,2024-01-05"]
    forum = load({"votes.csv": "\n".join(["id,post,time,deleted_at", *rows])})
    assert forum.provenance.rows["votes"].skipped == {"deleted": 1, "repeated id": 1}
    assert amounts(forum) == [("8", 1)] * 2


def test_exports_that_overlap_count_once(load):
    def days(*numbers):
        return "post,time\n" + "".join(f"8,2024-01-{day:02}\n" for day in numbers)

    forum = load({"votes-1.csv": days(3, 4, 4, 5), "votes-2.csv": days(4, 4, 5, 6)})
    assert forum.votes.collect()["time"].dt.day().sort().to_list() == [3, 4, 4, 5, 6]


def test_a_log_of_who_voted_is_not_taken_for_votes_on_posts(load, tmp_path):
    forum = load({"votes.csv": "user,time\n5,2024-01-03\n"})
    assert not forum.has("votes")
    assert "Not read: 'votes.csv'." in forum.provenance.notes
    (alone := tmp_path / "likes.csv").write_text("user,post,time\n5,8,2024-01-03\n")
    assert earnest.load(alone).names("actions", "user") == ["5"]


def test_votes_on_no_known_post_are_pointed_out(load):
    notes = load({"votes.csv": "post,time\nabc,2024-01-03\n"}).provenance.notes
    assert any(note.startswith("No vote is on any of the posts") for note in notes)


def test_votes_as_a_data_frame():
    votes = pl.DataFrame({"post_id": [8, 8], "date": "2024-01-03", "value": [-1, 0]})
    assert amounts(Community(votes=votes)) == [("8", -1)]


def test_a_rule_for_a_score_needs_a_threshold_and_a_conferred_one_does_not(load):
    forum = load({"badges.csv": "badge,kind,action,threshold\nA,score,topic,5\nB,conferred,topic,"})
    assert forum.badges.select("kind", "threshold").collect().rows() == [
        ("score", 5),
        ("conferred", None),
    ]
    with pytest.raises(InputError, match="is not a threshold"):
        load({"badges.csv": "badge,kind,action,threshold\nA,score,topic,"})
