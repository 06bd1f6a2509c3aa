"""Waits between processes that have no context in common, through mpi4py. Ctrl-C ends them, and so does a crash."""

from __future__ import annotations

import functools
import math
import sys
import time
from typing import Any

import numpy as np

from ._errors import Error, LinkError
from ._streams import wait_until

#: The largest tag that every MPI has.
_CRASH_TAG = 32767
#: An odd size, which tells a crash's notice from a message of the program's.
REASON_BYTES = 2003
#: A process that crashes after its part of a collective has not failed that collective.
_GRACE_SECONDS = 1.0

#: By rank in MPI_COMM_WORLD, the uncaught exceptions of which this process has heard.
_crashes: dict[int, str] = {}
#: MPI cannot cancel a collective, so the buffers of one that is given up must stay.
_abandoned: list[object] = []


def reason_of(error: BaseException) -> str:
    text = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
    return text.encode(errors="backslashreplace")[:REASON_BYTES].decode(errors="ignore")


def running_mpi() -> Any:
    """Returns mpi4py's module, or None unless the program has started MPI and not yet ended it."""
    mpi = sys.modules.get("mpi4py.MPI")
    return mpi if mpi is not None and mpi.Is_initialized() and not mpi.Is_finalized() else None


def uncaught_error() -> BaseException | None:
    """Returns the exception that is ending the program. A shell, and pytest, also note those that they survive."""
    error: BaseException | None = getattr(sys, "last_value", None)
    is_fatal = error is not None and error.__traceback__ is not None and not hasattr(sys, "ps1")
    return error if is_fatal and error.__traceback__.tb_frame.f_back is None else None  # type: ignore[union-attr]


@functools.cache
def announce_crash() -> None:
    """At exit, tells the whole job of an uncaught exception. MPI_Finalize would wait for the others in silence."""
    mpi, error = running_mpi(), uncaught_error()
    # The processes that only follow a crash keep quiet, or a large job would send the square of its size.
    if mpi is None or error is None or isinstance(error, LinkError):
        return
    # MPI's memory outlasts the interpreter, as these messages may.
    world, notice = mpi.COMM_WORLD, mpi.Alloc_mem(REASON_BYTES)
    notice[:] = reason_of(error).encode().ljust(REASON_BYTES)
    for rank in range(world.size):
        if rank != world.rank:
            world.Isend([notice, mpi.BYTE], rank, _CRASH_TAG).Free()


def world_ranks(comm: Any) -> tuple[int, ...]:
    mpi = running_mpi()
    groups = comm.Get_group(), mpi.COMM_WORLD.Get_group()
    try:
        return tuple(mpi.Group.Translate_ranks(groups[0], range(comm.size), groups[1]))
    finally:
        for group in groups:
            group.Free()


def crash_among(comm: Any) -> str:
    """Returns a sentence about a process of `comm` that has announced a crash, if there is one."""
    mpi = running_mpi()
    status = mpi.Status()
    # The first probe may only make MPI fetch what has arrived.
    mpi.COMM_WORLD.Iprobe(mpi.ANY_SOURCE, _CRASH_TAG)
    while mpi.COMM_WORLD.Iprobe(mpi.ANY_SOURCE, _CRASH_TAG, status) and status.Get_count() == REASON_BYTES:
        notice = bytearray(REASON_BYTES)
        mpi.COMM_WORLD.Recv(notice, status.source, _CRASH_TAG)
        _crashes[status.source] = notice.decode(errors="replace").rstrip()
    crashed = [rank for rank in world_ranks(comm) if rank in _crashes] if _crashes else []
    return f"rank {crashed[0]} of MPI_COMM_WORLD has ended with {_crashes[crashed[0]]}" if crashed else ""


def crash_note() -> str:
    """Returns the end of a `LinkError`'s message: the library sees that a process has left, and not why."""
    mpi = running_mpi()
    may_call = mpi is not None and (mpi.Query_thread() == mpi.THREAD_MULTIPLE or mpi.Is_thread_main())
    crash = crash_among(mpi.COMM_WORLD) if may_call else ""
    return crash and f" ({crash})"


def finish(comm: Any, request: Any, buffers: object, timeout: float = math.inf) -> None:
    """Waits for a collective of `comm`."""
    start = time.monotonic()

    def is_done() -> bool:
        if request.Test():
            return True
        waited = time.monotonic() - start
        if waited > timeout:
            raise LinkError(f"rank {comm.rank} waited {timeout:g} s for the other ranks to make the same context")
        if waited > _GRACE_SECONDS and (crash := crash_among(comm)):
            raise LinkError(crash)
        return False

    try:
        wait_until(is_done)
    except BaseException:
        _abandoned.append((request, buffers))
        raise


def first_reason(comm: Any, reason: str, timeout: float) -> str:
    """Returns that of the lowest rank which has one, with that rank's number. Collective."""
    mpi = running_mpi()
    culprit = np.array([comm.rank if reason else comm.size])
    finish(comm, comm.Iallreduce(mpi.IN_PLACE, culprit, mpi.MIN), culprit, timeout)
    if culprit[0] == comm.size:
        return ""
    text = bytearray(reason.encode().ljust(REASON_BYTES))
    finish(comm, comm.Ibcast(text, int(culprit[0])), text, timeout)
    return f"on rank {culprit[0]}: {text.decode().rstrip()}"
