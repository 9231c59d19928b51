from datetime import date

import polars as pl
import pytest

from earnest import Community, InputError

DAYS = [date(2024, 1, day) for day in (1, 2, 3)]
POSTS = pl.DataFrame({"post": [1, 2, 3], "user": "a", "time": DAYS, "parent": [None, 1, 1]})


def counts(**tables):
    return dict(Community(**tables).actions.group_by("action").len().collect().rows())


def actions(name, days=DAYS, user="a"):
    return pl.DataFrame({"user": user, "time": days, "action": name})


def rule(action, badge="B"):
    return pl.DataFrame({"badge": badge, "action": action, "threshold": 2})


def test_posts_and_comments_count_as_actions():
    comments = pl.DataFrame({"user": ["a", None], "time": date(2024, 2, 1), "text": "hi"})
    assert counts(posts=POSTS, comments=comments) == {"topic": 1, "reply": 2, "comment": 1}


def test_posts_are_added_to_other_actions():
    assert counts(posts=POSTS, actions=actions("like", user="b")) == {
        "like": 3,
        "topic": 1,
        "reply": 2,
    }


def test_posts_that_are_among_the_actions_are_not_counted_twice():
    assert counts(posts=POSTS, actions=actions("answer")) == {"answer": 3}
    assert counts(posts=POSTS, actions=actions("reply", user="b")) == {"reply": 3, "topic": 1}


def test_a_rule_can_ask_for_posts_all_the_same():
    found = counts(posts=POSTS, actions=actions("answer"), badges=rule("reply"))
    assert found == {"answer": 3, "reply": 2}


def test_a_thread_links_replies_to_its_earliest_post():
    posts = POSTS.drop("parent").with_columns(thread_id=pl.Series([9, 8, 9])).reverse()
    assert Community(posts=posts).posts.collect()["parent"].to_list() == ["1", None, None]


def test_unnamed_actions_are_those_of_the_only_rule():
    assert counts(actions=actions("x").drop("action"), badges=rule("edit")) == {"edit": 3}


def test_actions_named_under_an_unknown_header_are_not_pooled():
    with pytest.raises(InputError, match=r"actions.action=what"):
        counts(actions=actions(["Edit", "x", "x"]).rename({"action": "what"}), badges=rule("edit"))


def test_a_rule_with_no_action_counts_the_only_one():
    community = Community(actions=actions("edit"), badges=rule("x").drop("action"))
    assert community.badges.collect()["action"].to_list() == ["edit"]


def test_slips_between_tables_are_pointed_out_with_the_nearest_name():
    awards = pl.DataFrame({"user": "ada", "badge": "Editor", "time": DAYS})
    community = Community(actions=actions("edit"), badges=rule("edti", "Editr"), awards=awards)
    found = community.badges.collect().row(0, named=True)
    assert found["action"] is None
    assert "Did you mean 'edit'?" in found["reason"]
    notes = " ".join(community.provenance.notes)
    assert "Did you mean 'Editor'?" in notes
    assert "No user in the awards has any action" in notes


@pytest.mark.parametrize("nobody", [0, -1, 1, None])
def test_ways_to_say_that_a_post_has_no_parent(nobody):
    posts = POSTS.with_columns(parent=pl.Series([nobody, 1, 2]))
    assert counts(posts=posts) == {"topic": 1, "reply": 2}


def test_na_is_no_parent_unless_a_post_is_so_named():
    posts = POSTS.with_columns(parent=pl.Series(["NA", "a", "nan"]))
    for ids, topics in ((["a", "b", "c"], 2), (["a", "nan", "c"], 1)):
        assert counts(posts=posts.with_columns(post=pl.Series(ids)))["topic"] == topics


def test_a_rule_can_count_topics_and_replies_together():
    assert counts(posts=POSTS, badges=rule("Post")) == {"post": 3}


def test_a_reply_to_nobody_in_particular_answers_its_thread():
    posts = POSTS.with_columns(parent=pl.Series([None, None, 2]), thread=9)
    assert Community(posts=posts).posts.collect()["parent"].to_list() == [None, "1", "2"]


def test_a_user_whom_only_the_last_action_names_is_no_stranger():
    log = pl.DataFrame({"user": range(30_000), "time": DAYS[0], "action": "edit"})
    awards = pl.DataFrame({"user": [29_999], "badge": "Editor", "time": DAYS[1]})
    assert not Community(actions=log, awards=awards).provenance.notes
