"""What a command hands to a second process.

On a small community the time goes into Python itself and into compiling, which threads cannot
share. So that process measures effort while this one tests badges, and helps to compile.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING

from earnest.cli.process import has_spare_core
from earnest.cli.second_process import SecondProcess
from earnest.compiling import on_compiling, start_numba
from earnest.execution import step
from earnest.options.studies import ReportOptions

if TYPE_CHECKING:
    from earnest.community import Community
    from earnest.report.community import CommunityResult

# Beyond these, threads fill the cores, and a copy of the data would cost memory.
_MOST_TEXTS, _MOST_ROWS = 20_000, 500_000


@contextmanager
def second_core(
    workers: int | None, *, early: bool = False, rehearsal: Callable[[], object] | None = None
) -> Iterator[SecondProcess | None]:
    """It starts `early`, to import while this one reads; or else if anything has to be compiled.

    It then runs the `rehearsal`, which by default is that of the badges.
    """
    if not has_spare_core(workers):
        yield None
        return
    with closing(SecondProcess()) as second:
        if early:
            second.submit(_get_ready)
        with on_compiling(cache(partial(second.submit, rehearsal or _rehearse))):
            yield second


def analyse_on_two(
    second: SecondProcess | None, community: "Community", options: ReportOptions
) -> "CommunityResult":
    """The result of `analyse`, whatever becomes of the second process."""
    from earnest.studies.rehearsal import rehearse_sweep
    from earnest.studies.run import analyse_all, effort_if_any

    if second is None or options.cluster or options.checkpoint or not _is_small(community):
        return analyse_all(community, options)
    effort = second.submit(partial(effort_if_any, community, options))

    def awaited() -> "CommunityResult":
        with step("Measuring effort"):
            if not effort.done():
                rehearse_sweep(options)
                from earnest.report.page.html import prepare

                prepare()
            return effort.result()

    try:
        return analyse_all(community, options, awaited)
    except BrokenExecutor:
        pass
    finally:
        second.dismiss()
    return analyse_all(community, options)


def _is_small(community: "Community") -> bool:
    sizes = community.sizes()
    return (
        0 < sizes["posts"] + sizes["comments"] <= _MOST_TEXTS and sum(sizes.values()) <= _MOST_ROWS
    )


def _get_ready() -> None:
    import_module("earnest.studies.run")
    start_numba()


def _rehearse() -> None:
    from earnest.studies.rehearsal import rehearse

    rehearse()
