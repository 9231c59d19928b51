"""The chains of JET and αJET, run over shards.

Groups share nothing but the primary topics. Drawing those from their posterior once a sweep
makes the groups independent, and leaves the sampler exact however they are cut into shards.
"""

from collections.abc import Iterator
from time import monotonic

import numpy as np

from earnest.arrays import Floats, Ints
from earnest.effort.corpus import Groups
from earnest.effort.jet import shards
from earnest.effort.jet.checkpoint import Checkpoint, Progress, fingerprint
from earnest.effort.jet.gibbs import Model
from earnest.effort.jet.lanes import Singles
from earnest.effort.jet.shards import Order, TopicCounts
from earnest.effort.jet.stanines import Bytes, Stanines, label_weights
from earnest.effort.jet.start import first_topics
from earnest.effort.jet.streams import keys_for
from earnest.effort.settings import MODELS, Settings, kept_draws
from earnest.effort.text.tokens import Tokens
from earnest.errors import InputError
from earnest.execution import Executor, executor, step
from earnest.options.effort import FEWEST_SWEEPS

LARGEST_GROUP = 2**24  # counts are single-precision floats, which are exact up to here

_NEGLIGIBLE = -40.0  # a log ratio
# The first topics stay while the posts settle on them. No run keeps a draw this early.
_GUIDED_SWEEPS = FEWEST_SWEEPS // 2


def sample(
    tokens: Tokens,
    groups: Groups,
    stanines: Stanines,
    repeats: Bytes,
    settings: Settings,
    pool: Executor,
    checkpoint: Checkpoint | None = None,
    find_topics: bool = True,
    topics: Floats | None = None,
) -> Iterator[Progress]:
    """Run the chains, from the checkpoint if there is one, and yield their sums at each stop.

    `topics` are counts n[j,w] from other texts, which every sweep then draws its topics from.
    """
    if (largest := np.diff(groups.words).max()) > LARGEST_GROUP:
        raise InputError(
            f"One {settings.period} holds {largest:,} words, and {MODELS[settings.model]} takes at "
            f"most {LARGEST_GROUP:,} together. Choose a shorter period."
        )
    run = fingerprint(tokens, groups, settings, stanines.of_word) if checkpoint else ""
    parts = shards.split(tokens, groups, stanines, repeats, pool.workers)
    model = model_of(settings)
    shape = (settings.chains, len(tokens.vocabulary), settings.topics)

    done, topic_words = 0, np.zeros((2, *shape), np.int64)
    if checkpoint and (saved := checkpoint.read(run)):
        done, topic_words = saved.sweeps, saved.topic_words
        resident = pool.keep(parts, shards.share_out(saved.state, parts))
        del saved
    else:
        resident = pool.keep(parts, [None] * len(parts))  # type: ignore[list-item]
    opening = Order(
        model, keys_for(settings.seed, 0, settings.chains), np.zeros(shape, np.float32), None
    )
    counts = _total(resident.advance(shards.begin, opening))

    is_guided = find_topics and settings.preset == "default" and done < _GUIDED_SWEEPS
    guide = first_topics(tokens, settings) if is_guided and topics is None else topics
    guided = _GUIDED_SWEEPS if topics is None else settings.sweeps

    saved_at = -np.inf  # the first sweep is saved, so a path that cannot be written fails early
    for stop in (stop for stop in settings.stops if stop >= done):
        kept = kept_draws(stop)
        with (
            step(f"Sampling {MODELS[settings.model]}", stop) as advance,
            executor(min(pool.workers, settings.chains)) as threads,
        ):
            advance(done)
            for sweep in range(done + 1, stop + 1):
                source = guide if guide is not None and sweep <= guided else counts
                phi = _draw_all_topics(source, settings, sweep, threads)
                draw = sweep - 1 - (stop - kept)
                half = 2 * draw // kept if draw >= 0 else None
                keys = keys_for(settings.seed, sweep, settings.chains)
                order = Order(model, keys, phi, half, afresh=draw == 0)
                counts = _total(resident.advance(shards.advance, order))
                if order.afresh:
                    topic_words = np.zeros_like(topic_words)
                if half is not None:
                    topic_words[half] += counts
                if checkpoint and (monotonic() - saved_at >= checkpoint.seconds or sweep == stop):
                    checkpoint.write(
                        run, Progress(sweep, shards.join(resident.states()), topic_words)
                    )
                    saved_at = monotonic()
                advance(1)
        done = stop
        yield Progress(stop, shards.join_sums(resident.states()), topic_words)


def model_of(settings: Settings) -> Model:
    """The hyperparameters in the form that the sweep takes."""
    priors = settings.priors
    return Model(
        alpha=np.float32(priors.labels),
        beta=np.float32(priors.effort_topics),
        beta_prime=(np.float32(priors.primary_topics),) * settings.topics,
        gamma=priors.effort_words * label_weights(),
        effort_topics=settings.effort_topics,
    )


def draw_topics(counts: Ints | Singles | Floats, prior: float, rng: np.random.Generator) -> Singles:
    """φ from its Dirichlet posterior, as (word, topic), with each word's largest scaled to 1.

    A Gamma(a) variate is Gamma(a + 1) · U^(1/a). Its logarithm survives a shape as small as the
    paper's γ′, where the variate itself would be zero.
    """
    shape = np.ascontiguousarray(counts.T, np.float64) + prior
    log = np.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential(shape.shape) / shape
    log -= log.max(axis=1, keepdims=True)
    log -= np.log(_exp(log).sum(axis=1, keepdims=True, dtype=np.float64))
    return _exp(log - log.max(axis=0)).T


def _exp(log: Floats) -> Singles:
    """Single precision, with zero for what is negligible: subnormal numbers are slow."""
    return np.exp(np.maximum(log, _NEGLIGIBLE), dtype=np.float32) * (log > _NEGLIGIBLE)


def _draw_all_topics(
    counts: Ints | Singles | Floats, settings: Settings, sweep: int, threads: Executor
) -> Singles:
    def one(chain: int) -> Singles:
        rng = np.random.default_rng([settings.seed, sweep, 1, chain])
        return draw_topics(counts[chain], settings.priors.primary_words, rng)

    return np.ascontiguousarray(list(threads.map(one, range(settings.chains))))


def _total(replies: Iterator[TopicCounts]) -> Ints:
    total = next(replies).astype(np.int64)
    for counts in replies:
        total += counts
    return total
