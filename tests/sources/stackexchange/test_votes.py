"""What a dump's votes tell, on sites small enough to work out by hand."""

from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest

import earnest
from earnest.badges.events.roster import roster_of
from earnest.badges.events.rules import choose_rule
from earnest.sources.stackexchange import tags
from earnest.sources.stackexchange.actions import NEEDS
from tests.sources.stackexchange.example import at, award, ballots, post, site, vote, xml_files
from tests.sources.stackexchange.test_actions import EXPECTED, done, rule

FORMAT_1 = Path(__file__).with_name("store-format-1.zip")
"""Written by the first release, from the example site with a Nice Answer. Never write it again."""

ACCEPT, UP, DOWN, FAVOURITE, OFFER, PAY = 1, 2, 3, 5, 8, 9


def member(id_, joined="2019-06-01T12:00:00", reputation=1):
    return {"Id": id_, "CreationDate": joined, "Reputation": reputation}


def thread():
    """Member 1 asks twice. 2 answers at once, 3 and 4 late, and 1 answers the second alone."""
    return {
        "Posts": [
            post(1, 1, 1, at("01-01"), 1, Tags="<ale><hops>"),
            post(2, 2, 2, at("01-02"), 1, ParentId=1),
            post(3, 2, 3, at("02-10"), 2, ParentId=1),
            post(4, 2, 4, at("04-01"), 21, ParentId=1),
            post(5, 1, 1, at("05-01"), 0, Tags="<ale>"),
            post(6, 2, 1, at("05-02"), 3, ParentId=5),
        ],
        "Users": [member(id_) for id_ in (1, 2, 3, 4)],
        "Votes": ballots(
            vote(1, DOWN, "01-01"),
            vote(1, UP, "01-03"),
            vote(1, UP, "01-04"),
            vote(1, FAVOURITE, "01-04", UserId=2),
            vote(2, UP, "01-02"),
            vote(2, ACCEPT, "01-05"),
            vote(3, UP, "02-10"),
            vote(3, UP, "02-12"),
            *[vote(4, UP, "04-02")] * 21,
            vote(1, OFFER, "04-03", UserId=1, BountyAmount=50),
            vote(4, PAY, "04-04", BountyAmount=50),
            vote(1, OFFER, "04-10", UserId=4, BountyAmount=100),
            vote(3, PAY, "04-17", BountyAmount=50),  # lapsed, and paid by half
            vote(1, OFFER, "04-20", UserId=4, BountyAmount=50),
            vote(2, PAY, "04-21", BountyAmount=50),
            *[vote(6, UP, day) for day in ("05-02", "05-03", "05-09")],
            vote(6, ACCEPT, "05-10"),
            vote(99, UP, "07-01"),  # on a post since deleted
        ),
    }


FROM_VOTES = {
    "question:score-1": ["1 01-04 00"],
    "answer:score-1": ["1 05-02 12", "2 01-02 12", "3 02-10 12", "4 04-02 00"],
    "answer:own": ["1 05-02 12"],
    "answer:own-score-3": ["1 05-09 00"],
    "answer:late-60": ["4 04-01 12"],
    "answer:reviving": ["3 02-10 12"],
    "answer:accepted": ["2 01-02 12"],
    "answer:first-accepted": ["2 01-02 12"],
    "answer:tag-step": ["4 04-02 00"],
    "accept": ["1 01-05 00", "1 05-10 00"],
    "bounty:own": ["1 04-03 00"],
    "bounty:own-given": ["1 04-04 00"],
    "bounty:other": ["4 04-10 00", "4 04-20 00"],
    "bounty:other-given": ["4 04-21 00"],
    "reputation:day-200": ["4 04-02 00"],
    "reputation:year": ["4 06-01 12"],
}


@pytest.fixture(autouse=True)
def _small_tags(monkeypatch):
    monkeypatch.setattr(tags, "FEWEST_QUESTIONS", 2)


def reputation(community, user):
    changes = community.actions.filter(action="reputation", user=user).sort("time").collect()
    days = changes["time"].dt.to_string("%m-%d")
    return dict(zip(days, changes["amount"].cum_sum(), strict=True))


def test_every_action_from_votes_is_the_one_worked_out_by_hand(load):
    found = done(load(xml_files(thread())))
    assert {action: found[action] for action in FROM_VOTES} == FROM_VOTES
    assert set(NEEDS) == {*EXPECTED, *FROM_VOTES}


def test_the_table_has_the_up_and_down_votes(load):
    community = load(xml_files(thread()))
    scores = dict(community.votes.group_by("post").agg(pl.sum("amount")).collect().rows())
    assert scores == {"1": 1, "2": 1, "3": 2, "4": 21, "6": 3, "99": 1}
    assert community.provenance.rows["votes"].skipped == {"no vote, acceptance or bounty": 1}


def test_reputation_has_a_floor_a_daily_cap_and_bounties(load):
    community = load(xml_files(thread()))
    asker = {"01-01": 1, "01-03": 11, "01-04": 21, "01-05": 23, "04-03": 1}
    assert reputation(community, "1") == asker | {"05-02": 11, "05-03": 21, "05-09": 31}
    assert reputation(community, "2") == {"01-02": 11, "01-05": 26, "04-21": 76}
    assert reputation(community, "4") == {"04-02": 201, "04-04": 251, "04-10": 151, "04-20": 101}


