"""Several communities: each analysed alone, and then pooled."""

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import count
from typing import Any, Literal, NamedTuple

from threadpoolctl import threadpool_limits

from earnest.badges.events.rules import rules_of, spelled
from earnest.badges.pooling import Site, contribution, pool_badges
from earnest.community import Community
from earnest.community.fingerprint import Fingerprint
from earnest.errors import InputError, unknown
from earnest.execution import executor, step
from earnest.options.running import RunOptions
from earnest.options.studies import ReportOptions
from earnest.provenance import Provenance
from earnest.report.community import CommunityResult
from earnest.report.inspection import Inspection
from earnest.report.pooled.badge import PooledBadges
from earnest.report.pooled.inspection import Inspections
from earnest.report.pooled.result import PooledResult
from earnest.report.pooled.shelf import Shelf
from earnest.report.pooled.sources import Listed, failures_in_words
from earnest.report.run import Run
from earnest.sources import load
from earnest.sources.several import Communities, Unread
from earnest.studies.inspection import inspect
from earnest.studies.questions import event_log
from earnest.studies.run import analyse, analyse_badges

Study = Callable[[Community, ReportOptions], CommunityResult | Inspection | None]


class _Done(NamedTuple):
    """What a task sends back."""

    listed: Listed
    site: Site | None = None
    whole: bytes | None = None
    """The community's own result, pickled."""
    names: tuple[str, ...] = ()
    """Of all its badges."""


def analyse_several(
    communities: Communities,
    options: ReportOptions,
    command: Literal["report", "badges"],
    *,
    keep: bool = True,
) -> PooledResult:
    """With `keep`, each community's own result waits on disk until it is asked for."""
    study = _report if command == "report" else _badges
    shelf: Shelf[CommunityResult] = Shelf()
    listed, sites = _gather(communities, options, study, shelf if keep else None)
    reading = {k: v for k, v in communities.reading.items() if k not in RunOptions.defaults()}
    run = Run(
        provenance=Provenance(options=reading, selections=communities.selections),
        sizes={},
        span=None,
        command=command,
        options=replace(options, cluster=None),
    )
    return PooledResult(run=run, listed=listed, sites=sites, communities=shelf)


def inspect_several(communities: Communities, options: RunOptions) -> Inspections:
    chosen = ReportOptions(**vars(options))
    shelf: Shelf[Inspection] = Shelf()
    listed, sites = _gather(communities, chosen, _inspection, shelf)
    pooled = PooledBadges.of(pool_badges(sites, chosen))
    return Inspections(listed=listed, results=pooled, communities=shelf)


def _report(community: Community, options: ReportOptions) -> CommunityResult:
    return analyse(community, **vars(options))


def _badges(community: Community, options: ReportOptions) -> CommunityResult | None:
    return None if options.badges == () else analyse_badges(community, options)


def _inspection(community: Community, options: ReportOptions) -> Inspection:
    return inspect(community, **options.of(RunOptions))


def _gather(
    communities: Communities, options: ReportOptions, study: Study, shelf: Shelf[Any] | None
) -> tuple[tuple[Listed, ...], dict[str, Site]]:
    if options.timed_features is not None:
        raise InputError("timed_features names users, whose ids differ between communities.")
    listed: dict[str, Listed] = {}
    sites, names = {}, set[str]()
    for done in _each(communities, options, study, keep=shelf is not None):
        numbered = (done.listed.name + f" ({number})" * (number > 1) for number in count(1))
        name = next(each for each in numbered if each not in listed)
        listed[name] = replace(done.listed, name=name)
        names.update(done.names)
        if done.site:
            sites[name] = done.site
        if done.whole and shelf is not None:
            shelf.put(name, done.whole)
    if all(each.error for each in listed.values()):
        raise InputError("\n".join(failures_in_words(listed.values())))
    absent = tuple(each for each in options.badges or () if not _among(each, sorted(names)))
    if absent and absent == options.badges:
        raise unknown("badge", absent[0], names)
    # A slip in one name must not cost the work on the others.
    slips = (Listed(name=each, error=str(unknown("badge", each, names))) for each in absent)
    return (*listed.values(), *(replace(each, is_source=False) for each in slips)), sites


def _each(
    communities: Communities, options: ReportOptions, study: Study, keep: bool
) -> Iterator[_Done]:
    """One task for each community. Those that run at once share this machine's threads."""
    reading = communities.reading
    threads = options.workers or reading.get("workers") or os.cpu_count() or 1
    cluster = reading.get("cluster") if options.cluster is None else options.cluster
    share = max(1, threads // len(communities)) if cluster is None else 1
    inner: dict[str, Any] = {"cluster": None, "workers": share}
    task = partial(_alone, study, {**reading, **inner}, replace(options, **inner), keep)
    with (
        threadpool_limits(1),
        executor(threads, cluster) as pool,
        step("Analysing communities", len(communities)) as advance,
    ):
        for done in pool.map(task, enumerate(communities.members, 1)):
            yield done
            advance(1)


def _alone(
    study: Study,
    reading: dict[str, Any],
    options: ReportOptions,
    keep: bool,
    numbered: tuple[int, Unread],
) -> _Done:
    number, unread = numbered
    name = unread.name
    try:
        community = unread.opened(partial(load, **reading))
        name, names = community.provenance.source, [rule.badge for rule in rules_of(community)]
        asked = options.badges and tuple(each for each in options.badges if _among(each, names))
        saving = options.checkpoint and options.checkpoint.with_name(
            f"{options.checkpoint.name}.{number}"
        )
        chosen = replace(options, badges=asked, checkpoint=saving)
        if asked == ():  # what was to replace the rule of a badge must not stand alone
            chosen = replace(chosen, action=None, threshold=None, kind=None)
        result = study(community, chosen)
        own = result.results if isinstance(result, Inspection) else result.badges if result else []
        log = cache(partial(event_log, community, chosen))
        site = Site(tuple(contribution(e, log, chosen) for e in own), Fingerprint.of(community))
        listed = Listed(name=name, provenance=community.provenance, sizes=community.sizes())
        return _Done(listed, site, pickle.dumps(result) if keep and result else None, (*names,))
    except Exception as error:  # whatever is wrong with one, the work on the others stands
        return _Done(Listed(name=name, error=unread.told(error)))


def _among(badge: str, names: list[str]) -> bool:
    with suppress(InputError):
        return bool(spelled("badge", badge, names))
    return False
