from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from earnest import InputError, contribution_effort
from earnest.effort import NoWordsError
from earnest.effort.jet import sampler, shards
from earnest.effort.jet.fit import fit
from earnest.effort.transplant import transplant
from earnest.execution import executor
from earnest.simulate.text import subject_words

TABLES = ("posts", "users", "periods", "topics", "topic_effort", "tenure")


def spearman(table, first, second):
    return table.drop_nulls(first).select(pl.corr(first, second, method="spearman")).item()


def test_planted_topics_are_recovered(result, truth):
    pairs = result.posts.join(truth, on="post").group_by("topic", "subject").len()
    matched = pairs.sort("len").tail(5)
    assert matched["len"].sum() > 0.98 * len(truth)
    assert matched["topic"].n_unique() == matched["subject"].n_unique() == 5
    for topic, subject, _ in matched.rows():
        assert set(result.topics.filter(topic=topic)["word"]) <= set(subject_words()[subject])


def test_planted_effort_is_recovered(result, truth):
    posts = result.posts.join(truth, on="post")
    assert spearman(posts.filter(pl.col("history") >= 1_000), "effort", "novelty") > 0.7
    assert posts["effort"].is_between(1, 9).all()


@pytest.mark.parametrize("model", ["ajet", "jet"])
def test_one_seed_gives_one_result_for_any_workers_and_row_order(truth, model, monkeypatch):
    def run(posts, **options):
        community = earnest.Community(posts=posts.drop("subject", "novelty"))
        return contribution_effort(community, model=model, sweeps=8, **options)

    first = run(truth, workers=1)
    monkeypatch.setattr(shards, "_MOST_WORDS", 2_000)
    second = run(truth.sample(fraction=1, shuffle=True, seed=0), workers=3)
    for table in TABLES:
        assert_frame_equal(getattr(first, table), getattr(second, table), check_exact=True)
    assert not first.posts["effort"].equals(run(truth, seed=1).posts["effort"])


def test_jet_gives_each_post_its_own_words_and_topic_back(planted, result):
    jet = contribution_effort(planted, model="jet", sweeps=40)
    assert jet.posts["words"].equals(result.posts["words"])
    pairs = pl.DataFrame({"jet": jet.posts["topic"], "ajet": result.posts["topic"]})
    assert pairs.group_by("jet", "ajet").len().top_k(5, by="len")["len"].sum() > 0.75 * len(pairs)
    post = jet.posts.row(-1, named=True)
    assert 5 + jet.explain(post["post"])["contribution"].sum() == pytest.approx(post["effort"])


def test_the_convergence_check_predicts_the_agreement_of_seeds(planted, result):
    assert result.convergence.converged
    for options in ({"sweeps": 8}, {"sweeps": 20, "preset": "paper"}):
        first, second = (contribution_effort(planted, seed=seed, **options) for seed in (1, 2))
        both = pl.DataFrame({"a": first.posts["effort"], "b": second.posts["effort"]}).drop_nulls()
        actual = np.corrcoef(both["a"], both["b"])[0, 1]
        assert 1 - first.convergence.agreement == pytest.approx(1 - actual, rel=0.5)
    assert "did not converge" in first.describe()


def test_astan_by_hand(written):
    # Malt's counts are 1, 2, 3 and then 3: z = 1.22. Hops': 2, 2, 2 and then 1: z = -2.
    months = [("ann", month, "malt " * n + "hops hops") for month, n in ((1, 1), (2, 2), (5, 3))]
    community = written(*months, ("ann", 9, "malt malt malt hops yeast"))
    found = contribution_effort(community, model="astan", preset="paper")
    assert found.posts["effort"].to_list() == [None, None, None, (3 * 3 + 9 + 5) / 5]
    assert found.posts["evidence"].to_list() == [0, 0, 0, 4]
    assert found.posts["effort_sd"][3] == pytest.approx(
        np.sqrt(1.5 * (4.8**2 + 4.4**2 + 0.4**2)) / 5
    )
    assert found.posts["history"].to_list() == [0, 3, 7, 12]
    assert found.explain(3)["word", "prior"].rows() == [("hops", 9), ("yeast", None), ("malt", 3)]
    assert found.topics.is_empty()
    assert found.convergence is None


@pytest.mark.parametrize("model", ["ajet", "jet", "astan", "stan"])
@pytest.mark.parametrize(
    ("rows", "scored"),
    [
        ([("ann", 1, "malt hops")], [False]),
        ([("ann", 1, "malt hops"), ("bob", 1, "malt yeast")], [False, False]),
        ([("ann", 1, "the"), ("ann", 2, "malt hops"), ("ann", 3, "`x`")], [False] * 3),
        ([("ann", 1, "malt hops"), ("ann", 2, "malt yeast"), ("bob", 2, "")], [False, True, False]),
    ],
)
def test_tiny_communities_give_sound_results(written, model, rows, scored):
    found = contribution_effort(written(*rows), model=model, sweeps=8, workers=2)
    assert found.posts["effort"].is_not_null().to_list() == scored
    assert found.periods["scored"].sum() == found.users["scored"].sum() == sum(scored)
    assert set(found.hypotheses()["verdict"]) == {"untestable"}
    assert found.tags.is_empty()
    assert "nan" not in found.describe() + found._repr_html_().lower()


