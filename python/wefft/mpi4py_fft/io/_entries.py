"""What a call asks to store, checked before any file is touched."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arrays import on_host
from .._checks import Shape, require
from .._distributed import Distributed
from .._parts import Part, extent_of


class Entry(NamedTuple):
    """A field, or a slice of one."""

    name: str
    #: The number of axes that count components.
    rank: int
    #: The shape of the whole field, with its components.
    field_shape: Shape
    #: For a slice, each axis of a component has the point at which it is fixed, or None.
    cut: tuple[int | None, ...] | None
    part: Part

    @property
    def grid_shape(self) -> Shape:
        return self.field_shape[self.rank :]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.part.values.dtype)

    @property
    def nbytes(self) -> int:
        return math.prod(self.part.shape) * self.dtype.itemsize

    @property
    def cut_name(self) -> str:
        return "_".join("slice" if point is None else str(point) for point in self.cut or ())

    def __str__(self) -> str:
        return f"{self.name!r} ({self.dtype} {self.field_shape} of rank {self.rank}) {self.cut_name}".rstrip()


def _check_field(field: Any) -> None:
    is_distributed = isinstance(field, Distributed) and field.pencil is not None
    require(is_distributed, f"a field must be a DistArray of at least two axes, and not this {type(field).__name__}")
    own = extent_of(field.local_slice())
    require(field.shape == own, f"the field has the shape {field.shape}, and its part of the grid is {own}")
    require(field.dtype.kind in "biufc", f"the field has the dtype {field.dtype}; a file takes only numbers")


def entry_of(name: str, field: Any, index: Any = None) -> Entry:
    require(isinstance(name, str) and name.strip("/"), f"a field's name must be a word, and not {name!r}")
    _check_field(field)
    whole = (slice(None),) * field.ndim
    if index is None:
        return Entry(name, field.rank, field.global_shape, None, field._part(whole))
    is_valid = isinstance(index, tuple | list) and len(index) == field.dimensions
    require(is_valid, f"a slice of {name!r} needs an index for each of its {field.dimensions} axes, and not {index!r}")
    part = field._part((*whole[: field.rank], *index))
    cut = [None if isinstance(at, slice) else int(at) % n for at, n in zip(index, field.pencil.shape, strict=True)]
    return Entry(name, field.rank, field.global_shape, tuple(cut), part)


def entries_of(fields: Mapping[str, Sequence[Any]], as_scalar: bool) -> Iterator[Entry]:
    require(isinstance(fields, Mapping), "fields must map each name to a list, as {'u': [u]} does")
    for name, items in fields.items():
        require(isinstance(items, tuple | list), f"the fields of {name!r} must be a list, as in {{{name!r}: [u]}}")
        for item in items:
            is_slice = isinstance(item, tuple | list) and len(item) == 2
            field, index = item if is_slice else (item, None)
            entry = entry_of(name, field, index)
            if as_scalar and entry.rank > 0:
                for component in np.ndindex(entry.field_shape[: entry.rank]):
                    yield entry_of(name + "".join(map(str, component)), field[component], index)
            else:
                yield entry


def axes_of_domain(domain: Sequence[Any] | None, entry: Entry) -> list[Any]:
    """Returns an array for each axis, which is a pair of numbers or the points' coordinates."""
    dimensions = len(entry.grid_shape)
    if domain is None:
        return [np.array([0, 2 * np.pi])] * dimensions
    require(len(domain) == dimensions, f"the domain has {len(domain)} axes, and {entry.name!r} has {dimensions}")
    axes = [np.atleast_1d(on_host(axis).squeeze()) for axis in domain]
    is_valid = all(axis.ndim == 1 and axis.dtype.kind in "iuf" for axis in axes)
    require(is_valid, "each axis of a domain must be (origin, length), or a 1-D array of coordinates")
    return axes
