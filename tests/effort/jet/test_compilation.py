import subprocess
import sys

RUN = """
import earnest
from numba.core.event import install_recorder
from earnest.simulate.text import simulate_posts

community = earnest.Community(posts=simulate_posts(3, 30, seed=0).drop("subject", "novelty"))
with install_recorder("numba:run_pass") as recorder:
    for options in ({}, {"model": "jet", "preset": "paper"}, {"model": "astan"}):
        earnest.contribution_effort(community, sweeps=8, **options).hypotheses()
print(len(recorder.buffer))
"""


def test_a_second_process_compiles_nothing():
    exec(RUN, {})
    second = subprocess.run([sys.executable, "-c", RUN], capture_output=True, text=True, check=True)
    assert second.stdout == "0\n"