def test_a_gap_in_the_profile_shows_the_bonus_from_another_site(load):
    tables = thread() | {"Users": [member(2, reputation=178), member(3, reputation=75)]}
    community = load(xml_files(tables))
    assert reputation(community, "2") == {"01-02": 111, "01-05": 126, "04-21": 176}
    assert reputation(community, "3")["04-17"] == 71


@pytest.mark.parametrize(
    ("last", "expected"), [("2019-11-12", {"03-01": 6}), ("2019-12-01", {"03-01": 6, "11-13": 11})]
)
def test_upvotes_on_questions_double_on_the_day_of_the_recount(load, last, expected):
    days = {1: "2019-03-01", 2: last}
    tables = {
        "Posts": [post(1, 1, 1, "2019-03-01T12:00:00", 1), post(2, 2, 2, last, 1, ParentId=1)],
        "Votes": [
            {"Id": n, "PostId": n, "VoteTypeId": UP, "CreationDate": day} for n, day in days.items()
        ],
    }
    assert reputation(load(xml_files(tables)), "1") == expected


def test_a_community_wiki_earns_nothing_from_then_on(load):
    tables = thread()
    tables["Posts"][2]["CommunityOwnedDate"] = at("02-11")
    tables["Posts"][3]["CommunityOwnedDate"] = at("04-01")
    community = load(xml_files(tables))
    assert reputation(community, "3") == {"02-10": 11, "04-17": 61}
    assert "answer:tag-step" not in done(community)


def test_a_tag_counts_the_lesser_of_answers_and_a_fifth_of_the_score(load):
    questions = [post(n, 1, 1, at("01-01"), Tags="<ale>") for n in (1, 2, 3)]
    questions.append(post(4, 1, 1, at("01-01"), Tags="<rare>"))
    answers = [post(10 + n, 2, 2, at(f"02-0{n}"), ParentId=n) for n in (1, 2, 3, 4)]
    votes = [vote(11, UP, "02-01")] * 12 + [vote(14, UP, "02-05")] * 9 + [vote(13, UP, "03-01")] * 9
    community = load(xml_files({"Posts": questions + answers, "Votes": ballots(*votes)}))
    assert done(community)["answer:tag-step"] == ["2 02-01 12", "2 02-02 12", "2 03-01 00"]


def test_a_meta_site_has_no_reputation(load):
    tables = site()
    tables["Badges"].append(award(7, 1, "Mortarboard"))
    for row in tables["Posts"]:
        row["Tags"] = "<discussion>"
    community = load(xml_files(tables))
    assert "reputation" not in done(community)
    assert "main site's reputation" in rule(community, "Mortarboard")["reason"]


def test_what_votes_bring_is_not_a_members_own_activity(load):
    community = load(xml_files(thread()))
    assert community.sizes()["actions"] == 6
    seen = roster_of(community).table.filter(user="4")
    wrote = datetime(2020, 4, 1, 12, 0, 0, 250_000, UTC)
    assert seen.select("first_seen", "last_seen").row(0) == (wrote, wrote)


def test_without_votes_final_scores_stand_in_or_the_reason_names_the_table(load):
    tables = thread() | {"Badges": [award(1, 4, "Nice Answer"), award(2, 1, "Scholar")]}
    del tables["Votes"]
    community = load(xml_files(tables))
    assert done(community)["question:score-1"] == ["1 01-01 12"]
    assert "no Votes" in rule(community, "Student")["caveat"]
    assert "no Votes" not in rule(load(xml_files(thread())), "Student")["caveat"]
    for badge in ("Nice Answer", "Scholar"):
        result = earnest.badge_influence(community, badge)
        assert result.verdict == "untestable"
        assert "The dump has no Votes" in rule(community, badge)["reason"]


def test_votes_that_do_not_add_up_to_the_scores_are_pointed_out(load):
    tables = thread()
    assert not any("add up" in note for note in load(xml_files(tables)).provenance.notes)
    tables["Votes"] = tables["Votes"][:8]
    assert "score of 2 of the 6 posts" in " ".join(load(xml_files(tables)).provenance.notes)


def test_a_privilege_at_the_same_level_is_named(clean):
    def caveat(threshold, kind="sum", action="reputation"):
        return choose_rule(clean, None, action, threshold, kind).caveat

    assert "without review, or on a beta or a smaller site to use" in caveat(2000)
    assert "rebuilt" in caveat(2100)
    assert "privilege" not in caveat(2100) + caveat(50, "count")
    assert caveat(50, action="comment") is None


def test_a_store_of_the_first_release_opens_whole(clean, tmp_path):
    ZipFile(FORMAT_1).extractall(tmp_path)
    old = earnest.load(tmp_path)
    for name in ("posts", "comments", "users", "profiles"):
        assert old.tables[name].collect().equals(clean.tables[name].collect())
    assert done(old)["edit"] == EXPECTED["edit"]
    assert (old.sizes()["awards"], old.sizes()["votes"]) == (6, 0)
    assert rule(old, "Nice Answer")["rule_source"] == "catalogue"
    assert "Import the dump again" in old.provenance.notes[-1]
