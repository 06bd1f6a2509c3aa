"""How one transform of one kind of array is done: the problem for the plan, and the steps around it."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

import numpy as np

from .._errors import BadRequest
from .._layout import dense_strides
from .._options import BACKWARD, FORWARD
from .._problem import Block, Box, Kind, Problem, Storage
from .libraries import Source
from .transform import Transform

_Norm = Literal["backward", "ortho", "forward", "none"]

MOST_AXES = 6
# A lone axis that is longer may have to be folded, which a plan does only without padding.
_LONGEST_PADDED_LINE = 4096
_REMEMBERED_RECIPES = 1024
_OTHER_WAY = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
_COMPLEX = {"float32": "complex64", "float64": "complex128"}
_REAL = {complex_name: name for name, complex_name in _COMPLEX.items()}


class _OnePoint(BadRequest, RuntimeError):
    """SciPy's exception for this is a RuntimeError."""


class Allocation(NamedTuple):
    """A dense array whose axes lie in memory as the input's do."""

    #: The lengths go from the slowest axis to the fastest.
    shape: tuple[int, ...]
    dtype: str
    #: The permutation that puts its axes where the input has them, or None if they are there.
    permutation: tuple[int, ...] | None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    #: There is no problem if the array is empty.
    problem: Problem | None
    #: The key stands for the problem, which is slow to hash.
    key: str
    direction: int
    #: If the plan cannot read the input as it is, the array that gets its `part`.
    copy: Allocation | None
    part: tuple[slice, ...]
    #: An in-place plan needs no second array.
    result: Allocation | None
    conjugates_copy: bool
    conjugates_result: bool
    factor: float


class _Axis(NamedTuple):
    kind: Kind
    #: The points that the plan reads, the elements between them, and the transform's length in real space.
    points: int
    stride: int
    length: int


def _memory_order(source: Source) -> list[int]:
    """Returns the axes from the slowest to the fastest. Those whose strides say nothing keep their places."""
    telling = [axis for axis, length in enumerate(source.shape) if length > 1 and source.strides[axis] != 0]
    by_stride = iter(sorted(telling, key=lambda axis: -abs(source.strides[axis])))
    return [next(by_stride) if axis in telling else axis for axis in range(len(source.shape))]


def _fewest_axes(axes: list[_Axis]) -> list[_Axis] | None:
    """Joins untransformed neighbours. Returns None unless each stride steps over all faster ones."""
    joined: list[_Axis] = []
    reach = 1
    for axis in reversed(axes):
        if axis.points == 1:
            axis = axis._replace(stride=reach)
        if axis.stride < reach:
            return None
        reach += (axis.points - 1) * axis.stride
        faster = joined[-1] if joined else None
        if faster and axis.kind == faster.kind == "none" and axis.stride == faster.points * faster.stride:
            joined[-1] = _Axis("none", axis.points * faster.points, faster.stride, axis.points * faster.points)
        elif axis.kind != "none" or axis.points > 1:
            joined.append(axis)
    return joined[::-1]


def _is_dense(axes: list[_Axis]) -> bool:
    return tuple(axis.stride for axis in axes) == dense_strides(tuple(axis.points for axis in axes), 1)


def _without_batch(axes: list[_Axis]) -> list[_Axis]:
    return axes[1:] if axes[0].kind == "none" and _is_dense(axes) else axes


def _plan_can_read(axes: list[_Axis]) -> bool:
    # A host plan takes no stride for a lone axis.
    return len(_without_batch(axes)) <= MOST_AXES and (len(axes) > 1 or _is_dense(axes))


def scaling(transform: Transform) -> tuple[_Norm, float]:
    """Returns the plan's norm, and the factor that is left. A plan's DCT or DST is orthogonal just with "ortho"."""
    norm = _OTHER_WAY[transform.norm] if transform.is_mirrored else transform.norm
    if transform.is_orthogonal == (norm == "ortho"):
        return cast(_Norm, norm), 1.0
    more = {"dct1": -1, "dst1": 1}.get(transform.kind, 0)
    root = math.sqrt(math.prod(2 * (length + more) for length in transform.lengths))
    if norm == "ortho":
        return "none", 1 / root
    return "ortho", 1 / root if (norm == "backward") == transform.is_inverse else root


def _dtypes(kind: str, given: str) -> tuple[str, str]:
    """Returns those that the plan reads and writes."""
    real = _REAL.get(given, given)
    if kind == "r2c" and given != real:
        raise TypeError(f"x is {given}, and this transform takes real numbers; use its real part, or fft or fftn")
    sides = {"c2c": (_COMPLEX[real],) * 2, "r2c": (real, _COMPLEX[real]), "c2r": (_COMPLEX[real], real)}
    read, written = sides.get(kind, (given, given))
    return read, written


