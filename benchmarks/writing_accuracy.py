"""How often the writing comparison finds cheaper writing, where it is planted and where it is not.

python -m benchmarks.writing_accuracy [--seeds N] [--data FOLDER]
"""

import argparse
from collections import Counter
from pathlib import Path

import earnest
from earnest import badge_writing
from earnest.simulate import simulate_community

COMMON = {"text": True, "action": "comment", "threshold": 30, "holders": 150, "shape": "sprint"}
COMMON |= {"other_action": "post", "other_rate": 0.02}
SCENARIOS = {
    "no effect": {},
    "no effect, threshold 10": {"threshold": 10},
    "no effect, 30 holders": {"holders": 30},
    "hurry alone": {"share": 0.4, "pace": 4},
    "cheaper, 40% moved": {"share": 0.4, "pace": 4, "cheaper": True},
    "cheaper, 15% moved": {"share": 0.15, "pace": 4, "cheaper": True},
    "cheaper, threshold 10": {"share": 0.4, "pace": 4, "cheaper": True, "threshold": 10},
    "cheaper posts, no hurry": {"share": 0.4, "pace": 1, "cheaper": True, "action": "answer"},
}
REAL = ("beer-2020.7z", "dba-meta-2024.7z", "french-meta-2021.7z", "travel-2017")
FICTITIOUS = {"comment": (6, 14, 17, 20, 25, 30, 40, 60), "answer": (5, 7, 10, 15, 20, 30)}


def findings(writing):
    """The verdict, and any clear change in minutes."""
    yield writing.verdict
    for change, q_value in writing.measures.filter(measure="minutes")["change", "q_value"].rows():
        if q_value < 0.05:
            yield "less time" if change < 0 else "more time"


def simulated(seeds):
    for name, conditions in SCENARIOS.items():
        verdicts = Counter()
        for seed in range(seeds):
            community = simulate_community(seed=seed, **COMMON | conditions).community
            verdicts.update(findings(badge_writing(community, "Badge", seed=seed, workers=1)))
        print(f"{name:26} {dict(verdicts)}", flush=True)


def real(folder):
    """Thresholds at which nothing is awarded, so that every finding is a false alarm."""
    for name in REAL:
        community, verdicts = earnest.load(folder / name), Counter()
        for action, thresholds in FICTITIOUS.items():
            for threshold in thresholds:
                found = badge_writing(community, action=action, threshold=threshold, workers=1)
                verdicts.update(findings(found))
                if found.verdict not in ("none-found", "untestable"):
                    print(found)
        print(f"{name:26} {dict(verdicts)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--data", type=Path, help="the folder of real communities")
    arguments = parser.parse_args()
    if arguments.data:
        real(arguments.data)
    simulated(arguments.seeds)
