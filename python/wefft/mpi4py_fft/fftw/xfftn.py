"""Planners: each returns an object that transforms when it is called. In a `PFFT`'s `transforms` they are fused."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays import library_of
from .._checks import Shape, axes_of, complex_type, floating_type, integers, require, with_length
from . import utilities as u
from .factory import _PlannedFFT, get_planned_FFT

Integers = Sequence[int]
_USUAL_FLAGS = (u.FFTW_MEASURE,)

flag_dict = {name: value for name, value in vars(u).items() if name.startswith("FFTW_")}

dct_type = {1: u.FFTW_REDFT00, 2: u.FFTW_REDFT10, 3: u.FFTW_REDFT01, 4: u.FFTW_REDFT11}
dst_type = {1: u.FFTW_RODFT00, 2: u.FFTW_RODFT10, 3: u.FFTW_RODFT01, 4: u.FFTW_RODFT11}
_INVERSE_TYPES = {1: 1, 2: 3, 3: 2, 4: 4}
idct_type = {type: dct_type[other] for type, other in _INVERSE_TYPES.items()}
idst_type = {type: dst_type[other] for type, other in _INVERSE_TYPES.items()}


def _period(kind: int, length: int) -> int:
    if kind < u.FFTW_REDFT00:
        return length
    return 2 * (length + (kind == u.FFTW_RODFT00) - (kind == u.FFTW_REDFT00))


def get_normalization(kind: int | Integers, shape: Integers, axes: Integers) -> float:
    """Returns the factor that makes a transform and its inverse give back the input."""
    kinds = integers(kind, "kinds") if np.iterable(kind) else integers(kind, "kinds") * len(axes)
    require(len(kinds) == len(axes), f"there are {len(kinds)} kinds for {len(axes)} axes")
    points = math.prod(_period(one, shape[axis]) for one, axis in zip(kinds, axes, strict=True))
    require(points > 0, f"the shape {tuple(shape)} has too few points for the transform")
    return 1 / points


def _real_shape(half: Shape, axes: Shape, s: Integers | None) -> Shape:
    if s is None:
        return with_length(half, axes[-1], 2 * (half[axes[-1]] - 1))
    require(len(s) == len(axes), f"s has {len(s)} lengths for {len(axes)} axes")
    lengths = dict(zip(axes, integers(s, "s"), strict=True))
    return tuple(lengths.get(axis, length) for axis, length in enumerate(half))


def _plan(kind: int, source: Any, s: Integers | None, axes: Integers, target: Any) -> _PlannedFFT:
    library = library_of(source, "the input")
    shape, dtype = source.shape, floating_type(source.dtype)
    axes = axes_of(axes, len(shape))
    takes_real = kind == u.R2C or kind >= u.FFTW_REDFT00
    require(takes_real == (dtype.kind == "f"), f"it takes {'real' if takes_real else 'complex'} numbers, not {dtype}")
    if kind == u.C2R:
        shape, dtype = _real_shape(shape, axes, s), np.dtype(dtype.char.lower())
    lengths = tuple(shape[axis] for axis in axes)
    require(
        s is None or integers(s, "s") == lengths, f"s is {s}, and the lengths are {lengths}; it neither pads nor cuts"
    )
    normalization = get_normalization(kind, shape, axes)
    if kind == u.R2C:
        shape, dtype = with_length(shape, axes[-1], shape[axes[-1]] // 2 + 1), complex_type(dtype)
    target = library.zeros(shape, dtype) if target is None else target
    return get_planned_FFT(source, target, axes, kind, normalization=normalization)


def _of_type(kinds: dict[int, int], type: int) -> int:
    require(type in kinds, f"there is no transform of the type {type!r}; choose 1, 2, 3 or 4")
    return kinds[type]


def fftn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """Plans the forward transform of complex numbers."""
    return _plan(u.FFTW_FORWARD, input_array, s, axes, output_array)


def ifftn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """Plans the backward transform of complex numbers."""
    return _plan(u.FFTW_BACKWARD, input_array, s, axes, output_array)


def rfftn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """Plans the forward transform of real numbers, which halves the last of `axes`."""
    return _plan(u.R2C, input_array, s, axes, output_array)


def irfftn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """Plans the transform back to real numbers. `s` gives their lengths; without it the last is even."""
    return _plan(u.C2R, input_array, s, axes, output_array)


def ihfftn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """The same as `rfftn`: unlike NumPy's, it does not conjugate."""
    return _plan(u.R2C, input_array, s, axes, output_array)


def hfftn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """The same as `irfftn`: unlike NumPy's, it does not conjugate."""
    return _plan(u.C2R, input_array, s, axes, output_array)


def dctn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    type: int = 2,
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """Plans a cosine transform of real numbers."""
    return _plan(_of_type(dct_type, type), input_array, s, axes, output_array)


def idctn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    type: int = 2,
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """Plans the inverse of a cosine transform of real numbers."""
    return _plan(_of_type(idct_type, type), input_array, s, axes, output_array)


def dstn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    type: int = 2,
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """Plans a sine transform of real numbers."""
    return _plan(_of_type(dst_type, type), input_array, s, axes, output_array)


def idstn(
    input_array: Any,
    s: Integers | None = None,
    axes: Integers = (-1,),
    type: int = 2,
    threads: int = 1,
    flags: int | Integers = _USUAL_FLAGS,
    output_array: Any = None,
) -> _PlannedFFT:
    """Plans the inverse of a sine transform of real numbers."""
    return _plan(_of_type(idst_type, type), input_array, s, axes, output_array)


_PAIRS: list[tuple[Any, Any]] = [(fftn, ifftn), (rfftn, irfftn), (ihfftn, hfftn), (dctn, idctn), (dstn, idstn)]
_PAIRS += [(dct_type[type], idct_type[type]) for type in dct_type]
_PAIRS += [(dst_type[type], idst_type[type]) for type in dst_type]
#: The inverse of each planner, and of each kind of cosine and sine transform.
inverse = dict(_PAIRS) | {second: first for first, second in _PAIRS}
