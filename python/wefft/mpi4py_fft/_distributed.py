"""What distributed arrays of NumPy and of CuPy have in common."""

from __future__ import annotations

import os
from collections.abc import Sequence
from numbers import Integral, Number
from typing import Any

import numpy as np
from mpi4py import MPI

from ._arrays import assign, on_host
from ._checks import BadArgument, Shape, axis_of, integers, require
from ._meetings import groups_of, meet
from ._parts import Part
from .pencil import Pencil, Subcomm, Transfer


def _subcomm_for(given: Any, dimensions: int, alignment: int | None) -> Sequence[MPI.Comm]:
    if given is None:
        whole = axis_of(-1 if alignment is None else alignment, dimensions)
        return Subcomm(MPI.COMM_WORLD, [int(axis == whole) for axis in range(dimensions)])
    is_valid = isinstance(given, tuple | list) and (len(given) == dimensions or isinstance(given, Subcomm))
    require(is_valid, f"subcomm must have a communicator or a number of processes for each of {dimensions} axes")
    return tuple(given) if all(isinstance(item, MPI.Comm) for item in given) else Subcomm(MPI.COMM_WORLD, given)


def local_part(global_shape: Any, subcomm: Any, alignment: int | None, rank: int) -> tuple[Shape, Pencil | None]:
    """Returns the shape of this process's part and its pencil. A field of one axis is whole on every process."""
    shape = integers(global_shape, "the lengths of a shape")
    require(isinstance(rank, Integral) and 0 <= rank <= len(shape), f"no tensor of the shape {shape} has rank {rank}")
    field = shape[rank:]
    if len(field) < 2:
        return shape, None
    comms = _subcomm_for(subcomm, len(field), alignment)
    if alignment is None:
        whole = [axis for axis, comm in enumerate(comms) if comm.size == 1]
        require(whole, "the grid splits every axis; give one of its sides a single process")
        alignment = whole[-1]
    pencil = Pencil(comms, field, alignment)
    return shape[:rank] + pencil.subshape, pencil


def _file_for(given: Any, domain: Sequence[Any] | None, mode: str) -> Any:
    # The files' modules import this one.
    from .io import FileBase, HDF5File, NCFile

    if isinstance(given, FileBase):
        return given
    return (HDF5File if os.fspath(given).endswith(".h5") else NCFile)(given, domain, mode)


