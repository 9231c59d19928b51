"""How well minutes track real timed posts, and how near their total comes to a known truth.

python -m benchmarks.minutes_accuracy DATA [PART]...

DATA is the folder of real communities, and the parts are `timed`, `hidden`, `scorecards` and
`totals` (by default, all).
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import earnest
from earnest.effort.labour.estimates import Labour
from earnest.effort.labour.timing import logged, moments
from earnest.simulate.minutes import Workplace, simulate_minutes

# The model and its defaults were chosen on the first four, and on simulations from seed 100 up.
SITES = (
    *("beer-2020.7z", "network/cardano.7z", "discourse-forum", "french-meta-2021.7z"),
    *("dba-meta-2024.7z", "network/history-meta.7z", "network/quantumcomputing.7z"),
    "network/raspberrypi-meta.7z",
)
WORLDS = {
    "usual": {},
    "log-normal work": {"log_normal": True},
    "three times as slow": {"typing": 25, "fixed": 3},
    "three times as fast": {"typing": 2.5, "fixed": 0.5},
    "work hardly grows with length": {"exponent": 0.4, "fixed": 0},
    "very uneven work": {"noise": 0.8},
    "a pause before 60%": {"idling": 0.6},
    "short pauses before half": {"idling": 0.5, "pause": 8},
    "4 minutes' browsing before each": {"reading": 4},
    "no time away, no pasting": {"reading": 0.01, "idling": 0, "pasted": 0},
    "20% copied": {"pasted": 0.2},
    "20% prepared": {"pasted": 0.2, "prepared": True},
    "a third measured": {"measured": 0.33},
    "a fifth of the size": {"sittings": 300},
}
SEEDS, FOLDS = range(10), 5

TIMED = pl.col("minutes_measured") >= 0.5
site = cache(earnest.load)


def judged(texts):
    time = pl.col("minutes_measured")
    return texts.select(
        posts=pl.len(),
        minutes=pl.corr("minutes", time, method="spearman"),
        length=pl.corr(pl.col("length").fill_null(0), time, method="spearman"),
        covered=time.is_between("minutes_low", "minutes_high").mean(),
    ).row(0, named=True)


def timed(community):
    """Each post's minutes come from a fit that did not see its time."""
    labour = Labour.of(community)
    comments = judged(labour.texts.filter(TIMED, is_comment=True))
    yield judged(labour.texts.filter(TIMED, is_comment=False)) | {
        "comments": comments["minutes"],
        "comments_length": comments["length"],
        "missing": labour.texts["minutes"].null_count(),
        "hours": labour.hours.value,
        "session_hours": labour.session_hours,
    }


def hidden(community):
    """Timed posts that are the first of their sitting, with all that came before in it removed."""
    texts = Labour.of(community).texts
    opens = pl.col("time").diff().over("user").dt.total_minutes().fill_null(90) >= 90
    acts = moments(logged(community), community.zone).with_columns(opens=opens).collect()
    acts = acts.with_columns(sitting=pl.col("opens").cum_sum().over("user"))
    firsts = (
        texts.filter(is_comment=False)
        .join(acts, on=["user", "time"], maintain_order="left")
        .unique(["user", "sitting"], keep="first", maintain_order=True)
        .filter(TIMED)
    )
    if len(firsts) < 30:
        return
    found = []
    for fold in range(FOLDS):
        held = firsts[fold::FOLDS]
        gone = acts.join(held.select("user", "sitting", posted="time"), on=["user", "sitting"])
        gone = gone.filter(pl.col("time") < pl.col("posted")).lazy()
        tables = community.tables
        for name in ("actions", "comments"):
            tables[name] = tables[name].join(gone, on=["user", "time"], how="anti")
        blind = Labour.of(earnest.Community.from_clean(tables, community.provenance)).posts
        held = held.select("length", "minutes_measured", post="id")
        found.append(held.join(blind.drop("minutes_measured"), on="post"))
    yield judged(pl.concat(found))


def scorecards(community):
    card = earnest.contribution_effort(community, model="astan").scorecard()
    yield dict(card["measure", "correlation"].rows()) | {
        f"ht2_{name}": card.filter(measure="ajet")[f"ht2_{name}"].first()
        for name in ("effect_size", "p")
    }


def totals():
    for name, conditions in WORLDS.items():
        found = []
        for seed in SEEDS:
            community, truth = simulate_minutes(Workplace(**conditions), seed)
            labour = Labour.of(community)
            found.append(np.array([*labour.hours, labour.session_hours]) * 60 / truth["work"].sum())
        ratio, low, high, sessions = np.transpose(found)
        yield {
            "world": name,
            "ratio": ratio.mean(),
            "lowest": ratio.min(),
            "highest": ratio.max(),
            "within_15%": int((abs(ratio - 1) <= 0.15).sum()),
            "covered": int(((low <= 1) & (high >= 1)).sum()),
            "sessions": sessions.mean(),
        }


def main(data, parts):
    real = {part.__name__: part for part in (timed, hidden, scorecards)}
    for name in parts or [*real, "totals"]:
        rows = (
            totals()
            if name == "totals"
            else ({"site": each} | row for each in SITES for row in real[name](site(data / each)))
        )
        with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=3):
            print(name, pl.DataFrame(rows), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
