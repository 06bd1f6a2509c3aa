"""Moves values between arrays of NumPy and CuPy, of any strides and types."""

from __future__ import annotations

import importlib
import sys
from typing import Any, NamedTuple

import numpy as np

from .. import Unsupported, _libraries, gpu_count
from ._checks import Shape


class Form(NamedTuple):
    """The shape and type of one process's array."""

    shape: Shape
    dtype: np.dtype[Any]


def import_cupy() -> Any:
    if gpu_count() == 0:
        raise Unsupported("CuPy's arrays need a GPU, and this process has none; leave the backend as it is by default")
    try:
        return importlib.import_module("cupy")
    except ImportError as error:
        raise Unsupported(f"arrays on a GPU need CuPy ({error}); install it") from error


def is_cupy(array: Any) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(array, cupy.ndarray)


def library_of(array: Any, what: str) -> Any:
    if isinstance(array, np.ndarray):
        return np
    if is_cupy(array):
        return sys.modules["cupy"]
    raise TypeError(f"{what} is a {type(array).__name__}; expected an array of NumPy or CuPy")


def on_host(values: Any) -> Any:
    """Returns them as a NumPy array."""
    if not is_cupy(values):
        return np.asarray(values)
    copy = np.empty(values.shape, values.dtype)
    assign(copy, values)
    return copy


def is_dense(array: Any, form: Form) -> bool:
    return bool(array.shape == form.shape and array.dtype == form.dtype and array.flags.c_contiguous)


def _is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__cuda_array_interface__")


def _assign_foreign(target: Any, source: Any) -> None:
    """`cupy.asarray` does not wait for another library's work, and that library does not wait for the copy."""
    cupy, gpu = sys.modules["cupy"], target.data.device_id
    memory = _libraries.library_of(source).memory_of(source, gpu, "the input")
    cupy.cuda.Device(memory.gpu).synchronize()
    target[...] = cupy.asarray(source)
    cupy.cuda.get_current_stream().synchronize()


def assign(target: Any, source: Any) -> None:
    """Does `target[...] = source`, also between the host and a GPU."""
    form = Form(target.shape, target.dtype)
    if is_cupy(target):
        with target.device:
            if isinstance(source, np.ndarray) and is_dense(source, form) and is_dense(target, form):
                target.set(np.asarray(source))
            elif is_cupy(source) or not _is_on_gpu(source):
                target[...] = sys.modules["cupy"].asarray(source)
            else:
                _assign_foreign(target, source)
    elif not is_cupy(source):
        target[...] = source
    else:
        # Each GPU has its own current stream, on which the values were computed.
        with source.device:
            if is_dense(source, form) and target.flags.carray:
                source.get(out=np.asarray(target))
            else:
                target[...] = source.get()
