"""Stack Exchange dumps of every year: 7z archives, XML and CSV."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from earnest.community import Community
from earnest.errors import InputError
from earnest.execution import executor
from earnest.options.reading import LoadOptions
from earnest.sources.base import Source
from earnest.sources.catalogue import Own
from earnest.sources.stackexchange.importer import write_dump
from earnest.sources.stackexchange.members import Dump, find_dump
from earnest.sources.temporary import through_a_store


@dataclass(frozen=True)
class StackExchange(Source):
    dump: Dump

    @classmethod
    def at(cls, path: Path, options: LoadOptions, own: Own | None) -> Self | None:
        """Naming a table or its columns says that CSV files are plain tables."""
        dump = find_dump(path, options.reading)
        if dump and (options.table or options.columns or options.award_events):
            if any(member.is_xml or member.packed_as for member in dump.members):
                raise InputError(
                    f"{path} is a dump, which takes neither --table nor --column nor --award-event."
                )
            return None
        return cls(path, options, own, dump) if dump else None

    def read(self) -> Community:
        return through_a_store(self.write)

    def write(self, folder: Path) -> None:
        with executor(self.options.workers, self.options.cluster) as pool:
            write_dump(self.dump, folder, self.options.reading, pool, self.own)
