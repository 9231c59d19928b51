"""A community as the log that each vendor documents, with the fields that nobody needs too."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from hashlib import md5
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from msgspec.json import encode

from earnest.community import Community

_BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
_SITE = "https://forum.example.org"


class Event(NamedTuple):
    number: int
    user: str
    time: datetime
    action: str | None
    badge: str | None

    @property
    def uuid(self) -> str:
        digits = md5(f"{self.number} {self.user}".encode()).hexdigest()
        return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"

    @property
    def iso(self) -> str:
        return self.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def properties(self) -> dict[str, Any]:
        return {"badge": self.badge} if self.badge else {"thread": self.number % 997, "name": "Hi"}


def events_of(community: Community) -> Iterator[Event]:
    """Actions and awards in one order of time."""
    tables = [community.actions.select("user", "time", "action"), community.awards]
    rows = pl.concat(tables, how="diagonal").sort("time", maintain_order=True).with_row_index()
    return map(Event._make, rows.collect().iter_rows())


def segment(event: Event) -> dict[str, Any]:
    page = {"path": "/t/1", "referrer": "", "title": 'On "C:\\temp"', "url": f"{_SITE}/t/1"}
    library = {"name": "analytics.js", "version": "2.11.1"}
    return {
        "anonymousId": f"anonymous-{event.user}",
        "context": {"ip": "192.0.2.1", "library": library, "page": page, "userAgent": _BROWSER},
        "event": event.action or "Badge Earned",
        "integrations": {},
        "messageId": event.uuid,
        "originalTimestamp": event.iso,
        "properties": event.properties,
        "receivedAt": "2025-01-01T00:00:00.000Z",
        "sentAt": "2025-01-01T00:00:00.000Z",
        "timestamp": event.iso,
        "type": "track",
        "userId": event.user,
        "version": 2,
    }


def amplitude(event: Event) -> dict[str, Any]:
    return {
        "$insert_id": event.uuid,
        "amplitude_id": 90_000_000_000 + len(event.user),
        "app": 187520,
        "city": None,
        "client_event_time": "2025-01-01 00:00:00.000000",
        "device_id": f"device-{event.user}",
        "event_id": event.number % 3,  # a counter on the device, and no id
        "event_properties": event.properties,
        "event_time": f"{event.time:%Y-%m-%d %H:%M:%S.%f}",
        "event_type": event.action or "Badge Earned",
        "groups": {},
        "platform": "Web",
        "server_upload_time": "2025-01-01 00:00:00.000000",
        "session_id": -1,
        "user_id": event.user,
        "user_properties": {"badge": "Newcomer", "plan": "free"},
        "uuid": event.uuid[::-1],
    }


def mixpanel(event: Event) -> dict[str, Any]:
    common = {
        "time": int(event.time.timestamp()),
        "distinct_id": event.user,
        "$browser": "Firefox",
        "$current_url": f"{_SITE}/t/1",
        "$insert_id": event.uuid,
        "mp_lib": "web",
        "mp_processing_time_ms": 1735689600000,
    }
    return {"event": event.action or "Badge Earned", "properties": common | event.properties}


def ga4(event: Event) -> dict[str, Any]:
    """As BigQuery exports a table: 64-bit integers are text, and nulls are left out."""
    parameters = [
        {"key": "ga_session_id", "value": {"int_value": "1700000000"}},
        {"key": "page_location", "value": {"string_value": f"{_SITE}/t/1"}},
    ]
    if event.badge:
        parameters.append({"key": "achievement_id", "value": {"string_value": event.badge}})
    return {
        "event_date": f"{event.time:%Y%m%d}",
        "event_timestamp": str(round(event.time.timestamp() * 1e6)),
        "event_name": event.action or "unlock_achievement",
        "event_params": parameters,
        "event_bundle_sequence_id": str(event.number),
        "user_id": event.user,
        "user_pseudo_id": f"{len(event.user)}.1700000000",
        "user_properties": [],
        "user_first_touch_timestamp": "1500000000000000",
        "device": {"category": "desktop", "language": "en-gb", "web_info": {"browser": "Firefox"}},
        "geo": {"continent": "Europe", "country": "France"},
        "platform": "WEB",
        "items": [],
    }


def xapi(event: Event) -> dict[str, Any]:
    verb = "http://specification.openbadges.org/xapi/verbs/earned"
    name = {"de-DE": "Abzeichen", "en-US": event.badge} if event.badge else {"en-US": "A thread"}
    return {
        "id": event.uuid,
        "actor": {"objectType": "Agent", "account": {"homePage": _SITE, "name": event.user}},
        "verb": {
            "id": f"{_SITE}/verbs/{event.action}" if event.action else verb,
            "display": {"en-US": event.action or "earned"},
        },
        "object": {"id": f"{_SITE}/{event.badge or 't/1'}", "definition": {"name": name}},
        "context": {"extensions": {f"{_SITE}/xapi/v1.0/browser": _BROWSER}},
        "timestamp": event.iso,
        "stored": "2025-01-01T00:00:00.000Z",
        "authority": {"objectType": "Agent", "mbox": "mailto:lrs@example.org"},
        "version": "1.0.0",
    }


def moodle(event: Event) -> dict[str, Any]:
    """A row of `logstore_standard_log`. A scheduled task awards, as the administrator.

    Moodle logs a badge's number and not its name, so the community's badges must be numbers.
    """
    other = {"dateexpire": None, "badgeissuedid": event.number} if event.badge else {"forumid": 3}
    return {
        "id": event.number,
        "eventname": f"\\mod_forum\\event\\{event.action}"
        if event.action
        else "\\core\\event\\badge_awarded",
        "component": "core" if event.badge else "mod_forum",
        "action": "awarded" if event.badge else "created",
        "target": "badge" if event.badge else "post",
        "objecttable": "badge" if event.badge else "forum_posts",
        "objectid": event.badge or event.number,
        "crud": "c",
        "edulevel": 1 if event.badge else 2,
        "contextid": 25,
        "userid": "2000000" if event.badge else event.user,
        "courseid": 2,
        "relateduserid": event.user if event.badge else None,
        "anonymous": 0,
        "other": json.dumps(other),
        "timecreated": int(event.time.timestamp()),
        "origin": "cli" if event.badge else "web",
        "ip": None if event.badge else "192.0.2.1",
        "realuserid": None,
    }


def lean(event: Event) -> dict[str, Any]:
    """No vendor's: as few bytes to a row as a log can have, and so the most rows to a gigabyte."""
    inner = {"distinct_id": event.user, "time": int(event.time.timestamp())}
    inner |= {"$insert_id": event.uuid[:13]} | ({"badge": event.badge} if event.badge else {})
    return {"event": event.action or "Badge Earned", "properties": inner}


VENDORS: dict[str, Callable[[Event], dict[str, Any]]] = {
    each.__name__: each for each in (segment, amplitude, mixpanel, ga4, xapi, moodle, lean)
}


def append_log(path: Path, records: Iterable[dict[str, Any]]) -> Path:
    """Add to a file of JSON Lines, or of CSV if it is so named."""
    if path.suffix != ".csv":
        with path.open("ab") as file:
            file.writelines(encode(record) + b"\n" for record in records)
        return path
    with path.open("a", encoding="utf-8", newline="") as text:
        writer = csv.writer(text)
        for place, record in enumerate(records):
            if not place and not text.tell():
                writer.writerow(record)
            writer.writerow(record.values())
    return path
