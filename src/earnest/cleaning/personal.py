"""Which columns of `users` would tell who somebody is, by their header or by their values."""

import re

import polars as pl

from earnest.cleaning.cells import NULL_WORDS, TRUTH, is_simple
from earnest.cleaning.columns import key

_DETAIL = re.compile(
    r"(first|last|full|real|given|family|middle|display|nick|sur|user|screen|login|author|member|"
    r"maiden|legal|preferred|employee|student|customer|account|vor|nach)?"
    r"name(lower)?|.*(email|password|address|phone|avatar|birthda|postcode|postalcode|zipcode).*|"
    r"(last|registration|signup)?ip|.*(url|token|hash|secret|salt)|"
    r".*(passport|socialsecurity|nationalid|nationalinsurance|taxid|creditcard).*|"
    r"mail|login|handle|mobile|tel|fax|street|zip|dob|dateofbirth|ssn|nino|iban|bio|bioraw|about|"
    r"aboutme|website|lat|lon|lng|latitude|longitude"
)
# Matched against the words of a header, so that `manager_rating` and `hobby` are no people.
_SOMEBODY = re.compile(
    r"(.* )?((line|hiring)?manager|mgr|supervisor|boss|mentor|mentee|buddy|coach|tutor|teacher|"
    r"instructor|advis[eo]r|sponsor|inviter|referee|recruiter|approver|reviewer|assignee|owner|"
    r"leader|team ?lead|spouse|parent|guardian|next of kin|contact|contact person|"
    r"(reports?|reporting|assigned) ?to|\w+ed ?by|vorgesetzter?|responsable)"
    r"( ?\d)?( ?(id|uid|login|(first|last|full|display|user)? ?name))?|referr?er ?(id|(user)?name)"
)
_NUMBERED = re.compile(r"(.* )?(no|nr|num|number|code|account|acct)|.*nummer")
_QUANTITY = re.compile(
    r".*(salary|pay|income|revenue|spend|amount|balance|total|count|points|karma|reputation|score|"
    r"views|followers|seconds|bytes).*"
)
# An email address, a link, or an IP address of either version.
_ADDRESS = r"\S@\S+\.\S|://|^\d{1,3}(\.\d{1,3}){3}$|^([0-9a-f]{0,4}:){3,7}[0-9a-f]{0,4}$"
_CODE = r"^[a-z]{0,4}[\s#:+(.-]*\d[\d\s().,'’+/-]*([a-z]{1,4}[\d\s]*)?$"
# A fraction, a negative number, a band such as 10000-20000, a season, or a date.
_MEASURE = r"^-|^\d*[.,]\d+(e.*)?$|[ .,'’]\d{3}[.,]\d\d?$"
_MEASURE += r"|^\d*00 ?- ?\d+$|^(19|20)\d\d[-/.]|[-/.](19|20)\d\d$"
_NOBODY = [*TRUTH, *NULL_WORDS, "unknown", "other"]
_MOST = 0.8


def is_personal(header: str, cells: pl.Series, people: pl.Series) -> bool:
    """`people` holds the ways in which the table names its users, in lower case."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower()))
    named = _DETAIL.fullmatch(key(header)) or _SOMEBODY.fullmatch(words)
    if not is_simple(cells.dtype) or cells.dtype.is_temporal():
        return bool(named)
    text = _spelled(cells)
    # Whether somebody has an email or a mentor does not tell who they are.
    if text.replace(TRUTH).is_in(["0", "1", "t", "f", "y", "n"]).all():
        return False
    values = text.unique()
    return bool(
        named
        or values.str.contains(_ADDRESS).any()
        or _holds_people(values, people)
        or _holds_numbers(words, text)
    )


def names_of(columns: dict[str, pl.Series]) -> pl.Series:
    """What the users are called in their ids and in any column of names, by header."""
    names = [
        _spelled(cells)
        for header, cells in columns.items()
        if is_simple(cells.dtype) and (header == "user" or _DETAIL.fullmatch(key(header)))
    ]
    both = [columns[h].cast(pl.String) for h in columns if key(h) in ("firstname", "lastname")]
    if len(both) == 2:
        names += [_spelled(both[0] + " " + both[1]), _spelled(both[1] + " " + both[0])]
    return pl.concat(names).unique()


def _spelled(cells: pl.Series) -> pl.Series:
    text = cells.drop_nulls().cast(pl.String).str.strip_chars().str.strip_prefix("'")
    return text.filter(text != "").str.to_lowercase().str.strip_suffix(".0")


def _holds_people(values: pl.Series, people: pl.Series) -> bool:
    """Numbers and flags are left aside: any small count is also somebody's id."""
    words = values.filter(values.str.contains(r"\p{L}") & ~values.is_in(_NOBODY))
    return 2 * words.is_in(people.implode()).sum() > len(words)


def _holds_numbers(words: str, text: pl.Series) -> bool:
    """Whether the values are identity, telephone or account numbers, and no quantities."""
    text = text.filter(text.str.contains("[1-9]"))
    codes = text.filter(text.str.contains(_CODE) & ~text.str.contains(_MEASURE))
    distinct = codes.unique()
    digits = distinct.str.replace_all("[^0-9]", "")
    widths = digits.str.len_bytes().sort()
    if distinct.is_empty() or len(distinct) < _MOST * text.n_unique():
        return False
    width, own = widths[len(widths) // 2], len(distinct) > len(codes) / 2
    if width >= 4 and own and _NUMBERED.fullmatch(words):
        return True
    if digits.str.ends_with("00").sum() > len(digits) / 2:
        return False
    if width >= 9:
        return True
    alike = max(widths.is_between(width + low, width + low + 1).sum() for low in (-1, 0))
    if width < 4 or alike < _MOST * len(widths) or _QUANTITY.fullmatch(words):
        return False
    if width >= 6:
        return own or bool(digits.str.starts_with("0").any())
    # Quantities in so narrow a range would meet by chance, and numbers that are issued never do.
    numbers = digits.cast(pl.Float64, strict=False).drop_nulls().sort()
    reach = 2 * (numbers[3 * len(numbers) // 4] - numbers[len(numbers) // 4]) + 1
    return len(distinct) == len(codes) and bool(len(codes) ** 2 / (2 * reach) > 8)
