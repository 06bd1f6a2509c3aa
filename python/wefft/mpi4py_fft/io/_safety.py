"""Two ways to change a file, so that a write which fails leaves what was stored before."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def replacing(path: str) -> Iterator[str]:
    """Gives the name of a file to make, which takes the place of `path` if the block succeeds."""
    path = os.path.realpath(path)
    exists = os.path.exists(path)
    if exists:
        # A rename would pass over the file's own permissions.
        open(path, "r+b").close()
    folder, name = os.path.split(path)
    with tempfile.TemporaryDirectory(".partial", f"{name}.", folder) as scratch:
        draft = os.path.join(scratch, name)
        yield draft
        if exists:
            shutil.copymode(path, draft)
        _sync(draft)
        os.replace(draft, path)
    # A rename outlasts a crash only once its folder is synced. The old file is already gone, so a failure is no error.
    with contextlib.suppress(OSError):
        _sync(folder)


def reserve(path: str, size: int) -> None:
    """Claims room at the end of an HDF5 file, which a full disk would otherwise leave with half an index.

    HDF5 takes the end of its data from the file's header, and cuts off what it has not used when it closes the file.
    """
    with open(path, "r+b") as file:
        end = file.seek(0, os.SEEK_END)
        try:
            os.posix_fallocate(file.fileno(), end, size)
        except OSError as error:
            file.truncate(end)
            raise OSError(error.errno, f"{error.strerror}, so there is no room for {size} more bytes", path) from None
