"""Scratch memory that plans can share."""

from __future__ import annotations

import math
from typing import Any

from . import _core
from ._arrays import memory_on
from ._checks import SEQUENCES, instance, unsigned
from ._context import Context, refused_by_all
from ._copies import Remade
from ._errors import BadRequest
from ._layout import dense_strides
from ._libraries import library_of


def one_for_each_rank(given: Any, context: Context, what: str) -> Any:
    """Returns a sequence, from one or from a lone item where the process has one rank."""
    items = given if isinstance(given, SEQUENCES) else (given,)
    if len(items) != len(context._gpus):
        raise BadRequest(
            f"{what} has {len(items)} item(s); expected a list with one for each of this process's "
            f"{context.local_ranks} rank(s)"
        )
    return items


def lent_memory(array: Any, gpu: int, what: str) -> tuple[int, int, object]:
    """Returns the address and the bytes of an array that is lent as plain memory, and what holds that memory."""
    library = library_of(array)
    memory = memory_on(gpu, library, array, what)
    shape, itemsize = memory.shape, memory.dtype.itemsize
    steps = zip(shape, memory.strides, dense_strides(shape, itemsize), strict=True)
    if memory.is_read_only or (0 not in shape and any(length > 1 and a != b for length, a, b in steps)):
        raise BadRequest(f"{what} must be writable and contiguous")
    library.note_change(array)
    return memory.address, itemsize * math.prod(shape), memory.owner


class Workspace(Remade):
    """Scratch memory of `nbytes` on each rank, which several plans can share. Making one is collective.

    The calls of plans that share it run one after another. `Plan.workspace_bytes_for` says how much a plan needs.
    """

    def __init__(self, context: Context, nbytes: int) -> None:
        with refused_by_all(context, "makes a workspace"):
            nbytes = unsigned(nbytes, "nbytes")
        with context._turn:
            self._native = _core.Workspace(context._native, nbytes)
        self._context = context
        self._lent: Any = None

    @classmethod
    def borrowing(cls, context: Context, arrays: Any) -> Workspace:
        """Makes a workspace in your own memory: an array for each rank of this process, which it keeps alive."""
        arrays = one_for_each_rank(arrays, instance(context, Context, "context"), "the workspace")
        spans = [lent_memory(array, gpu, "the workspace") for array, gpu in zip(arrays, context.gpus, strict=True)]
        addresses, sizes, owners = zip(*spans, strict=True)
        if context.on_gpu:
            # Earlier work may still use the memory, and plans may run on any stream.
            context.synchronize()
        return cls._around(context, _core.Workspace.borrowing(context._native, addresses, min(sizes)), owners)

    def _arguments(self) -> dict[str, Any]:
        return {"context": self._context, "nbytes": self.nbytes}

    @classmethod
    def _around(cls, context: Context, native: _core.Workspace, lent: Any = None) -> Workspace:
        workspace = cls.__new__(cls)
        workspace._native, workspace._context, workspace._lent = native, context, lent
        return workspace

    @property
    def nbytes(self) -> int:
        """The workspace's size on each rank."""
        return self._native.bytes
