"""From the arguments of a transform to its linear map, and the pointwise work around that."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._errors import BadRequest
from .._options import BACKWARD, FORWARD
from .._scipy.recipe import MOST_AXES, in_two, scaling
from .._scipy.transform import Transform, along_axes, along_one_axis, transform_of
from .maps import LinearMap, Shape, axis_runs

_REAL_TYPES = ("float16", "bfloat16", "float32", "float64")


class Step(NamedTuple):
    #: The array first gets this type, and is cut or filled with zeros to this shape.
    dtype: str
    shape: Shape
    conjugates_source: bool
    linear: LinearMap
    #: That of `linear`, which is slow to make.
    text: str
    conjugates_result: bool
    factor: float


def _real_space_type(kind: str, given: str) -> str:
    is_double = given in ("float64", "complex128")
    if kind == "r2c" and given.startswith("complex"):
        raise TypeError(f"the array is {given}, and this transform takes real numbers; use its real part, or fftn")
    if kind == "c2r":
        return "float64" if is_double else "float32"
    if kind == "c2c" or given.startswith("complex"):
        return "complex128" if is_double else "complex64"
    return given if given in _REAL_TYPES else "float32"


def _steps(transform: Transform, shape: Shape, dtype: str) -> tuple[Step, ...]:
    kind, first = transform.kind, min(transform.axes)
    kinds, lengths = ["none"] * (len(shape) - first), [0] * (len(shape) - first)
    for axis, length in zip(transform.axes, transform.lengths, strict=True):
        is_halved = axis == transform.axes[-1]
        kinds[axis - first] = kind if kind not in ("r2c", "c2r") else "r2c" if is_halved else "c2c"
        lengths[axis - first] = length
    if len(axis_runs(tuple(kinds))) > MOST_AXES:
        early, late = in_two(transform)
        steps = _steps(early, shape, dtype)
        return steps + _steps(late, *steps[-1].linear.result(steps[-1].shape))

    direction, is_mirrored = transform.direction, transform.is_mirrored
    norm, factor = scaling(transform)
    real_space = _real_space_type(kind, dtype)
    if direction == BACKWARD and real_space in ("float16", "bfloat16"):
        real_space = "float32"
    linear = LinearMap(tuple(kinds), tuple(lengths), tuple(lengths), real_space, direction, norm)
    source = linear.dtype_read_by(direction), linear.whole_shape(direction, shape)
    return (Step(*source, is_mirrored and kind == "c2r", linear, linear.text(), is_mirrored and kind == "r2c", factor),)


def hashable(argument: Any) -> Any:
    return tuple(argument) if isinstance(argument, Sequence | np.ndarray) else argument


@functools.lru_cache(1024, typed=True)
def steps_for(
    shape: Shape,
    dtype: str,
    kind: str,
    is_inverse: bool,
    is_one_axis: bool,
    lengths: Any,
    axes: Any,
    norm: str | None,
    orthogonalize: bool | None,
) -> tuple[Step, ...]:
    """The arguments follow SciPy's rules. `dtype` is a floating type."""
    axes, lengths = (along_one_axis if is_one_axis else along_axes)(kind, shape, lengths, axes)
    return _steps(transform_of(kind, is_inverse, axes, lengths, norm, orthogonalize), shape, dtype) if axes else ()


@functools.lru_cache(1024)
def layer_maps(
    source: Shape, dtype: str, weight: Shape, biases: int | None
) -> tuple[LinearMap, LinearMap, tuple[slice, ...]]:
    """Returns the two transforms of a Fourier layer, and the part of its weight whose modes the grid has."""
    grid, given = source[2:], weight[2:]
    if not 1 <= len(grid) <= 3 or len(given) != len(grid) or weight[0] != source[1] or 0 in grid + given:
        raise BadRequest(
            f"x has the shape {source} and the weight {weight}; give (batch, in, *grid) and (in, out, *modes), "
            "for a grid of 1 to 3 axes"
        )
    if dtype not in _REAL_TYPES:
        raise TypeError(f"x is {dtype}; a Fourier layer takes real floating-point numbers of 16 bits or more")
    if biases not in (None, weight[1]):
        raise BadRequest(f"the bias has {biases} numbers; give one for each of the {weight[1]} channels of the result")
    modes = tuple(map(min, grid, (*given[:-1], 2 * given[-1] - 1)))
    # The mode 0 is in the middle of each axis but the last.
    part = [slice(had // 2 - kept // 2, had // 2 + (kept + 1) // 2) for had, kept in zip(given, modes, strict=True)]
    forward = LinearMap(("c2c",) * (len(grid) - 1) + ("r2c",), grid, modes, dtype, FORWARD, "forward")
    whole = slice(None)
    return forward, forward._replace(direction=BACKWARD), (whole, whole, *part[:-1], slice(modes[-1] // 2 + 1))
