"""Names that differ only in a number or a date, as the files of one table do."""

import re

_FORMATS = "csv|tsv|tab|txt|(nd)?jsonl?|parquet|pq|xls[xm]?|ods|[gx]z|bz2|zst|zip"
_ENDINGS = re.compile(rf"(\.({_FORMATS}))+$")
_COUNTING = re.compile(
    r"part|page|chunk|batch|copy|of|to|q|h|w|week|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|"
    r"june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)


def stem_of(name: str) -> str:
    """A file's name without its format and compression."""
    return _ENDINGS.sub("", name.lower())


def series_of(name: str) -> tuple[str, ...]:
    """The words that `actions-2020-01.csv`, `Actions (1).xlsx` and `actions_feb.csv.gz` share."""
    words = re.findall(r"[^\W\d_]+", stem_of(name))
    return tuple(word for word in words if not _COUNTING.fullmatch(word))
