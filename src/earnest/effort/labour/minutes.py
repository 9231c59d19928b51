"""Minutes for every text. In a large community, each sample of authors has a fit of its own."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import polars as pl
from threadpoolctl import threadpool_limits

from earnest.community import Community
from earnest.community.health import check_health
from earnest.effort.labour.clock import SITTING
from earnest.effort.labour.defaults import Prior
from earnest.effort.labour.model import Basis, estimate
from earnest.effort.labour.timing import logged, moments, session_hours, with_readings
from earnest.effort.text.threads import in_turn
from earnest.execution import Executor, step
from earnest.parts import Heap, Parts, count_for, key_or_time, lots

MINUTES = ("minutes", "minutes_low", "minutes_high", "minutes_measured")
HELD_OUT = ("predicted", "low", "high")

_AUTHOR = key_or_time("user")
_CARRIED = (
    *("row", "id", "is_comment", "user", "time", "tags"),
    *("since_parent", "nth", "length", "is_measured", "is_bot"),
)


@dataclass(frozen=True)
class Timed:
    texts: Parts
    """By author. A text `is_bot`'s, and took no work, unless only bots write."""
    bases: Mapping[str, Basis]
    session_hours: float | None


def time_texts(described: Parts, community: Community, pool: Executor) -> Timed:
    texts, hours = _with_readings(_with_repeats(described), community)
    rows = texts.rows
    heap = Heap(count_for(rows))
    bases: dict[str, list[Basis]] = defaultdict(list)
    with threadpool_limits(1), step("Timing texts", rows) as advance:
        for kind in ("post", "comment"):
            own = texts.filter(is_comment=kind == "comment")
            parts = own.by(_AUTHOR, count_for(own.rows))
            for found, basis in parts.map(partial(_with_minutes, community.zone), pool):
                if len(found):
                    heap.deal(found, lots(found.select(_AUTHOR).to_series(), count_for(rows)))
                bases[kind] += [basis] if basis else []
                advance(len(found))
    joined = {kind: Basis.joined(found) for kind, found in bases.items() if found}
    return Timed(heap.parts(), joined, hours)


def _with_repeats(texts: Parts) -> Parts:
    is_repeat = ~pl.struct("fingerprint", "is_comment").is_first_distinct()
    # Missing texts all have one fingerprint.
    content = pl.when(pl.col("length") > 0).then("fingerprint").otherwise("row")
    alike = texts.by(content, count_for(texts.rows))
    return Parts.of(in_turn(part).with_columns(is_repeat=is_repeat) for part in alike)


def _with_readings(texts: Parts, community: Community) -> tuple[Parts, float | None]:
    bots = check_health(community).bots["user"].unique()
    is_bot = pl.col("user").is_in(bots.implode()).fill_null(False)
    only_bots = all(part.item() for part in texts.select(is_bot.all()))
    acts = Parts.read(logged(community))
    count = count_for(max(texts.rows, acts.rows // 4))
    reported = pl.lit(True) if community.since is None else pl.col("time") >= community.since
    heap, hours = Heap(), 0.0
    for own, done in zip(texts.by(_AUTHOR, count), acts.by(_AUTHOR, count), strict=True):
        clocked = moments(done.lazy(), community.zone).collect()
        hours += session_hours(clocked.filter(reported, ~is_bot))
        found = with_readings(in_turn(own), clocked, community.zone)
        heap.append(found.with_columns(is_bot=is_bot & (not only_bots)))
    return heap.parts(), hours or None


def _with_minutes(zone: str, texts: pl.DataFrame) -> tuple[pl.DataFrame, Basis | None]:
    """For texts of one kind. What the platform measured needs no estimate."""
    own, basis = in_turn(texts.filter(is_bot=False)), None
    if len(own):
        with threadpool_limits(1):  # the same last digit on any machine, and no slower
            own, basis = estimate(own, Prior.of(comments=own["is_comment"][0]), zone)
    else:
        own = own.with_columns(**dict.fromkeys((*HELD_OUT, "form_factor"), 0.0))
    reading = pl.col("reading")
    usual = (pl.col("predicted").mean() / pl.col("form_factor").mean()).over("user")
    by_form = usual * pl.col("form_factor")
    timed = own.select(
        *(*_CARRIED, "is_answer", *HELD_OUT),
        *(
            pl.when("is_measured").then(reading).otherwise(guess).alias(name)
            for name, guess in zip(MINUTES, HELD_OUT, strict=False)
        ),
        by_form=pl.when("is_measured").then(reading).otherwise(by_form.round(3)),
        minutes_measured=pl.when(pl.col("is_measured") | (reading <= SITTING)).then(
            reading.round(3)
        ),
    )
    bots = texts.filter("is_bot").select(_CARRIED).with_columns(**dict.fromkeys(MINUTES[:3], 0.0))
    return pl.concat([timed, bots], how="diagonal"), basis
