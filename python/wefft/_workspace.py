"""Scratch memory that plans can share."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from . import _core
from ._arrays import interface_of
from ._checks import instance, unsigned
from ._context import Context
from ._errors import BadRequest
from ._layout import dense_strides


def one_for_each_rank(given: Any, context: Context, what: str) -> Any:
    """Returns a sequence, from one or from a lone item where the process has one rank."""
    items = given if isinstance(given, list | tuple) else (given,)
    if len(items) != len(context._gpus):
        raise BadRequest(
            f"{what} has {len(items)} item(s); expected a list with one for each of this process's "
            f"{context.local_ranks} rank(s)"
        )
    return items


def lent_memory(array: Any, gpu: int, what: str) -> tuple[int, int]:
    """Returns the address and the bytes of an array that is lent as plain memory."""
    interface = interface_of(array, gpu, what)
    shape, itemsize = tuple(interface["shape"]), np.dtype(interface["typestr"]).itemsize
    if interface["data"][1] or interface.get("strides") not in (None, dense_strides(shape, itemsize)):
        raise BadRequest(f"{what} must be writable and contiguous")
    return interface["data"][0], itemsize * math.prod(shape)


class Workspace:
    """`nbytes` on each rank, for plans that then run one after another. Collective."""

    def __init__(self, context: Context, nbytes: int) -> None:
        with instance(context, Context, "context")._turn:
            self._native = _core.Workspace(context._native, unsigned(nbytes, "nbytes"))
        self._lent: Any = None

    @classmethod
    def borrowing(cls, context: Context, arrays: Any) -> Workspace:
        """Returns one in your own memory: an array for each rank of this process, which it keeps alive."""
        arrays = tuple(one_for_each_rank(arrays, instance(context, Context, "context"), "the workspace"))
        spans = [lent_memory(array, gpu, "the workspace") for array, gpu in zip(arrays, context.gpus, strict=True)]
        addresses, sizes = zip(*spans, strict=True)
        return cls._around(_core.Workspace.borrowing(context._native, addresses, min(sizes)), arrays)

    @classmethod
    def _around(cls, native: _core.Workspace, lent: Any = None) -> Workspace:
        workspace = cls.__new__(cls)
        workspace._native, workspace._lent = native, lent
        return workspace

    @property
    def nbytes(self) -> int:
        """Its size on each rank."""
        return self._native.bytes
