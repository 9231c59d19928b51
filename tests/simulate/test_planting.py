import numpy as np
import polars as pl
import pytest

from earnest import InputError
from earnest.simulate import plant, simulate_community
from tests.simulate.test_community import numbered


@pytest.fixture(scope="module")
def source():
    return simulate_community(users=200, threshold=12, other_action="comment", text=True).community


@pytest.mark.parametrize(
    ("options", "hurried"),
    [
        ({}, pl.col("nth") <= 10),
        ({"kind": "repeating", "shape": "sprint"}, (pl.col("nth") % 10).is_in([8, 9, 0])),
    ],
)
def test_only_the_planted_gaps_shrink_and_nobody_leaves_early(source, options, hurried):
    planted = plant(source, "edit", 10, 0.5, pace=4, **options)
    both = (
        numbered(planted.community.actions.filter(action="edit"))
        .join(numbered(source.actions.filter(action="edit")), on=["user", "nth"])
        .join(planted.truth, on="user")
    )
    pace = both.select(pl.when(pl.col("moved") & hurried).then(4).otherwise(1)).to_series()
    assert 0.05 < (pace == 4).mean() < 0.5
    np.testing.assert_allclose(both["gap"] * pace, both["gap_right"], atol=1e-8)
    last = both.group_by("user").max()
    np.testing.assert_allclose(last["day"], last["day_right"], atol=1e-8)


def test_awards_and_writing_move_with_their_actions(source):
    community = plant(source, "edit", 20, 1).community
    actions = numbered(community.actions.filter(action="edit"))
    earning = community.awards.collect().join(actions, on=["user", "time"], how="left")
    assert set(earning["badge", "nth"].rows()) == {("Badge", 12), ("Planted", 20)}
    for table in (community.posts, community.comments):
        assert table.join(community.actions, on=["user", "time"], how="anti").collect().is_empty()
    joined = actions.join(community.users.collect(), on="user")
    assert (joined["joined"] <= joined["time"]).all()


def test_a_sample_has_the_wanted_holders_and_can_replace_a_badge(source):
    planted = plant(source, "edit", 12, 0.3, holders=25, badge="Badge")
    assert planted.truth["holder"].sum() == planted.community.awards.collect().height == 25
    editors = planted.community.actions.filter(action="edit").collect()["user"]
    assert set(editors) == set(planted.truth["user"])
    extra = planted.extra_actions(6).join(planted.truth, on="user")
    assert (
        extra.filter("moved")["extra"].sum() > 0 == extra.filter(moved=False)["extra"].abs().sum()
    )


def test_what_cannot_be_planted_is_named(source):
    with pytest.raises(InputError, match="no action 'edits'"):
        plant(source, "edits", 10, 0.3)
    with pytest.raises(InputError, match="'faster' or 'sprint'"):
        plant(source, "edit", 10, 0.3, shape="quit")
    with pytest.raises(InputError, match=r"Only \d+ members reach 10, not 999"):
        plant(source, "edit", 10, 0.3, holders=999)
    with pytest.raises(InputError, match="whole days"):
        plant(simulate_community(users=20, whole_days=True).community, "edit", 10, 0.3)
