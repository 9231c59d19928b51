"""Posts whose subjects and efforts are known.

Each text is written like this:

1. It has one main subject.
2. Each word is on the main subject with chance 0.9, and else on any subject.
3. With chance `novelty`, the word is any word of its subject: that is the planted effort.
   Otherwise it is one of the few that its author habitually uses for that subject.
4. Stop words are sprinkled in between, so that the text has something to filter.
"""

from collections.abc import Sequence
from itertools import islice, product

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from earnest.arrays import Floats, Ints

_SUBJECTS = {
    "baking": """
        flour dough oven yeast butter sugar crust loaf knead starter crumb pastry whisk batter
        cinnamon vanilla almond honey ginger caramel custard biscuit scone muffin bagel brioche
        baguette sourdough rye spelt gluten icing glaze sponge tart pie meringue cream cocoa
        chocolate raisin walnut hazelnut nutmeg syrup treacle marzipan tray skillet spatula sieve
        ladle recipe toast wafer waffle pancake pretzel croissant doughnut cookie brownie fudge
        praline ganache yolk milk salt steam bake sift melt simmer caraway sesame semolina bran
        oat malt lard""",
    "gardening": """
        soil compost seed root leaf prune mulch weed bloom shrub hedge lawn trellis spade rake
        trowel orchard tulip rose fern moss ivy clover daisy orchid lily poppy lavender dahlia
        peony maple willow birch cedar tomato carrot radish lettuce cabbage spinach turnip onion
        leek bean pumpkin aphid slug snail beetle worm pollen nectar petal stem bud bulb sapling
        graft sprout harvest frost drought shade loam clay peat manure greenhouse planter vine
        thorn blossom meadow pond hose barrow shears mildew perennial foliage""",
    "cycling": """
        wheel chain pedal saddle brake gear tyre spoke frame fork helmet crank cassette hub rim
        valve pump puncture derailleur sprocket handlebar pannier mudguard cable lever axle bearing
        grease torque wrench cleat jersey glove cadence sprint climb descent gravel tarmac trail
        commute tour peloton tandem carbon titanium alloy steel suspension rotor caliper shifter
        headset seatpost bottle bell lamp reflector lock rack tread tube patch sealant ride
        mileage gradient headwind velodrome lane kerb cobble hairpin courier racer bicycle
        freewheel bracket bolt spanner""",
    "astronomy": """
        star planet comet orbit galaxy nebula telescope lens mirror eyepiece moon crater eclipse
        meteor asteroid quasar pulsar nova cluster constellation zenith horizon equinox solstice
        aurora corona sunspot flare gravity photon spectrum redshift parallax magnitude aperture
        tripod mount filter exposure sensor observatory dome satellite rocket probe rover lander
        mercury venus mars jupiter saturn uranus neptune pluto orion sirius vega polaris andromeda
        dwarf giant halo plasma helium hydrogen cosmos twilight transit azimuth altitude lunar
        solar stellar sky dust vacuum radiation binocular ecliptic""",
    "music": """
        chord melody rhythm tempo scale octave harmony guitar piano violin cello flute trumpet
        drum bass fret string bow reed tune pitch minor major sonata fugue ballad chorus verse
        lyric riff solo duet quartet choir orchestra concert encore rehearsal metronome clef stave
        quaver crotchet arpeggio vibrato legato staccato tenor alto soprano baritone oboe clarinet
        bassoon trombone tuba harp banjo mandolin ukulele organ cymbal snare amplifier microphone
        studio album jazz blues folk opera waltz anthem conductor composer singer timbre
        overture symphony prelude""",
}
SUBJECTS = tuple(_SUBJECTS)

_FILLERS = ("the", "and", "with", "of", "for", "my", "a", "is", "in", "that", "to", "or")
_REAL_WORDS = 80  # per subject
_FILLER_SHARE = 0.4
_ON_SUBJECT = 0.9
_HABIT_SHARE = 0.1  # of a subject's words, how many an author habitually uses
_MAX_HABIT = 60
_TEXTS_AT_ONCE = 20_000


def subject_words(size: int = _REAL_WORDS) -> dict[str, list[str]]:
    """`size` words for each subject: 80 English ones, then pronounceable inventions."""
    syllables = ["".join(pair) for pair in product("bdfgklmnprtvz", "aiou")]
    invented = ("".join(parts) + "k" for parts in product(syllables, repeat=3))
    return {
        subject: [*words.split()[:size], *islice(invented, max(size - _REAL_WORDS, 0))]
        for subject, words in _SUBJECTS.items()
    }