def _problem(axes: list[_Axis], direction: int, dtype: str, norm: _Norm, writes: bool, in_place: bool) -> Problem:
    own = _without_batch(axes)
    points, lengths = tuple(axis.points for axis in own), tuple(axis.length for axis in own)
    kinds = tuple(axis.kind for axis in own)
    storage = None
    if not _is_dense(axes):
        storage = Storage(blocks=[Block(Box((0,) * len(own), points), strides=[axis.stride for axis in own])])
    pads = direction == FORWARD and points != lengths
    return Problem(
        points if pads else lengths,
        kinds,
        precision="f32" if dtype in ("float32", "complex64") else "f64",
        batch=axes[0].points if len(own) < len(axes) else 1,
        norm=norm,
        in_place=in_place,
        overwrite_source=writes and direction == BACKWARD and "r2c" in kinds,
        input=storage if direction == FORWARD else None,
        output=storage if direction == BACKWARD else None,
        numbers="complex" if dtype in _REAL and "r2c" not in kinds else "auto",
        padded_shape=lengths if pads else None,
        pad_in="real_space" if pads else "spectrum",
    )


def in_two(transform: Transform) -> tuple[Transform, Transform]:
    middle = len(transform.axes) // 2
    head, tail = (
        transform._replace(axes=transform.axes[part], lengths=transform.lengths[part])
        for part in (slice(middle), slice(middle, None))
    )
    if transform.kind in ("r2c", "c2r"):
        head = head._replace(kind="c2c")
    return (head, tail) if transform.kind == "c2r" else (tail, head)


@functools.lru_cache(_REMEMBERED_RECIPES)
def recipe_for(transform: Transform, source: Source, may_overwrite: bool) -> Recipe | tuple[Transform, Transform]:
    """Returns a recipe or, if one plan cannot have so many axes, two transforms to do in turn."""
    kind, halved = transform.kind, transform.axes[-1]
    read_dtype, result_dtype = _dtypes(kind, source.dtype)
    direction, is_mirrored = transform.direction, transform.is_mirrored
    conjugates_copy = is_mirrored and kind == "c2r"

    kinds, lengths = ["none"] * len(source.shape), list(source.shape)
    for axis, length in zip(transform.axes, transform.lengths, strict=True):
        kinds[axis], lengths[axis] = "c2c" if kind in ("r2c", "c2r") else kind, length
    modes = list(lengths)
    if kind in ("r2c", "c2r"):
        kinds[halved], modes[halved] = "r2c", lengths[halved] // 2 + 1
    wanted, result_shape = (lengths, modes) if direction == FORWARD else (modes, lengths)
    present = [min(pair) for pair in zip(wanted, source.shape, strict=True)]
    is_long_line = len(transform.axes) == 1 and lengths[halved] > _LONGEST_PADDED_LINE
    read = present if direction == FORWARD and not is_long_line and 0 not in present else wanted

    order = _memory_order(source)
    permutation = None if order == sorted(order) else tuple(map(order.index, range(len(order))))

    def allocation(shape: list[int], dtype: str) -> Allocation:
        return Allocation(tuple(shape[axis] for axis in order), dtype, permutation)

    def axes_with(strides: tuple[int, ...]) -> list[_Axis] | None:
        pairs = zip(order, strides, strict=True)
        axes = _fewest_axes([_Axis(cast(Kind, kinds[axis]), read[axis], step, lengths[axis]) for axis, step in pairs])
        return axes if axes and _plan_can_read(axes) else None

    axes, copy, size = None, None, np.dtype(read_dtype).itemsize
    if 0 not in result_shape:
        if kind == "dct1" and 1 in transform.lengths:
            raise _OnePoint(f"the lengths are {transform.lengths}, and a DCT of type 1 needs two points")
        has_values = source.is_plain and source.dtype == read_dtype and read == present and not conjugates_copy
        if has_values and not any(stride % size for stride in source.strides):
            axes = axes_with(tuple(source.strides[axis] // size for axis in order))
        if axes is None:
            copy = allocation(read, read_dtype)
            axes = axes_with(dense_strides(copy.shape, 1))
        if axes is None:
            return in_two(transform)

    writes = axes is not None and (copy is not None or may_overwrite and _is_dense(axes))
    in_place = writes and read_dtype == result_dtype and result_shape == read
    in_place = in_place and (copy is not None or tuple(read) == source.shape)
    problem, factor = None, 1.0
    if axes is not None:
        norm, factor = scaling(transform)
        problem = _problem(axes, direction, read_dtype, norm, writes, in_place)
    return Recipe(
        problem=problem,
        key=repr(problem),
        direction=direction,
        copy=copy,
        part=tuple(map(slice, present)),
        result=None if in_place else allocation(result_shape, result_dtype),
        conjugates_copy=conjugates_copy,
        conjugates_result=is_mirrored and kind == "r2c",
        factor=factor,
    )
