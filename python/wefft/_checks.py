"""Checks of arguments, so that a mistake is named before it reaches the native module."""

from __future__ import annotations

import datetime
import numbers
import operator
import os
from collections.abc import Sequence
from typing import Any, TypeVar

from ._errors import BadRequest

_T = TypeVar("_T")

Seconds = float | datetime.timedelta
#: This tuple is made once, since every call tests for these types.
SEQUENCES = (list, tuple)


def number_of(word: str, words: Sequence[str], what: str) -> int:
    """Returns the number that `word` has in the C++ enumeration whose values are `words`."""
    if word not in words:
        raise BadRequest(f"unknown {what} {word!r}; choose one of {', '.join(words)}")
    return words.index(word)


def integer(value: Any, what: str, least: int = -(2**31), most: int = 2**31 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} is {value!r}; expected an integer") from None
    if not least <= number <= most:
        raise BadRequest(f"{what} is {number}; the limits are {least} and {most}")
    return number


def integers(values: Any, what: str) -> list[int]:
    if isinstance(values, str) or not hasattr(values, "__iter__"):
        raise TypeError(f"{what} is {values!r}; expected a list of integers")
    return [integer(value, f"an entry of {what}") for value in values]


def unsigned(value: Any, what: str) -> int:
    """Checks a size or an address."""
    return integer(value, what, 0, 2**63 - 1)


def seconds(value: Any, what: str) -> float:
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{what} is {value!r}; expected seconds, which may be math.inf")
    return float(value)


def instance(value: Any, kind: type[_T], what: str) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"{what} is a {type(value).__name__}; expected a {kind.__name__}")
    return value


def file_name(file: str | os.PathLike[str]) -> str:
    name = os.fsdecode(file)
    if "\0" in name:
        raise BadRequest(f"the file's name {name!r} has a NUL character")
    return name
