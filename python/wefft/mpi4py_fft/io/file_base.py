"""What HDF5 and NetCDF files have in common."""

from __future__ import annotations

import abc
import contextlib
import importlib
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ... import Unsupported
from .._checks import require
from .._meetings import refused_by_all
from .._parts import Index
from . import _funnel
from ._entries import Entry, axes_of_domain, entries_of, entry_of
from ._funnel import WORLD, on_first
from ._safety import replacing, reserve

__all__ = ["FileBase"]

#: Takes the index of a slab, and its values.
Store = Callable[[Index, Any], None]

_INDEX_BYTES = 1 << 20


def import_library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise Unsupported(f"this kind of file needs {name} ({error}); install it, with or without MPI") from error


class FileBase(abc.ABC):
    """The base of `HDF5File` and `NCFile`. Its calls are collective over MPI_COMM_WORLD.

    The first process does all reading and writing, and the file is closed between calls.
    """

    def __init__(self, filename: str | os.PathLike[str], domain: Any, mode: str, options: Mapping[str, Any]) -> None:
        self.filename = os.fspath(filename)
        self.domain = domain
        #: The library's own file object, between `open` and `close`.
        self.f: Any = None
        self._is_read_only = mode == "r"
        with refused_by_all([WORLD]):
            modes = ("r", "r+", "a", "w", "w-", "x")
            require(mode in modes, f"the mode is {mode!r}; choose one of {', '.join(modes)}")
        _funnel.require_agreement(f"opens {self.filename!r} in mode {mode!r}")
        on_first(self._prepare, mode, options)

    @staticmethod
    @abc.abstractmethod
    def backend() -> str:
        """Returns "hdf5" or "netcdf4"."""

    def write(self, step: float, fields: Mapping[str, Sequence[Any]], as_scalar: bool = False) -> None:
        """Stores `fields` as the snapshot `step`.

        `fields` maps each name to a list. An item is a `DistArray`, or a pair of one and the index of a slice of the
        whole array, such as `(u, [slice(None), 4, slice(None)])`. With `as_scalar`, the components of a tensor `u`
        are stored as the fields `u0`, `u1` and so on.

        New snapshots are appended. To replace a stored one, it writes a copy of the whole file and then renames it.
        """
        with refused_by_all([WORLD]):
            self.close()
            require(not self._is_read_only, f"{self.filename} was opened in mode 'r'; use mode 'a' to write")
            entries = list(entries_of(fields, as_scalar))
            grids: dict[str, Entry] = {}
            for entry in entries:
                first = grids.setdefault(entry.name, entry)
                is_alike = (entry.field_shape, entry.rank, entry.dtype) == (first.field_shape, first.rank, first.dtype)
                require(is_alike, f"{first} and {entry} differ; give each its own name")
        _funnel.require_agreement(f"writes {', '.join(map(str, entries))} as step {step} of {self.filename!r}")
        with contextlib.ExitStack() as stack:
            stores = on_first(stack.enter_context, self._writing(step, entries))
            for number, entry in enumerate(entries):
                _funnel.send(entry.part, stores and stores[number])
            on_first(stack.close)

    def read(self, u: Any, name: str, step: float = 0) -> None:
        """Fills the `DistArray` `u` from a snapshot of the whole field `name`, whatever processes wrote it."""
        with refused_by_all([WORLD]):
            self.close()
            entry = entry_of(name, u)
        _funnel.require_agreement(f"reads {entry} from step {step} of {self.filename!r}")
        with contextlib.ExitStack() as stack:
            _funnel.receive(entry.part, on_first(stack.enter_context, self._reading(step, entry)))
            on_first(stack.close)

    def open(self, mode: str = "r+") -> None:
        """Sets `f` to the library's own file: on every process in mode "r", and otherwise only on the first."""
        with refused_by_all([WORLD]):
            self.close()
            require(mode in ("r", "r+", "a"), f"the mode is {mode!r}; choose r, r+ or a")
        if mode == "r":
            with refused_by_all([WORLD]):
                self.f = self._open(self.filename, mode)
        else:
            self.f = on_first(self._open, self.filename, mode)

    def close(self) -> None:
        """Closes what `open` has opened."""
        file, self.f = self.f, None
        if file is not None:
            file.close()

    def _prepare(self, mode: str, options: Mapping[str, Any]) -> None:
        exists = os.path.exists(self.filename)
        if exists and mode in ("w-", "x"):
            raise FileExistsError(f"{self.filename} exists; use mode 'a' to add to it, or 'w' to empty it")
        if mode in ("r", "r+") or (mode == "a" and exists):
            self._open(self.filename, "r", **options).close()
        else:
            with replacing(self.filename) as draft:
                self._open(draft, "w", **options).close()

    @contextlib.contextmanager
    def _writing(self, step: float, entries: Sequence[Entry]) -> Iterator[list[Store]]:
        domains = [axes_of_domain(self.domain, entry) for entry in entries]
        with self._open(self.filename, "r") as file:
            self._check(file, step, entries, domains)
            only_appends = all(self._can_append(file, step, entry) for entry in entries)
        with contextlib.ExitStack() as stack:
            path = self.filename
            if only_appends:
                # NetCDF rounds an array up to whole chunks, which may nearly double it.
                reserve(path, sum(2 * entry.nbytes + _INDEX_BYTES for entry in entries))
            else:
                path = shutil.copyfile(path, stack.enter_context(replacing(path)))
            file = stack.enter_context(self._open(path, "r+"))
            pairs = zip(entries, domains, strict=True)
            yield [stack.enter_context(self._adding(file, step, entry, axes)) for entry, axes in pairs]

    @contextlib.contextmanager
    def _reading(self, step: float, entry: Entry) -> Iterator[Callable[[Index], Any]]:
        with self._open(self.filename, "r") as file:
            array, leading = self._find(file, step, entry)
            shape = array.shape[len(leading) :]
            fits = shape == entry.part.shape and np.can_cast(array.dtype, entry.dtype, "same_kind")
            stored = f"{self.filename} has {entry.name!r} as {array.dtype} {shape}"
            require(fits, f"{stored}, and the array to fill is {entry.dtype} {entry.part.shape}")
            yield lambda slab: array[(*leading, *slab)]

    @abc.abstractmethod
    def _open(self, path: str, mode: str, **options: Any) -> Any:
        """Returns the library's file."""

    @abc.abstractmethod
    def _check(self, file: Any, step: float, entries: Sequence[Entry], domains: Sequence[list[Any]]) -> None:
        """Refuses entries that do not agree with what the file has."""

    @abc.abstractmethod
    def _can_append(self, file: Any, step: float, entry: Entry) -> bool:
        """Returns whether the entry can be written without overwriting or moving any stored values."""

    @abc.abstractmethod
    def _adding(
        self, file: Any, step: float, entry: Entry, axes: list[Any]
    ) -> contextlib.AbstractContextManager[Store]:
        """Makes room for the entry, which the block then stores."""

    @abc.abstractmethod
    def _find(self, file: Any, step: float, entry: Entry) -> tuple[Any, tuple[int, ...]]:
        """Returns the library's array that has the snapshot, and the snapshot's index in it."""
