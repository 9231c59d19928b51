"""The tables of a community, and the type of each column.

Every table has all of its columns; one that the source lacks is null. Rows are in no set order.
"""

import polars as pl

TIME = pl.Datetime("us", "UTC")
CSV_TIME = "%Y-%m-%dT%H:%M:%S%.6fZ"
"""All of one width, since pandas takes a column's format from its first value."""

ACTIONS = pl.Schema(
    {
        "user": pl.String(),
        "time": TIME,
        "action": pl.String(),
        "count": pl.Int32(),  # that many actions at that time or on that day; never null
        "amount": pl.Float64(),  # what a `sum` rule adds up, for the whole row
    }
)

AWARDS = pl.Schema({"user": pl.String(), "badge": pl.String(), "time": TIME})

BADGES = pl.Schema(
    {
        "badge": pl.String(),
        "action": pl.String(),  # null where the data cannot trace the rule
        "threshold": pl.Float64(),  # actions; a streak's days; a sum's total; a post's score
        "introduced": TIME,  # the badge did not exist before this
        "retired": TIME,  # nor after this; with several rows, each rule lasts until the next
        "kind": pl.String(),  # one of `earnest.rules.KINDS`; never null
        "description": pl.String(),  # the rule in words
        "reason": pl.String(),  # why there is no trace, and what data would give one
        "caveat": pl.String(),  # what a reader should know about the trace or the award times
        "rule_source": pl.String(),  # "given" by the user, or from a platform's "catalogue"
    }
)

# Any further column of `users` is a feature, numeric or text.
USERS = pl.Schema(
    {
        "user": pl.String(),
        "start": TIME,  # earlier actions count toward thresholds, but are not analysed
        "end": TIME,
        "joined": TIME,
        "prior_count": pl.Int64(),  # actions done before the first row of `actions`
        "arm": pl.String(),  # "holdout" could not get the badge, any other arm could
        "entered": TIME,  # into the experiment; null is at the badge's launch
        "timezone": pl.String(),  # an IANA name; null follows the `timezone` option
    }
)

# A dump's facts about a user on the day of the dump. They leak the future and are personal, so
# they stand apart from `users` and are features only on request.
PROFILES = pl.Schema(
    {
        "user": pl.String(),
        "age": pl.Float64(),
        "location": pl.String(),
        "reputation": pl.Int64(),
        "views": pl.Int64(),
        "up_votes": pl.Int64(),
        "down_votes": pl.Int64(),
        "last_visit": TIME,
    }
)

# A post or comment belongs to the action that has the same user and time.
POSTS = pl.Schema(
    {
        "post": pl.String(),
        "user": pl.String(),  # null for a deleted user, whose question still dates its answers
        "time": TIME,
        "text": pl.String(),  # plain, Markdown or HTML; null where the source has no text
        "parent": pl.String(),  # the post that this one answers
        "score": pl.Float64(),
        "tags": pl.List(pl.String),  # an answer has none of its own: see its parent
        "minutes": pl.Float64(),  # spent writing it, where the platform measured them
    }
)

COMMENTS = pl.Schema(
    {
        "comment": pl.String(),
        "post": pl.String(),
        "user": pl.String(),
        "time": TIME,
        "text": pl.String(),
        "score": pl.Float64(),
    }
)

# A post's running score is the sum of its amounts so far. A dump dates votes to the day, so one
# may seem older than its post; and it has votes on deleted posts, which `posts` lacks.
VOTES = pl.Schema({"post": pl.String(), "time": TIME, "amount": pl.Float64()})

TABLES = {
    "actions": ACTIONS,
    "awards": AWARDS,
    "badges": BADGES,
    "users": USERS,
    "profiles": PROFILES,
    "posts": POSTS,
    "comments": COMMENTS,
    "votes": VOTES,
}


def conform(name: str, frame: pl.LazyFrame) -> pl.LazyFrame:
    """Give a table of clean values exactly its schema's columns, in order and typed."""
    schema, present = TABLES[name], frame.collect_schema()
    if present == schema:
        return frame
    defaults = {"count": 1, "kind": "count", "rule_source": "given"}
    defaults |= {"action": "action"} if name == "actions" else {}
    defaults |= {"amount": 1} if name == "votes" else {}
    columns = [
        (pl.col(column) if column in present else pl.lit(defaults.get(column)))
        .cast(dtype)
        .alias(column)
        for column, dtype in schema.items()
    ]
    features = [column for column in present if column not in schema] if name == "users" else []
    return frame.with_columns(columns).select(pl.selectors.by_name(*schema, *features))
