"""mpi4py-fft's rules for padding."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np

from ._checks import require


def factors_of(padding: Any, dimensions: int) -> list[float]:
    """Returns the factor of each axis, from False, one number, or one for each axis."""
    if padding is False or padding is None:
        return [1.0] * dimensions
    factors = list(padding) if np.iterable(padding) else [padding] * dimensions
    require(len(factors) == dimensions, f"there are {len(factors)} padding factors for {dimensions} axes")
    is_valid = padding is not True and all(isinstance(one, Real) and 1 <= float(one) < math.inf for one in factors)
    require(is_valid, f"the padding is {padding!r}; give False, or factors of at least 1")
    return [float(factor) for factor in factors]


def length_with_same_modes(modes: int) -> int:
    """Returns the length of a real axis whose last mode wefft pads as mpi4py-fft pads the last of `modes`.

    mpi4py-fft takes it for a Nyquist mode if the number of modes is even, and wefft if the length is.
    """
    return 2 * (modes - 1) + modes % 2
