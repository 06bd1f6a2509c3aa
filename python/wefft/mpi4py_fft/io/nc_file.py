"""NetCDF files."""

from __future__ import annotations

import contextlib
import numbers
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._checks import require
from ._entries import Entry
from ._funnel import slab_shape
from .file_base import FileBase, Store, import_library

__all__ = ["NCFile"]

_TIME, _COMPONENTS, _AXES = "time", "ijk", "xyzrst"


def _variable_name(entry: Entry) -> str:
    return entry.name if entry.cut is None else f"{entry.name}_{entry.cut_name}"


def _field_dimensions(entry: Entry) -> str:
    return _COMPONENTS[: entry.rank] + _AXES[: len(entry.grid_shape)]


def _variable_dimensions(entry: Entry) -> tuple[str, ...]:
    fixed = {name for name, point in zip(_AXES, entry.cut or (), strict=False) if point is not None}
    return (_TIME, *(name for name in _field_dimensions(entry) if name not in fixed))


def _record_of(file: Any, step: float) -> int:
    """Returns the place of the step along the axis of time. A new step comes last."""
    steps = file[_TIME][:].tolist() if _TIME in file.variables else []
    return [*steps, step].index(step)


def _is_blank(variable: Any, record: int) -> bool:
    """All variables grow with the time, and are masked until they are written. An integer may equal its mask."""
    return bool(variable.dtype.kind == "f" and variable[(record, *[0] * (variable.ndim - 1))] is np.ma.masked)


class NCFile(FileBase):
    """A NetCDF file of snapshots of real fields on one grid, through netCDF4. Collective over MPI_COMM_WORLD.

    `domain` has the first and the last coordinate of each axis, or an array of all. The default is (0, 2 pi).
    `mode` is "r" to read, "a" to add to the file, or "w" to empty it, which `clobber=False` forbids. Other keywords go
    to `netCDF4.Dataset`.

    A 3-D field `u` is the variable `u(time, x, y, z)`, and its plane `[:, 4, :]` is `u_slice_4_slice(time, x, z)`.
    `write` stores its `step` in `time`. The `step` of `read` is an index along `time`, so -1 is the latest.
    """

    def __init__(
        self,
        ncname: str | os.PathLike[str],
        domain: Sequence[Any] | None = None,
        mode: str = "a",
        clobber: bool = True,
        **kw: Any,
    ) -> None:
        super().__init__(ncname, domain, "x" if mode == "w" and not clobber else mode, kw)

    @staticmethod
    def backend() -> str:
        """Returns "netcdf4"."""
        return "netcdf4"

    def _open(self, path: str, mode: str, **options: Any) -> Any:
        # NetCDF would take a name that looks like a URL for one.
        file = import_library("netCDF4").Dataset(os.path.abspath(path), mode, **options)
        if mode != "r" and _TIME not in file.variables:
            file.createDimension(_TIME, None)
            file.createVariable(_TIME, float, (_TIME,))
        return file

    def _check(self, file: Any, step: float, entries: Sequence[Entry], domains: Sequence[list[Any]]) -> None:
        require(isinstance(step, numbers.Real) and np.isfinite(step), f"the step must be a number, and not {step!r}")
        lengths = {name: len(dimension) for name, dimension in file.dimensions.items()}
        for entry, axes in zip(entries, domains, strict=True):
            is_storable = entry.dtype.kind in "iu" or entry.dtype.char in "fd"
            require(is_storable, f"NetCDF has no type for {entry}; use an HDF5File")
            names = _field_dimensions(entry)
            require(len(names) == len(entry.field_shape), f"{entry} has too many axes for NetCDF; use an HDF5File")
            is_free = "/" not in entry.name and entry.name not in (_TIME, *names, *lengths)
            require(is_free, f"the name {entry.name!r} has a slash or is that of an axis; choose another")
            pairs = zip(names, entry.field_shape, strict=True)
            shape = tuple(lengths.setdefault(name, length) for name, length in pairs)
            require(shape == entry.field_shape, f"the fields of {self.filename} have the shape {shape}, unlike {entry}")
            points = tuple(len(axis) for axis in axes)
            fits = all(count in (2, length) for count, length in zip(points, entry.grid_shape, strict=True))
            require(fits, f"the domain has {points} coordinates, unlike {entry}")
            if (old := file.variables.get(_variable_name(entry))) is not None:
                stored = f"{self.filename} has {old.name} as {old.dtype} along {old.dimensions}"
                is_alike = old.dimensions == _variable_dimensions(entry)
                require(is_alike and np.can_cast(entry.dtype, old.dtype, "same_kind"), f"{stored}, unlike {entry}")

    def _can_append(self, file: Any, step: float, entry: Entry) -> bool:
        # The formats before NetCDF-4 move their values to make room for a variable.
        if file.disk_format != "HDF5":
            return False
        variable, record = file.variables.get(_variable_name(entry)), _record_of(file, step)
        return variable is None or record >= len(variable) or _is_blank(variable, record)

    @contextlib.contextmanager
    def _adding(self, file: Any, step: float, entry: Entry, axes: list[Any]) -> Iterator[Store]:
        components = [np.arange(length) for length in entry.field_shape[: entry.rank]]
        for name, length, axis in zip(_field_dimensions(entry), entry.field_shape, components + axes, strict=True):
            if name not in file.dimensions:
                file.createDimension(name, length)
                coordinates = axis if len(axis) == length else np.linspace(axis[0], axis[1], length)
                file.createVariable(name, float, (name,))[:] = coordinates
        name, record = _variable_name(entry), _record_of(file, step)
        if name not in file.variables:
            chunk = (1, *slab_shape(entry.part.shape, entry.dtype))
            file.createVariable(name, entry.dtype, _variable_dimensions(entry), chunksizes=chunk)
        file[_TIME][record] = step
        yield lambda slab, values: file[name].__setitem__((record, *slab), values)

    def _find(self, file: Any, step: Any, entry: Entry) -> tuple[Any, tuple[int, ...]]:
        if entry.name not in file.variables:
            raise KeyError(f"{self.filename} has no field {entry.name!r}, but {', '.join(file.variables)}")
        variable = file[entry.name]
        records = len(variable)
        if not isinstance(step, numbers.Integral) or not -records <= int(step) < records:
            raise IndexError(f"{self.filename} has {records} snapshots, which read counts from 0; none is {step}")
        if _is_blank(variable, int(step)):
            raise IndexError(f"{entry.name!r} was not written to snapshot {step} of {self.filename}")
        return variable, (int(step),)