class Distributed:
    """The part of a larger array that this process holds. The first `rank` axes count components, and are whole."""

    #: The class of the library's own arrays, which gives the rest of what this one uses.
    _plain: Any
    shape: Any
    dtype: Any
    ndim: Any
    _p0: Pencil | None = None
    _rank = 0

    def _place(self, pencil: Pencil | None, rank: int, val: Any) -> None:
        self._p0, self._rank = pencil, rank
        if isinstance(val, Number):
            self._plain.fill(self, val)
        elif val is not None:
            assign(self.v, val)

    def __array_finalize__(self, parent: Any) -> None:
        if isinstance(parent, Distributed):
            self._p0, self._rank = parent._p0, parent._rank

    def __getitem__(self, index: Any) -> Any:
        """Components of a tensor are distributed arrays, and other parts are plain ones."""
        items = index if isinstance(index, tuple) else (index,)
        picks_components = len(items) <= self._rank and all(isinstance(item, Integral | slice) for item in items)
        if self.ndim != 1 and not picks_components:
            return self.v[index]
        part = self._plain.__getitem__(self, index)
        if picks_components and isinstance(part, Distributed):
            part._rank = self._rank - (self.ndim - part.ndim)
        return part

    @property
    def v(self) -> Any:
        """The same memory as a plain array."""
        return self._plain.view(self, type=self._plain)

    @property
    def pencil(self) -> Pencil | None:
        """The pencil of each component, or None for a field of one axis."""
        return self._p0

    @property
    def _pencil(self) -> Pencil:
        if self._p0 is None:
            raise AttributeError("the array is not distributed: it has one axis, or was not made as a DistArray")
        return self._p0

    @property
    def rank(self) -> int:
        """0 for a scalar field, 1 for a vector field, and so on."""
        return self._rank

    @property
    def dimensions(self) -> int:
        """The number of axes of a component."""
        return len(self._pencil.shape)

    @property
    def alignment(self) -> int:
        """The axis of a component along which it is whole."""
        return self._pencil.axis

    @property
    def global_shape(self) -> Shape:
        """The shape of the whole array, with its components."""
        return tuple(self.shape[: self._rank]) + self._pencil.shape

    @property
    def substart(self) -> Shape:
        """The index of its first element in the whole array."""
        return (0,) * self._rank + self._pencil.substart

    @property
    def subcomm(self) -> tuple[MPI.Comm, ...]:
        """The communicator along each axis."""
        return (MPI.COMM_SELF,) * self._rank + self._pencil.subcomm

    @property
    def commsizes(self) -> list[int]:
        """The number of processes along each axis."""
        return [comm.size for comm in self.subcomm]

    def local_slice(self) -> tuple[slice, ...]:
        """Returns its index in the whole array."""
        return tuple(slice(0, length) for length in self.shape[: self._rank]) + self._pencil._slices()

    def get(self, gslice: Sequence[int | slice]) -> Any:
        """Returns a part of the whole array as NumPy's on the grid's first process, and None elsewhere. Collective.

        `gslice` has an integer or `slice(None)` for each axis.
        """
        part = self._part(gslice)
        pieces = [] if part.place is None else [(part.place, on_host(part.values))]
        meet(groups_of(self._pencil.subcomm))
        for comm in self._pencil.subcomm:
            pieces = [piece for some in comm.gather(pieces) or [] for piece in some]
        if any(comm.rank > 0 for comm in self._pencil.subcomm):
            return None
        result = np.empty(part.shape, self.dtype)
        for place, values in pieces:
            result[place] = values
        return result

    def _part(self, gslice: Sequence[int | slice]) -> Part:
        whole, own = self.global_shape, self.local_slice()
        require(isinstance(gslice, tuple | list) and len(gslice) == len(whole), f"give an index for each of {whole}")
        kept = [axis for axis, item in enumerate(gslice) if isinstance(item, slice) and item == slice(None)]
        index: list[Any] = [slice(None)] * len(whole)
        has_values = True
        for axis in sorted(set(range(len(whole))) - set(kept)):
            item = gslice[axis]
            if not isinstance(item, int | np.integer) or not -whole[axis] <= item < whole[axis]:
                raise BadArgument(f"axis {axis} has {whole[axis]} points; give one or slice(None), and not {item!r}")
            index[axis] = int(item) % whole[axis] - own[axis].start
            has_values = has_values and 0 <= index[axis] < self.shape[axis]
        shape = tuple(whole[axis] for axis in kept)
        if not has_values:
            return Part(shape, None, self.v[:0])
        return Part(shape, tuple(own[axis] for axis in kept), self.v[(*index, ...)])

    def write(
        self,
        filename: Any,
        name: str = "darray",
        step: float = 0,
        global_slice: Sequence[int | slice] | None = None,
        domain: Sequence[Any] | None = None,
        as_scalar: bool = False,
    ) -> None:
        """Adds the array, or its `global_slice`, to a file as the snapshot `step` of `name`. Collective.

        `filename` is an `HDF5File`, an `NCFile`, or a path: of an HDF5 file if it ends with ".h5", and otherwise of a
        NetCDF file. Those classes explain `domain`, and their `write` explains `as_scalar`.
        """
        _file_for(filename, domain, "a").write(step, {name: [(self, global_slice)]}, as_scalar=as_scalar)

    def read(self, filename: Any, name: str = "darray", step: float = 0) -> None:
        """Fills the array from the snapshot `step` of `name`, in a file as for `write`. Collective."""
        _file_for(filename, None, "r").read(self, name, step=step)

    def get_pencil_and_transfer(self, axis: int) -> tuple[Pencil, Transfer]:
        """Returns the pencil that is whole along `axis`, and the transfer of one component to it."""
        pencil = self._pencil.pencil(axis)
        return pencil, self._pencil.transfer(pencil, self.dtype)

    def redistribute(self, axis: int | None = None, out: Any = None) -> Any:
        """Returns the array with the alignment `axis`, or fills and returns `out`. Collective.

        If there is no `out` and `axis` is already whole, this array takes that alignment and is returned.
        """
        require(axis is not None or out is not None, "give an axis, or the array to fill")
        require(out is None or isinstance(out, Distributed), "out must be a DistArray")
        if axis is not None:
            axis = axis_of(axis, self.dimensions)
            is_sound = out is None or axis in (self.alignment, out.alignment)
            require(is_sound, f"out is not aligned along axis {axis}; give only one of them")
            if out is None and self._pencil.subcomm[axis].size == 1:
                self._pencil.axis = axis
                return self
            if out is None:
                # A subclass may have another constructor.
                make = next(kind for kind in type(self).__mro__ if "_plain" in vars(kind))
                subcomm = self._pencil.pencil(axis).subcomm
                out = make(self.global_shape, subcomm, dtype=self.dtype, alignment=axis, rank=self._rank)
        require(out.global_shape == self.global_shape, f"out is part of {out.global_shape}, not {self.global_shape}")
        require(out.rank == self._rank, f"out is a tensor of rank {out.rank}, and not {self._rank}")
        if self._pencil._has_grid_of(out._pencil):
            assign(out.v, self.v)
        else:
            self._transfer_to(out._pencil).forward(self.v, out.v)
        return out

    def _transfer_to(self, pencil: Pencil) -> Transfer:
        """Moves all components in one exchange."""
        one = self._pencil.transfer(pencil, self.dtype)
        components, rank = tuple(self.shape[: self._rank]), self._rank
        return Transfer(
            one.comm,
            components + one.shape,
            self.dtype,
            components + one.subshapeA,
            rank + one.axisA,
            components + one.subshapeB,
            rank + one.axisB,
        )
