"""A transform of an array's last axes, whatever axes come before them."""

from __future__ import annotations

import functools
import json
import math
from typing import Any, NamedTuple

from .._options import BACKWARD, FORWARD
from .._problem import Block, Box, Problem, Storage

Shape = tuple[int, ...]

_FORMATS: dict[str, Any] = {"float16": "f16", "bfloat16": "bf16"}


class LinearMap(NamedTuple):
    """Its axes are the array's last. A length is 0 where the kind is "none", and the array has any."""

    kinds: tuple[str, ...]
    lengths: Shape
    #: The spectrum has the modes of a line of so many points.
    modes: Shape
    #: The name of the type of the array in real space.
    dtype: str
    direction: int
    norm: str
    is_adjoint: bool = False
    #: A team of ranks shares the array. It is a row-major grid, whose sides split these axes, counted from the end.
    grid: Shape = ()
    real_splits: Shape = ()
    spectrum_splits: Shape = ()
    rank: int = 0
    #: What the framework needs to find the team's context.
    team: str = ""

    def text(self) -> str:
        return _text_of(self)

    def adjoint(self) -> LinearMap:
        return self._replace(direction=1 - self.direction, is_adjoint=not self.is_adjoint)

    def dtype_read_by(self, direction: int) -> str:
        if direction == FORWARD:
            return self.dtype
        if "r2c" in self.kinds:
            return "complex128" if self.dtype == "float64" else "complex64"
        return "float32" if self.dtype in _FORMATS else self.dtype

    def whole_shape(self, direction: int, local: Shape) -> Shape:
        """Returns that of the team's array that `direction` reads. `local` has the axes that are not transformed."""
        axes = zip(self.kinds, self.lengths, self.modes, local[-len(self.kinds) :], strict=True)
        return local[: -len(self.kinds)] + tuple(
            own if kind == "none" else length if direction == FORWARD else modes // 2 + 1 if kind == "r2c" else modes
            for kind, length, modes, own in axes
        )

    def box(self, direction: int, local: Shape, rank: int) -> tuple[Shape, Shape]:
        """Returns the corner and the shape of a rank's part of that array."""
        splits = self.real_splits if direction == FORWARD else self.spectrum_splits
        places = [rank // math.prod(self.grid[side + 1 :]) % parts for side, parts in enumerate(self.grid)]
        return chunk_of(self.whole_shape(direction, local), list(zip(splits, self.grid, places, strict=True)))

    def result(self, source: Shape) -> tuple[Shape, str]:
        """Returns the shape and the type of this rank's result."""
        return self.box(1 - self.direction, source, self.rank)[1], self.dtype_read_by(1 - self.direction)


def chunk_of(whole: Shape, cuts: list[tuple[int, int, int]]) -> tuple[Shape, Shape]:
    """Cuts as `torch.chunk` does. Each cut is an axis, a number of parts, and the part to keep."""
    lower, extent = [0] * len(whole), list(whole)
    for axis, parts, part in cuts:
        most = -(-extent[axis] // parts)
        start = min(part * most, extent[axis])
        lower[axis] += start
        extent[axis] = min(most, extent[axis] - start)
    return tuple(lower), tuple(extent)


@functools.lru_cache(1024)
def _text_of(linear: LinearMap) -> str:
    return json.dumps(linear)


@functools.lru_cache(1024)
def map_from(text: str) -> LinearMap:
    members: list[Any] = [tuple(member) if isinstance(member, list) else member for member in json.loads(text)]
    return LinearMap(*members)


def axis_runs(kinds: tuple[str, ...]) -> list[slice]:
    """Returns the axes of the plan, counted from the end. Neighbours that are not transformed are one."""
    starts = [axis for axis in range(len(kinds)) if axis == 0 or (kinds[axis - 1], kinds[axis]) != ("none", "none")]
    ends = [*starts[1:], len(kinds)]
    return [slice(start - len(kinds), end - len(kinds) or None) for start, end in zip(starts, ends, strict=True)]


@functools.lru_cache(1024)
def problem_for(linear: LinearMap, source: Shape) -> tuple[str, Problem] | None:
    """Returns the problem and a key for it, or None if the team's array is empty."""
    if 0 in linear.whole_shape(FORWARD, source):
        return None
    runs = axis_runs(linear.kinds)
    kinds: list[Any] = [linear.kinds[run][0] for run in runs]

    def joined(shape: Shape) -> Shape:
        return tuple(math.prod(shape[run]) for run in runs)

    def storage(direction: int) -> Storage | None:
        boxes = [linear.box(direction, source, rank) for rank in range(math.prod(linear.grid))]
        blocks = [Block(Box(tuple(lower[run][0] for run in runs), joined(extent))) for lower, extent in boxes]
        return Storage(blocks=blocks) if linear.grid else None

    lengths = joined(linear.whole_shape(FORWARD, source))
    modes = tuple(linear.modes[run][0] or length for run, length in zip(runs, lengths, strict=True))
    norm: Any = linear.norm
    problem = Problem(
        modes,
        kinds,
        precision="f64" if linear.dtype in ("float64", "complex128") else "f32",
        batch=math.prod(source[: -len(linear.kinds)]),
        norm=norm,
        input=storage(FORWARD),
        output=storage(BACKWARD),
        numbers="complex" if linear.dtype.startswith("complex") else "real",
        padded_shape=None if modes == lengths else lengths,
        nyquist="keep",
        adjoint=linear.is_adjoint,
        input_format=_FORMATS.get(linear.dtype, "full"),
    )
    return repr(problem), problem
