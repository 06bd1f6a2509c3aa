"""Processes meet before each blocking call of MPI, so that none of them waits there for one that will never come.

A meeting ends with an error if a process has refused an argument or has exited, and Ctrl-C gets through it.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import math
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI

from .. import Error, LinkError
from .._context import leave_job
from .._processes import REASON_BYTES, crash_among, finish, reason_of, running_mpi, world_ranks
from .._streams import wait_until
from ._checks import BadArgument

_PATIENCE_BEFORE_ABORT_SECONDS = 1.0
# What a process says in a round. The least counts, and the process's rank is added to a multiple of the size.
_LEAVES, _REFUSES, _IS_READY = range(3)


class Group:
    """The processes of a communicator, with a duplicate of it on which they vote. Collective."""

    def __init__(self, comm: MPI.Comm) -> None:
        self._comm, request = comm.Idup()
        finish(comm, request, self._comm)
        # MPI's memory outlasts the interpreter, as the last vote may.
        memory: Any = MPI.Alloc_mem(8)
        self._vote = np.frombuffer(memory, np.int64)
        self._vote[0] = _IS_READY * self._comm.size
        self._request = MPI.Request()
        self._is_in_step = True

    def _start_round(self, word: int) -> None:
        self._vote[0] = word * self._comm.size + self._comm.rank
        self._request = self._comm.Iallreduce(MPI.IN_PLACE, self._vote, MPI.MIN)

    def _outcome(self) -> tuple[int, int]:
        return divmod(int(self._vote[0]), self._comm.size)

    def _round(self, word: int) -> None:
        self._start_round(word)
        finish(self._comm, self._request, self._vote)

    def meet(self, error: Error | None) -> Error | None:
        """Returns the error of the first process that has one, or that says which has left."""
        if not self._is_in_step:
            return LinkError("an earlier wait for the other processes was cut short, so they are out of step")
        self._is_in_step = False
        if self._outcome()[0] != _LEAVES:
            self._round(_IS_READY if error is None else _REFUSES)
        # A process that was interrupted in a long first round has voted all the same, and leaves in the second.
        if self._outcome()[0] == _IS_READY:
            self._round(_IS_READY)
        word, rank = self._outcome()
        if word == _REFUSES:
            text = bytearray(f"{isinstance(error, LinkError):d}{error}".encode()[:REASON_BYTES].ljust(REASON_BYTES))
            finish(self._comm, self._comm.Ibcast(text, rank), text)
            error = (LinkError if text.startswith(b"1") else BadArgument)(text[1:].decode(errors="ignore").rstrip())
        elif word == _LEAVES:
            gone = f"rank {world_ranks(self._comm)[rank]} of MPI_COMM_WORLD has exited without making this call"
            error = LinkError(crash_among(self._comm) or gone)
        self._is_in_step = True
        return error

    def has_left(self) -> bool:
        """Takes the next step of leaving, which ends when the others have heard of it or leave too."""
        if not self._request.Test():
            return False
        if self._outcome()[0] == _LEAVES:
            return True
        self._start_round(_LEAVES)
        return False


#: The groups, by their ranks in MPI_COMM_WORLD. A group's processes make it together, so they all keep it.
_groups: dict[frozenset[int], Group] = {}


def groups_of(comms: Iterable[Any]) -> list[Group]:
    """Collective. It passes over whatever is no communicator of several processes of MPI_COMM_WORLD."""
    groups = []
    for comm in comms:
        if isinstance(comm, MPI.Intracomm) and comm and comm.size > 1:
            members = frozenset(world_ranks(comm))
            if MPI.UNDEFINED not in members:
                if members not in _groups:
                    _leave_at_finalize()
                    _groups[members] = Group(comm)
                groups.append(_groups[members])
    return groups


def meet(groups: Sequence[Group], error: Error | None = None) -> None:
    """Collective. Where the groups are the axes of a grid, an error spreads along each in turn, and so to all."""
    for group in groups:
        error = group.meet(error)
    if error is not None:
        raise error


@contextlib.contextmanager
def refused_by_all(comms: Iterable[Any]) -> Iterator[None]:
    """Collective. If the block raises on one process, the others raise `BadRequest` with its reason."""
    groups = groups_of(comms)
    try:
        yield
    except Exception as error:
        with contextlib.suppress(Error):
            meet(groups, BadArgument(f"on rank {MPI.COMM_WORLD.rank}: {reason_of(error)}"))
        raise
    meet(groups)


@atexit.register
def _leave() -> None:
    if not _groups or running_mpi() is None:
        return
    # The others may be waiting in a plan, and not in a meeting.
    leave_job()
    # After an error, `python -m mpi4py` ends the job when this returns.
    deadline = time.monotonic() + (_PATIENCE_BEFORE_ABORT_SECONDS if "mpi4py.run" in sys.modules else math.inf)
    wait_until(lambda: all([group.has_left() for group in _groups.values()]) or time.monotonic() > deadline)


@functools.cache
def _leave_at_finalize() -> None:
    """Serves a script that calls MPI_Finalize itself, which first deletes the attributes of MPI_COMM_SELF."""
    MPI.COMM_SELF.Set_attr(MPI.Comm.Create_keyval(delete_fn=lambda *_: _leave()), True)
