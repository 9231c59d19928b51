"""Stack Exchange dumps of every year: 7z archives, XML and CSV."""

from earnest.sources.stackexchange.importer import write_dump
from earnest.sources.stackexchange.members import Dump, find_dump

__all__ = ["Dump", "find_dump", "write_dump"]
