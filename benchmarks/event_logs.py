"""Times the import of one event log against pandas. Use an otherwise idle machine.

python -m benchmarks.event_logs [--gigabytes 5] [VENDOR ...]
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from benchmarks.timing import command, show
from benchmarks.vendors import VENDORS, Event, append_log, events_of
from earnest.simulate import simulate_community

AWARD_EVENTS = {"ga4": "unlock_achievement", "xapi": "earned", "moodle": "badge_awarded"}
_CHUNK_ROWS = 50_000
_REDELIVERED = 1000


def write_log(vendor: str, folder: Path, gigabytes: float) -> Path:
    """Ever more members of one simulated site, with one event in a thousand delivered twice."""
    path = folder / f"{vendor}.{'csv' if vendor == 'moodle' else 'jsonl'}"
    site = list(events_of(simulate_community(users=1000, badge="7", other_action="vote").community))
    events = (
        event._replace(number=copy * len(site) + event.number, user=f"{copy}-{event.user}")
        for copy in count()
        for event in site
    )
    while not path.exists() or path.stat().st_size < gigabytes * 1e9:
        append_log(path, map(VENDORS[vendor], _with_repeats(islice(events, _CHUNK_ROWS))))
    return path


def _with_repeats(events: Iterable[Event]) -> Iterator[Event]:
    for event in events:
        yield from [event] * (1 if event.number % _REDELIVERED else 2)


def flatten_with_pandas(path: Path) -> None:
    """In chunks that are dropped at once, which is its quickest way, and the only one that fits."""
    import pandas as pd

    if path.suffix == ".csv":
        for chunk in pd.read_csv(path, chunksize=_CHUNK_ROWS):
            chunk.join(pd.json_normalize(chunk["other"].map(json.loads)))
        return
    with path.open("rb") as file:
        while records := list(map(json.loads, islice(file, _CHUNK_ROWS))):
            pd.json_normalize(records)


def measure(vendor: str, folder: Path, gigabytes: float) -> dict[str, Any]:
    """Each in a process of its own. Earnest also finds the columns, checks, and writes a store."""
    log = write_log(vendor, folder, gigabytes)
    award = AWARD_EVENTS.get(vendor, "Badge Earned")
    python = (sys.executable, "-m")
    ours = command(
        *python, "earnest", "import", log, "--award-event", award, "-o", folder / "store"
    )
    peer = command(*python, "benchmarks.event_logs", "--pandas", log)
    return {
        "log": vendor,
        "GB": log.stat().st_size / 1e9,
        "seconds": ours.seconds,
        "peak MB": ours.megabytes,
        "pandas, seconds": peer.seconds,
        "speed-up": peer.seconds / ours.seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.event_logs", description=__doc__)
    parser.add_argument("vendors", nargs="*", metavar="VENDOR", help=", ".join(VENDORS))
    parser.add_argument("--gigabytes", type=float, default=5.0, help="of each log")
    parser.add_argument("--pandas", type=Path, help="only flatten this log with pandas")
    given = parser.parse_args()
    if given.pandas:
        return flatten_with_pandas(given.pandas)
    for vendor in set(given.vendors) - VENDORS.keys():
        parser.error(f"there is no vendor {vendor!r}")
    rows = []
    for vendor in given.vendors or ["segment"]:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(vendor, Path(folder), given.gigabytes))
    return show("event logs", rows)


if __name__ == "__main__":
    main()
