"""Times every feature against a peer in the same run. Use an otherwise idle machine.

python -m benchmarks [PART ...] [--text SOURCE]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import effort_speed, features, paper_speed, scale
from benchmarks.timing import show

USUAL = ("start-up", *features.GROUPS, "paper", "sampler")
LARGE = ("large-dump", "stack-overflow", "many-words", "many-words-cluster")
_MANY_WORDS = 500_000_000


def run(part: str, folder: Path, text: Path | None) -> None:
    if part in features.GROUPS:
        show(part, features.measure(part, folder))
    elif part == "sampler":
        for title, rows in effort_speed.against_peers(text):
            show(title, rows)
    else:
        measures = {
            "start-up": features.start_up,
            "paper": paper_speed.measure,
            "large-dump": lambda: scale.large_dump(folder),
            "stack-overflow": lambda: scale.every_badge(folder),
            "many-words": lambda: effort_speed.scale(folder, _MANY_WORDS),
            "many-words-cluster": lambda: effort_speed.scale(folder, _MANY_WORDS, cluster=True),
        }
        show(part, measures[part]())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"by default {', '.join(USUAL)}; with 60 GB of disk, also {', '.join(LARGE)}",
    )
    parser.add_argument("--text", type=Path, help="a community for `sampler`, not generated posts")
    given = parser.parse_args()
    for part in set(given.parts) - {*USUAL, *LARGE}:
        parser.error(f"there is no part {part!r}")
    for part in given.parts or USUAL:
        with tempfile.TemporaryDirectory() as folder:
            run(part, Path(folder), given.text)


if __name__ == "__main__":
    main()
