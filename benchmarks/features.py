"""Every feature, through the command line and through Python, at one size and at ten times it."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import earnest
from benchmarks import dumps, tables
from benchmarks.timing import EARNEST, apart, command, seconds, warm_seconds
from earnest.community import store
from earnest.options.paper import METHODS
from earnest.simulate import simulate_community

Rows = Iterator[dict[str, Any]]
SEED = 77  # of the inputs; no test or other benchmark uses it


@dataclass(frozen=True)
class Feature:
    name: str
    size: str
    make: Callable[[Path, int], Path]
    """Writes the input at a multiple of the small size."""
    words: tuple[str, ...]
    call: Callable[[Path], object]
    peer_name: str | None = None
    peer: Callable[[Path], object] | None = None


def _xml(form: str, path: Path, times: int) -> Path:
    return dumps.write_folder(path, 100 * times, form=form, seed=SEED)


def _archive(codec: str, path: Path, times: int) -> Path:
    return dumps.write_archive(path.with_suffix(".7z"), 30 * times, codec=codec, seed=SEED)


def _plain(form: str, users: int, path: Path, times: int) -> Path:
    community = simulate_community(users=users * times, seed=SEED).community
    return tables.write_community(community, path, form)


def _store(users: int, text: bool, path: Path, times: int) -> Path:
    conditions = {"share": 0.3, "features": 1.0, "text": text, "threshold": 30 if text else 80}
    store.save(simulate_community(users=users * times, seed=SEED, **conditions).community, path)
    return path


def _import(source: Path) -> None:
    earnest.import_source(source, _scratch(source))


def _badges(method: str, source: Path) -> None:
    earnest.badge_influence(earnest.load(source), "Badge", method=method)


def _effort(model: str, source: Path) -> None:
    earnest.contribution_effort(earnest.load(source), model=model)


def _report(source: Path) -> None:
    earnest.analyse(earnest.load(source)).write(_scratch(source))


def _read_with_pandas(folder: Path) -> None:
    import pandas as pd

    readers = {
        ".parquet": pd.read_parquet,
        ".jsonl": partial(pd.read_json, lines=True),
        ".xlsx": partial(pd.read_excel, engine="openpyxl"),
    }
    for file in folder.iterdir():
        table = readers.get(file.suffix, pd.read_csv)(file)
        if "time" in table:
            pd.to_datetime(table["time"], format="ISO8601", utc=True)


def _scratch(source: Path) -> Path:
    folder = source.parent / "output"
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def _importing(name: str, size: str, make: Any, peer_name: str, peer: Any) -> Feature:
    return Feature(f"import {name}", size, make, ("import",), _import, peer_name, peer)


_BADGE_STORE, _TEXT_STORE = partial(_store, 2000, False), partial(_store, 200, True)
GROUPS = {
    "import": [
        _importing("XML", "100 MB", partial(_xml, "xml"), "lxml iterparse", dumps.lxml_loop),
        _importing("CSV dump", "100 MB", partial(_xml, "csv"), "pandas", dumps.pandas_read_csv),
        *(
            _importing(
                f"7z, {codec}", "30 MB", partial(_archive, codec), "unpacking", dumps.unpack_alone
            )
            for codec in ("bzip2", "lzma2")
        ),
        *(
            _importing(
                form, f"{users:,} users", partial(_plain, form, users), "pandas", _read_with_pandas
            )
            for form, users in {
                "parquet": 5000,
                "csv": 5000,
                "csv.gz": 5000,
                "jsonl": 2000,
                "xlsx": 200,
            }.items()
        ),
    ],
    "badges": [
        Feature(
            name, "2,000 users", _BADGE_STORE, ("badges", "--method", name), partial(_badges, name)
        )
        for name in ("placebo", *METHODS)
    ],
    "effort": [
        Feature(
            name,
            "200 users",
            _TEXT_STORE,
            ("effort", "--model", name, "--shuffles", "0"),
            partial(_effort, name),
        )
        for name in ("ajet", "jet", "astan", "stan")
    ],
    "report": [Feature("report", "200 users", _TEXT_STORE, ("report",), _report)],
}


def measure(group: str, folder: Path) -> Rows:
    made: dict[Any, list[Path]] = {}
    for feature in GROUPS[group]:
        if feature.make not in made:
            paths = {times: folder / f"{group}-{len(made)}-{times}" for times in (1, 10)}
            made[feature.make] = [apart(feature.make, path, times) for times, path in paths.items()]
        inputs = made[feature.make]
        small, large = apart(warm_seconds, feature.call, inputs)
        costs = [command(EARNEST, *feature.words, each, "-o", _scratch(each)) for each in inputs]
        row = {
            "feature": feature.name,
            "small input": feature.size,
            "command, s": costs[0].seconds,
            "Python, s": small,
            "×10 command, s": costs[1].seconds,
            "×10 Python, s": large,
            "growth": large / small,
            "×10 peak, MB": round(costs[1].megabytes),
        }
        if feature.peer:
            peer = apart(warm_seconds, feature.peer, inputs)
            row |= {
                "peer": feature.peer_name,
                "speed-up": peer[0] / small,
                "×10 speed-up": peer[1] / large,
            }
        yield row
        if feature.name == "import XML":
            peer = apart(warm_seconds, dumps.pandas_read_xml, inputs[:1])
            yield {"feature": feature.name, "peer": "pandas.read_xml", "speed-up": peer[0] / small}


def start_up() -> Rows:
    def quickest(*words: str) -> float:
        run = partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL)
        return min(seconds(run) for _ in range(20))

    bare, helping = quickest(sys.executable, "-c", "pass"), quickest(EARNEST, "--help")
    yield {
        "bare Python, ms": 1000 * bare,
        "earnest --help, ms": 1000 * helping,
        "ratio": helping / bare,
    }
