"""Distributed arrays."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._distributed import Distributed, local_part
from .mpifft import PFFT

__all__ = ["DistArray", "Function", "newDistArray"]


class DistArray(Distributed, np.ndarray):  # type: ignore[type-arg]
    """A NumPy array that is this process's part of one of `global_shape`. Collective.

    `subcomm` has, for each axis after the first `rank`, a communicator or a number of the processes of MPI_COMM_WORLD,
    where MPI chooses for 0. `alignment` is the one of those axes that is whole; by default, the last that can be.
    It has the memory of `buffer`, or else its own, which `val` fills.
    """

    _plain = np.ndarray

    def __new__(
        cls,
        global_shape: Sequence[int],
        subcomm: Sequence[Any] | None = None,
        val: complex | None = None,
        dtype: DTypeLike = float,
        buffer: Any = None,
        alignment: int | None = None,
        rank: int = 0,
    ) -> DistArray:
        shape, pencil = local_part(global_shape, subcomm, alignment, rank)
        array: DistArray = np.ndarray.__new__(cls, shape, dtype, buffer)
        array._place(pencil, rank, val if buffer is None else None)
        return array


def newDistArray(
    pfft: PFFT, forward_output: bool = True, val: complex | None = 0, rank: int = 0, view: bool = False
) -> Any:
    """Returns an array for the output of `pfft.forward`, or for its input, in the transform's library.

    A tensor of `rank` has so many more axes, each with a component for each axis. With `view` it is a plain array.
    """
    if not isinstance(pfft, PFFT):
        raise TypeError(f"expected a PFFT of wefft.mpi4py_fft, and got {type(pfft).__name__}")
    make: Any = DistArray
    if pfft._library is not np:
        from .distarrayCuPy import DistArrayCuPy

        make = DistArrayCuPy
    pencil = pfft.pencil[bool(forward_output)]
    shape = (pfft.dimensions,) * rank + pencil.shape
    array = make(shape, pencil.subcomm, val, pfft.dtype(forward_output), alignment=pencil.axis, rank=rank)
    return array.v if view else array


def Function(*args: Any, **kwargs: Any) -> Any:
    """The former name of `newDistArray`, where `tensor` asked for a vector."""
    warnings.warn("Function is the former name of newDistArray; use that", FutureWarning, stacklevel=2)
    if "tensor" in kwargs:
        del kwargs["tensor"]
        kwargs["rank"] = 1
    return newDistArray(*args, **kwargs)
