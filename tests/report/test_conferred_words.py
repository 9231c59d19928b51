"""What must reach the reader of a conferred badge, or of a level of reputation."""

from dataclasses import replace

import polars as pl

import earnest
from benchmarks import conferred_worlds as worlds
from earnest.simulate import simulate_community


def test_a_withdrawn_effect_says_whom_it_covers():
    site = worlds.answered(worlds.arrived(worlds.at_random, 0), worlds.BADGE, 0.2, seed=0)
    result = replace(earnest.badge_influence(site, worlds.BADGE), q_value=0.2)
    assert result.withdrawn
    assert f"covers the {result.found.covered:,} of its" in result.reason


def test_the_sources_caveat_is_told_even_under_pseudonyms_and_the_users_own_is_not(tmp_path):
    site = simulate_community(holders=100, threshold=12).community
    tables = site.tables | {"badges": site.badges.with_columns(caveat=pl.lit("Ask Ada."))}
    source = replace(site.provenance, caveats={"edit": "A privilege comes with it."})
    run = earnest.analyse(earnest.Community.from_clean(tables, source))
    assert "A privilege comes with it." in run.badges[0].describe()
    run.write(tmp_path / "out", pseudonyms=True)
    page = (tmp_path / "out" / "report.html").read_text()
    assert "A privilege comes with it." in page
    assert "Ask Ada" not in page
