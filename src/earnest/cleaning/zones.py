"""Members' time zones as people and programs write them, into IANA's names."""

import re
from functools import cache

import polars as pl

from earnest.cleaning.cells import SPACES
from earnest.cleaning.columns import key
from earnest.options.reading import zone_names

WRITTEN = "time zone"
"""The feature that keeps a column headed `timezone` as it was written."""

# Abbreviations with one common meaning, and the names that Windows and Rails use.
_ALIASES = {
    "UTC": "z gmt zulu coordinateduniversal",
    "America/Los_Angeles": "pt pst pdt pacific",
    "America/Denver": "mt mst mdt mountain",
    "America/Phoenix": "usmountain",
    "America/Chicago": "ct cdt central",
    "America/New_York": "et est edt eastern",
    "America/Anchorage": "akst akdt alaskan",
    "America/Halifax": "adt atlantic",
    "America/Sao_Paulo": "brt brasilia esouthamerica",
    "America/Argentina/Buenos_Aires": "argentina",
    "America/Mexico_City": "centralmexico",
    "Pacific/Honolulu": "hst hawaiian",
    "Europe/London": "bst british edinburgh",
    "Europe/Lisbon": "wet west westerneuropean",
    "Europe/Paris": "cet cest romance weurope centraleurope centraleuropean bern",
    "Europe/Athens": "eet eest fle gtb eeurope easterneuropean",
    "Europe/Moscow": "msk russian stpetersburg",
    "Africa/Johannesburg": "sast southafrica pretoria",
    "Africa/Lagos": "wat wcentralafrica westcentralafrica",
    "Africa/Nairobi": "eat eafrica",
    "Asia/Dubai": "arabian abudhabi",
    "Asia/Karachi": "pkt pakistan islamabad",
    "Asia/Kolkata": "india newdelhi mumbai chennai",
    "Asia/Bangkok": "ict seasia hanoi",
    "Asia/Shanghai": "china beijing",
    "Asia/Singapore": "sgt",
    "Asia/Hong_Kong": "hkt",
    "Asia/Seoul": "kst korea",
    "Asia/Tokyo": "jst osaka",
    "Australia/Perth": "awst waustralia",
    "Australia/Adelaide": "acst acdt cenaustralia",
    "Australia/Sydney": "aest aedt auseastern",
    "Pacific/Auckland": "nzst nzdt newzealand wellington",
}
# IANA has a fixed zone for each whole hour, and only places for the rest. By minutes east.
_FRACTIONS = {
    -570: "Pacific/Marquesas",
    -210: "America/St_Johns",
    -150: "America/St_Johns",
    210: "Asia/Tehran",
    270: "Asia/Kabul",
    330: "Asia/Kolkata",
    345: "Asia/Kathmandu",
    390: "Asia/Yangon",
    525: "Australia/Eucla",
    570: "Australia/Darwin",
    630: "Australia/Adelaide",
    765: "Pacific/Chatham",
    825: "Pacific/Chatham",
}
_LABELLED = re.compile(r"\(((?:utc|gmt)[^)]*)\)")  # (UTC+01:00) Amsterdam, Berlin
_CLOCK = re.compile(r"([+-]?)(\d\d?):(\d\d)(?::00)?|([+-])(\d\d)(\d\d)")
_FILLER = re.compile(r"\b(standard|daylight|summer|time)\b|\((us & )?canada\)")


def zones_of(cells: pl.Series) -> pl.Series:
    """The IANA name of each value; null where it names no zone, or could name several."""
    text = cells.cast(pl.String)
    zones = {each: _zone(each) for each in text.drop_nulls().unique()}
    return text.replace_strict(zones, default=None, return_dtype=pl.String)


def _zone(written: str) -> str | None:
    text = written.strip(SPACES + "'").lower().replace("−", "-")
    if "/" in text and text.replace(" ", "_") in _by_name():
        return _by_name()[text.replace(" ", "_")]
    label = _LABELLED.search(text)
    name = _LABELLED.sub("", text).split(",")[0].strip()
    if name == "gmt standard time":  # Windows's name for Britain's clocks, summer time included
        return "Europe/London"
    if not re.search(r"\d", name) and (zone := _by_name().get(key(_FILLER.sub("", name)))):
        return zone
    return _at_offset(label[1] if label else text) or _by_name().get(text)


def _at_offset(text: str) -> str | None:
    """Hours or seconds east of Greenwich. Bare minutes are written with either sign."""
    text = re.sub(r"utc|gmt|\s", "", text) if text.strip() not in ("utc", "gmt") else "0"
    if clock := _CLOCK.fullmatch(text):
        sign, hours, minutes = (part for part in clock.groups() if part is not None)
        east = float(f"{sign}{60 * int(hours) + int(minutes)}")
        if _fixed(east) or ":" in text or hours.startswith("0"):
            return _fixed(east)
    if not re.fullmatch(r"[+-]?\d{1,5}([.,]\d+)?", text):
        return None
    number = float(text.replace(",", "."))
    return _fixed(number * 60 if abs(number) <= 14 else number / 60 if abs(number) > 900 else 1)


def _fixed(minutes: float) -> str | None:
    if minutes % 60 or not -720 <= minutes <= 840:
        return _FRACTIONS.get(round(minutes))
    # These names count westward.
    return f"Etc/GMT{-round(minutes / 60):+}" if minutes else "UTC"


@cache
def _by_name() -> dict[str, str]:
    names = sorted(zone_names())
    cities = {key(name.rpartition("/")[2]): name for name in names if not re.search(r"\d", name)}
    aliases = {alias: name for name, words in _ALIASES.items() for alias in words.split()}
    return cities | {name.lower(): name for name in names} | aliases
