"""A set of ranks, and where they run."""

from __future__ import annotations

import atexit
import contextlib
import functools
import importlib
import json
import os
import threading
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, get_args

from . import _core
from ._checks import Seconds, instance, integer, integers, number_of, seconds, unsigned
from ._copies import Remade
from ._errors import BadRequest, Error, NoGpuWarning
from ._nvidia import library_folders
from ._problem import plain
from ._processes import REASON_BYTES, announce_crash, first_reason, reason_of, running_mpi, uncaught_error
from ._streams import keeper

Device = Literal["auto", "gpu", "cpu"]
#: A JSON object, as a mapping or as text.
Json = Mapping[str, Any] | str

_USUAL_TIMEOUT = 1800.0
_LAST_WAIT_SECONDS = 10

# A framework that is imported later gets the copy that wefft has loaded, so that must be the environment's own.
_core.prefer_libraries_in(library_folders())


def gpu_count() -> int:
    """Returns the number of GPUs that this process can use."""
    return _core.gpu_count()


def select_gpu() -> int:
    """Makes this process's GPU the current one, by its rank on the node, and returns it; -1 if there is none."""
    return _core.select_gpu()


def json_text(value: Json | None, what: str) -> str:
    if isinstance(value, Mapping):
        return json.dumps(dict(value), default=plain)
    if value is not None and not isinstance(value, str):
        raise TypeError(f"{what} is a {type(value).__name__}; expected a dict, or the text of a JSON file")
    return value or ""


def _options(machine: Json | None, timeout: Seconds, check_calls: bool = False, nccl: int = 0) -> _core.ContextOptions:
    timeout = seconds(timeout, "timeout")
    if not timeout > 0:
        raise BadRequest(f"the time-out is {timeout:g} s; it must be above 0")
    return _core.ContextOptions(json_text(machine, "machine"), timeout, bool(check_calls), unsigned(nccl, "nccl"))


@functools.cache
def _say_there_is_no_gpu() -> None:
    own_frames = sum(
        frame.filename.startswith(os.path.dirname(__file__) + os.sep) for frame in traceback.extract_stack()
    )
    message = "wefft found no GPU, and runs on its CPU back end, which is slow"
    warnings.warn(message, NoGpuWarning, stacklevel=own_frames + 1)


_contexts: weakref.WeakSet[Context] = weakref.WeakSet()


def leave_job() -> None:
    """Tells the other processes that this one makes no further calls, and of its crash if that is why."""
    announce_crash()
    for context in list(_contexts):
        if context.size > context.local_ranks and context._turn.acquire(timeout=_LAST_WAIT_SECONDS):
            context.close()


@atexit.register
def _at_exit() -> None:
    # Otherwise MPI_Finalize tells them, and the exit handlers that come after this one can still transform.
    if uncaught_error() is not None:
        leave_job()
    # Python ends a daemon thread when it takes the GIL back, and within a call that would abort the process.
    for context in list(_contexts):
        if context._turn.acquire(timeout=_LAST_WAIT_SECONDS) and context._closes_at_exit:
            context.close()


@functools.cache
def _bind_mpi() -> None:
    _core.bind_mpi(importlib.import_module("mpi4py.MPI"))


