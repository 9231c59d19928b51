import pytest

import earnest
from tests.sources.stackexchange.example import folder_of, xml_files


@pytest.fixture(scope="session")
def clean(tmp_path_factory):
    return earnest.load(folder_of(tmp_path_factory.mktemp("clean"), xml_files()))


@pytest.fixture
def load(tmp_path):
    """Loads a folder that holds the given files."""
    return lambda files, **options: earnest.load(folder_of(tmp_path / "dump", files), **options)
