"""How an option is declared and checked."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from inspect import cleandoc
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Self, TypeVar, Union, dataclass_transform, get_args, get_origin

from earnest.errors import InputError, unknown

Function = TypeVar("Function", bound=Callable[..., Any])

_LIMITS = {
    "least": (operator.ge, "at least"),
    "above": (operator.gt, "above"),
    "most": (operator.le, "at most"),
    "below": (operator.lt, "under"),
}
# What each declared type admits, and its name in a message.
_TYPES: dict[Any, tuple[Any, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a finite number"),
    bool: (bool, "True or False"),
    str: (str, "text"),
    Path: (str | PathLike, "a path"),
}


def option(default: Any, text: str, metavar: str | None = None, **more: Any) -> Any:
    """A field of `Options`, with its help text.

    `more` may bound a number (`least`, `above`, `most`, `below`), and give its command-line `flag`
    (None for Python only), what its default of None means (`unset`) and a `noun` for its choices.
    """
    about = {"default": default, "help": text, "metavar": metavar, **more}
    return field(default_factory=lambda: default, metadata=about)


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True)
class Options:
    """Subclasses are frozen dataclasses. A misspelt option or a wrong value is an `InputError`."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def __new__(cls, **given: Any) -> Self:
        names = [each.name for each in fields(cls)]
        for name in sorted(given.keys() - names):
            raise unknown("option", name, names)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for each in fields(self):
            value = checked(each.name, getattr(self, each.name), each.type, **each.metadata)
            object.__setattr__(self, each.name, value)
        for group in reversed(type(self).__mro__):
            vars(group).get("check", id)(self)

    def check(self) -> None:
        """Refuse values that do not go together. Every base class has its turn."""

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {each.name: each.metadata["default"] for each in fields(cls)}

    @classmethod
    def flag(cls, name: str) -> str:
        """An option's name on the command line."""
        word = (
            next((it.metadata.get("flag") for it in fields(cls) if it.name == name), None) or name
        )
        return f"--{word.replace('_', '-')}"

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        usual = self.defaults()
        return {
            name: now
            for name, now in vars(self).items()
            if (now is not None if usual[name] is None else now != usual[name])
        }

    def of(self, group: type["Options"]) -> dict[str, Any]:
        """The values of the options that `group` declares."""
        return {name: getattr(self, name) for name in group.defaults()}


def documents(group: type[Options]) -> Callable[[Function], Function]:
    """List the options that a function takes as keywords at the end of its docstring."""

    def listing(function: Function) -> Function:
        about = {each.name: each.metadata for each in fields(group)}
        lines = (f"{name}={it['default']!r}\n    {it['help']}" for name, it in about.items())
        function.__doc__ = "\n".join([cleandoc(function.__doc__ or ""), "\nOptions:\n", *lines])
        return function

    return listing


def checked(name: str, value: Any, declared: Any, **limits: Any) -> Any:
    """`value` as the `declared` type, whether it came as a NumPy number, a list or a range."""
    try:
        value = _as(limits.get("noun", name), value, declared)
    except TypeError:
        shown = repr(value) if len(repr(value)) < 60 else f"this {type(value).__name__}"
        raise InputError(f"{name} must be {_in_words(declared)}, not {shown}.") from None
    bounds = [(*_LIMITS[key], limit) for key, limit in limits.items() if key in _LIMITS]
    for number in value if isinstance(value, tuple) else [value]:
        if number is not None and not all(holds(number, limit) for holds, _, limit in bounds):
            allowed = " and ".join(f"{words} {limit:,.16g}" for _, words, limit in bounds)
            raise InputError(f"{name} must be {allowed}, not {number}.")
    return value


def alternatives(declared: Any) -> tuple[Any, ...]:
    """The members of a union, or the one type."""
    return get_args(declared) if get_origin(declared) in (Union, UnionType) else (declared,)


def _as(name: str, value: Any, declared: Any) -> Any:
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if declared is Any or (value is None and NoneType in alternatives(declared)):
        return value
    for kind in alternatives(declared):
        origin, parts = get_origin(kind), get_args(kind)
        if origin is Literal and isinstance(value, str):
            if value not in parts:
                raise unknown(name, value, parts)
            return value
        if origin is Mapping and isinstance(value, Mapping):
            return {_as(name, key, parts[0]): _as(name, value[key], parts[1]) for key in value}
        if origin is tuple and isinstance(value, Iterable) and not isinstance(value, str | Mapping):
            return tuple(_as(name, each, parts[0]) for each in value)
        if kind is int and isinstance(value, float) and value.is_integer():
            return int(value)
        if origin is None and isinstance(value, _TYPES.get(kind, [kind])[0]):
            number = kind in (int, float)
            if not number or (not isinstance(value, bool) and math.isfinite(value)):
                return (
                    kind(value) if number else Path(value).expanduser() if kind is Path else value
                )
    raise TypeError


def _in_words(declared: Any) -> str:
    def one(kind: Any) -> str:
        origin, parts = get_origin(kind), get_args(kind)
        if origin is Literal:
            return f"one of {', '.join(parts)}"
        if origin is None:
            return _TYPES[kind][1] if kind in _TYPES else f"a {kind.__name__.lower()}"
        return f"a {'list' if origin is tuple else 'dict'} (each {_in_words(parts[0])})"

    return " or ".join(one(kind) for kind in alternatives(declared) if kind is not NoneType)
