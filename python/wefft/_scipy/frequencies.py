"""SciPy's helpers: the frequencies of a spectrum, their order, and the lengths that are fast."""

from __future__ import annotations

import numbers
import operator
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._errors import BadRequest
from .libraries import library_for

#: The odd primes up to the planner's `kLargestLightPrime`. Their radix steps take no longer than moving the points.
_LIGHT_ODD_PRIMES = (3, 5, 7, 11, 13)


def _frequencies(name: str, n: int, d: float, xp: Any, device: Any) -> Any:
    if not isinstance(n, numbers.Integral) or n < 1:
        raise BadRequest(f"n is {n!r}; give the number of points, which is a positive integer")
    xp = np if xp is None else xp
    function = getattr(xp.fft, name)
    if xp is np and device not in (None, "cpu"):
        raise BadRequest(f"NumPy has no device {device!r}; for a GPU, give xp=cupy, xp=torch or xp=jax.numpy")
    if xp is np or device is None:
        return function(int(n), d)
    if xp is sys.modules.get("cupy"):
        with xp.cuda.Device(device):
            return function(int(n), d)
    return function(int(n), d, device=device)


def fftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Any:
    """Returns the frequency of each mode of `fft`, for `n` points that are `d` apart, as `scipy.fft.fftfreq` does.

    `xp` is the library of the result: `numpy` by default, or `cupy`, `torch` or `jax.numpy`. `device` is one of that
    library's devices.
    """
    return _frequencies("fftfreq", n, d, xp, device)


def rfftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Any:
    """Returns the frequencies of the n // 2 + 1 modes of `rfft`, as `scipy.fft.rfftfreq` does. See `fftfreq`."""
    return _frequencies("rfftfreq", n, d, xp, device)


def _shifted(name: str, x: Any, axes: Sequence[int] | int | None) -> Any:
    """The array's own library moves the values, so that it can also differentiate and trace the call."""
    for module, array_class in (("torch", "Tensor"), ("jax.numpy", "ndarray")):
        if module in sys.modules and isinstance(x, getattr(sys.modules[module], array_class)):
            return getattr(sys.modules[module].fft, name)(x, axes)
    x, _ = library_for(x).take(x)
    if isinstance(x, np.ndarray):
        return getattr(np.fft, name)(x, axes)
    with x.device:
        return getattr(sys.modules["cupy"].fft, name)(x, axes)


def fftshift(x: Any, axes: Sequence[int] | int | None = None) -> Any:
    """Returns `x` with the zero frequency in the middle of `axes`, or of all axes, as `scipy.fft.fftshift` does.

    The result is of the same library as `x`, and on the same device.
    """
    return _shifted("fftshift", x, axes)


def ifftshift(x: Any, axes: Sequence[int] | int | None = None) -> Any:
    """Undoes `fftshift`, as `scipy.fft.ifftshift` does. The two differ only along axes of odd length."""
    return _shifted("ifftshift", x, axes)


def next_fast_len(target: int, real: bool = False) -> int:
    """Returns the shortest length of at least `target` that wefft transforms at full speed.

    That is one with no prime factor above 13. With `real` it is even too, since wefft transforms an even real line as
    a complex one of half the length. As in `scipy.fft.next_fast_len`, the targets 0 and 1 are returned as they are.
    """
    target = operator.index(target)
    if not 0 <= target <= sys.maxsize:
        raise BadRequest(f"the target is {target}; give a length from 0 to {sys.maxsize}")
    if target <= 1:
        return target
    # Some power of two is below twice the target, so no larger product can be the answer.
    products = [2 if real else 1]
    for prime in _LIGHT_ODD_PRIMES:
        multiples = products
        while multiples := [prime * product for product in multiples if prime * product < 2 * target]:
            products = products + multiples
    return min(product << ((target - 1) // product).bit_length() for product in products)
