"""Where a log keeps who did what and when, if its headers do not simply say."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from earnest.cleaning.columns import candidates, key, mapped_to, meant, table_like
from earnest.cleaning.paths import extract, fields_in
from earnest.cleaning.raw import RawTable
from earnest.options.reading import ReadOptions


@dataclass(frozen=True)
class Layout:
    """What a family of logs does that the names of its fields do not tell."""

    columns: Mapping[str, str] = field(default_factory=dict)
    id: str | None = None
    badge: str | None = None
    recipient: str | None = None
    """Who got an award, where its user is whoever set it off."""
    in_utc: bool = False
    """Whether times are in UTC, although they have no offset."""


# Each is known by these outermost fields.
_LAYOUTS = {
    ("anonymousid", "messageid"): Layout(id="messageId"),  # Segment
    ("receivedat", "messageid"): Layout(id="messageId"),
    ("amplitudeid", "eventtime"): Layout(id="$insert_id|uuid", in_utc=True),
    ("actor", "verb", "object"): Layout(  # xAPI
        {"user": "actor.mbox|actor.mbox_sha1sum|actor.openid|actor.account.name"}
        | {"action": "verb.id"},
        badge="object.definition.name|object.id",
    ),
    ("eventname", "relateduserid", "objectid"): Layout(  # Moodle
        {"user": "userid", "action": "eventname"}, badge="objectid", recipient="relateduserid"
    ),
}

# Best first. Each is a field's own name, or that with the name of its record before it.
_NAMES = {
    "user": "distinct_id user_id member_id author_id actor_id username user_pseudo_id user uid",
    "time": "time timestamp event_timestamp event_time time_created created_at occurred_at ts",
    "action": "event_name event_type event action_name action_type action verb_id",
    "id": "insert_id",
}


def layout_of(raw: RawTable) -> Layout:
    outermost = {key(header.partition(".")[0]) for header in raw.headers}
    return next((each for signs, each in _LAYOUTS.items() if outermost >= set(signs)), Layout())


def spelled(usual: str | None, raw: RawTable) -> str | None:
    """A layout's header or path as this table spells it, if it has it."""
    return next((each.strip() for each in meant(usual, raw.headers)), None) if usual else None


def guess_columns(raw: RawTable, options: ReadOptions) -> dict[str, str]:
    """The path of each column of actions that the user did not name, and no header gives."""
    headers, sample, layout = raw.headers, raw.sample, layout_of(raw)
    unnamed = [each for each in _NAMES if mapped_to("actions", each, options.columns) is None]
    claims = {column: candidates("actions", column, headers) for column in unnamed}
    lost = [column for column in ("user", "time") if claims.get(column) == []]
    fields = fields_in(sample)
    named = claims.get("action") != []
    found = {}
    for column, own in claims.items():
        holder = any(path.startswith(f"{each}.") for each in own for path in fields)
        known = spelled(layout.id if column == "id" else layout.columns.get(column), raw)
        if known and extract(sample, [known])[0].count():
            # A log that its own headers make readable keeps their meaning.
            overrules = column == "id" or holder or lost or options.award_events or not own
            found[column] = known if overrules else own[0]
        elif (holder and named) or (not own and (lost or column == "id" or options.award_events)):
            usual = [path for path, values in fields.items() if 2 * len(values) > sample.height]
            if path := best_named(usual, _NAMES[column].split()):
                found[column] = path
    return found


def best_named(paths: list[str], names: list[str]) -> str | None:
    """The shallowest of the paths that end in one of the names, and of those the best named."""
    ranks = {key(name): rank for rank, name in enumerate(names)}
    ranked = [
        (len(steps) - length, ranks[end], path)
        for path in paths
        for steps in [path.split(".")]
        for length in (1, 2)[: len(steps)]
        if (end := key("".join(steps[-length:]))) in ranks
    ]
    return min(ranked)[2] if ranked else None


def table_of(raw: RawTable, options: ReadOptions) -> str | None:
    """The table that this is most likely to be, going by its nested fields too."""
    if table := table_like(raw.headers, options.columns):
        return table
    return table_like(raw.headers, {**guess_columns(raw, options), **options.columns})


def has_action(raw: RawTable, options: ReadOptions) -> bool:
    """Whether its rows say what was done."""
    named = mapped_to("actions", "action", {**guess_columns(raw, options), **options.columns})
    return bool(named or candidates("actions", "action", raw.headers))


def as_one_log(raws: Mapping[str, RawTable], options: ReadOptions) -> Mapping[str, RawTable]:
    """Take a lone table for a log, although it has a column of badges or of text."""
    if len(raws) != 1 or options.table:
        return raws
    ((table, raw),) = raws.items()
    if options.award_events:
        return {"actions": raw}
    wanted = mapped_to("awards", "badge", options.columns)
    badges = meant(wanted, raw.headers) if wanted else candidates("awards", "badge", raw.headers)
    if table != "awards" or not badges or not has_action(raw, options):
        return raws
    (names,) = extract(raw.sample, badges[:1])
    return {"actions": raw} if (names != "").sum() < 0.9 * len(names) else raws
