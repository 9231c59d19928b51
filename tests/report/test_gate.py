"""Marked strings go into every column, file name and option. None may come out."""

import json
import re
import string

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from earnest.cli import app
from earnest.simulate import simulate_community

MARK = "zqx"
QUICK = ["--sweeps", "8", "--chains", "1", "--draws", "30", "--restarts", "1"]


def marked_site(folder, seed):
    """Writes a forum, and gives the options that read it."""
    random = np.random.default_rng(seed)

    def mark():
        return MARK + "".join(random.choice(list(string.ascii_lowercase), 6))

    def some(rows, kinds):
        return pl.Series([mark() for _ in range(kinds)])[random.integers(kinds, size=rows)]

    site = simulate_community(
        seed=seed,
        holders=120,
        action="comment",
        threshold=20,
        share=0.6,
        pace=6,
        other_action="post",
        other_rate=0.3,
        text=True,
    ).community
    prefix, rare_action, rare_badge, header, feature = (mark() for _ in range(5))
    tables = {
        name: site.tables[name].with_columns(user=prefix + pl.col("user")).collect()
        for name in ("actions", "awards", "users", "posts", "comments")
    }
    tables = {name: table.select(c for c in table if c.count()) for name, table in tables.items()}
    actions, awards, users, posts, comments = tables.values()
    keenest = pl.col("user") == posts["user"].mode().min()
    bot = actions.head(1).with_columns(user=pl.lit(mark()), count=pl.lit(50_000, pl.Int32))
    rare = actions.head(2).with_columns(action=pl.lit(rare_action))
    tables["actions"] = pl.concat([actions, bot, rare]).rename({"time": header})
    tables["awards"] = pl.concat([awards, awards.head(2).with_columns(badge=pl.lit(rare_badge))])
    users = pl.concat([users, users.head(1).with_columns(user=pl.lit(f"{MARK}Ann"))])
    tables["users"] = users.with_columns(
        some(len(users), 3).alias(feature),
        pl.Series(mark(), random.normal(size=len(users))),
        team=some(len(users), 4),
        location=some(len(users), 4),
        timezone=some(len(users), 2),
        level=pl.Series([mark(), *map(str, random.integers(9, size=len(users) - 1))]),
    )
    # Any longer, and it would be dropped as boilerplate before it reached the gate.
    signature = pl.when(keenest).then(pl.lit(f"{mark()} " * 8)).otherwise(pl.lit(""))
    # On one subject only, so that it is among the words that name a topic.
    gardening = pl.col("text").str.contains("leek|cabbage|harvest")
    mention = pl.when(gardening).then(pl.lit(f" {MARK}ann" * 10)).otherwise(pl.lit(""))
    tables["posts"] = posts.with_columns(
        post=mark() + pl.col("post"),
        user=pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(f"{MARK}Ann")).otherwise("user"),
        text=signature + pl.col("text") + mention,
        tags=pl.when(keenest).then(pl.lit(mark())).otherwise(pl.lit(f"garden {MARK}ann")),
    ).drop("parent", strict=False)
    tables["comments"] = comments.with_columns(comment=mark() + pl.col("comment")).drop(
        "post", strict=False
    )
    tables["badges"] = pl.DataFrame(
        {
            "badge": ["Badge", mark(), mark()],
            "action": ["comment", rare_action, mark()],
            "threshold": [20, 5, 5],
            **{name: [mark() for _ in range(3)] for name in ("description", "reason", "caveat")},
        }
    )
    source = folder / mark()
    source.mkdir()
    for name, table in tables.items():
        table.with_columns(pl.lit(mark()).alias(mark())).write_csv(source / f"{mark()}-{name}.csv")
    (source / f"notes for {mark()}.txt").write_text(mark())
    (listed := folder / f"{mark()}.txt").write_text(users["user"][1])
    (catalogue := folder / f"{mark()}.toml").write_text(f'[badges.{mark()}]\nreason = "{mark()}"')
    return (
        [
            *(source, "--column", f"actions.time={header}", "--catalogue", catalogue),
            *("--exclude", listed, "--exclude", f"{users['user'][2]},{mark()}"),
            *("--dates", f"%Y {mark()} %m %d", "--word-vectors", folder / mark()),
        ],
        ["--segment", f"{feature}!={mark()}"],
        rare_action,
    )


def everything_from(out, *arguments):
    ran = CliRunner().invoke(app, [*map(str, arguments), "-o", str(out)], catch_exceptions=False)
    written = {path.name: path.read_text(encoding="utf-8") for path in out.iterdir()}
    return {**written, "names": " ".join(written), "terminal": ran.output}


@pytest.mark.parametrize("seed", range(3))
def test_no_marked_string_gets_through_pseudonyms(tmp_path, seed):
    arguments, segment, rare_action = marked_site(tmp_path, seed)
    more = [
        ["report", *QUICK, "--comments", "--window-table"],
        ["report", *QUICK, "--method", "two-phase-chi2", *segment],
        ["badges", "--action", rare_action.upper(), "--threshold", "1"],
    ][seed]
    shown = everything_from(tmp_path / "shown", *more, *arguments)
    hidden = everything_from(tmp_path / "hidden", *more, *arguments, "--pseudonyms")
    assert all(MARK in shown[name] for name in ("summary.json", "members.csv", "terminal"))
    assert hidden.keys() == shown.keys()
    for name, text in hidden.items():
        assert not re.findall(f".{{0,60}}{MARK}.{{0,20}}", text, re.IGNORECASE), name
        # Nothing but the names is lost.
        assert (
            not name.endswith(".csv")
            or name.startswith(("topics", "effort_tags", "minutes_tags"))
            or text.count("\n") == shown[name].count("\n")
        )
    assert seed or "garden" in hidden["effort_tags.csv"]


def test_by_default_what_one_person_wrote_and_an_exclusion_file_stay_out(tmp_path):
    arguments, *_ = marked_site(tmp_path, 0)
    shown = everything_from(tmp_path / "out", "report", *QUICK, *arguments)
    for name in ("topics.csv", "effort_topics.csv", "effort_tags.csv", "minutes_tags.csv"):
        assert set(re.findall(f"{MARK}[a-z]+", shown[name])) == {f"{MARK}ann"}
    listed = arguments[arguments.index("--exclude") + 1]
    assert not any(listed.read_text() in text for text in shown.values())
    assert f"--exclude {listed.name}" in json.loads(shown["summary.json"])["command"]
    assert "may be their names" in shown["report.html"]
