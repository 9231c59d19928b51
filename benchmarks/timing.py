"""Runs work in a process of its own, and measures its wall time and peak memory."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import polars as pl
import psutil

EARNEST = str(Path(sys.executable).with_name("earnest"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Resident memory of the process and its children together, looked at every 20 ms."""


def command(*words: object) -> Cost:
    with tempfile.TemporaryFile() as errors:
        start, peak = perf_counter(), 0
        process = psutil.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=errors)
        family, looks = [process], count()
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                family = [each for each in family if each.is_running()]
                if next(looks) % 10 == 0:  # at every look, this would take a tenth of a core
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                process.wait(0.02)
        taken = perf_counter() - start
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{words} failed: {errors.read().decode()}")
    return Cost(taken, peak / 1e6)


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    start = perf_counter()
    work(*arguments)
    return perf_counter() - start


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` in a new process, which leaves no memory or threads behind."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def warm_seconds(work: Callable[[Path], object], inputs: Sequence[Path]) -> list[float]:
    """The time for each input, after a first call has paid for imports and compiled code."""
    work(inputs[0])
    return [seconds(work, each) for each in inputs]


def show(title: str, rows: Iterable[dict[str, Any]] | pl.DataFrame, digits: int = 2) -> None:
    """Print a Markdown table."""
    table = (
        rows
        if isinstance(rows, pl.DataFrame)
        else pl.DataFrame(list(rows), infer_schema_length=None)
    )
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=400,
        fmt_str_lengths=80,
        float_precision=digits,
    ):
        print(f"{title}\n{table}\n", flush=True)
