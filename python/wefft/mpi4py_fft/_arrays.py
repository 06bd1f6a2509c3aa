"""Moves values between arrays of NumPy and CuPy, of any strides and types."""

from __future__ import annotations

import importlib
import sys
from typing import Any, NamedTuple

import numpy as np

from .. import Unsupported, gpu_count
from ._checks import Shape


class Form(NamedTuple):
    """Of one process's array."""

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


def is_dense(array: Any, form: Form) -> bool:
    return bool(array.shape == form.shape and array.dtype == form.dtype and array.flags.c_contiguous)


def assign(target: Any, source: Any) -> None:
    """Does `target[...] = source`, also between the host and a GPU."""
    form = Form(target.shape, target.dtype)
    if is_cupy(target):
        with target.device:
            if isinstance(source, np.ndarray) and is_dense(source, form) and is_dense(target, form):
                target.set(np.asarray(source))
            else:
                target[...] = sys.modules["cupy"].asarray(source)
    elif not is_cupy(source):
        target[...] = source
    else:
        # Each GPU has its own current stream, on which the values were computed.
        with source.device:
            if is_dense(source, form) and target.flags.carray:
                source.get(out=np.asarray(target))
            else:
                target[...] = source.get()