def write_texts(
    users: pl.Series | Sequence[str] | Ints,
    *,
    seed: int,
    length: ArrayLike | None = None,
    novelty: ArrayLike | None = None,
    words_per_subject: int = _REAL_WORDS,
) -> pl.DataFrame:
    """One text for each entry of `users`, in that order: `text`, `subject`, `novelty`, `length`.

    `length` (words, not counting stop words) and `novelty` (0 to 1) are one value for all texts
    or one for each. By default lengths are log-normal around 40, and novelties Beta(2, 3).
    Authors keep their habits within one call, so write posts and comments together.
    """
    rng = np.random.default_rng(seed)
    author = pl.Series(users).rank("dense").fill_null(0).to_numpy().astype(np.int64)
    count = len(author)
    if length is None:
        length = rng.lognormal(np.log(40), 0.6, count)
    if novelty is None:
        novelty = rng.beta(2, 3, count)
    lengths = np.broadcast_to(np.maximum(np.rint(length), 1), count).astype(np.int64)
    novelties = np.broadcast_to(novelty, count).astype(np.float64)

    authors = author.max(initial=0) + 1
    habit_size = min(max(int(_HABIT_SHARE * words_per_subject), 1), _MAX_HABIT)
    habits = rng.integers(
        words_per_subject, size=(authors, len(SUBJECTS), habit_size), dtype=np.int32
    )
    subject = rng.integers(len(SUBJECTS), size=count)

    lexicon = [word for words in subject_words(words_per_subject).values() for word in words]
    texts = pl.Series("text", [], pl.String)
    for start in range(0, count, _TEXTS_AT_ONCE):
        part = slice(start, start + _TEXTS_AT_ONCE)
        words = _choose_words(
            rng, habits[author[part]], subject[part], novelties[part], lengths[part], len(lexicon)
        )
        texts.append(_join(rng, pl.Series(lexicon).gather(words), lengths[part]))
    return pl.DataFrame(
        {
            "text": texts,
            "subject": pl.Series(SUBJECTS).gather(subject),
            "novelty": novelties,
            "length": lengths,
        }
    )


def _choose_words(
    rng: np.random.Generator,
    habits: np.ndarray,
    main_subject: Ints,
    novelty: Floats,
    lengths: Ints,
    lexicon_size: int,
) -> Ints:
    """Every word of some texts, as its place in the lexicon. `habits` is (text, subject, word)."""
    text = np.repeat(np.arange(len(lengths)), lengths)
    size, per_subject = len(text), lexicon_size // len(SUBJECTS)
    subject = np.where(
        rng.random(size) < _ON_SUBJECT, main_subject[text], rng.integers(len(SUBJECTS), size=size)
    )
    habitual = habits[text, subject, rng.integers(habits.shape[2], size=size)]
    word = np.where(
        rng.random(size) < novelty[text], rng.integers(per_subject, size=size), habitual
    )
    return np.asarray(subject * per_subject + word)


def _join(rng: np.random.Generator, words: pl.Series, lengths: Ints) -> pl.Series:
    """Words into sentences, with stop words between them."""
    gaps = round(len(_FILLERS) * (1 - _FILLER_SHARE) / _FILLER_SHARE)
    fillers = pl.Series([f"{filler} " for filler in _FILLERS] + [""] * gaps)
    phrases = fillers.gather(rng.integers(len(fillers), size=len(words))) + words
    text = pl.Series(np.repeat(np.arange(len(lengths)), lengths)).set_sorted()
    joined = pl.col("phrase").str.join(" ")
    sentence = pl.col("phrase").str.head(1).str.to_uppercase() + pl.col("phrase").str.slice(1) + "."
    return (
        pl.DataFrame({"text": text, "phrase": phrases})
        .group_by("text", maintain_order=True)
        .agg(joined)
        .select(sentence)
        .to_series()
    )


def simulate_posts(
    authors: int, posts: int, *, seed: int, months: int = 24, words_per_subject: int = _REAL_WORDS
) -> pl.DataFrame:
    """A `posts` table, with the planted `subject` and `novelty` of each post beside it.

    Authors differ log-normally in how much they post, and posts fall evenly over the months.
    """
    rng = np.random.default_rng([seed, 1])
    activity = rng.lognormal(0, 1, authors)
    # Everyone posts at least once, so that the table has as many authors as were asked for.
    author = np.arange(posts)
    author[authors:] = rng.choice(authors, max(posts - authors, 0), p=activity / activity.sum())
    seconds = rng.integers(round(months * 30.4 * 86_400), size=posts)
    start = pl.datetime(2015, 1, 1, time_zone="UTC")
    return (
        write_texts(author, seed=seed, words_per_subject=words_per_subject)
        .with_columns(
            post=pl.int_range(pl.len()).cast(pl.String),
            user=pl.Series(author).cast(pl.String),
            time=start + pl.duration(seconds=pl.lit(pl.Series(seconds))),
        )
        .select("post", "user", "time", "text", "subject", "novelty")
    )
