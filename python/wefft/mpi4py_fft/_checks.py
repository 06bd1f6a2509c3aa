"""Checks of the arguments that several classes take."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import BadRequest, Unsupported

Shape = tuple[int, ...]


class BadArgument(BadRequest, AssertionError):
    """mpi4py-fft refuses arguments with assertions, which scripts catch."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise BadArgument(message)


def integers(given: Any, what: str) -> Shape:
    """Takes one integer, or a sequence of them."""
    try:
        return tuple(operator.index(item) for item in (given if np.iterable(given) else [given]))
    except TypeError:
        raise BadArgument(f"{what} must be integers, and not {given!r}") from None


def shape_of(given: Any) -> Shape:
    shape = integers(given, "the lengths of a shape")
    require(min(shape, default=0) >= 1, f"the shape is {shape}; it needs axes, each of at least 1 point")
    return shape


def axis_of(given: Any, dimensions: int) -> int:
    """Returns the axis as counted from the first."""
    is_valid = isinstance(given, int | np.integer) and -dimensions <= given < dimensions
    require(is_valid, f"there is no axis {given!r} among {dimensions} axes")
    return int(given) % dimensions


def axes_of(given: Any, dimensions: int) -> Shape:
    axes = tuple(axis_of(axis, dimensions) for axis in integers(given, "axes"))
    require(0 < len(axes) == len(set(axes)), f"the axes {axes} must be at least one, and all different")
    return axes


def floating_type(given: DTypeLike) -> np.dtype[Any]:
    dtype = np.dtype(given)
    if dtype.char in "gG":
        raise Unsupported(f"GPUs have no {dtype.name}; use double precision")
    require(dtype.char in "fdFD", f"the dtype is {dtype.name}; choose float32, float64, complex64 or complex128")
    return np.dtype(dtype.char)


def complex_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(dtype.char.upper())


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])
