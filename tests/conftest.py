import functools
import os
from pathlib import Path

import pytest
from hypothesis import settings

import earnest
from tests.sources.server import running_server

# Test processes already fill the cores, and these libraries' own threads would only fight.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(os.environ.get("EARNEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real public communities, which is not part of the repository."""
    if not REAL_DATA.is_dir():
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("no real communities here: set EARNEST_DATA to their folder")
    return REAL_DATA


@pytest.fixture(scope="session")
def real(real_data):
    """Loads a real community by its file name, once for the whole run."""
    return functools.cache(lambda name: earnest.load(real_data / name))


@pytest.fixture(scope="session")
def postgres():
    """A PostgreSQL server of the tests' own, on the loopback address."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not programs:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with running_server(programs[-1].parent) as server:
        yield server
