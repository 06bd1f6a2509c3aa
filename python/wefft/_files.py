"""Saving a plan's arrays to .npy files, loading them, and gathering them on one rank."""

from __future__ import annotations

import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import check_array, memory_on
from ._checks import file_name, instance, integer
from ._context import Context, refused_by_all
from ._errors import BadRequest
from ._layout import Layout
from ._libraries import library_of
from ._plan import Plan
from ._workspace import one_for_each_rank

_PORT_PREFIX = "port."


def _context_of(plan: Plan) -> Context:
    return instance(plan, Plan, "the plan").context


def _layouts_of(plan: Plan, name: str) -> list[Layout]:
    if instance(name, str, "the array's name") in ("input", "output"):
        return [rank.sides[name == "output"] for rank in plan._ranks]
    if not name.startswith(_PORT_PREFIX):
        raise BadRequest(f"unknown array {name!r}; choose input, output, or a port's as in {_PORT_PREFIX}{name}")
    first = plan.context.first_rank
    return [plan.layout(name.removeprefix(_PORT_PREFIX), first + local) for local in range(len(plan._ranks))]


class _Blocks:
    """The checked arrays of this process's ranks. Their addresses are valid while this object lives."""

    def __init__(self, plan: Plan, name: str, given: Any, is_written: bool) -> None:
        layouts, what = _layouts_of(plan, name), f"the {name}"
        self._memories = []
        arrays = one_for_each_rank(given, plan.context, what)
        for array, layout, gpu in zip(arrays, layouts, plan.context.gpus, strict=True):
            library = library_of(array)
            memory = memory_on(gpu, library, array, what)
            # Only the points are touched, so the array of an in-place plan needs no room for its other side.
            check_array(library, array, memory, layout, is_written, what, has_room=True)
            self._memories.append(memory)
        if any(memory.dtype.hasobject for memory in self._memories):
            raise BadRequest(f"{what} holds Python objects; give an array of numbers")
        if not all(memory.dtype.isnative for memory in self._memories):
            raise BadRequest(f"{what} has its bytes swapped; convert it to this machine's byte order")
        self.layout = layouts[0]
        self.addresses = [memory.address for memory in self._memories]
        self.dtype = self._memories[0].dtype
        #: NumPy's letter for the numbers, which a plan that moves plain bytes does not know, or else nothing.
        self.kind = self.dtype.kind if self.dtype.kind in "fciu" else ""


def save_array(plan: Plan, name: str, array: Any, file: str | os.PathLike[str]) -> None:
    """Saves one of a plan's arrays to a .npy file, which `numpy.load` reads as the whole array. Collective.

    `name` is "input", "output" or, for a pipeline's port such as the field mask, "port.mask". `array` is given as to
    `Plan.forward`. The file has no ghost cells, and a batch above 1 is its first axis. The call waits for all earlier
    work on this process's GPUs, and returns when the file is on the disk. If it fails, any old file of that name stays
    as it was.
    """
    with refused_by_all(_context_of(plan), "saves an array"):
        blocks, path = _Blocks(plan, name, array, is_written=False), file_name(file)
    with plan.context._turn:
        _core.save_array(plan._native, name, blocks.addresses, path, blocks.kind)


def load_array(plan: Plan, name: str, array: Any, file: str | os.PathLike[str]) -> Any:
    """Fills one of a plan's arrays from a .npy file, whichever ranks and layout saved it, and returns it. Collective.

    `name` and `array` are as for `save_array`. It raises `BadRequest` if the file has another shape or type. The call
    waits for all earlier work on this process's GPUs, and returns when the array is filled. It leaves ghost cells
    alone.
    """
    with refused_by_all(_context_of(plan), "loads an array"):
        blocks, path = _Blocks(plan, name, array, is_written=True), file_name(file)
    with plan.context._turn:
        _core.load_array(plan._native, name, blocks.addresses, path, blocks.kind)
    return array


def gather_array(plan: Plan, name: str, array: Any, root: int = 0) -> NDArray[Any] | None:
    """Returns the whole array as NumPy's on the process of the rank `root`, and None on the others. Collective.

    `name` and `array` are as for `save_array`. The result has no ghost cells, and a batch above 1 is its first axis.
    The call waits for all earlier work on this process's GPUs.
    """
    context = _context_of(plan)
    with refused_by_all(context, "gathers an array"):
        blocks, root = _Blocks(plan, name, array, is_written=False), integer(root, "root")
        shape = (blocks.layout.batch, *blocks.layout.global_shape)
        is_root = 0 <= root - context.first_rank < context.local_ranks
        host = np.empty(math.prod(shape) if is_root else 0, blocks.dtype)
    with context._turn:
        strides = _core.gather_array(plan._native, name, blocks.addresses, root, host.ctypes.data)
    if not is_root:
        return None
    byte_strides = [stride * host.itemsize for stride in strides]
    whole: NDArray[Any] = np.ndarray(shape, host.dtype, host, strides=byte_strides)
    return whole[0] if blocks.layout.batch == 1 else whole
