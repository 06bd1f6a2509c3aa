"""The few operations that the transforms need from NumPy, CuPy and PyTorch. They are on the path of every call."""

from __future__ import annotations

import functools
import sys
from typing import Any, NamedTuple

import numpy as np

from .. import _libraries
from .._libraries import library_named, library_of, refuse_derivatives
from .._protocols import HOST
from .transform import NotServed

# A plan would copy a GPU's array with less through memory that it then keeps.
_GPU_ALIGNMENT = 16


class Source(NamedTuple):
    """All that a recipe depends on in an array."""

    shape: tuple[int, ...]
    #: The strides count bytes.
    strides: tuple[int, ...]
    #: The name of the floating type that SciPy gives its values.
    dtype: str
    #: Whether its memory has aligned numbers of just that type.
    is_plain: bool


@functools.lru_cache
def _floating_type(dtype: np.dtype[Any]) -> tuple[str, bool]:
    """Returns the type to compute in, and whether it is `dtype` itself."""
    if dtype.kind not in "fc":
        return "float64", False
    if np.finfo(dtype).bits > 64:
        raise NotServed(f"the array has the dtype {dtype.name}, and wefft computes in at most 64 bits; convert it")
    name = "float32" if dtype.itemsize == 2 else dtype.name
    return name, dtype == np.dtype(name)


class NumPy:
    out_of_memory: type[Exception] = MemoryError

    def take(self, x: Any) -> tuple[Any, int]:
        """Returns the array, and its GPU."""
        refuse_derivatives(x, "x")
        if hasattr(x, "__cuda_array_interface__") and not hasattr(x, "__array__"):
            raise TypeError(f"x is a {type(x).__name__} on a GPU; wrap it with cupy.asarray or torch.as_tensor")
        return np.asarray(x), HOST

    def describe(self, x: Any) -> Source:
        dtype, is_same = _floating_type(x.dtype)
        return Source(x.shape, x.strides, dtype, is_same and x.flags.aligned)

    def address(self, x: Any) -> int:
        return int(x.ctypes.data)

    def is_writable(self, x: Any) -> bool:
        return bool(x.flags.writeable)

    def empty(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Any:
        return np.empty(shape, dtype)

    def permute(self, x: Any, axes: tuple[int, ...]) -> Any:
        return x.transpose(axes)

    def fill(self, target: Any, x: Any, part: tuple[slice, ...]) -> None:
        """Copies the part that they have in common, and clears the rest of `target`."""
        x = x[part]
        if x.shape != target.shape:
            target[...] = 0
        target[part] = x

    def conjugate(self, x: Any) -> None:
        np.conjugate(x, out=x)

    def scale(self, x: Any, factor: float) -> None:
        x *= factor

    def current_stream(self, gpu: int) -> int:
        return 0

    def release_pool(self, gpu: int) -> None:
        """Gives back the memory that the library holds for its future arrays."""


class CuPy(NumPy):
    """CuPy works on the current GPU, which need not be the array's."""

    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]
        self._streams = library_named("cupy")

    def take(self, x: Any) -> tuple[Any, int]:
        # A subclass may index in its own way.
        plain = self._cupy.ndarray
        return x if type(x) is plain else plain(x.shape, x.dtype, x.data, x.strides), x.data.device_id

    def describe(self, x: Any) -> Source:
        dtype, is_same = _floating_type(x.dtype)
        return Source(x.shape, x.strides, dtype, is_same and x.data.ptr % _GPU_ALIGNMENT == 0)

    def address(self, x: Any) -> int:
        return int(x.data.ptr)

    def is_writable(self, x: Any) -> bool:
        return True

    def empty(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Any:
        with self._cupy.cuda.Device(gpu):
            return self._cupy.empty(shape, dtype)

    def fill(self, target: Any, x: Any, part: tuple[slice, ...]) -> None:
        with target.device:
            super().fill(target, x, part)

    def conjugate(self, x: Any) -> None:
        with x.device:
            self._cupy.conjugate(x, out=x)

    def scale(self, x: Any, factor: float) -> None:
        with x.device:
            super().scale(x, factor)

    def current_stream(self, gpu: int) -> int:
        return self._streams.current_stream(gpu)

    def release_pool(self, gpu: int) -> None:
        with self._cupy.cuda.Device(gpu):
            self._cupy.get_default_memory_pool().free_all_blocks()


class PyTorch(NumPy):
    def __init__(self) -> None:
        self._torch = torch = sys.modules["torch"]
        self._library = _libraries.PyTorch("torch")
        self._names = {getattr(torch, name): name for name in ("float32", "float64", "complex64", "complex128")}
        self.out_of_memory = torch.cuda.OutOfMemoryError

    def take(self, x: Any) -> tuple[Any, int]:
        self._library.refuse_derivative(x, "x")
        return x, self._library.gpu_of(x, "x")

    def describe(self, x: Any) -> Source:
        size = x.element_size()
        strides = tuple([size * stride for stride in x.stride()])
        dtype = self._names.get(x.dtype)
        if dtype is None:
            dtype = "complex64" if x.is_complex() else "float32" if x.is_floating_point() else "float64"
            return Source(tuple(x.shape), strides, dtype, False)
        is_aligned = x.data_ptr() % (_GPU_ALIGNMENT if x.is_cuda else size) == 0
        is_lazy = x.is_conj() or x.is_neg() or x._is_zerotensor()
        return Source(tuple(x.shape), strides, dtype, is_aligned and not is_lazy)

    def address(self, x: Any) -> int:
        return int(x.data_ptr())

    def is_writable(self, x: Any) -> bool:
        return not x.requires_grad

    def empty(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Any:
        device = "cpu" if gpu == HOST else self._torch.device("cuda", gpu)
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=device)

    def permute(self, x: Any, axes: tuple[int, ...]) -> Any:
        return x.permute(axes)

    def conjugate(self, x: Any) -> None:
        x.conj_physical_()

    def current_stream(self, gpu: int) -> int:
        return self._library.current_stream(gpu)

    def release_pool(self, gpu: int) -> None:
        self._torch.cuda.empty_cache()


@functools.cache
def _named(name: str) -> NumPy:
    return {"cupy": CuPy, "torch": PyTorch}.get(name, NumPy)()


def library_for(x: Any) -> NumPy:
    """NumPy converts whatever is neither CuPy's nor PyTorch's."""
    return _named(library_of(x).name)
