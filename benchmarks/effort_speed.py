"""The effort sampler against tomotopy, and at scale."""

import json
import resource
import tempfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

import earnest
from benchmarks.effort_accuracy import rank_correlation
from benchmarks.timing import EARNEST, apart, command, seconds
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
_WORDS_AT_ONCE = 10_000_000


def run(corpus: Corpus, workers: int, **options: Any) -> pl.Series:
    with executor(workers) as pool:
        return fit(corpus, Settings.of(EffortOptions(**options)), pool).scores.whole()["effort"]


def throughput(corpus: Corpus, sweeps: int = 40, repeats: int = 2) -> Rows:
    """Words sampled a second: the best of `repeats`, on the same words and threads.

    Earnest's time holds its priors, its first topics and its sums. tomotopy's is sweeps alone,
    after a warm-up, with hyperparameter optimisation off.
    """
    import tomotopy

    tokens = corpus.whole().tokens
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


def scale(folder: Path, words: int, cluster: bool = False) -> Rows:
    """`earnest effort` from a store to every table, at a tenth of the size and then in full.

    With a `cluster` of two local workers, the memory is that of the command alone.
    """
    previous = None
    for size in (words // 10, words):
        store, out = folder / f"words-{size}", folder / f"effort-{size}"
        if not store.exists():
            apart(write_store, store, size)
        with _scheduler() if cluster else nullcontext() as scheduler:
            where = ["--cluster", scheduler.scheduler_address] if scheduler else []
            cost = command(EARNEST, "effort", store, "-o", out, *where)
        summary = json.loads((out / "summary.json").read_bytes())
        row = {name: summary["effort"][name] for name in ("words", "posts", "users")}
        row |= {"sweeps": summary["settings"]["effort"]["sweeps"], **cost._asdict()}
        if cluster:
            # The scheduler runs in this process.
            row["scheduler, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        yield row | {"memory growth": previous and cost.megabytes / previous}
        previous = cost.megabytes


def write_store(store: Path, words: int) -> None:
    """Three posts in five answer another, and the rest have two of 5,000 tags."""
    with tempfile.TemporaryDirectory() as scratch:
        pieces, tables = Path(scratch, "pieces"), Path(scratch, "tables")
        pieces.mkdir(), tables.mkdir()
        for piece in range(count := -(-words // _WORDS_AT_ONCE)):
            posts, rng = _generated(words // count, piece), np.random.default_rng(piece)
            asks, questions = pl.int_range(pl.len()) < len(posts) * 0.4, len(posts) * 2 // 5
            tags = (pl.Series(rng.zipf(1.2, len(posts)) % 5_000) for _ in range(2))
            posts.with_columns(
                parent=pl.when(~asks).then(pl.Series(rng.integers(questions, size=len(posts)))),
                tags=pl.when(asks).then(pl.format("t{},t{}", *tags)),
            ).with_columns(
                pl.format(f"{piece}-{{}}", name).alias(name) for name in ("post", "user", "parent")
            ).write_parquet(pieces / f"{piece}.parquet", compression="lz4")
        pl.scan_parquet(pieces).sink_parquet(tables / "posts.parquet", compression="lz4")
        import_source(tables, store)


def _generated(words: int, seed: int = 0) -> pl.DataFrame:
    authors, posts = max(words // WORDS_PER_AUTHOR, 1), round(words / WORDS_PER_POST)
    truth = simulate_posts(authors, posts, seed=seed, months=120, words_per_subject=2_000)
    return truth.drop("subject", "novelty")


def _scheduler() -> Any:
    from distributed import LocalCluster

    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def against_peers(source: Path | None) -> Iterator[tuple[str, Rows]]:
    """The tables for the community at `source`, or for generated posts."""
    community = earnest.load(source) if source else earnest.Community(posts=_generated(500_000))
    with executor() as pool:
        corpus = read_corpus(community, Settings.of(EffortOptions()), pool)
    run(corpus, 2, sweeps=8, model="jet")  # compiles, or loads the compiled code
    size = f"{len(corpus.whole().tokens.words):,} words in {corpus.parts.rows:,} posts"
    yield f"Sampling {size}", throughput(corpus)
    yield "Agreement between seeds", agreement(corpus)
    yield "Preparing the text", preparation(community, corpus)
