"""HDF5 files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._checks import require
from ._entries import Entry
from .file_base import FileBase, Store, import_library

__all__ = ["HDF5File"]


def _path_of(entry: Entry, step: float) -> str:
    words = (entry.name, f"{len(entry.part.shape) - entry.rank}D", entry.cut_name, str(step))
    return "/".join(filter(None, words))


class HDF5File(FileBase):
    """An HDF5 file of snapshots, through h5py. Collective over MPI_COMM_WORLD.

    `domain` has `(origin, length)` for each axis, or an array of coordinates for each. The default is (0, 2 pi).
    `mode` is "r" to read, "w" to empty the file, or "a" to add to it. Other keywords go to `h5py.File`.

    Step 7 of a 3-D field `u` is the dataset `u/3D/7`, and its plane `[:, 4, :]` is `u/2D/slice_4_slice/7`. The group
    `u` has the attributes `shape` and `rank`, and the axes as `domain/x0` or `mesh/x0` and so on.
    """

    def __init__(
        self, h5name: str | os.PathLike[str], domain: Sequence[Any] | None = None, mode: str = "a", **kw: Any
    ) -> None:
        super().__init__(h5name, domain, mode, kw)

    @staticmethod
    def backend() -> str:
        """Returns "hdf5"."""
        return "hdf5"

    def _open(self, path: str, mode: str, **options: Any) -> Any:
        return import_library("h5py").File(path, mode, **options)

    def _check(self, file: Any, step: float, entries: Sequence[Entry], domains: Sequence[list[Any]]) -> None:
        for entry in entries:
            stored = file[entry.name].attrs if entry.name in file else {}
            shape, rank = tuple(map(int, stored.get("shape", entry.grid_shape))), stored.get("rank", entry.rank)
            is_alike = (shape, rank) == (entry.grid_shape, entry.rank)
            require(is_alike, f"{self.filename} has that name on the grid {shape} with rank {rank}, unlike {entry}")
            if (old := file.get(_path_of(entry, step))) is not None:
                fits = old.shape == entry.part.shape and np.can_cast(entry.dtype, old.dtype)
                require(fits, f"{self.filename} has {old.name} as {old.dtype} {old.shape}, which cannot take {entry}")

    def _can_append(self, file: Any, step: float, entry: Entry) -> bool:
        return _path_of(entry, step) not in file

    @contextlib.contextmanager
    def _adding(self, file: Any, step: float, entry: Entry, axes: list[Any]) -> Iterator[Store]:
        path = _path_of(entry, step)
        # A new dataset gets its name when it is complete. Until then, closing the file discards it.
        dataset = file[path] if path in file else file.create_dataset(None, entry.part.shape, entry.dtype)
        yield dataset.__setitem__
        group = file.require_group(entry.name)
        for key, value in (("shape", entry.grid_shape), ("rank", entry.rank)):
            if key not in group.attrs:
                group.attrs[key] = value
        if "domain" not in group and "mesh" not in group:
            given = () if self.domain is None else self.domain
            are_pairs = all(isinstance(axis, tuple | list) and len(axis) == 2 for axis in given)
            for number, axis in enumerate(axes):
                group[f"{'domain' if are_pairs else 'mesh'}/x{number}"] = axis
        if path not in file:
            file[path] = dataset

    def _find(self, file: Any, step: float, entry: Entry) -> tuple[Any, tuple[int, ...]]:
        path = _path_of(entry, step)
        if path not in file:
            raise KeyError(f"{self.filename} has no step {step} of the field {entry.name!r}, which would be {path}")
        return file[path], ()
