"""The error that users can fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the remedy, and is shown as it is."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, suggesting the nearest ones."""
    spelling = {candidate.casefold(): candidate for candidate in sorted(known)}
    if not spelling:
        return InputError(f"There is no {what} {name!r}: these data have no {what} at all.")
    nearest = get_close_matches(name.casefold(), spelling, n=3, cutoff=0.6)
    listed = ", ".join(repr(spelling[key]) for key in nearest or list(spelling)[:12])
    hint = f"Did you mean {listed}?" if nearest else f"Choices include {listed}."
    return InputError(f"There is no {what} {name!r}. {hint}")
