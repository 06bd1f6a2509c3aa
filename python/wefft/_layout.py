"""Where one rank's block of an array lives."""

from __future__ import annotations

import contextlib
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import integer
from ._errors import BadRequest
from ._problem import Box

_BITS_BY_BYTES = {2: "u2", 4: "u4", 8: "u8", 16: "c16"}


def span_of(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> int:
    """Returns the bytes from an array's first element to the end of its last."""
    if 0 in shape:
        return 0
    return itemsize + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))


def dense_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class _Modes:
    """What a layout says of its modes, apart from the library, so that it can be compared and pickled."""

    def __init__(self, native: _core.Layout | _Modes, axes: int) -> None:
        self.answers: dict[int | None, Any] = {}
        for axis in (None, *range(axes)):
            with contextlib.suppress(BadRequest):
                self.answers[axis] = native.wave_vectors() if axis is None else native.wavenumbers(axis)

    def _answer(self, axis: int | None) -> Any:
        if axis not in self.answers:
            raise BadRequest("this layout has no wave vectors" if axis is None else f"axis {axis} has no wavenumbers")
        return self.answers[axis]

    def wavenumbers(self, axis: int) -> Any:
        return self._answer(axis)

    def wave_vectors(self) -> Any:
        return self._answer(None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Modes) and self.answers == other.answers


class Layout:
    """The array that one rank gives to a plan, and the part of the whole array that it holds.

    `local[layout.interior] = whole[layout.slices]` fills it. A batch above 1 is the first axis of both, even if it is
    interleaved. A sphere has one axis, along which the ranks' lists follow each other.

    Attributes:
        global_shape: The shape of the whole array, without the batch.
        box: The part that the rank holds, which may be empty.
        batch: The number of arrays of that shape. It is the problem's batch, times the number of fields in a pipeline.
        ghosts: The layers of ghost cells before the box, for each axis.
        upper_ghosts: The layers of ghost cells behind the box, for each axis.
        shape: The shape of the rank's array, with its batch and ghost cells.
        strides: The strides of the rank's array, in bytes as in NumPy.
        dtype: The type of the elements. Where the problem gives `element_bytes`, any type of that size will do. NumPy
            has no bf16, so that is "V2".
        nbytes: The room that the array needs from its first element on. In an in-place plan it is enough for both
            sides.
    """

    global_shape: tuple[int, ...]
    box: Box
    batch: int
    ghosts: tuple[int, ...]
    upper_ghosts: tuple[int, ...]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    nbytes: int

    def __init__(self, native: _core.Layout, holds_bits: bool = False) -> None:
        self._native: _core.Layout | _Modes = native
        self._holds_bits = holds_bits
        size = native.element_bytes
        self.global_shape = tuple(native.global_shape)
        self.box = Box(tuple(native.lower), tuple(native.extent))
        self.batch = native.batch
        self.ghosts = tuple(native.ghosts)
        self.upper_ghosts = tuple(native.upper_ghosts)
        letter = "c" if native.is_complex else "V" if native.is_bf16 else "f"
        self.dtype = np.dtype(_BITS_BY_BYTES[size] if holds_bits else f"{letter}{size}")
        self.nbytes = native.bytes
        # A rank without points has no ghosts either.
        none = (0,) * len(self.ghosts)
        self._layers, behind = (none, none) if 0 in self.box.extent else (self.ghosts, self.upper_ghosts)
        self.shape = tuple(map(sum, zip(self._layers, self.box.extent, behind, strict=True)))
        self.strides = tuple(size * stride for stride in native.strides)
        if self.batch != 1:
            self.shape = (self.batch, *self.shape)
            self.strides = (size * native.batch_stride, *self.strides)
        self._span = span_of(self.shape, self.strides, size)

    @property
    def slices(self) -> tuple[Any, ...]:
        """The index of the rank's part in the whole array."""
        return self._index(self.box.lower)

    @property
    def interior(self) -> tuple[Any, ...]:
        """The index of the same points in the rank's array, which leaves out the ghosts."""
        return self._index(self._layers)

    def _index(self, starts: Any) -> tuple[Any, ...]:
        return (..., *(slice(start, start + extent) for start, extent in zip(starts, self.box.extent, strict=True)))

    def wavenumbers(self, axis: int) -> NDArray[np.int64]:
        """Returns the signed wavenumber of each of the box's indices along a transformed axis of an output."""
        axis = integer(axis, "axis")
        return np.array(self._native.wavenumbers(axis + len(self.global_shape) if axis < 0 else axis), np.int64)

    def wave_vectors(self) -> NDArray[np.int32]:
        """Returns the rank's list of a sphere, of shape (n, 3)."""
        return np.frombuffer(self._native.wave_vectors(), np.int32).reshape(-1, 3).copy()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": _Modes(self._native, len(self.global_shape))}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash((self.box, self.shape, self.strides))

    def __repr__(self) -> str:
        return f"<wefft.Layout: {self.dtype} {self.shape} at {self.box.lower} of {self.global_shape}>"
