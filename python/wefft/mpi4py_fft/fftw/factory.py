"""Transforms of one process's array, by FFTW's kinds."""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ... import Unsupported
from ..._problem import Kind
from .._arrays import Form, assign, library_of
from .._checks import Shape, axes_of, complex_type, floating_type, integers, require, shape_of, with_length
from .._plan_step import AxisTransform, PlanStep, serial_step
from .._step import BACKWARD, FORWARD
from . import utilities as u

__all__ = ["fftlib", "get_fftw_lib", "get_planned_FFT"]

_COMPLEX_KINDS: dict[int, tuple[Kind, int]] = {
    u.FFTW_FORWARD: ("c2c", FORWARD),
    u.FFTW_BACKWARD: ("c2c", BACKWARD),
    u.R2C: ("r2c", FORWARD),
    u.C2R: ("r2c", BACKWARD),
}
_REAL_KINDS: dict[int, tuple[Kind, int]] = {
    u.FFTW_R2HC: ("halfcomplex", FORWARD),
    u.FFTW_HC2R: ("halfcomplex", BACKWARD),
    u.FFTW_REDFT00: ("dct1", FORWARD),
    u.FFTW_REDFT10: ("dct2", FORWARD),
    u.FFTW_REDFT01: ("dct3", FORWARD),
    u.FFTW_REDFT11: ("dct4", FORWARD),
    u.FFTW_RODFT00: ("dst1", FORWARD),
    u.FFTW_RODFT10: ("dst2", FORWARD),
    u.FFTW_RODFT01: ("dst3", FORWARD),
    u.FFTW_RODFT11: ("dst4", FORWARD),
}


class _PlannedFFT:
    """A transform in one direction, with the arrays that it takes by default."""

    def __init__(
        self, step: PlanStep, direction: int, arrays: tuple[Any, Any], axes: Shape, normalization: float
    ) -> None:
        self._axes = axes
        self._step = step
        self._direction = direction
        self._normalization = normalization
        self.input_array, self.output_array = arrays

    def get_normalization(self) -> float:
        """Returns the factor that `normalize=True` applies."""
        return self._normalization

    def update_arrays(self, input_array: Any, output_array: Any) -> None:
        """Replaces the arrays that it takes by default."""
        self._check(input_array, output_array)
        self.input_array, self.output_array = input_array, output_array

    def __call__(
        self,
        input_array: Any = None,
        output_array: Any = None,
        implicit: bool = True,
        normalize: bool = False,
        **kw: Any,
    ) -> Any:
        """Transforms `input_array`, which it keeps, and returns `output_array`.

        Unless it is `implicit`, the call copies them into and out of the plan's own arrays. It always copies an input
        that has another type or other strides. The keywords `axes` and `s` may repeat those of the planner.
        """
        self._check_keywords(**kw)
        source = self.input_array if input_array is None else input_array
        target = self.output_array if output_array is None else output_array
        self._check(source, target)
        is_alike = (source.dtype, source.strides) == (self.input_array.dtype, self.input_array.strides)
        if not (implicit and is_alike) and source is not self.input_array:
            assign(self.input_array, source)
        result = target if implicit else self.output_array
        self._step.run(self._direction, source, result, normalize=False)
        if normalize:
            result *= self._normalization
        if result is not target:
            assign(target, result)
        return target

    def _check_keywords(self, axes: Any = None, s: Any = None, **others: Any) -> None:
        require(not others, f"a planned transform takes only implicit and normalize, and not {', '.join(others)}")
        shape = (self.input_array, self.output_array)[self._direction].shape
        lengths = tuple(shape[axis] for axis in self._axes)
        require(
            axes is None or axes_of(axes, len(shape)) == self._axes, f"the plan's axes are {self._axes}, not {axes}"
        )
        require(s is None or integers(s, "s") == lengths, f"the plan's lengths are {lengths}, not {s}")

    def _check(self, source: Any, target: Any) -> None:
        for what, given, own in (("the input", source, self.input_array), ("the output", target, self.output_array)):
            library_of(given, what)
            require(given.shape == own.shape, f"{what} has the shape {given.shape}, and the plan expects {own.shape}")


def _axis_kinds(kind: int | Sequence[int], axes: int, is_real: bool) -> tuple[list[Kind], int]:
    """Returns wefft's kinds and direction. FFTW's numbers mean other things where both arrays are real."""
    numbers = integers(kind, "kinds")
    require(len(numbers) in ((1, axes) if is_real else (1,)), f"there are {len(numbers)} kinds for {axes} axes")
    known = _REAL_KINDS if is_real else _COMPLEX_KINDS
    if is_real and u.FFTW_DHT in numbers:
        raise Unsupported("wefft has no Hartley transform; add and subtract the halves of FFTW_R2HC's result")
    require(known.keys() >= set(numbers), f"no transform of such arrays has the kind {kind}")
    kinds, directions = zip(*(known[number] for number in numbers), strict=True)
    if len(set(directions)) > 1:
        raise Unsupported("FFTW_HC2R cannot share a plan with other kinds; give those axes a plan of their own")
    if kinds == ("r2c",):
        kinds = ("c2c",) * (axes - 1) + kinds
    return list(kinds) * (axes // len(kinds)), directions[0]


def get_planned_FFT(
    input_array: Any,
    output_array: Any,
    axes: Sequence[int] = (-1,),
    kind: int | Sequence[int] = u.FFTW_FORWARD,
    threads: int = 1,
    flags: int | Sequence[int] = (u.FFTW_MEASURE,),
    normalization: float = 1.0,
) -> _PlannedFFT:
    """Plans the transform between two arrays of NumPy or CuPy. `threads` and `flags` are FFTW's, and have no effect."""
    library = library_of(input_array, "the input")
    library_of(output_array, "the output")
    given = [Form(shape_of(array.shape), floating_type(array.dtype)) for array in (input_array, output_array)]
    axes = axes_of(axes, input_array.ndim)
    kinds, direction = _axis_kinds(kind, len(axes), all(form.dtype.kind == "f" for form in given))
    space, spectrum = given[direction], given[1 - direction]
    expected = space
    if "r2c" in kinds:
        expected = Form(with_length(space.shape, axes[-1], space.shape[axes[-1]] // 2 + 1), complex_type(space.dtype))
    is_sound = spectrum == expected and (space.dtype.kind == "c") == (kinds[-1] == "c2c")
    arrays = " to ".join(f"{form.dtype} {form.shape}" for form in given)
    require(is_sound, f"the transform {kinds[-1]} along {axes} does not lead from {arrays}")
    step = serial_step(library, (space, spectrum), [AxisTransform(*pair) for pair in zip(axes, kinds, strict=True)])
    return _PlannedFFT(step, direction, (input_array, output_array), axes, normalization)


#: What `get_fftw_lib` returns for single and for double precision, by the letters of their complex types.
fftlib = {letter: SimpleNamespace(FFT=get_planned_FFT) for letter in "FD"}


def get_fftw_lib(dtype: DTypeLike) -> Any:
    """Returns None unless wefft has the precision of `dtype`. Otherwise the result's `FFT` is `get_planned_FFT`."""
    return fftlib.get(np.dtype(dtype).char.upper())
