"""Several communities, each of which is read only when its turn comes."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, Self

from earnest.addresses import source_name
from earnest.community import Community
from earnest.community.selection import ids_of
from earnest.display import counted, listed, printable, quoted
from earnest.errors import InputError
from earnest.folders import Place
from earnest.options.base import documents
from earnest.options.reading import LoadOptions, Selection


def name_of(source: str) -> str:
    """What to call a source that has not been read, and that may be no valid address."""
    try:
        return source_name(source)
    except InputError:
        return "a database"


def recalling(community: Community, given: Sequence[str]) -> Community:
    """Record its last exclusion as it was given: a file's ids then need stand in no output."""
    *earlier, last = community.provenance.selections
    selections = (*earlier, {**last, "exclude": list(given)})
    community.provenance = replace(community.provenance, selections=selections)
    return community


@dataclass(frozen=True, repr=False)
class Unread:
    """One of them, with the selections that it is to have."""

    source: str | Community
    selections: tuple[Mapping[str, Any], ...] = ()
    excluded_as: tuple[str, ...] = ()
    """What to record in place of the ids that the last of them excludes."""

    @classmethod
    def at(cls, source: Place | Community) -> Self:
        if isinstance(source, Community):
            return cls(source)
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"Each source must be a path, not this {type(source).__name__}.")
        # It may be read from another folder, or on another machine.
        local = os.path.expanduser(source)  # noqa: PTH111 (a Path would spoil an address)
        return cls(os.path.abspath(local) if os.path.exists(local) else local)  # noqa: PTH100, PTH110

    @property
    def name(self) -> str:
        source = self.source
        return source.provenance.source if isinstance(source, Community) else name_of(source)

    def opened(self, load: Callable[[str], Community]) -> Community:
        community = self.source if isinstance(self.source, Community) else load(self.source)
        for selection in self.selections:
            community = community.select(**selection)
        return recalling(community, self.excluded_as) if self.excluded_as else community

    def told(self, error: Exception) -> str:
        """Why it failed, with no more of its path than its name."""
        text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        if isinstance(self.source, Community) or not self.source:
            return text
        return text.replace(self.source, self.name).replace(str(Path(self.source)), self.name)


@dataclass(frozen=True, repr=False)
class Communities:
    """What `load` makes of a list. Every analysis reads them anew, a few at a time."""

    members: tuple[Unread, ...]
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of `load`."""
    selections: tuple[Mapping[str, Any], ...] = ()
    """Those of each `select`, as a run records them."""

    @classmethod
    def of(cls, sources: Sequence[Place | Community], **options: Any) -> Self:
        LoadOptions(**options)
        if not sources:
            raise InputError("The list of sources is empty.")
        return cls(tuple(map(Unread.at, sources)), options)

    @documents(Selection)
    def select(self, **options: Any) -> Self:
        """The same selection of each. An id to exclude follows its source, as in `forum:17`."""
        chosen = Selection(**options)
        ids: list[list[str]] = [[] for _ in self.members]
        for given in [] if chosen.exclude is None else ids_of(chosen.exclude):
            owner = self._owner(given)
            ids[owner].append(given.removeprefix(f"{self.members[owner].name}:"))
        members = (
            replace(each, selections=(*each.selections, vars(chosen) | {"exclude": own}))
            for each, own in zip(self.members, ids, strict=True)
        )
        record = {
            name: str(value) if isinstance(value, date) else value
            for name, value in vars(chosen).items()
            if value
        }
        selections = (*self.selections, record) if record else self.selections
        return replace(self, members=tuple(members), selections=selections)

    def recalling(self, given: Sequence[str]) -> Self:
        """As `recalling` does for one community."""
        members = (
            replace(each, excluded_as=tuple(given)) if each.selections[-1]["exclude"] else each
            for each in self.members
        )
        *earlier, last = self.selections
        selections = (*earlier, {**last, "exclude": list(given)})
        return replace(self, members=tuple(members), selections=selections)

    def _owner(self, user: str) -> int:
        names = [each.name for each in self.members]
        owners = [place for place, name in enumerate(names) if user.startswith(f"{name}:")]
        if len(owners) != 1:
            raise InputError(
                f"{quoted(user)} could be a different person in each source. Put the name of just "
                f"one source before the id, as in {quoted(f'{names[0]}:17')}."
            )
        return owners[0]

    def __len__(self) -> int:
        return len(self.members)

    def __repr__(self) -> str:
        names = listed(each.name for each in self.members)
        return printable(f"{counted(len(self), 'source')}, read when analysed: {names}")