class Context(Remade):
    """`ranks` ranks in this process, dealt over its GPUs in turn. Without a GPU, they run on the CPU back end.

    `machine` overrides the topology that the context finds. `timeout` is how many seconds a rank waits for others.
    Threads may share a context, and take turns in it.
    """

    #: The arguments that made the context, if all its ranks are in this process.
    _recipe: dict[str, Any] | None = None
    #: Without MPI_Finalize, nothing else would tell the other processes that this one has not died.
    _closes_at_exit = False

    def __init__(
        self, ranks: int = 1, device: Device = "auto", *, machine: Json | None = None, timeout: Seconds = _USUAL_TIMEOUT
    ) -> None:
        number_of(device, get_args(Device), "device")
        ranks = integer(ranks, "ranks", 1, 2**20)
        options = _options(machine, timeout)
        self._recipe = {"ranks": ranks, "device": device, "machine": json_text(machine, "machine"), "timeout": timeout}
        gpus = 0 if device == "cpu" else gpu_count()
        if gpus > 0 or device == "gpu":
            self._take(_core.Context.local([rank % max(gpus, 1) for rank in range(ranks)], options))
            return
        if device == "auto":
            _say_there_is_no_gpu()
        self._take(_core.Context.cpu(ranks, options))

    @classmethod
    def local(cls, gpus: Sequence[int], *, machine: Json | None = None, timeout: Seconds = _USUAL_TIMEOUT) -> Context:
        """One rank in this process for each entry of `gpus`. Entries may repeat."""
        context = cls.__new__(cls)
        context._remake(gpus=integers(gpus, "gpus"), machine=json_text(machine, "machine"), timeout=timeout)
        return context

    @classmethod
    def mpi(
        cls,
        comm: Any,
        device: Device = "auto",
        *,
        machine: Json | None = None,
        timeout: Seconds = _USUAL_TIMEOUT,
        check_calls: bool = False,
        nccl: int = 0,
    ) -> Context:
        """One rank for each process of an mpi4py communicator, on its current GPU or on the CPU. Collective.

        With `check_calls`, each call first makes sure that all ranks make the same one. `nccl` is the address of an
        `ncclComm_t` of yours to use, which must outlive the context.
        """
        if not hasattr(comm, "py2f") or not hasattr(comm, "Get_rank"):
            raise TypeError(f"expected an mpi4py communicator, and got {type(comm).__name__}")
        # The library refuses a communicator that cannot carry a reason.
        is_sound = running_mpi() is not None and bool(comm) and not comm.Is_inter()
        try:
            options = _options(machine, timeout, check_calls, nccl)
            number = number_of(device, get_args(Device), "device")
            _bind_mpi()
        except Exception as error:
            if is_sound:
                with contextlib.suppress(Error):
                    first_reason(comm, reason_of(error), _USUAL_TIMEOUT)
            raise
        if is_sound and (reason := first_reason(comm, "", seconds(timeout, "timeout"))):
            raise BadRequest(reason)
        context = cls.__new__(cls)._take(_core.join_communicator(comm, number, options))
        if device == "auto" and not context.on_gpu and context.first_rank == 0:
            _say_there_is_no_gpu()
        return context

    @classmethod
    def processes(
        cls,
        rank: int,
        size: int,
        all_gather: Callable[[bytes], Sequence[bytes]],
        device: Device = "auto",
        *,
        machine: Json | None = None,
        timeout: Seconds = _USUAL_TIMEOUT,
        check_calls: bool = False,
        nccl: int = 0,
    ) -> Context:
        """As `mpi`, for `size` processes that have no MPI, of which this one is `rank`. Collective.

        `all_gather` takes this process's bytes, and returns a list of those of all, by rank. It is not kept.
        """
        try:
            rank, size = integer(rank, "rank"), integer(size, "size", 1, 2**20)
            number = number_of(device, get_args(Device), "device")
            options = _options(machine, timeout, check_calls, nccl)
        except Exception as error:
            all_gather(reason_of(error).encode().ljust(REASON_BYTES))
            raise

        def gather(own: bytes) -> list[bytes]:
            parts = [bytes(part) for part in all_gather(own)]
            if [len(part) for part in parts] != [len(own)] * size:
                raise BadRequest(f"all_gather must return {size} entries, each with the {len(own)} bytes of one rank")
            return parts

        for other, reason in enumerate(gather(b" " * REASON_BYTES)):
            if reason.strip():
                raise BadRequest(f"on rank {other}: {reason.decode().rstrip()}")
        native = _core.Context.processes(rank, size, lambda own: b"".join(gather(own)), number, options)
        context = cls.__new__(cls)._take(native)
        context._closes_at_exit = True
        if device == "auto" and not context.on_gpu and rank == 0:
            _say_there_is_no_gpu()
        return context

    def _arguments(self) -> dict[str, Any]:
        if self._recipe is None:
            raise TypeError(
                "a context of processes, and whatever is made on it, cannot be pickled or deep-copied, since all "
                "processes make it together; keep the plan's problem and choices, and plan again"
            )
        return self._recipe

    def _remake(self, **arguments: Any) -> None:
        if "gpus" not in arguments:
            return super()._remake(**arguments)
        self._take(_core.Context.local(arguments["gpus"], _options(arguments["machine"], arguments["timeout"])))
        self._recipe = arguments

    def _take(self, native: _core.Context) -> Context:
        self._native = native
        self._gpus = tuple(native.gpu(local) for local in range(native.local_ranks))
        self._turn = threading.RLock()
        _contexts.add(self)
        return self

    @property
    def size(self) -> int:
        """The ranks in all processes."""
        return self._native.size

    @property
    def first_rank(self) -> int:
        """The first of this process's ranks, which follow each other."""
        return self._native.first_rank

    @property
    def local_ranks(self) -> int:
        """How many ranks this process has."""
        return len(self._gpus)

    @property
    def on_gpu(self) -> bool:
        """Whether it takes arrays on GPUs, and not in the host's memory."""
        return self._gpus[0] >= 0

    @property
    def gpus(self) -> tuple[int, ...]:
        """The GPU of each of this process's ranks; -1 on the CPU."""
        return self._gpus

    @property
    def machine(self) -> dict[str, Any]:
        """Which ranks share a node, which can map each other's memory, and what else joins them."""
        return dict(json.loads(self._native.machine()))

    def check(self) -> None:
        """Raises `LinkError` with the reason if the context has failed. The calls that were under way then give NaN."""
        self._native.check()

    def synchronize(self) -> None:
        """Waits for all work on this process's GPUs, and checks."""
        with self._turn:
            self._native.synchronize()
        keeper.release_finished()

    def close(self) -> None:
        """Ends this process's calls, so that a process which waits for one fails at once. Exiting does the same."""
        with self._turn:
            self._native.close()

    def __repr__(self) -> str:
        return f"<wefft.Context: {self._native.describe()}>"


@contextlib.contextmanager
def refused_by_all(context: Context, call: str) -> Iterator[None]:
    """Collective. If the block raises on one process, the others raise `BadRequest` with its reason.

    `call` names what follows the block, as in "makes a plan".
    """
    is_shared = instance(context, Context, "context").size > context.local_ranks
    try:
        yield
    except Exception as error:
        if is_shared:
            with context._turn, contextlib.suppress(Error):
                _core.share_refusal(context._native, call, reason_of(error))
        raise
    if is_shared:
        with context._turn:
            _core.share_refusal(context._native, call, "")
