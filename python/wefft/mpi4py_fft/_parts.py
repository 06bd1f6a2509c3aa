"""Parts of a distributed array, such as a plane, and the boxes of them that processes hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ._checks import Shape

Index = tuple[slice, ...]


class Part(NamedTuple):
    """A whole array, or what is left of it where some axes are fixed at one point."""

    shape: Shape
    #: The index within `shape` of the points that this process holds, or None if it holds none.
    place: Index | None
    #: A view of those points.
    values: Any


def overlap(place: Index | None, box: Index) -> Index | None:
    """Returns the points that both have, or None."""
    if place is None:
        return None
    both = tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(place, box, strict=True))
    return both if all(side.start < side.stop for side in both) else None


def within(box: Index, outer: Sequence[slice]) -> tuple[Any, ...]:
    """Returns the index of `box` in an array that holds just `outer`. It gives a view, also of an array of no axes."""
    return (*(slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, outer, strict=True)), ...)


def extent_of(box: Index) -> Shape:
    return tuple(side.stop - side.start for side in box)
