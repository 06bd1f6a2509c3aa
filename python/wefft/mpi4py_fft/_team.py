"""The processes that share an array, and the device on which each of them transforms."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from mpi4py import MPI

from .. import Context, NoGpuWarning, gpu_count, select_gpu
from .._context import Device
from .._protocols import HOST
from ._arrays import Form, assign, import_cupy, is_cupy, is_dense
from ._checks import require
from ._meetings import groups_of, meet

#: Each process's rank in MPI_COMM_WORLD, and its GPU.
Members = tuple[tuple[int, int], ...]


@functools.cache
def _gpu_for_numpy() -> int:
    """A script for NumPy does not choose a GPU, so the processes of a node take one each."""
    if gpu_count() == 0:
        return HOST
    if importlib.util.find_spec("cupy") is None:
        message = "wefft.mpi4py_fft needs CuPy to take NumPy arrays to the GPU, and runs on the slow CPU back end"
        warnings.warn(message, NoGpuWarning, stacklevel=2)
        return HOST
    runtime = import_cupy().cuda.runtime
    current = runtime.getDevice()
    gpu = select_gpu()
    runtime.setDevice(current)
    return gpu


def _joined(comm: MPI.Comm, device: Device) -> Context:
    """A script for MPI may keep a process waiting for any time, and has no way to set a time-out."""
    return Context.mpi(comm, device, timeout=math.inf)


# Making a context takes long, and all of its processes make it together. So they all keep it.
@functools.cache
def _context_of(members: Members, gpu: int) -> Context:
    world = MPI.COMM_WORLD
    # With "auto", one process says that there is no GPU.
    device: Device = "gpu" if gpu != HOST else "auto" if gpu_count() == 0 and world.rank == 0 else "cpu"
    if len(members) == 1:
        return Context(1, device) if gpu == HOST else Context.local([gpu])
    if len(members) == world.size:
        return _joined(world, device)
    # The communicators of a grid's axes do not name their parent. This involves no process outside the group.
    everyone = world.Get_group()
    group = everyone.Incl([rank for rank, _ in members])
    comm = world.Create_group(group)
    try:
        return _joined(comm, device)
    finally:
        for handle in (comm, group, everyone):
            handle.Free()


class Team:
    """The grid that the communicators span, for a caller whose arrays are of `library`. Collective."""

    def __init__(self, subcomm: Sequence[MPI.Comm], library: Any) -> None:
        self.gpu: int = _gpu_for_numpy() if library is np else library.cuda.runtime.getDevice()
        #: The library of the arrays that the team's plans take.
        self.library: Any = np if self.gpu == HOST else import_cupy()
        self._context: Context | None = None
        self._groups = groups_of(subcomm)
        meet(self._groups)
        members = [(MPI.COMM_WORLD.rank, self.gpu)]
        for comm in subcomm:
            members = [member for some in comm.allgather(members) for member in some]
        self.members: Members = tuple(members)
        is_grid = len({rank for rank, _ in members}) == math.prod(comm.size for comm in subcomm)
        require(is_grid, "the communicators are not the axes of one grid in MPI_COMM_WORLD; make them with Subcomm")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Team) and self.members == other.members

    def __hash__(self) -> int:
        return hash(self.members)

    def context(self) -> Context:
        if self._context is None:
            meet(self._groups)
            with contextlib.nullcontext() if self.gpu == HOST else self.library.cuda.Device(self.gpu):
                self._context = _context_of(tuple(sorted(self.members)), self.gpu)
        return self._context

    def deliver(self, target: Any, result: Any) -> None:
        """Copies a plan's result."""
        if not is_cupy(target):
            # The copy would wait too, but would neither let Ctrl-C through nor raise if a process has failed.
            self.context().synchronize()
        assign(target, result)

    def empty(self, form: Form) -> Any:
        if self.gpu == HOST:
            return np.empty(*form)
        with self.library.cuda.Device(self.gpu):
            return self.library.empty(*form)

    def takes(self, array: Any, form: Form) -> bool:
        """Returns whether a plan can work on the array as it is."""
        if not isinstance(array, self.library.ndarray) or not is_dense(array, form):
            return False
        if self.gpu == HOST:
            return array.flags.carray and not isinstance(array, np.ma.MaskedArray)
        return bool(array.data.device_id == self.gpu)
