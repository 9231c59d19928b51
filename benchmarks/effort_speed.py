"""The effort sampler against tomotopy, and at scale.

Run from the repository with `python -m benchmarks.effort_speed [SOURCE] [--words N]`. The first
three tables use the community SOURCE, or generated posts. The last uses N generated words
(50 million unless given), and a tenth as many.
"""

import resource
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

import earnest
from benchmarks.effort_accuracy import rank_correlation
from earnest.effort.corpus import Corpus, read_corpus
from earnest.effort.fit import fit
from earnest.effort.settings import choose
from earnest.execution import executor
from earnest.simulate.text import simulate_posts
from earnest.sources import import_source

Rows = Iterator[dict[str, Any]]

WORDS_PER_POST = 47.8  # the generator's mean
WORDS_PER_AUTHOR = 500


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def run(corpus: Corpus, workers: int, **options: Any) -> pl.Series:
    with executor(workers) as pool:
        return fit(corpus, choose(**options), pool).scores["effort"]


def throughput(corpus: Corpus, sweeps: int = 40, repeats: int = 2) -> Rows:
    """Words sampled a second: the best of `repeats`, on the same words and threads.

    Earnest's time holds its priors, its start and its sums. tomotopy's is sweeps alone, after a
    warm-up, with hyperparameter optimisation off.
    """
    import tomotopy

    tokens = corpus.tokens
    texts = [text for text in np.split(tokens.words.astype(str), tokens.offsets[1:-1]) if len(text)]
    peers = {
        "tomotopy LDA, 135 topics": partial(tomotopy.LDAModel, k=135, seed=1),
        "tomotopy Pachinko, 9 by 15": partial(tomotopy.PAModel, k1=9, k2=15, seed=1),
    }
    own = {
        "αJET, default (4 chains)": {},
        "αJET, 1 chain": {"chains": 1},
        "JET, default (4 chains)": {"model": "jet"},
    }
    for workers in (1, 2):
        contests: dict[str, tuple[Callable[[], object], int]] = {}
        for name, make in peers.items():
            peer = make()
            peer.optim_interval = 0
            for text in texts:
                peer.add_doc(text.tolist())
            peer.train(5, workers=workers)
            contests[name] = partial(peer.train, sweeps, workers=workers), 1
        for name, options in own.items():
            work = partial(run, corpus, workers, sweeps=sweeps, **options)
            contests[name] = work, choose(**options).chains
        # In turns, so that a change in the machine's load falls on every contestant.
        times = [[seconds(work) for work, _ in contests.values()] for _ in range(repeats)]
        passes = np.array([sweeps * chains for _, chains in contests.values()])
        rates = len(tokens.words) * passes / np.min(times, axis=0)
        for name, rate in zip(contests, rates, strict=True):
            yield {
                "cores": workers,
                "sampler": name,
                "million_words_a_second": rate / 1e6,
                "against_lda": rate / rates[0],
            }


def agreement(corpus: Corpus) -> Rows:
    """The shortest run, in doublings, after which two seeds agree at a rank correlation of 0.95."""
    for sweeps in (8, 16, 32, 64, 128, 256):
        start = perf_counter()
        first, second = (run(corpus, 2, sweeps=sweeps, seed=seed) for seed in (1, 2))
        taken, reached = (perf_counter() - start) / 2, rank_correlation(first, second)
        yield {"sweeps": sweeps, "seconds_a_seed": taken, "agreement": reached}
        if reached >= 0.95:
            return


def preparation(community: earnest.Community, corpus: Corpus) -> Rows:
    """From raw text to tokens, against 200 sweeps of one chain, on two cores."""
    with executor(2) as pool:
        preparing = seconds(lambda: read_corpus(community, choose(), pool))
    sampling = seconds(lambda: run(corpus, 2, sweeps=200, chains=1))
    yield {"preparing": preparing, "200_sweeps": sampling, "ratio": preparing / sampling}


def scale(words: int, sweeps: int = 8) -> Rows:
    """Time and peak memory, from a store to every table, each size in a process of its own.

    Memory does not depend on the number of sweeps.
    """
    smallest = None
    for size in (words // 10, words):
        with tempfile.TemporaryDirectory() as folder:
            _apart(_write_store, Path(folder), size)
            row = _apart(_analyse, Path(folder) / "store", sweeps)
        smallest = smallest or row["seconds"]
        yield row | {"growth": row["seconds"] / smallest}


def _apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def _generated(words: int) -> pl.DataFrame:
    authors, posts = max(words // WORDS_PER_AUTHOR, 1), round(words / WORDS_PER_POST)
    truth = simulate_posts(authors, posts, seed=0, months=120, words_per_subject=2_000)
    return truth.drop("subject", "novelty")


def _write_store(folder: Path, words: int) -> None:
    (folder / "tables").mkdir()
    _generated(words).write_parquet(folder / "tables" / "posts.parquet")
    import_source(folder / "tables", folder / "store")


def _analyse(store: Path, sweeps: int) -> dict[str, Any]:
    # Imports and loading compiled code would flatter the growth, so they come before the clock.
    earnest.contribution_effort(earnest.Community(posts=_generated(5_000)), sweeps=8).describe()
    start = perf_counter()
    result = earnest.contribution_effort(earnest.load(store), sweeps=sweeps, workers=2)
    tables = (result.posts, result.users, result.periods, result.topic_effort, result.tenure)
    return {
        "words": int(tables[0]["words"].sum()),
        "authors": len(tables[1]),
        "sweeps": sweeps,
        "seconds": perf_counter() - start,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", type=Path)
    parser.add_argument("--words", type=int, default=50_000_000)
    given = parser.parse_args()
    community = (
        earnest.load(given.source)
        if given.source
        else earnest.Community(posts=_generated(min(given.words, 500_000)))
    )
    with executor() as pool:
        corpus = read_corpus(community, choose(), pool)
    run(corpus, 2, sweeps=8, model="jet")  # compiles, or loads the compiled code
    print(f"{len(corpus.tokens.words):,} words in {len(corpus.texts):,} posts")
    for rows in (
        throughput(corpus),
        agreement(corpus),
        preparation(community, corpus),
        scale(given.words),
    ):
        with pl.Config(tbl_rows=-1, tbl_width_chars=160, fmt_str_lengths=40, float_precision=2):
            print(pl.DataFrame(list(rows)), flush=True)


if __name__ == "__main__":
    main()
