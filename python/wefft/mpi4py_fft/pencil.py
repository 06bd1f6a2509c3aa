"""Process grids, the parts of an array on them, and the exchanges between such parts."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import DTypeLike

from ._arrays import assign, library_of
from ._checks import Shape, axis_of, integers, require, shape_of, with_length
from ._exchange import exchange_by_plan, exchange_on_host, share_of
from ._meetings import groups_of, refused_by_all
from ._team import Team

__all__ = ["Pencil", "Subcomm", "Transfer"]


def _sides_of(processes: int, dims: Any) -> list[int]:
    if np.iterable(dims):
        sides = [max(side, 0) for side in integers(dims, "the sides of a grid")]
    else:
        sides = [0] * (1 if dims is None else integers(dims, "the sides of a grid")[0])
    require(sides, f"a grid needs at least one side, and {dims!r} gives none")
    fixed = math.prod(side for side in sides if side > 0)
    fits = processes % fixed == 0 if 0 in sides else processes == fixed
    require(fits, f"{processes} processes do not make the grid {sides}; a side of 0 takes those that are left")
    return list(MPI.Compute_dims(processes, sides))


class Subcomm(tuple[MPI.Comm, ...]):
    """A communicator for each axis of a process grid. Collective.

    `dims` is the grid's sides, of which MPI chooses those that are not positive, or their number. A Cartesian
    communicator brings its own.
    """

    def __new__(cls, comm: Any, dims: int | Sequence[int] | None = None, reorder: bool = True) -> Subcomm:
        if not isinstance(comm, MPI.Intracomm):
            raise TypeError(f"expected an mpi4py intracommunicator, and got {type(comm).__name__}")
        require(comm != MPI.COMM_NULL, "the communicator is null")
        is_grid = comm.Get_topology() == MPI.CART
        with refused_by_all([comm]):
            require(dims is None or not is_grid, "a Cartesian communicator has its own sides; give no grid")
            sides = [] if is_grid else _sides_of(comm.size, dims)
        grid = MPI.Cartcomm(comm) if is_grid else comm.Create_cart(sides, reorder=reorder)
        lines = [grid.Sub([other == axis for other in range(grid.ndim)]) for axis in range(grid.ndim)]
        if not is_grid:
            grid.Free()
        # All processes are here now, and can later tell each other if they leave.
        groups_of(lines)
        return super().__new__(cls, lines)

    def destroy(self) -> None:
        """Frees the communicators. Collective."""
        for comm in self:
            if comm != MPI.COMM_NULL:
                comm.Free()


class Transfer:
    """Moves an array from parts that are whole along `axisA` to parts that are whole along `axisB`, and back.

    `shape` is that of what the processes of `comm` hold together. `Pencil.transfer` makes one.
    """

    def __init__(
        self,
        comm: MPI.Comm,
        shape: Sequence[int],
        dtype: DTypeLike,
        subshapeA: Sequence[int],
        axisA: int,
        subshapeB: Sequence[int],
        axisB: int,
    ) -> None:
        self.comm = comm
        self.shape = shape_of(shape)
        self.dtype = np.dtype(dtype)
        self.subshapeA, self.axisA = shape_of(subshapeA), axis_of(axisA, len(self.shape))
        self.subshapeB, self.axisB = shape_of(subshapeB), axis_of(axisB, len(self.shape))
        require(not self.dtype.hasobject, "objects cannot be moved between processes; use numbers")
        require(self.axisA != self.axisB, f"both sides are aligned along axis {self.axisA}; there is nothing to move")
        for given, split in ((self.subshapeA, self.axisB), (self.subshapeB, self.axisA)):
            part = with_length(self.shape, split, len(share_of(self.shape[split], comm.size, comm.rank)))
            require(given == part, f"this process's part of {self.shape} has the shape {part}, and not {given}")
        self._team = functools.cache(lambda library: Team([comm], library))

    def forward(self, arrayA: Any, arrayB: Any) -> None:
        """Fills `arrayB` from `arrayA`. Collective."""
        self._check(arrayA, arrayB)
        self._move(arrayA, self.axisA, arrayB, self.axisB)

    def backward(self, arrayB: Any, arrayA: Any) -> None:
        """Fills `arrayA` from `arrayB`. Collective."""
        self._check(arrayA, arrayB)
        self._move(arrayB, self.axisB, arrayA, self.axisA)

    def destroy(self) -> None:
        """Forgets what it has found out about its processes. It holds nothing of MPI's."""
        self._team.cache_clear()

    def _check(self, arrayA: Any, arrayB: Any) -> None:
        is_mixed = library_of(arrayA, "arrayA") is not library_of(arrayB, "arrayB")
        require(not is_mixed, "one array is NumPy's and one is CuPy's; give two of a kind")
        for name, array, shape in (("arrayA", arrayA, self.subshapeA), ("arrayB", arrayB, self.subshapeB)):
            require(array.shape == shape, f"{name} has the shape {array.shape}, and the transfer expects {shape}")
            require(array.dtype == self.dtype, f"{name} is of {array.dtype}, and the transfer expects {self.dtype}")

    def _move(self, source: Any, source_axis: int, target: Any, target_axis: int) -> None:
        library = library_of(source, "the source")
        if self.comm.size == 1:
            assign(target, source)
        elif library is np:
            exchange_on_host(self.comm, source, source_axis, target, target_axis)
        else:
            exchange_by_plan(self._team(library), self.comm.rank, source, source_axis, target, target_axis)


