"""Distributed arrays on GPUs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cupy
from numpy.typing import DTypeLike

from ._distributed import Distributed, local_part

__all__ = ["DistArrayCuPy"]


class DistArrayCuPy(Distributed, cupy.ndarray):  # type: ignore[misc]
    """A `DistArray` that is a CuPy array, on the current GPU or in the memory of `memptr`. Collective."""

    _plain = cupy.ndarray

    def __new__(
        cls,
        global_shape: Sequence[int],
        subcomm: Sequence[Any] | None = None,
        val: complex | None = None,
        dtype: DTypeLike = float,
        memptr: Any = None,
        strides: Sequence[int] | None = None,
        alignment: int | None = None,
        rank: int = 0,
    ) -> DistArrayCuPy:
        shape, pencil = local_part(global_shape, subcomm, alignment, rank)
        array: DistArrayCuPy = cupy.ndarray.__new__(cls, shape, dtype=dtype, memptr=memptr, strides=strides)
        array._place(pencil, rank, val if memptr is None else None)
        return array

    def get(self, *args: Any, **kwargs: Any) -> Any:
        """With an index for each axis it is `DistArray.get`. Otherwise it is CuPy's, and copies this part."""
        if "gslice" in kwargs or (args and isinstance(args[0], tuple | list)):
            return Distributed.get(self, *args, **kwargs)
        return self.v.get(*args, **kwargs)

    def asnumpy(self) -> Any:
        """Returns a copy of this process's part in the host's memory."""
        return self.v.get()

    def copy(self, order: str = "C") -> Any:
        """Returns a copy that is distributed too, as NumPy's is and CuPy's own is not."""
        duplicate = self.v.copy(order).view(type=type(self))
        duplicate.__array_finalize__(self)
        return duplicate
