import pytest

from tests.sources.discourse.forum import ROWS, SCHEMA, exported


@pytest.fixture(scope="session")
def database(postgres):
    return postgres.create(SCHEMA + ROWS)


@pytest.fixture(scope="session")
def export(database, tmp_path_factory):
    """What the manual's queries give."""
    return exported(database, tmp_path_factory.mktemp("forum"))
