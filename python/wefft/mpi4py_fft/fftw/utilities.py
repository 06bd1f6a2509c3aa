"""FFTW's constants, and NumPy arrays that start at a multiple of some bytes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._arrays import library_of
from .._checks import integers, require

FFTW_FORWARD, FFTW_BACKWARD = C2C_FORWARD, C2C_BACKWARD = -1, 1
R2C, C2R = -2, 2
FFTW_R2HC, FFTW_HC2R, FFTW_DHT = 0, 1, 2
FFTW_REDFT00, FFTW_REDFT01, FFTW_REDFT10, FFTW_REDFT11 = 3, 4, 5, 6
FFTW_RODFT00, FFTW_RODFT01, FFTW_RODFT10, FFTW_RODFT11 = 7, 8, 9, 10

FFTW_MEASURE = 0
FFTW_DESTROY_INPUT = 1 << 0
FFTW_UNALIGNED = 1 << 1
FFTW_CONSERVE_MEMORY = 1 << 2
FFTW_EXHAUSTIVE = 1 << 3
FFTW_PRESERVE_INPUT = 1 << 4
FFTW_PATIENT = 1 << 5
FFTW_ESTIMATE = 1 << 6
FFTW_WISDOM_ONLY = 1 << 21

_MOST_ALIGNMENT = 32


def get_alignment(array: Any) -> int:
    """Returns the largest power of two, up to 32, that divides the array's address."""
    address = array.ctypes.data if library_of(array, "the array") is np else array.data.ptr
    return math.gcd(address, _MOST_ALIGNMENT)


def aligned(shape: Any, n: int = _MOST_ALIGNMENT, dtype: DTypeLike = float, fill: Any = None) -> Any:
    """Returns a NumPy array whose address is a multiple of `n`."""
    lengths = integers(shape, "the lengths of a shape")
    require(n >= 1 and min(lengths, default=0) >= 0, f"there is no array of the shape {lengths} and the alignment {n}")
    memory = np.empty(math.prod(lengths) * np.dtype(dtype).itemsize + n, np.uint8)
    array: Any = np.ndarray(lengths, dtype, memory.data, offset=-memory.ctypes.data % n)
    if fill is not None:
        array[...] = fill
    return array


def aligned_like(z: Any, fill: Any = None) -> Any:
    """Returns an array with the library, the shape, the type and at least the alignment of `z`."""
    library = library_of(z, "the array")
    if library is np:
        return aligned(z.shape, dtype=z.dtype, fill=fill)
    return library.empty(z.shape, z.dtype) if fill is None else library.full(z.shape, fill, z.dtype)
