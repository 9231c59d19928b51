import json
import re

import polars as pl

import earnest
from earnest.report.page.captions import effort_charts
from earnest.simulate.text import simulate_posts, write_texts


def test_the_section_leads_with_hours_and_the_files_agree(found, written):
    html = (written / "report.html").read_text(encoding="utf-8")
    section = html[html.index('<section id="effort">') :]
    assert section.index("hours a month") < section.index("Vocabulary novelty")
    assert not re.search(r"HT\d", section)
    assert re.search(r"hours</dt><dd>of writing \(range", html)
    figures = json.loads((written / "summary.json").read_text(encoding="utf-8"))["minutes"]
    minutes = sum(
        pl.read_csv(written / name)["minutes"].sum()
        for name in ("effort.csv", "minutes_comments.csv")
    )
    assert abs(minutes / 60 - figures["hours"]["value"]) < 0.01
    assert "hours" in pl.read_csv(written / "effects.csv")["outcome"]


def test_captions_name_the_highest_of_all_tags_and_give_a_verdict_on_time():
    posts = simulate_posts(10, 1_500, seed=0).sort("time")
    row = pl.int_range(len(posts), eager=True)
    tags = pl.select(pl.when(row % 50 == 0).then(pl.lit("rare")).otherwise((row % 20).cast(str)))
    novelty = pl.select(pl.when(row % 50 == 0).then(1).otherwise(0.6 - row / 3_000)).to_series()
    texts = write_texts(posts["user"], seed=0, novelty=novelty.to_numpy())["text"]
    posts = posts.select("post", "user", "time", text=texts, tags=tags.to_series())
    effort = earnest.contribution_effort(earnest.Community(posts=posts), model="astan")
    captions = {chart.title: chart.caption for chart in effort_charts(effort)}
    assert "rare" not in effort.tags["tag"].head(15)
    assert re.search(r"15 most used.* all 21 tags.* to [\d.]+ \(“rare”\)\.$", captions["By tag"])
    assert captions["Over time"].startswith("It is falling")
