"""Transforms of one process's array, in both directions and with padding."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import DTypeLike

from .._problem import Kind
from ._arrays import Form
from ._backends import Pair, are_planners, backend_named, kind_of
from ._checks import axes_of, complex_type, floating_type, require, shape_of, with_length
from ._own_array import OwnArray
from ._padding import factors_of, length_with_same_modes
from ._plan_step import AxisTransform, serial_step
from ._step import BACKWARD, FORWARD, Step
from ._transform import Route, SerialTransform
from ._unfused import FunctionStep, bind_functions, bind_planners, bind_pyfftw_builders
from .fftw import dct_type, dst_type, get_normalization

__all__ = ["FFT"]

#: The keywords of FFTW and pyFFTW that change only how they compute.
_PLANNING_KEYWORDS = {
    "auto_align_input",
    "auto_contiguous",
    "avoid_copy",
    "overwrite_input",
    "planner_effort",
    "threads",
}


def _pair_for(transforms: Mapping[Any, Pair] | None, axes: tuple[int, ...]) -> Pair | None:
    require(transforms is None or isinstance(transforms, Mapping), "transforms must map tuples of axes to functions")
    pair = (transforms or {}).get(axes)
    is_pair = isinstance(pair, Sequence) and len(pair) == 2 and all(callable(function) for function in pair)
    require(pair is None or is_pair, f"the transforms of {axes} must be a forward and a backward function")
    return pair


class FFT:
    """Transforms `axes` of an array of `shape`, which includes the padding. The arguments are as for a `PFFT`."""

    def __init__(
        self,
        shape: int | Sequence[int],
        axes: int | Sequence[int] | None = None,
        dtype: DTypeLike = float,
        padding: float | Sequence[float] = False,
        backend: str = "fftw",
        transforms: Mapping[Any, Pair] | None = None,
        **kw: Any,
    ) -> None:
        self._input = Form(shape_of(shape), floating_type(dtype))
        self.shape, self.dtype = list(self._input.shape), self._input.dtype
        self.axes = list(axes_of(range(len(self.shape)) if axes is None else axes, len(self.shape)))
        self.backend = backend
        self._backend = backend_named(backend)
        self.real_transform = self.dtype.kind == "f" and self._backend.halves
        self.padding = padding
        self.padding_factor = factors_of(padding, len(self.shape))[self.axes[-1]]
        unpadded = round(self.shape[self.axes[-1]] / self.padding_factor)
        is_padded = unpadded < self.shape[self.axes[-1]]
        require(unpadded >= 1, f"padding by {self.padding_factor} leaves no mode of the shape {self._input.shape}")
        require(not is_padded or len(self.axes) == 1, f"the axes {self.axes} are padded; do not group or collapse them")

        pair = _pair_for(transforms, tuple(self.axes))
        kind = kind_of(pair) if pair else "r2c" if self.real_transform else "c2c"
        takes_real = kind not in (None, "c2c")
        require(self.dtype.kind == "f" or not takes_real, f"the transform {kind} of {self.axes} gets complex numbers")
        #: What a fused plan does in its place, if one can.
        self._fused: list[AxisTransform] = []
        self._step: Step
        # Other kinds are padded by the rule for the usual one, which no plan follows.
        is_usual = kind == ("r2c" if self.real_transform else "c2c")
        if pair and (kind is None or (is_padded and not is_usual)):
            self._call_functions(pair, unpadded if is_padded else None, kw)
        elif kind is not None:
            self._use_plan(kind, unpadded if is_padded else None)

        # Only pyFFTW's builders are given keywords of their own.
        unknown = sorted(kw.keys() - _PLANNING_KEYWORDS)
        is_built = backend == "pyfftw" and not self._fused
        require(is_built or not unknown, f"wefft has no use for the keyword(s) {', '.join(unknown)}; leave them out")
        arrays = [OwnArray(self._backend.library, form) for form in (self._input, self._output)]
        self._route = Route(arrays, [self._step], takes_keywords=not self._fused)
        self.forward = SerialTransform(self._route, FORWARD)
        self.backward = SerialTransform(self._route, BACKWARD)

    def _use_plan(self, kind: Kind, unpadded: int | None) -> None:
        shape, dtype = self._input
        last = self.axes[-1]
        modes = unpadded or shape[last]
        if kind == "r2c":
            modes = modes // 2 + 1
            unpadded = unpadded and length_with_same_modes(modes)
        self._fused = [AxisTransform(axis, "c2c" if kind == "r2c" else kind) for axis in self.axes[:-1]]
        self._fused.append(AxisTransform(last, kind, unpadded))
        is_fourier = kind in ("r2c", "c2c")
        self._output = Form(with_length(shape, last, modes), complex_type(dtype) if is_fourier else dtype)
        self._step = serial_step(self._backend.library, (self._input, self._output), self._fused)
        if is_fourier:
            self.M = 1 / math.prod(shape[axis] for axis in self.axes)
        else:
            self.M = get_normalization((dct_type if kind[:3] == "dct" else dst_type)[int(kind[3])], shape, self.axes)

    def _call_functions(self, pair: Pair, unpadded: int | None, options: Mapping[str, Any]) -> None:
        space, axes = self._backend.library.zeros(*self._input), tuple(self.axes)
        if self.backend == "fftw" or are_planners(pair):
            bound = bind_planners(pair, space, axes, options)
        elif self.backend == "pyfftw":
            bound = bind_pyfftw_builders(pair, space, axes, options)
        else:
            bound = bind_functions(pair, space, axes, self._backend)
        modes = unpadded // 2 + 1 if unpadded and self.real_transform else unpadded
        self._step = step = FunctionStep(bound, axes[-1], modes, self.real_transform)
        self._output = step.output
        self.M = bound.normalization
        is_sound = with_length(step.output.shape, axes[-1], 0) == with_length(self._input.shape, axes[-1], 0)
        require(is_sound, f"a function makes {step.output.shape} of {space.shape}; only axis {axes[-1]} may change")
