"""Distributed transforms."""

from __future__ import annotations

import functools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import DTypeLike

from ._arrays import is_cupy
from ._backends import Pair, backend_named
from ._checks import Shape, floating_type, require, shape_of, with_length
from ._distributed import Distributed
from ._fusion import Stage, steps_for
from ._grid import axis_groups, collapsed, sides_for
from ._meetings import refused_by_all
from ._padding import factors_of
from ._step import BACKWARD, FORWARD
from ._transform import Route, Transform
from .libfft import FFT
from .pencil import Pencil, Subcomm

__all__ = ["PFFT", "Transform"]

_COMM_BACKENDS = ("MPI", "NCCL", "customMPI")


def _padded(shape: Shape, factors: Sequence[float], groups: Sequence[Shape]) -> tuple[Shape, list[float]]:
    """Returns the padded shape, and the factors that lead to it exactly. Axes in larger groups do not grow."""
    lengths, exact = list(shape), list(factors)
    for axis in (group[0] for group in groups if len(group) == 1):
        lengths[axis] = math.floor(shape[axis] * factors[axis])
        exact[axis] = lengths[axis] / shape[axis]
    return tuple(lengths), exact


def _stages(
    pencil: Pencil, dtype: np.dtype[Any], groups: Sequence[Shape], make_fft: Callable[[Shape, Shape, Any], FFT]
) -> list[Stage]:
    stages: list[Stage] = []
    for group in reversed(groups):
        before = pencil.pencil(group[-1])
        transfer = pencil.transfer(before, dtype) if stages else None
        fft = make_fft(before.subshape, group, dtype)
        subshape, dtype = fft._output
        pencil = Pencil(before.subcomm, with_length(before.shape, before.axis, subshape[before.axis]), before.axis)
        stages.append(Stage(transfer, before, fft, pencil))
    return stages


class PFFT:
    """The transform of an array that the processes of `comm`, a communicator or a `Subcomm`, share. Collective.

    `axes` are transformed from the last to the first, and an entry may be a group of them. The first transform of real
    numbers halves its axis, unless `transforms` maps that group to a forward and a backward function. `grid` has the
    processes along each axis, and MPI chooses sides that are not positive. `padding` has a factor for each axis, by
    which the input is longer than `shape`. `collapse` joins groups that the input holds whole. A `darray` gives the
    shape, the type and the grid instead.

    With the `backend` "cupy" or "cupyx-scipy", or a `darray` of CuPy's, its arrays are CuPy's, on the current GPU.
    wefft chooses the transport, whatever `comm_backend` says. `forward` and `backward` plan at their first call.
    """

    def __init__(
        self,
        comm: Any,
        shape: Sequence[int] | None = None,
        axes: Any = None,
        dtype: DTypeLike = float,
        grid: Sequence[int] | None = None,
        padding: float | Sequence[float] = False,
        collapse: bool = False,
        backend: str = "fftw",
        transforms: Mapping[Any, Pair] | None = None,
        darray: Any = None,
        comm_backend: str = "MPI",
        *,
        slab: bool | int | None = False,
        **kw: Any,
    ) -> None:
        given = darray._pencil.subcomm if isinstance(darray, Distributed) else comm
        with refused_by_all(given if isinstance(given, tuple) else [given]):
            require(
                comm_backend in _COMM_BACKENDS, f"comm_backend is {comm_backend!r}, and not one of {_COMM_BACKENDS}"
            )
            require(shape is not None or darray is not None, "give a shape, or a darray")
            require(darray is None or isinstance(darray, Distributed), "darray must be a DistArray")
            if is_cupy(darray) and not backend_named(backend).on_gpu:
                backend = "cupy"
            self._library = backend_named(backend).library
            lengths = shape_of(darray._pencil.shape if shape is None else shape)
            require(len(lengths) >= 2, f"the shape {lengths} has one axis; use wefft.Plan, which can split it")
            dtype = floating_type(dtype if darray is None else darray.dtype)
            if axes is None:
                last = -1 if darray is None else darray.alignment
                axes = [(last + 1 + turn) % len(lengths) for turn in range(len(lengths))]
            groups = axis_groups(axes, len(lengths))
            factors = factors_of(padding, len(lengths))
            sides = None
            if darray is None:
                lengths, factors = _padded(lengths, factors, groups)
                sides = sides_for(comm, len(lengths), groups[-1], grid, slab)

        self.subcomm: tuple[MPI.Comm, ...] = given if sides is None else Subcomm(comm, sides)
        with refused_by_all(self.subcomm):
            first = Pencil(self.subcomm, lengths, groups[-1][-1])
            is_whole = all(first.subcomm[axis].size == 1 for axis in groups[-1])
            require(is_whole, f"the grid splits one of the axes {groups[-1]}, which must be whole")
            self.collapse = collapse
            self.axes = tuple(collapsed(groups, first.subcomm) if collapse else groups)

            make_fft = functools.partial(FFT, padding=factors, backend=backend, transforms=transforms, **kw)
            stages = _stages(first, dtype, self.axes, make_fft)
        for stage in stages:
            if stage.split_axes:
                message = f"the grid splits the axes {stage.split_axes} of the group {tuple(stage.fft.axes)}"
                warnings.warn(f"{message}, so each process transforms only its own part of them", stacklevel=2)
        self.xfftn = [stage.fft for stage in stages]
        self.transfer = [stage.transfer for stage in stages if stage.transfer is not None]
        self.pencil = [first, stages[-1].after]
        self._route = Route(
            [end for fft in self.xfftn for end in fft._route.ends],
            steps_for(stages, self._library),
            all(fft._route.takes_keywords for fft in self.xfftn),
        )
        self.forward = Transform(self._route, FORWARD, self.pencil)
        self.backward = Transform(self._route, BACKWARD, self.pencil)

    def destroy(self) -> None:
        """Frees the plans, and the communicators unless they are a `darray`'s. Collective."""
        self._route.release()
        if isinstance(self.subcomm, Subcomm):
            self.subcomm.destroy()

    @property
    def dimensions(self) -> int:
        """The number of axes."""
        return len(self.global_shape())

    def shape(self, forward_output: bool = True) -> Shape:
        """Returns that of this process's part of the forward transform's output, or of its input."""
        return self.pencil[bool(forward_output)].subshape

    def local_slice(self, forward_output: bool = True) -> tuple[slice, ...]:
        """Returns the index of that part in the whole array."""
        return self.pencil[bool(forward_output)]._slices()

    def global_shape(self, forward_output: bool = False) -> Shape:
        """Returns that of the whole input, with its padding, or of the whole output."""
        return self.pencil[bool(forward_output)].shape

    def dtype(self, forward_output: bool = False) -> np.dtype[Any]:
        """Returns that of the input, or of the output."""
        return self._route.ends[bool(forward_output)].form.dtype
