"""The effort analysis, from a community to its result."""

from os import PathLike
from pathlib import Path
from typing import Any

from earnest.community import Community
from earnest.effort.jet.checkpoint import Checkpoint
from earnest.effort.jet.fit import fit
from earnest.effort.result import EffortResult
from earnest.effort.settings import choose
from earnest.effort.text.corpus import read_corpus
from earnest.execution import executor


def contribution_effort(
    community: Community,
    *,
    model: str = "ajet",
    preset: str = "default",
    period: str = "month",
    language: str = "english",
    comments: bool = False,
    topics: int = 5,
    memory: int | None = None,
    sweeps: int | None = None,
    chains: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    cluster: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    checkpoint_seconds: float = 300,
) -> EffortResult:
    """Score each post from 1 to 9 by its distance from the author's habitual vocabulary.

    Args:
        model: `ajet` or `jet` (Burel and He's topic models, with habits per author or for the
            whole community), or `astan` or `stan` (their stanines alone, without sampling).
        preset: `default`, or `paper` for the paper's stanines and hyperparameters.
        period: `day`, `week`, `month`, `quarter` or `year`. Habits come from earlier periods.
        language: A name or two-letter code that picks the stemmer and stop words, or `none`.
        comments: Score the comments too. They then count toward their authors' habits.
        topics: The number of primary topics, K′.
        memory: How many earlier periods the paper's stanines look at, M; 3 unless given.
        sweeps: Gibbs sweeps in each chain, of which the first half are burn-in.
        chains: Independent chains, whose scores are averaged.
        seed: One seed gives one result, on any number of workers.
        workers: Threads to use; by default one per core.
        cluster: A Dask scheduler's address, or a client, to use instead of threads.
        checkpoint: A file to save progress in, and to resume from if it exists.
        checkpoint_seconds: The time between two saves.
    """
    settings = choose(
        model=model,
        preset=preset,
        period=period,
        language=language,
        comments=comments,
        memory=memory,
        topics=topics,
        sweeps=sweeps,
        chains=chains,
        seed=seed,
    )
    saving = None if checkpoint is None else Checkpoint(Path(checkpoint), checkpoint_seconds)
    with executor(workers, cluster) as pool:
        corpus = read_corpus(community, settings, pool)
        return EffortResult(settings, corpus, fit(corpus, settings, pool, saving))
