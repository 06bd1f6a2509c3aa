"""Finds the memory of any library's array, through DLPack and the array interfaces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._errors import BadRequest
from ._layout import dense_strides

#: This stands for the host where the number of a GPU is expected.
HOST = -1

_DLPACK_GPUS = (2, 13)  # CUDA, and its managed memory
_DLPACK_HOSTS = (1, 3)  # the CPU, and pinned memory
_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 5: "complex"}
_LEGACY_STREAM = 1


@dataclass(slots=True)
class Memory:
    """Where an array's values are, and when."""

    #: The memory stays valid while this object lives.
    owner: Any
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    #: The strides count bytes.
    strides: tuple[int, ...]
    gpu: int
    #: The stream on which the array's library works, if it says so.
    stream: int | None
    is_read_only: bool = False
    #: Whether wefft knows the library only through the protocols, and so not when it reuses freed memory.
    is_foreign: bool = False
    #: A stream of wefft's, which the library has made wait for the values.
    ready_on: int | None = None


def stream_number(handle: int) -> int:
    """The legacy default stream has two handles."""
    return 0 if handle == _LEGACY_STREAM else handle


def check_place(found: int, expected: int, what: str) -> None:
    if found != expected:
        places = ["in the host's memory" if gpu == HOST else f"on GPU {gpu}" for gpu in (found, expected)]
        remedy = "move it there, or use a HostPlan" if found == HOST else "move it there"
        raise BadRequest(f"{what} is {places[0]}, and is expected {places[1]}; {remedy}")


def _gpu_of(array: Any, expected: int, what: str) -> int:
    if hasattr(array, "__dlpack_device__"):
        kind, number = array.__dlpack_device__()
        if kind in _DLPACK_GPUS or kind in _DLPACK_HOSTS:
            return int(number) if kind in _DLPACK_GPUS else HOST
        raise BadRequest(f"{what} is neither on an NVIDIA GPU nor in the host's memory")
    if hasattr(array, "__array_interface__"):
        return HOST
    if hasattr(array, "__cuda_array_interface__"):
        return max(expected, 0)  # that interface does not say which
    raise TypeError(
        f"{what} is a {type(array).__name__}; expected an array of NumPy, CuPy or PyTorch, "
        "or one with DLPack or the CUDA array interface"
    )


def _capsule_of(array: Any, stream: int | None) -> Any:
    options = {} if stream is None else {"stream": stream}
    try:
        return array.__dlpack__(**options, max_version=(1, 0), copy=False)
    except TypeError:
        # This is how the standard tells a consumer to ask for the first version.
        return array.__dlpack__(**options)


def _has_read_only_buffer(array: Any) -> bool:
    try:
        return memoryview(array).readonly
    except (TypeError, ValueError, BufferError):
        return False


def _through_dlpack(array: Any, gpu: int, is_read_only: bool, what: str) -> Memory:
    ready_on = None if gpu == HOST else _core.idle_stream(gpu)
    try:
        capsule = _capsule_of(array, ready_on)
    except (BufferError, RuntimeError) as error:
        raise BadRequest(f"{what}, a {type(array).__name__}, does not export itself through DLPack: {error}") from error
    exported = _core.read_capsule(capsule)
    if exported is None:
        raise BadRequest(f"{what}, a {type(array).__name__}, gives no capsule of DLPack 0 or 1")
    size, shape = exported.element_bits // 8, tuple(exported.shape)
    name = f"{_DLPACK_KINDS.get(exported.type_code)}{exported.element_bits}"
    return Memory(
        (array, capsule),
        exported.address,
        np.dtype(name if name in np.sctypeDict else f"V{size}"),
        shape,
        tuple(size * stride for stride in exported.strides) or dense_strides(shape, size),
        gpu,
        stream=None,
        # The first version of DLPack has no flag for it.
        is_read_only=is_read_only or exported.is_read_only or (gpu == HOST and _has_read_only_buffer(array)),
        is_foreign=True,
        ready_on=ready_on,
    )


def foreign_memory(array: Any, expected_gpu: int, what: str) -> Memory:
    gpu = _gpu_of(array, expected_gpu, what)
    interface = getattr(array, "__array_interface__" if gpu == HOST else "__cuda_array_interface__", None) or {}
    if interface.get("mask") is not None:
        raise BadRequest(f"{what} has a mask; give its values alone")
    if gpu == HOST and interface:
        view = np.asarray(array)
        return Memory(view, view.ctypes.data, view.dtype, view.shape, view.strides, gpu, None, not view.flags.writeable)
    address, is_read_only = interface.get("data", (0, False))
    stream = interface.get("stream")
    # An interface that names no stream does not wait for the values, as JAX's shows.
    if not interface or (stream is None and hasattr(array, "__dlpack__")):
        return _through_dlpack(array, gpu, is_read_only, what)
    dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    strides = tuple(interface.get("strides") or dense_strides(shape, dtype.itemsize))
    stream = None if stream is None else stream_number(stream)
    return Memory((array, interface), int(address), dtype, shape, strides, gpu, stream, is_read_only, is_foreign=True)
