"""The effort sampler against tomotopy, and at scale."""

import resource
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

import earnest
from benchmarks.effort_accuracy import rank_correlation
from benchmarks.timing import apart, seconds
from earnest.effort.corpus import Corpus, read_corpus
from earnest.effort.jet.fit import fit
from earnest.effort.settings import Settings
from earnest.execution import executor
from earnest.options.effort import EffortOptions
from earnest.simulate.text import simulate_posts
from earnest.sources import import_source

Rows = Iterator[dict[str, Any]]

WORDS_PER_POST = 47.8  # the generator's mean
WORDS_PER_AUTHOR = 500


def run(corpus: Corpus, workers: int, **options: Any) -> pl.Series:
    with executor(workers) as pool:
        return fit(corpus, Settings.of(EffortOptions(**options)), pool).scores["effort"]


def throughput(corpus: Corpus, sweeps: int = 40, repeats: int = 2) -> Rows:
    """Words sampled a second: the best of `repeats`, on the same words and threads.

    Earnest's time holds its priors, its first topics and its sums. tomotopy's is sweeps alone,
    after a warm-up, with hyperparameter optimisation off.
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
            contests[name] = work, Settings.of(EffortOptions(**options)).chains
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
        preparing = seconds(lambda: read_corpus(community, Settings.of(EffortOptions()), pool))
    sampling = seconds(lambda: run(corpus, 2, sweeps=200, chains=1))
    yield {"preparing": preparing, "200_sweeps": sampling, "ratio": preparing / sampling}


def scale(words: int, sweeps: int = 8) -> Rows:
    """Time and peak memory, from a store to every table, each size in a process of its own.

    Memory does not depend on the number of sweeps.
    """
    smallest = None
    for size in (words // 10, words):
        with tempfile.TemporaryDirectory() as folder:
            apart(_write_store, Path(folder), size)
            row = apart(_analyse, Path(folder) / "store", sweeps)
        smallest = smallest or row["seconds"]
        yield row | {"growth": row["seconds"] / smallest}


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


def against_peers(source: Path | None) -> Iterator[tuple[str, Rows]]:
    """The tables for the community at `source`, or for generated posts."""
    community = earnest.load(source) if source else earnest.Community(posts=_generated(500_000))
    with executor() as pool:
        corpus = read_corpus(community, Settings.of(EffortOptions()), pool)
    run(corpus, 2, sweeps=8, model="jet")  # compiles, or loads the compiled code
    size = f"{len(corpus.tokens.words):,} words in {len(corpus.texts):,} posts"
    yield f"Sampling {size}", throughput(corpus)
    yield "Agreement between seeds", agreement(corpus)
    yield "Preparing the text", preparation(community, corpus)