class Pencil:
    """This process's part of an array of `shape`, which is whole along `axis`.

    `subcomm` has a communicator for each axis. If it has fewer, they go to the first axes other than `axis`.
    """

    def __init__(self, subcomm: Sequence[MPI.Comm], shape: Sequence[int], axis: int = -1) -> None:
        self.shape: Shape = shape_of(shape)
        dimensions = len(self.shape)
        require(dimensions >= 2, f"the shape {self.shape} has one axis; a pencil needs one to split and one to keep")
        self.axis = axis_of(axis, dimensions)
        comms = list(subcomm)
        require(1 <= len(comms) <= dimensions, f"there are {len(comms)} communicators for {dimensions} axes")
        require(all(isinstance(comm, MPI.Comm) and comm for comm in comms), "a communicator is freed, or is none")
        if len(comms) < dimensions:
            comms += [MPI.COMM_SELF] * (dimensions - 1 - len(comms))
            comms.insert(self.axis, MPI.COMM_SELF)
        self.subcomm = tuple(comms)
        sizes = tuple(comm.size for comm in comms)
        require(sizes[self.axis] == 1, f"the grid {sizes} splits axis {self.axis}, which must be whole")
        is_enough = all(length >= size for length, size in zip(self.shape, sizes, strict=True))
        require(is_enough, f"the grid {sizes} has more processes along an axis than {self.shape} has points")
        shares = [share_of(length, comm.size, comm.rank) for length, comm in zip(self.shape, comms, strict=True)]
        self.subshape: Shape = tuple(len(share) for share in shares)
        self.substart: Shape = tuple(share.start for share in shares)

    def pencil(self, axis: int) -> Pencil:
        """Returns the pencil that is whole along `axis`, whose processes then split this one's."""
        axis = axis_of(axis, len(self.shape))
        comms = list(self.subcomm)
        comms[axis], comms[self.axis] = comms[self.axis], comms[axis]
        return Pencil(comms, self.shape, axis)

    def transfer(self, pencil: Pencil, dtype: DTypeLike) -> Transfer:
        """Returns the transfer from this pencil to one that its method `pencil` gives."""
        require(pencil.shape == self.shape, f"the pencils are of different arrays: {self.shape} and {pencil.shape}")
        is_next = self.pencil(pencil.axis)._has_grid_of(pencil)
        require(is_next, f"the grids differ in more than a trade of the axes {self.axis} and {pencil.axis}")
        together = with_length(self.subshape, pencil.axis, self.shape[pencil.axis])
        comm = self.subcomm[pencil.axis]
        return Transfer(comm, together, dtype, self.subshape, self.axis, pencil.subshape, pencil.axis)

    def _has_grid_of(self, pencil: Pencil) -> bool:
        pairs = zip(self.subcomm, pencil.subcomm, strict=True)
        return all(MPI.Comm.Compare(ours, theirs) in (MPI.IDENT, MPI.CONGRUENT) for ours, theirs in pairs)

    def _slices(self) -> tuple[slice, ...]:
        return tuple(slice(start, start + length) for start, length in zip(self.substart, self.subshape, strict=True))
