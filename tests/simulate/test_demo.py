import polars as pl
import pytest

import earnest
from earnest.simulate import demo_community
from earnest.simulate.demo import IDLE, WORKING


@pytest.fixture(scope="module")
def demo():
    return demo_community()


def test_the_working_badge_is_found_and_the_idle_one_is_not(demo):
    assert earnest.badge_influence(demo.community, WORKING).verdict == "effect"
    assert earnest.badge_influence(demo.community, IDLE).verdict in ("no-effect", "inconclusive")


def test_every_action_has_its_text_and_replies_follow_their_threads(demo):
    community = demo.community
    for action, table in (("post", community.posts), ("comment", community.comments)):
        done = community.actions.filter(action=action).select("user", "time").collect()
        assert sorted(done.rows()) == sorted(table.select("user", "time").collect().rows())
    posts = community.posts.collect()
    replies = posts.drop_nulls("parent").join(posts, left_on="parent", right_on="post", how="left")
    assert replies.height > 1000
    assert (replies["time_right"] < replies["time"]).all(ignore_nulls=False)


@pytest.mark.parametrize(("cheaper", "ratio", "repeats"), [(False, 1, 0), (True, 0.55, 0.3)])
def test_cheaper_writing_is_planted_on_the_approach_only(cheaper, ratio, repeats):
    demo = demo_community(cheaper=cheaper)
    comments = (
        demo.community.comments.collect()
        .join(demo.truth.filter("moved", badge=WORKING), on="user")
        .sort("time")
        .with_columns(
            near=pl.int_range(1, pl.len() + 1).over("user").is_between(21, 30),
            repeated=(pl.col("text") == pl.col("text").shift()).over("user"),
        )
        .group_by("near")
        .agg(pl.col("text").str.len_chars().mean(), pl.col("score", "repeated").mean())
        .sort("near")
    )
    elsewhere, near = comments.rows(named=True)
    assert near["text"] / elsewhere["text"] == pytest.approx(ratio, abs=0.12)
    assert near["score"] / elsewhere["score"] == pytest.approx(ratio, abs=0.15)
    assert (near["repeated"], elsewhere["repeated"]) == pytest.approx((repeats, 0), abs=0.04)
