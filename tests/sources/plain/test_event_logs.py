"""One community as each vendor exports it, read with the manual's own recipes."""

import gzip
import json
import re
import shlex
import sqlite3
import sys
import zipfile
from contextlib import closing
from itertools import groupby
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from benchmarks import vendors
from benchmarks.tables import write_tables
from earnest.cli import main
from earnest.simulate import simulate_community

MANUAL = (Path(__file__).parents[3] / "docs" / "event-logs.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^### (\w+)\n.*?^```bash\n(.*?)\n```", MANUAL, re.DOTALL | re.MULTILINE))
VENDORS = ["Segment", "Amplitude", "Mixpanel", "GA4", "xAPI", "Moodle"]


@pytest.fixture(scope="module")
def site():
    """To the second, as Moodle and Mixpanel keep time."""
    whole = simulate_community(
        holders=150, threshold=12, badge="7", other_action="vote", share=0.5, seed=1
    ).community
    tables = {"actions": whole.actions.select("user", "time", "action"), "awards": whole.awards}
    second = pl.col("time").dt.truncate("1s")
    return {name: rows.with_columns(second).collect() for name, rows in tables.items()}


@pytest.fixture(scope="module")
def events(site):
    return list(vendors.events_of(earnest.Community(**site)))


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@pytest.fixture(scope="module")
def exports(site, events, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    write_tables(site, folder / "plain", "csv")
    years = [list(some) for _, some in groupby(events, lambda event: event.time.year)]
    resent = events[::50] + [event for event in events if event.badge][:3]
    (folder / "ga4").mkdir()
    with zipfile.ZipFile(folder / "amplitude.zip", "w") as archive:
        for number, some in enumerate([*years, resent, []]):
            name = f"187520/187520_2020-01-25_{number}#0.json.gz"
            archive.writestr(name, gzip.compress(lines(map(vendors.amplitude, some)).strip(), 1))
            day = folder / "segment-logs" / "a1B2" / f"157{number}000000000"
            day.mkdir(parents=True)
            packed = gzip.compress(lines(map(vendors.segment, some)), 1)
            (day / f"1570000000.{number}e-4f0a-b{'cdefabc'[number]}d1234.gz").write_bytes(packed)
    calls = [vendors.segment(event) | {"type": "page"} for event in events[:5]]
    calls = [{key: call[key] for key in call.keys() - {"event"}} for call in calls]
    (day / "pages.gz").write_bytes(gzip.compress(lines(calls)))
    for some in years:
        name = f"events_{some[0].time:%Y%m%d}.json"
        vendors.append_log(folder / "ga4" / name, map(vendors.ga4, some))
    vendors.append_log(folder / "mixpanel.jsonl", map(vendors.mixpanel, events + resent))
    vendors.append_log(folder / "moodle.csv", map(vendors.moodle, events))
    pages = ({"statements": list(map(vendors.xapi, s)), "more": "/x?a=]}"} for s in years[::-1])
    (folder / "statements.json").write_bytes(lines(pages))
    return folder


@pytest.fixture
def run(exports, monkeypatch, capsys):
    monkeypatch.chdir(exports)

    def run(command, status=0):
        monkeypatch.setattr(sys, "argv", shlex.split(command))
        with pytest.raises(SystemExit) as ended:
            main()
        said = capsys.readouterr()
        assert ended.value.code == status, said.err
        return said

    return run


def assert_holds(community, site):
    """Vendors wrap the names of actions in addresses and classes."""
    name = pl.col("action").str.extract(r"(\w+)$")
    actions = community.actions.select("user", "time", name).collect()
    assert_frame_equal(actions, site["actions"], check_row_order=False)
    assert_frame_equal(community.awards.collect(), site["awards"], check_row_order=False)


@pytest.fixture(scope="module")
def plain_effects(exports):
    earnest.analyse(earnest.load(exports / "plain")).write(exports / "expected")
    return pl.read_csv(exports / "expected" / "effects.csv")


@pytest.mark.parametrize("vendor", VENDORS)
def test_each_recipe_gives_the_effects_of_plain_tables(vendor, run, plain_effects):
    run(RECIPES[vendor])
    found = pl.read_csv("out/badges.csv").select("verdict", "rule_source", "threshold")
    assert found.rows() == [("effect", "inferred", 12)]
    assert plain_effects["estimate"].count() > 3
    assert_frame_equal(pl.read_csv("out/effects.csv"), plain_effects)


@pytest.mark.parametrize("vendor", VENDORS)
def test_the_command_that_inspect_prints_reads_the_whole_log(vendor, run, exports, site):
    source = exports / shlex.split(RECIPES[vendor])[2]
    said = run(f"earnest inspect {shlex.quote(str(source))} --timezone Asia/Tokyo").out
    command = said.splitlines()[-1].strip()
    assert command.startswith("earnest report ")
    assert "--timezone Asia/Tokyo" in command
    run(command.replace("report", "import", 1).replace("-o out", "-o store"))
    assert_holds(earnest.load("store"), site)


def test_a_plain_report_says_what_it_made_of_the_awards(run):
    said = run("earnest report mixpanel.jsonl -o unread").err
    assert "(likely award)" in said
    assert "--award-event 'Badge Earned' --column badge=properties.badge" in said


def test_a_log_cut_short_leaves_no_output(run, exports):
    Path("cut.jsonl").write_bytes(Path("mixpanel.jsonl").read_bytes()[:-20])
    said = run("earnest import cut.jsonl --award-event 'Badge Earned' -o cut", status=2).err
    assert "cut short" in said
    assert not Path("cut").exists()


def test_typed_parquet_whose_parts_differ(events, site, tmp_path):
    for name, some in (("events_1", events[:20]), ("events_2", events[20:])):
        frame = pl.read_ndjson(lines(map(vendors.ga4, some)), infer_schema_length=None)
        if len(some) > 20:
            extra = pl.element().struct.with_fields(new=pl.lit(1))
            frame = frame.with_columns(pl.col("event_params").list.eval(extra))
        frame.cast({"event_timestamp": pl.Int64}).write_parquet(tmp_path / f"{name}.parquet")
    assert_holds(earnest.load(tmp_path, award_event="unlock_achievement"), site)


@pytest.mark.parametrize("vendor", ["mixpanel", "xapi"])
def test_a_log_that_pandas_flattened(vendor, events, site, tmp_path):
    import pandas as pd

    pd.json_normalize(list(map(vendors.VENDORS[vendor], events))).to_csv(tmp_path / "flat.csv")
    options = {"award_event": "Badge Earned"}
    if vendor == "xapi":
        options = {"award_event": "earned", "columns": {"badge": "object.definition.name.en-US"}}
    assert_holds(earnest.load(tmp_path / "flat.csv", **options), site)


def test_the_query_for_moodle_gives_names(exports, site):
    import pandas as pd

    query = re.search(r"```sql\n(.*?)```", MANUAL, re.DOTALL)[1]
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv(exports / "moodle.csv").to_sql("mdl_logstore_standard_log", database)
        database.execute("CREATE TABLE mdl_badge AS SELECT 7 AS id, 'Regular' AS name")
        log = pd.read_sql(query, database)
    community = earnest.Community(
        actions=log, award_event="badge_awarded", columns={"badge": "badge"}
    )
    assert_holds(community, site | {"awards": site["awards"].with_columns(badge=pl.lit("Regular"))})


@pytest.mark.parametrize("spell", [str.upper, " {}".format])
def test_a_layout_is_known_however_its_headers_are_spelt(spell, exports, site, tmp_path):
    pl.read_csv(exports / "moodle.csv", infer_schema=False).rename(spell).write_csv(
        tmp_path / "a.csv"
    )
    columns = {"amount": f"{spell('other')}.forumid".strip()}
    community = earnest.load(tmp_path / "a.csv", award_event="badge_awarded", columns=columns)
    assert_holds(community, site)
    assert community.actions.collect()["amount"].unique().to_list() == [3]


def test_a_flat_log_is_not_taken_for_a_table_of_awards(site, tmp_path):
    log = pl.concat(site.values(), how="diagonal").sort("time")
    log.with_columns(pl.col("action").fill_null("reward")).write_csv(tmp_path / "export.csv")
    found = earnest.inspect(earnest.load(tmp_path / "export.csv"))
    assert "--award-event reward --column badge=badge" in found.next_command
    (tmp_path / "users.csv").write_text("user,plan\nu00000001,free\n")
    community = earnest.load(tmp_path, award_event="reward")
    assert_holds(community, site)
    assert community.has("users")


def test_awards_that_two_exports_share_count_once(events, site, tmp_path):
    vendors.append_log(tmp_path / "events_1.json", map(vendors.ga4, events[:6000]))
    vendors.append_log(tmp_path / "events_2.json", map(vendors.ga4, events[4000:]))
    community = earnest.load(tmp_path, award_event="unlock_achievement")
    assert community.provenance.rows["awards"].skipped["also in another file"]
    assert_holds(community, site)


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: json.dumps({"more": "", "statements": rows}, indent=2),
        lambda rows: json.dumps({"statements": rows}),
        lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
    ],
)
def test_wrapped_and_indented_objects(write, events, tmp_path):
    (path := tmp_path / "export.json").write_text(
        text := write(list(map(vendors.xapi, events[:9])))
    )
    assert earnest.load(path).sizes()["actions"] == 9
    path.write_text(text[: text.rfind("]")])
    with pytest.raises(earnest.InputError, match="cut short"):
        earnest.load(path)


def test_folders_of_events_that_name_no_action_are_not_one_log(tmp_path):
    for action in ("likes", "visits"):
        (tmp_path / action).mkdir()
        (tmp_path / action / "1.json").write_text('{"user": 1, "time": "2024-01-01"}')
    with pytest.raises(earnest.InputError, match="no table that is named"):
        earnest.load(tmp_path)


def test_chat_messages_need_no_ids(tmp_path):
    chat = [{"type": "message", "user": "U1", "ts": "1700000000.000200", "text": "hi"}] * 2
    (tmp_path / "general.json").write_text(json.dumps(chat))
    assert earnest.load(tmp_path / "general.json").names("posts", "post") == ["#1", "#2"]
