"""Contexts of JAX's devices: those of one process, or one for each of several."""

from __future__ import annotations

import collections
import hashlib
import itertools
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
from jax._src import distributed

from .._calls import Call
from .._context import Context, Device
from .._errors import LinkError

_LONGEST_WAIT_SECONDS = 1800
_contexts_made = itertools.count()


def join(name: str, rank: int, size: int, device: Device, **options: Any) -> Context:
    """The ranks meet under `name` in the store of `jax.distributed`."""
    store, turns = distributed.global_state.client, itertools.count()
    prefix = f"wefft/{hashlib.sha256(name.encode()).hexdigest()}"

    def all_gather(own: bytes) -> list[bytes]:
        if size == 1:
            return [own]
        folder = f"{prefix}/{next(turns)}"
        store.key_value_set_bytes(f"{folder}/{rank}", own)
        keys = [f"{folder}/{other}" for other in range(size)]
        return [store.blocking_key_value_get_bytes(key, 1000 * _LONGEST_WAIT_SECONDS) for key in keys]

    return Context.processes(rank, size, all_gather, device, **options)


def context(device: Device = "auto", **options: Any) -> Context:
    """Returns a context with a rank for each process of `jax.distributed`, on its current GPU or the CPU. Collective.

    The options are those of `Context.processes`.
    """
    return join(f"context {next(_contexts_made)}", jax.process_index(), jax.process_count(), device, **options)


class _Meeting:
    def __init__(self) -> None:
        self.calls: dict[int, Call] = {}
        self.is_over = threading.Event()
        self.error: BaseException | None = None


_meetings: dict[Hashable, _Meeting] = collections.defaultdict(_Meeting)
_arriving = threading.Lock()


def meet(key: Hashable, rank: int, size: int, call: Call, run: Callable[[Sequence[Call]], None]) -> None:
    """XLA calls each device of a process on a thread of its own. The last of them runs the calls of all."""
    with _arriving:
        meeting = _meetings[key]
        meeting.calls[rank] = call
        is_last = len(meeting.calls) == size
        if is_last:
            del _meetings[key]
    if is_last:
        try:
            run([meeting.calls[other] for other in range(size)])
        except BaseException as error:
            meeting.error = error
        meeting.is_over.set()
    elif not meeting.is_over.wait(_LONGEST_WAIT_SECONDS):
        with _arriving:
            _meetings.pop(key, None)
        raise LinkError(
            f"rank {rank} waited {_LONGEST_WAIT_SECONDS} s for the other devices to reach the same transform"
        )
    if meeting.error is not None:
        raise meeting.error
