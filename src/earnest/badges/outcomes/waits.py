"""Time itself: how long people take over their actions, relative to their own mean.

The measures of pace tame long gaps, which gives them power. Only plain durations add up, so that
time saved before an award and spent after it cancels.
"""

from dataclasses import dataclass

import numpy as np

from earnest.arrays import Floats, Ints, compiled
from earnest.badges.events.sittings import ending_chances, foreseen_ends
from earnest.badges.events.traces import Traces
from earnest.badges.outcomes.pace import COORDINATES, SECOND, locate
from earnest.badges.windows.layout import People


@dataclass(frozen=True, kw_only=True)
class Waits:
    """A row for each person and run of gaps, in order of `person`."""

    person: Ints
    offset: Ints
    """Of the run's first gap, from the person's anchor."""
    gaps: Floats
    wait: Floats
    """The run's mean gap over the person's."""
    place: Floats
    """Shape (rows, coordinates): the mean place of its gaps in the person's life."""
    pauses: Floats
    """The fraction of its gaps that the lengths of the sittings so far foretell to be pauses."""


def waits_by_count(traces: Traces, people: People, edges: Ints) -> Waits:
    """Everyone's gaps in runs that begin at `edges`, which are offsets from their anchor that
    start no later than anyone's gaps."""
    low, high = (
        np.searchsorted(edges, end - people.anchor, "right") - 1
        for end in (people.first, people.last - 1)
    )
    runs = np.maximum(high - low + 1, 0)
    person = np.repeat(np.arange(len(people)), runs)
    run = np.arange(len(person)) - (np.cumsum(runs) - runs - low)[person]
    offset, anchor = edges[run], people.anchor[person]
    opens = np.maximum(anchor + offset, people.first[person]) + people.skip[person] * (offset == 0)
    closes = np.minimum(anchor + np.append(edges, 2**40)[run + 1], people.last[person])
    person, offset, opens, closes = (
        each[closes > opens] for each in (person, offset, opens, closes)
    )
    users, gaps = people.user[person], (closes - opens).astype(float)
    time = traces.time_of(users, closes) - traces.time_of(users, opens) + gaps * SECOND
    own = np.bincount(person, time)[person] / np.bincount(person, gaps)[person]
    place = _mean_places(opens, closes, people.life[person])
    chances = ending_chances(traces, people.user, people.first, people.last - 1)
    pauses = foreseen_ends(traces, chances, users, opens, closes)
    return Waits(
        person=person, offset=offset, gaps=gaps, wait=time / gaps / own, place=place, pauses=pauses
    )


@compiled
def _mean_places(opens: Ints, closes: Ints, total: Ints) -> Floats:
    places, one = np.zeros((len(opens), COORDINATES)), np.empty(COORDINATES)
    for row in range(len(opens)):
        for gap in range(opens[row], closes[row]):
            locate(gap, total[row], one)
            for column in range(COORDINATES):
                places[row, column] += one[column] / (closes[row] - opens[row])
    return places