def test_posts_without_an_author_are_not_one_persons_habit(truth, planted):
    posts = truth.drop("subject", "novelty").with_columns(pl.col("user").replace("3", None))
    community = earnest.Community.from_clean({"posts": posts}, planted.provenance)
    orphans = contribution_effort(community, sweeps=8).posts.filter(pl.col("user").is_null())
    assert len(orphans) == (truth["user"] == "3").sum()
    assert orphans["effort"].count() == 0
    assert orphans["topic"].null_count() == 0


def test_earlier_posts_are_history_but_not_reported(planted):
    since = datetime(2016, 1, 1, tzinfo=UTC)
    whole = contribution_effort(planted, model="astan").posts
    recent = contribution_effort(planted.select(since=since), model="astan").posts
    assert_frame_equal(recent, whole.filter(pl.col("time") >= since))
    actions = pl.DataFrame({"user": ["1"], "time": [since.replace(year=2021)]})
    silent = earnest.Community(posts=planted.posts.drop("tags").collect(), actions=actions)
    with pytest.raises(NoWordsError, match="No post was written on or after 2020-01-01"):
        contribution_effort(silent.select(since=since.replace(year=2020)))


def test_comments_are_scored_on_request(truth, planted):
    comments = truth.head(50).select("user", "time", "text", comment="post")
    community = earnest.Community.from_clean(
        {"posts": planted.posts, "comments": comments}, planted.provenance
    )
    assert contribution_effort(community, model="astan").comments.is_empty()
    found = contribution_effort(community, model="astan", comments=True)
    twins = found.posts.join(found.comments, left_on="post", right_on="comment")
    assert len(found.posts) == len(truth)
    assert len(twins) == 50
    assert twins["effort"].equals(twins["effort_right"])


@pytest.mark.parametrize(
    ("period", "first_day"),
    [("day", (5, 1)), ("week", (4, 27)), ("quarter", (4, 1)), ("year", (1, 1))],
)
def test_a_period_is_named_by_its_first_day(written, period, first_day):
    found = contribution_effort(written(("ann", 5, "malt hops")), model="stan", period=period)
    assert found.posts["period"].item() == date(2020, *first_day)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "ajets"}, "Did you mean 'ajet'"),
        ({"preset": "papr"}, "Did you mean 'paper'"),
        ({"period": "monthly"}, "Did you mean 'month'"),
        ({"sweeps": 3}, "sweeps must be at least 8, not 3"),
        ({"chains": 1.5}, "chains must be a whole number"),
        ({"seed": -1}, "seed must be"),
        ({"topics": 101}, "at least 1 and at most 100"),
        ({"memory": 2}, "memory applies to the paper's preset only"),
    ],
)
def test_bad_options_are_named(planted, options, message):
    with pytest.raises(InputError, match=message):
        contribution_effort(planted, **options)


def test_a_community_without_text_is_refused():
    actions = pl.DataFrame({"user": ["ann"], "time": [datetime(2020, 1, 1)]})
    with pytest.raises(NoWordsError, match="no post text"):
        contribution_effort(earnest.Community(actions=actions))


def test_a_period_too_large_to_count_exactly_is_refused(planted, monkeypatch):
    monkeypatch.setattr(sampler, "LARGEST_GROUP", 1_000)
    with pytest.raises(InputError, match="Choose a shorter period"):
        contribution_effort(planted, model="jet")


@pytest.mark.parametrize(("name", "least"), [("beer-2020.7z", 0.70), ("discourse-forum", 0.84)])
def test_transplanted_texts_score_higher_on_real_communities(real, name, least):
    found = contribution_effort(real(name), sweeps=16)
    assert found.convergence.agreement > 0.95
    assert abs(spearman(found.posts, "effort", "words")) < 0.2
    with executor() as pool:
        swaps = [transplant(found.corpus, seed) for seed in range(3)]
        auc = [
            swap.auc(fit(swap.corpus, found.settings, pool).scores.whole()["effort"])
            for swap in swaps
        ]
    assert np.mean(auc) >= least


def test_by_default_a_word_used_nine_times_weighs_three(written):
    history = [("ann", 1, "malt"), ("ann", 1, "malt"), *[("bob", 1, "hops")] * 9]
    community = written(*history, ("ann", 2, "malt " * 9 + "hops"))
    found = contribution_effort(community, model="astan")
    effort = dict(found.explain(11)["word", "effort"].rows())
    assert effort["hops"] > effort["malt"]
    assert found.posts["effort"][-1] == pytest.approx((3 * effort["malt"] + effort["hops"]) / 4)


def test_the_ends_of_the_scale_are_neither_the_shortest_posts_nor_the_longest(real):
    posts = contribution_effort(real("discourse-forum"), sweeps=16, chains=1).posts
    ranked = posts.drop_nulls("effort").sort("effort")["words"]
    assert (pl.concat([ranked.head(20), ranked.tail(20)]) < 6).sum() <= 2
    assert 40 < ranked.arg_max() < len(ranked) - 40


def test_volume_does_not_move_the_score_where_nobody_has_habits(real):
    found = contribution_effort(real("discourse-forum"), model="astan")
    control = found.hypotheses(shuffles=6)["control_effect_size"][0]
    assert abs(control) < 0.3  # the stanines alone give 0.8
