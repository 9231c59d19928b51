"""The features of the paper's section 7: age, four totals, and location."""

import numpy as np
import polars as pl

from earnest.arrays import Bools, Floats, Ints
from earnest.badges.events.roster import Roster
from earnest.badges.members import Features
from earnest.badges.members.places import embed
from earnest.community import Community
from earnest.display import SEVERAL
from earnest.errors import InputError
from earnest.options.paper import PaperOptions

CENTRES = 5
"""k-means centres, for cities and again for states."""
_NAMED_BY = 3  # places in the name of a centre

_TOTALS = {
    "log views": "views",
    "log comments": "comments",
    "log up-votes": "up_votes",
    "log down-votes": "down_votes",
}


def paper_features(community: Community, roster: Roster, options: PaperOptions) -> Features:
    """Age; log(1 + x) of views, comments and votes; and distances to centres of cities and states.

    A fact that the source has for nobody, such as age in dumps after 2017, is left out. A user who
    lacks any other has an incomplete record. All are as on the day of the dump.
    """
    if not community.has("profiles"):
        raise InputError(
            "The paper's features are age, location, views and votes from a Stack Exchange dump's "
            "Users table, and these data have none. Use the default features."
        )
    profiles = profiles_of(community, roster)
    totals = {name: pl.col(column).clip(0).log1p() for name, column in _TOTALS.items()}
    numbers = profiles.select("age", **totals)
    numbers = numbers.select(column for column in numbers if column.is_not_null().any())
    names, blocks = list(numbers.columns), [numbers.to_numpy().astype(float)]
    if options.location:
        places = split_locations(profiles["location"])
        complete = ~np.isnan(blocks[0]).any(axis=1) & places["city"].is_not_null().to_numpy()
        if complete.any():
            for labels, distances in _locate(places, complete, options):
                names += labels
                blocks.append(distances)
    return Features(tuple(names), np.hstack(blocks))


def profiles_of(community: Community, roster: Roster) -> pl.DataFrame:
    """`profiles` in the roster's order, with each user's number of `comments` if any are known."""
    comments = (
        community.actions.filter(action="comment")
        .group_by("user")
        .agg(comments=pl.col("count").sum())
    )
    counted = pl.col("comments")
    return (
        roster.table.lazy()
        .select("user")
        .join(community.profiles, on="user", how="left", maintain_order="left")
        .join(comments, on="user", how="left", maintain_order="left")
        .with_columns(pl.when(counted.is_not_null().any()).then(counted.fill_null(0)))
        .collect()
    )


def reputable(community: Community, roster: Roster, least: int | None) -> Bools:
    """Who on the roster has at least this reputation. Without a limit, everyone."""
    if least is None:
        return np.ones(len(roster), bool)
    reputation = profiles_of(community, roster)["reputation"]
    if reputation.is_null().all():
        raise InputError("min_reputation needs users' reputations, and these data have none.")
    return (reputation >= least).fill_null(False).to_numpy()


def split_locations(locations: pl.Series) -> pl.DataFrame:
    """`city` is what precedes the first comma and `state` what follows the last, or the whole."""
    parts = (
        locations.str.replace_all(r"\s+", " ")
        .str.split(",")
        .list.eval(pl.element().str.strip_chars())
        .list.filter(pl.element().str.contains(r"\p{L}"))
    )
    return pl.DataFrame({"city": parts.list.first(), "state": parts.list.last()})


def _locate(
    places: pl.DataFrame, complete: Bools, options: PaperOptions
) -> list[tuple[list[str], Floats]]:
    """For cities and for states: the names of the centres, and everyone's distances to them."""
    places = places.filter(complete)
    vocabulary = pl.concat(places.get_columns()).unique().sort()
    vectors = embed(vocabulary.to_list(), options.word_vectors)
    known = ~np.isnan(vectors).any(axis=1)
    located = []
    for column in places:
        homes = vocabulary.search_sorted(column).to_numpy()
        residents = np.bincount(homes, minlength=len(vocabulary)) * known
        if not residents.any():
            raise InputError(f"{options.word_vectors} has a vector for no {column.name} here.")
        to_centres = _distances_to_centres(vectors, residents)
        distances = np.full((len(complete), to_centres.shape[1]), np.nan)
        distances[complete] = to_centres[homes]
        labels = [
            f"distance from {column.name} centre {number} ({_nearest(vocabulary, each, residents)})"
            for number, each in enumerate(to_centres.T, start=1)
        ]
        located.append((labels, distances))
    return located


def _distances_to_centres(vectors: Floats, residents: Ints) -> Floats:
    """Shape (places, centres). Each place weighs as much as its residents."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    lived_in = residents > 0
    centres = min(CENTRES, len(np.unique(vectors[lived_in], axis=0)))
    distances = np.full((len(vectors), centres), np.nan)
    with threadpool_limits(1):  # sums over threads would round differently from run to run
        distances[lived_in] = KMeans(centres, n_init=4, random_state=0).fit_transform(
            vectors[lived_in], sample_weight=residents[lived_in]
        )
    return distances


def _nearest(vocabulary: pl.Series, distances: Floats, residents: Ints) -> str:
    candidates = np.flatnonzero(residents >= SEVERAL)
    nearest = vocabulary.gather(candidates[np.argsort(distances[candidates], kind="stable")])
    distinct = nearest.filter(nearest.str.to_lowercase().is_first_distinct())
    return ", ".join(distinct.head(_NAMED_BY)) or "small places"
