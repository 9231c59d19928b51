from datetime import datetime

import polars as pl
import pytest

import earnest
from earnest.simulate.text import simulate_posts


@pytest.fixture(scope="session")
def truth():
    """Posts with planted subjects and novelty."""
    return simulate_posts(12, 600, seed=1, months=18)


@pytest.fixture(scope="session")
def planted(truth):
    return earnest.Community(posts=truth.drop("subject", "novelty"))


@pytest.fixture(scope="session")
def result(planted):
    return earnest.contribution_effort(planted)


@pytest.fixture(scope="session")
def written():
    """Makes a community from (user, month of 2020, text), with the posts numbered from 0."""

    def community(*rows):
        posts = [
            {"post": str(post), "user": user, "time": datetime(2020, month, 1), "text": text}
            for post, (user, month, text) in enumerate(rows)
        ]
        return earnest.Community(posts=pl.DataFrame(posts))

    return community
