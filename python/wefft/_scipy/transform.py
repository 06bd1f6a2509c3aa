"""SciPy's rules for the arguments, and the transform that they ask for."""

from __future__ import annotations

import numbers
import operator
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._errors import BadRequest, Unsupported
from .._options import BACKWARD, FORWARD

_NORMS = ("backward", "ortho", "forward")


class NotServed(Unsupported):
    """What the back end leaves to SciPy. A machine that cannot serve a call is an error there too."""


class Transform(NamedTuple):
    #: "c2c", "r2c", "c2r", or one such as "dct2". The last of `axes` is the halved one.
    kind: str
    #: This decides the sign and what `norm` means, so `ihfft` is an inverse r2c.
    is_inverse: bool
    axes: tuple[int, ...]
    #: The length in real space of each of `axes`.
    lengths: tuple[int, ...]
    norm: str
    is_orthogonal: bool

    @property
    def direction(self) -> int:
        """That of the plan which does it."""
        return {"r2c": FORWARD, "c2r": BACKWARD}.get(self.kind, BACKWARD if self.is_inverse else FORWARD)

    @property
    def is_mirrored(self) -> bool:
        """A plan's r2c has one sign, and its c2r the other. The rest are their conjugates."""
        return self.is_inverse != (self.direction == BACKWARD)


def _integers(given: Any, name: str) -> tuple[int, ...]:
    try:
        is_one = not isinstance(given, tuple) and isinstance(given, numbers.Number)
        return tuple(map(operator.index, (given,) if is_one else given))
    except TypeError as error:
        raise BadRequest(f"{name} is {given!r}; give an integer or a sequence of integers") from error


def _checked_axes(given: Any, shape: Sequence[int]) -> tuple[int, ...]:
    named, count = _integers(given, "axes"), len(shape)
    if named and not -count <= min(named) <= max(named) < count:
        raise BadRequest(f"the axes are {named}, and the array has only {count}")
    axes = tuple([axis % count for axis in named])
    if len(set(axes)) < len(axes):
        raise BadRequest(f"the axes are {named}; name each at most once")
    return axes


def _check_lengths(lengths: tuple[int, ...]) -> None:
    if lengths and min(lengths) < 1:
        raise BadRequest(f"the transform would have the lengths {lengths}; each must be at least 1")


def along_one_axis(kind: str, shape: Sequence[int], n: Any, axis: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Returns the axes and the lengths of a 1-D function."""
    axis = operator.index(axis)
    if not -len(shape) <= axis < len(shape):
        raise IndexError(f"there is no axis {axis} in an array that has {len(shape)}")
    if n is None:
        n = 2 * (shape[axis] - 1) if kind == "c2r" else shape[axis]
    lengths = (operator.index(n),)
    _check_lengths(lengths)
    return (axis % len(shape),), lengths


def along_axes(kind: str, shape: Sequence[int], s: Any, axes: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Returns the axes and the lengths of a 2-D or n-D function."""
    wanted = None if s is None else _integers(s, "s")
    if axes is not None:
        axes = _checked_axes(axes, shape)
    elif wanted is None:
        axes = tuple(range(len(shape)))
    elif len(wanted) <= len(shape):
        axes = tuple(range(len(shape) - len(wanted), len(shape)))
    else:
        raise BadRequest(f"s has {len(wanted)} lengths, and the array has only {len(shape)} axes")
    if not axes:
        if kind in ("r2c", "c2r"):
            raise BadRequest("no axis is transformed, and a real transform needs one to halve")
        return (), ()
    if wanted is None:
        lengths = tuple([shape[axis] for axis in axes])
    elif len(wanted) == len(axes):
        lengths = tuple([shape[axis] if n == -1 else n for axis, n in zip(axes, wanted, strict=True)])
    else:
        raise BadRequest(f"s has {len(wanted)} lengths for {len(axes)} axes; give one for each")
    _check_lengths(lengths)
    if kind == "c2r" and wanted is None:
        # One mode stands for one point here, although `irfft` refuses it.
        lengths = (*lengths[:-1], max(2 * (lengths[-1] - 1), 1))
    return axes, lengths


def real_kind(family: str, number: Any) -> str:
    if not 1 <= operator.index(number) <= 4:
        raise BadRequest(f"there is no {family.upper()} of type {number}; choose 1, 2, 3 or 4")
    return f"{family}{operator.index(number)}"


def transform_of(
    kind: str, is_inverse: bool, axes: tuple[int, ...], lengths: tuple[int, ...], norm: Any, orthogonalize: Any
) -> Transform:
    if norm is not None and norm not in _NORMS:
        raise BadRequest(f"unknown norm {norm!r}; choose one of {', '.join(_NORMS)}")
    is_orthogonal = norm == "ortho" if orthogonalize is None else bool(orthogonalize)
    return Transform(kind, is_inverse, axes, lengths, norm or "backward", is_orthogonal)


def check_unused(workers: Any, plan: Any) -> None:
    """They do nothing here, but a call that SciPy refuses must not pass."""
    if plan is not None:
        raise NotServed("the argument plan is not supported; leave it out, since wefft caches its plans")
    if workers is not None and (operator.index(workers) == 0 or -workers > (os.cpu_count() or 1)):
        raise BadRequest(f"workers is {workers}; give a positive number, or a negative one down to minus the CPUs")
