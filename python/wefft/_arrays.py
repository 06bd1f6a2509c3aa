"""Takes the caller's arrays as they are, through the array interfaces and DLPack, and checks them against layouts."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _core
from ._checks import unsigned
from ._errors import BadRequest
from ._layout import Layout, dense_strides
from ._libraries import library_of

_DLPACK_GPUS = (2, 13)  # CUDA, and its managed memory
_DLPACK_HOSTS = (1, 3)  # the CPU, and pinned memory
_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 5: "complex"}
_LEGACY_STREAM = 1


def _place(gpu: int) -> str:
    return "in the host's memory" if gpu < 0 else f"on GPU {gpu}"


def gpu_of(array: Any, what: str, expected: int = 0) -> int:
    """Returns the GPU that has the array, or -1 for the host."""
    if hasattr(array, "__dlpack_device__"):
        kind, number = array.__dlpack_device__()
        if kind in _DLPACK_GPUS or kind in _DLPACK_HOSTS:
            return int(number) if kind in _DLPACK_GPUS else -1
        raise BadRequest(f"{what} is neither on an NVIDIA GPU nor in the host's memory")
    if hasattr(array, "__array_interface__"):
        return -1
    if hasattr(array, "__cuda_array_interface__"):
        return max(expected, 0)  # that interface does not say which
    raise TypeError(
        f"{what} is a {type(array).__name__}; expected an array of NumPy, CuPy or PyTorch, "
        "or one with DLPack or the CUDA array interface"
    )


def _interface_from_dlpack(array: Any, what: str) -> dict[str, Any]:
    exported = _core.export_of(array)
    if exported is None:
        raise BadRequest(f"{what}, a {type(array).__name__}, does not export itself through DLPack")
    size = exported.element_bytes
    name = f"{_DLPACK_KINDS.get(exported.type_code)}{8 * size}"
    return {
        "data": (exported.address, not exported.is_writable),
        "shape": tuple(exported.shape),
        "strides": tuple(size * stride for stride in exported.strides),
        "typestr": np.dtype(name if name in np.sctypeDict else f"V{size}").str,
        "owner": exported,
    }


def interface_of(array: Any, gpu: int, what: str) -> dict[str, Any]:
    """Returns the array interface of an array that must be on `gpu`. Keep it while the address is in use."""
    library_of(array).check(array, what)
    found = gpu_of(array, what, gpu)
    interface = getattr(array, "__array_interface__" if found < 0 else "__cuda_array_interface__", None)
    if interface is None or not isinstance(interface.get("data"), tuple):
        interface = _interface_from_dlpack(array, what)
    if found != gpu and 0 not in interface["shape"]:
        remedy = "; move it there, or use a HostPlan" if found < 0 else "; move it there"
        raise BadRequest(f"{what} is {_place(found)}, and is expected {_place(gpu)}{remedy}")
    if interface.get("mask") is not None:
        raise BadRequest(f"{what} has a mask; give its values alone")
    return interface


def _check_type(array: Any, typestr: str, layout: Layout, what: str) -> None:
    dtype = np.dtype(typestr)
    name = getattr(array, "dtype", dtype) if dtype.kind == "V" else dtype.name
    if not layout._holds_bits:
        order = "" if dtype.isnative else " in the other byte order"
        raise BadRequest(f"{what} has the dtype {name}{order}, and the plan expects {layout.dtype.name}")
    if dtype.itemsize != layout.dtype.itemsize:
        raise BadRequest(f"{what} has the dtype {name}, and the plan moves {layout.dtype.itemsize} plain bytes")


def _check_shape(shape: tuple[int, ...], strides: tuple[int, ...] | None, layout: Layout, what: str) -> None:
    strides = strides or dense_strides(shape, layout.dtype.itemsize)
    if layout.batch == 1 and shape == (1, *layout.shape):
        shape, strides = shape[1:], strides[1:]
    if shape != layout.shape:
        raise BadRequest(f"{what} has the shape {shape}, and the plan expects {layout.shape}")
    differ = (length > 1 and a != b for length, a, b in zip(shape, strides, layout.strides, strict=True))
    if 0 not in shape and any(differ):
        raise BadRequest(
            f"{what} has the strides {strides} in bytes, and the plan expects {layout.strides}; "
            "copy it into an array that the plan makes, or give the problem's Storage its order, "
            "or its strides in elements"
        )


def address_in(
    array: Any, interface: dict[str, Any], layout: Layout, is_written: bool, what: str, has_room: bool = False
) -> int:
    """Returns the address of an array with that interface, if it is as the layout says."""
    if interface["typestr"] != layout._typestr:
        _check_type(array, interface["typestr"], layout, what)
    shape, strides = interface["shape"], interface.get("strides")
    if shape != layout.shape or not (layout._is_dense if strides is None else strides == layout.strides):
        _check_shape(tuple(shape), strides and tuple(strides), layout, what)
    address, is_read_only = interface["data"]
    if is_written and is_read_only and layout._span > 0:
        raise BadRequest(f"{what} is read-only, and the plan writes it")
    if layout._span < layout.nbytes and not has_room and not library_of(array).has_own_room(array, layout.nbytes):
        raise BadRequest(
            f"{what} needs room for {layout.nbytes} bytes, which is more than its own {layout._span}; "
            "put its values into an array from make_input or make_output, or in place give your views of both sides"
        )
    if is_written:
        library_of(array).note_change(array)
    return int(address)


def stream_of(array: Any, interface: dict[str, Any], gpu: int) -> int:
    """Returns the stream on which the array's library is working."""
    if gpu < 0:
        return 0
    stream = library_of(array).current_stream(gpu)
    if stream is None:
        stream = interface.get("stream") or 0
    return 0 if stream == _LEGACY_STREAM else stream


def stream_address(stream: Any) -> int:
    """Returns the handle of a stream of CuPy or PyTorch, of one with `__cuda_stream__`, or the number itself."""
    for name in ("ptr", "cuda_stream"):
        stream = getattr(stream, name, stream)
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    return unsigned(stream, "the stream, or its handle,")
