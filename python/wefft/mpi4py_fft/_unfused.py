"""Steps that are not part of a fused plan: a caller's own functions, and the exchanges beside them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ._arrays import Form, assign, library_of
from ._backends import Backend, Pair
from ._checks import Shape, complex_type, require, with_length
from ._step import FORWARD
from .fftw import aligned_like, flag_dict
from .pencil import Transfer


class BoundPair(NamedTuple):
    """Two functions that transform between two arrays, without scaling."""

    space: Any
    spectrum: Any
    forward: Callable[..., Any]
    backward: Callable[..., Any]
    normalization: float


def _flag(options: Mapping[str, Any], key: str, default: str) -> int:
    name = options.get(key, default)
    require(name in flag_dict, f"{key} is {name!r}; choose one of FFTW's flags, such as {default!r}")
    return int(flag_dict[name])


def _lengths(space: Any, axes: Shape) -> Shape:
    return tuple(space.shape[axis] for axis in axes)


def bind_planners(pair: Pair, space: Any, axes: Shape, options: Mapping[str, Any]) -> BoundPair:
    space = aligned_like(space, fill=0)
    flags = (_flag(options, "planner_effort", "FFTW_MEASURE"), _flag(options, "overwrite_input", "FFTW_DESTROY_INPUT"))
    keywords = {"s": _lengths(space, axes), "axes": axes, "threads": options.get("threads", 1), "flags": flags}
    forward = pair[0](space, **keywords)
    is_plan = hasattr(forward, "output_array")
    require(is_plan, "with the backend 'fftw', transforms must return plans; for plain functions choose 'numpy'")
    backward = pair[1](forward.output_array, output_array=space, **keywords)
    return BoundPair(space, forward.output_array, forward, backward, forward.get_normalization())


def bind_pyfftw_builders(pair: Pair, space: Any, axes: Shape, options: Mapping[str, Any]) -> BoundPair:
    keywords = {"s": _lengths(space, axes), "axes": axes, **options}
    forward_plan = pair[0](space, **keywords)
    spectrum = forward_plan.output_array
    backward_plan = pair[1](spectrum.copy(), **keywords)
    return BoundPair(
        space,
        spectrum,
        lambda **more: assign(spectrum, forward_plan(space, **more)),
        lambda **more: assign(space, backward_plan(spectrum, normalise_idft=False, **more)),
        1 / math.prod(_lengths(space, axes)),
    )


def bind_functions(pair: Pair, space: Any, axes: Shape, backend: Backend) -> BoundPair:
    keywords = {backend.lengths_keyword: _lengths(space, axes), "axes": axes}
    points = math.prod(_lengths(space, axes))
    # Only a call tells the shape and the type of the result.
    sample = pair[0](space, **keywords)
    library_of(sample, "the result of a function in transforms")
    spectrum = backend.library.empty(
        sample.shape, complex_type(space.dtype) if backend.stores_complex else sample.dtype
    )

    def forward(**more: Any) -> None:
        assign(spectrum, pair[0](space, **{**keywords, **backend.forward_keywords, **more}))

    def backward(**more: Any) -> None:
        assign(space, pair[1](spectrum, **{**keywords, **backend.backward_keywords, **more}))
        if backend.backward_is_scaled:
            space[...] *= points

    return BoundPair(space, spectrum, forward, backward, 1 / points)


def _truncate(padded: Any, kept: Any, is_half: bool) -> None:
    """Keeps the lowest modes along the first axis."""
    modes = len(kept)
    head = modes if is_half else modes // 2 + 1
    kept[:head] = padded[:head]
    if not is_half:
        kept[head:] = padded[len(padded) - (modes - head) :]
    if modes % 2 == 0:
        last = slice(head - 1, head)
        kept[last] = 2 * padded[last].real if is_half else padded[last] + padded[1 - head :][:1]


def _pad(kept: Any, padded: Any, is_half: bool) -> None:
    modes = len(kept)
    head = modes if is_half else modes // 2 + 1
    padded[:head] = kept[:head]
    padded[head:] = 0
    if not is_half:
        padded[len(padded) - (modes - head) :] = kept[head:]
    if modes % 2 == 0:
        last = slice(head - 1, head)
        padded[last] = (kept[last].real if is_half else kept[last]) / 2
        if not is_half:
            padded[1 - head :][:1] = padded[last]


def _delivered(result: Any, target: Any) -> Any:
    if target is None:
        return result
    assign(target, result)
    return target


class FunctionStep:
    """If `modes` is given, the spectrum keeps only so many along `axis`."""

    def __init__(self, pair: BoundPair, axis: int, modes: int | None, is_half: bool) -> None:
        self._pair = pair
        self._axis = axis
        self._is_half = is_half
        self._kept = spectrum = pair.spectrum
        if modes is not None:
            shape = with_length(spectrum.shape, axis, modes)
            self._kept = library_of(spectrum, "the spectrum").empty(shape, spectrum.dtype)
        self.output = Form(self._kept.shape, self._kept.dtype)

    def run(self, direction: int, source: Any, target: Any, normalize: bool, **keywords: Any) -> Any:
        pair, is_padded = self._pair, self._kept is not self._pair.spectrum
        padded, kept = (array.swapaxes(0, self._axis) for array in (pair.spectrum, self._kept))
        if direction == FORWARD:
            assign(pair.space, source)
            pair.forward(**keywords)
            if is_padded:
                _truncate(padded, kept, self._is_half)
        else:
            assign(self._kept, source)
            if is_padded:
                _pad(kept, padded, self._is_half)
            pair.backward(**keywords)
        result = self._kept if direction == FORWARD else pair.space
        if normalize:
            result *= pair.normalization
        return _delivered(result, target)


class TransferStep:
    def __init__(self, transfer: Transfer, library: Any) -> None:
        self._transfer = transfer
        self._library = library

    def run(self, direction: int, source: Any, target: Any, normalize: bool, **keywords: Any) -> Any:
        transfer, library = self._transfer, self._library
        shapes = (transfer.subshapeA, transfer.subshapeB)
        # A plan leaves its result on the GPU, also for a caller of NumPy's.
        if not isinstance(source, library.ndarray) or source.dtype != transfer.dtype:
            source = _delivered(source, library.empty(shapes[direction], transfer.dtype))
        result = library.empty(shapes[1 - direction], transfer.dtype)
        (transfer.forward if direction == FORWARD else transfer.backward)(source, result)
        return _delivered(result, target)
