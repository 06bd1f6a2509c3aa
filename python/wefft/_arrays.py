"""Takes the caller's arrays as they are, and checks them against layouts."""

from __future__ import annotations

from typing import Any

from ._errors import BadRequest
from ._layout import Layout
from ._libraries import Library
from ._protocols import Memory, check_place


def memory_on(gpu: int, library: Library, array: Any, what: str) -> Memory:
    """Returns that of an array which must be on `gpu`. Keep it while the address is in use."""
    memory = library.memory_of(array, gpu, what)
    if memory.gpu == gpu:
        return memory
    if 0 not in memory.shape:
        check_place(memory.gpu, gpu, what)
    # An array without points may be anywhere, and has no work to wait for.
    memory.stream = memory.ready_on = None
    return memory


def _check_type(array: Any, memory: Memory, layout: Layout, what: str) -> None:
    dtype = memory.dtype
    name = getattr(array, "dtype", dtype) if dtype.kind == "V" else dtype.name
    if not layout._holds_bits:
        order = "" if dtype.isnative else " in the other byte order"
        raise BadRequest(f"{what} has the dtype {name}{order}, and the plan expects {layout.dtype.name}")
    if dtype.itemsize != layout.dtype.itemsize:
        raise BadRequest(f"{what} has the dtype {name}, and the plan moves {layout.dtype.itemsize} plain bytes")


def _check_shape(shape: tuple[int, ...], strides: tuple[int, ...], layout: Layout, what: str) -> None:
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


def check_array(
    library: Library, array: Any, memory: Memory, layout: Layout, is_written: bool, what: str, has_room: bool = False
) -> None:
    """Refuses an array that is not as the layout says."""
    if memory.dtype != layout.dtype:
        _check_type(array, memory, layout, what)
    if memory.shape != layout.shape or memory.strides != layout.strides:
        _check_shape(memory.shape, memory.strides, layout, what)
    if is_written and memory.is_read_only and layout._span > 0:
        raise BadRequest(f"{what} is read-only, and the plan writes it; give an array from make_input or make_output")
    if layout._span < layout.nbytes and not has_room and not library.has_own_room(array, layout.nbytes):
        raise BadRequest(
            f"{what} needs room for {layout.nbytes} bytes, which is more than its own {layout._span}; "
            "put its values into an array from make_input or make_output, or in place give your views of both sides"
        )
    if is_written:
        library.note_change(array)
