"""`report`, `badges` and `inspect` on several sources."""

import json
import shlex

import polars as pl
import pytest

import earnest
from earnest.simulate import simulate_community

MARK = "zqx"
QUICK = ("--draws", 20, "--restarts", 1)
NAMES = (f"<i>{MARK}$north$", f"={MARK}south")


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for seed, (name, holders) in enumerate(zip(NAMES, (40, 14), strict=True)):
        site = simulate_community(holders=holders, threshold=10, seed=seed).community
        (folder / name).mkdir()
        marked = pl.col("user").str.replace("^", MARK)
        actions, awards = (
            each.with_columns(marked).collect() for each in (site.actions, site.awards)
        )
        rare = awards.head(2).with_columns(badge=pl.lit(f"{MARK} prize {seed}"))
        actions.write_csv(folder / name / "actions.csv")
        pl.concat([awards, rare]).write_csv(folder / name / "awards.csv")
        site.users.select(marked, "joined").sink_csv(folder / name / "users.csv")
        site.badges.select("badge", "action", "threshold").sink_csv(folder / name / "badges.csv")
    return [folder / name for name in NAMES]


def test_an_unreadable_source_is_named_and_the_rest_is_written(run, sources, tmp_path):
    (tmp_path / "broken.7z").write_bytes(b"not an archive")
    said = run("report", sources[0], "broken.7z", sources[1], "-o", "out", *QUICK, status=2)
    assert "'broken.7z' was left out." in said.err
    out = tmp_path / "out"
    listed = pl.read_csv(out / "communities.csv")
    assert listed["community"].to_list() == [NAMES[0], "broken.7z", f"'{NAMES[1]}"]
    assert listed["error"].is_null().to_list() == [True, False, True]
    row = pl.read_csv(out / "badges.csv").filter(badge="Badge")
    assert row.select("holders", "communities_counted").rows() == [(54, 2)]
    rows = pl.read_csv(out / "effects.csv").filter(badge="Badge", outcome="return")
    assert rows["community"].is_null().to_list() == [True, False, False]
    assert rows["pool_weight"].sum() == pytest.approx(1)
    for folder, holders in zip(listed["folder"].drop_nulls(), (40, 14), strict=True):
        members = pl.read_csv(out / folder / "members.csv")
        assert len(members.filter(badge="Badge", stage="holder")) == holders

    html = (out / "report.html").read_text()
    assert f"<i>{MARK}" not in html
    assert html.count(f"&lt;i&gt;{MARK}$north$</text>") == html.count("<figure>") > 0
    assert f'href="{listed["folder"][0]}/report.html"' in html
    assert str(sources[0].parent) not in html + (out / "summary.json").read_text()

    # A later run replaces all of it, the communities' folders too.
    run("badges", sources[0], "-o", "out")
    assert not list(out.glob("communities*/*/members.csv"))


def test_pseudonyms_hold_in_every_file_and_change_no_figure(run, sources, tmp_path):
    (tmp_path / f"{MARK}.txt").write_text(f"{NAMES[0]}:{some_user(sources[0])}")
    words = *sources, f"{MARK}-absent", "--exclude", f"{MARK}.txt", *QUICK
    said = run("report", *words, "-o", "out", "--pseudonyms", status=2)
    assert MARK not in said.out
    for path in (tmp_path / "out").rglob("*"):
        assert MARK not in path.name + (path.read_text() if path.is_file() else ""), path
    run("badges", *words, "-o", "plain", status=2)
    hidden, plain = (pl.read_csv(tmp_path / each / "effects.csv") for each in ("out", "plain"))
    assert hidden.drop("community").equals(plain.drop("community"))
    assert set(hidden["community"]) == {None, "community 1", "community 2"}
    badges = pl.read_csv(tmp_path / "out" / "badges.csv")["badge"]
    assert sorted(badges) == ["Badge", "badge 1", "badge 2"]


def some_user(source):
    return pl.read_csv(source / "users.csv")["user"][0]


def test_the_recorded_command_repeats_the_run(run, sources, tmp_path):
    for source in sources:
        (tmp_path / source.name).symlink_to(source)
    run(
        "badges", *NAMES, "-o", "first", "--badge", "Badge", "--horizon", 30, "--dates", "day-first"
    )
    run(*shlex.split(json.loads((tmp_path / "first" / "summary.json").read_text())["command"])[1:])
    first, again = ((tmp_path / each / "effects.csv").read_text() for each in ("first", "out"))
    assert first == again


def test_inspect_says_what_they_can_test_together(run, sources):
    said = run("inspect", *sources).out
    assert all(f"Found in {name}" in said for name in NAMES)
    assert said.splitlines()[-1].split()[:4] == ["Badge", "2", "54", "2"]


def test_nothing_is_written_if_no_source_can_be_read(run, tmp_path):
    said = run("badges", "one", "two", "-o", "out", status=2)
    assert said.err.count("was left out") == 2
    assert not (tmp_path / "out").exists()


def test_a_store_keeps_its_time_zone_unless_one_is_typed(run, sources, tmp_path):
    earnest.import_source(sources[1], tmp_path / "store", timezone="Asia/Tokyo")
    for typed, zone in (((), "Asia/Tokyo"), (("--timezone", "UTC"), "UTC")):
        run("badges", "store", "-o", "out", *typed)
        summary = json.loads((tmp_path / "out" / "summary.json").read_text())
        assert summary["settings"]["reading"]["timezone"] == zone
