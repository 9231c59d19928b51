import functools

import pytest

from earnest.studies.badge_paper.synthetic import trial


@pytest.fixture(scope="session")
def simulated():
    """The paper's simulation under the given settings, ready for the methods."""
    return functools.cache(trial)
