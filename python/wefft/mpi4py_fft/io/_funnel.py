"""Only the first process opens a file, so its library needs no MPI. Arrays pass through that process in slabs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from mpi4py import MPI

from .._arrays import assign, on_host
from .._checks import Shape, require
from .._meetings import groups_of, meet, refused_by_all
from .._parts import Index, Part, extent_of, overlap, within

WORLD = MPI.COMM_WORLD
_SLAB_BYTES = 16 << 20


def on_first(action: Callable[..., Any], *arguments: Any) -> Any:
    """Returns the action's result on the first process, and None elsewhere. All raise what it raises. Collective."""
    result = failure = None
    if WORLD.rank == 0:
        try:
            result = action(*arguments)
        except Exception as error:
            failure = error
    meet(groups_of([WORLD]))
    failure_of_first = WORLD.bcast(failure)
    if failure_of_first is not None:
        raise failure or failure_of_first
    return result


def require_agreement(request: str) -> None:
    """Collective. The processes must have met."""
    first = WORLD.bcast(request)
    with refused_by_all([WORLD]):
        require(request == first, f"all processes must make the same call; this one {request}, and the first {first}")


def slab_shape(shape: Shape, dtype: np.dtype[Any]) -> Shape:
    """Returns the shape of the contiguous parts in which an array travels."""
    room, sides = _SLAB_BYTES // dtype.itemsize, []
    for length in reversed(shape):
        sides.append(math.ceil(length / math.ceil(length / room)))
        room = room // length or 1
    return tuple(reversed(sides))


def _slabs(shape: Shape, dtype: np.dtype[Any]) -> Iterator[Index]:
    """They run from the last to the first, so an array whose first point is in a file is complete."""
    cuts = [
        [slice(start, min(start + side, length)) for start in reversed(range(0, length, side))]
        for length, side in zip(shape, slab_shape(shape, dtype), strict=True)
    ]
    return itertools.product(*cuts)


def send(part: Part, store: Callable[[Index, Any], None]) -> None:
    """Calls the first process's `store` with each slab's index and values. Collective."""
    dtype = part.values.dtype
    places = WORLD.allgather(part.place)
    # Where several grids hold the same array, the first of them sends it.
    place = part.place if places.index(part.place) == WORLD.rank else None

    def assemble(slab: Index, pieces: list[tuple[Index, Any] | None]) -> None:
        values = np.empty(extent_of(slab), dtype)
        for box, piece in filter(None, pieces):
            values[within(box, slab)] = piece
        store(slab, values)

    for slab in _slabs(part.shape, dtype):
        with refused_by_all([WORLD]):
            box = overlap(place, slab)
            piece = None if box is None or place is None else (box, on_host(part.values[within(box, place)]))
        on_first(assemble, slab, WORLD.gather(piece))


def receive(part: Part, load: Callable[[Index], Any]) -> None:
    """Fills the part with what the first process's `load` returns for each slab's index. Collective."""
    places = WORLD.allgather(part.place)

    def deal(slab: Index) -> list[Any]:
        values = np.asarray(load(slab))
        boxes = [overlap(place, slab) for place in places]
        return [None if box is None else values[within(box, slab)] for box in boxes]

    for slab in _slabs(part.shape, part.values.dtype):
        piece = WORLD.scatter(on_first(deal, slab))
        with refused_by_all([WORLD]):
            box = overlap(part.place, slab)
            if box is not None and part.place is not None:
                assign(part.values[within(box, part.place)], piece)
