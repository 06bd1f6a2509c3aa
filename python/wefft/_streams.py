"""Orders a call against the other work on its arrays, and keeps them alive until the GPU is done with them."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._checks import unsigned
from ._protocols import HOST, Memory, stream_number

_POLL_SECONDS = 0.005
_LONGEST_POLL_SECONDS = 0.1


def stream_address(stream: Any) -> int:
    """Returns the handle of a stream of CuPy or PyTorch, of one with `__cuda_stream__`, or the number itself."""
    for name in ("ptr", "cuda_stream"):
        stream = getattr(stream, name, stream)
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    return stream_number(unsigned(stream, "the stream, or its handle,"))


def wait_until(is_done: Callable[[], object]) -> None:
    """Ctrl-C and other threads get through, and the wait takes at most a twentieth longer than it must."""
    start = time.monotonic()
    while not is_done():
        if (waited := time.monotonic() - start) > 1e-3:
            time.sleep(min(waited / 20, _POLL_SECONDS))


class _Keeper:
    """Holds objects until the GPU has passed a mark. A thread lets go of them, since no further call may come."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: list[tuple[_core.StreamMark, object]] = []
        self._is_watching = False
        self._pause = _POLL_SECONDS

    def keep(self, mark: _core.StreamMark, held: object) -> None:
        with self._lock:
            self._kept.append((mark, held))
            self._pause = _POLL_SECONDS
            starts, self._is_watching = not self._is_watching, True
        if starts:
            threading.Thread(target=self._watch, name="wefft arrays", daemon=True).start()

    def release_finished(self) -> None:
        with self._lock:
            # This list keeps the arrays until the lock is free, since freeing one may run any code.
            entries = self._kept
            self._kept = [entry for entry in entries if not entry[0].is_over()]

    def _watch(self) -> None:
        while True:
            time.sleep(self._pause)
            self.release_finished()
            with self._lock:
                # A graph may hold its arrays for hours.
                self._pause = min(1.1 * self._pause, _LONGEST_POLL_SECONDS)
                if not self._kept and self._pause == _LONGEST_POLL_SECONDS:
                    self._is_watching = False
                    return


keeper = _Keeper()


def keep_if_captured(gpu: int, stream: int, held: object) -> None:
    """A library reuses freed memory in the order of its stream, which a graph's replays do not follow."""
    if stream and _core.capture_of(gpu, stream):
        keeper.keep(_core.StreamMark(gpu, stream), held)


class Loan:
    """The arrays that one rank lends to one call, and the stream that the call takes there."""

    __slots__ = ("arrays", "gpu", "is_given", "is_plain", "stream")

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu
        self.arrays: list[Memory] = []
        self.stream = 0
        #: Whether the caller has named the stream, and so orders later work after it.
        self.is_given = False
        #: Whether the call is like an operation of the arrays' own library, on its current stream.
        self.is_plain = True

    def begin(self, given: int | None, synchronize: Callable[[], None]) -> int:
        """Returns the call's stream, which now waits for the work on every array."""
        if self.gpu == HOST:
            return 0
        first = self.arrays[0].stream if given is None else given
        self.stream, self.is_given = first or 0, given is not None
        for array in self.arrays:
            if array.is_foreign or array.stream != first:
                self.is_plain = False
                self._wait_for_producers(synchronize)
                break
        return self.stream

    def _wait_for_producers(self, synchronize: Callable[[], None]) -> None:
        gpu = self.gpu
        # The capture of each stream that has work on an array.
        captures: dict[int, int] = {}
        is_silent = False
        for array in self.arrays:
            stream = array.ready_on if array.stream is None else array.stream
            if stream is None:
                is_silent = is_silent or 0 not in array.shape
            elif stream not in captures:
                captures[stream] = stream and _core.capture_of(gpu, stream)
        if not self.is_given:
            # If one library is capturing, the call belongs in its graph.
            named = next((array.stream for array in self.arrays if array.stream is not None), 0)
            self.stream = next((stream for stream in captures if captures[stream]), named)
        capture = _core.capture_of(gpu, self.stream)
        for stream, its_capture in captures.items():
            if its_capture == capture:
                _core.order_streams(gpu, self.stream, stream)
            elif capture and any(stream == array.ready_on for array in self.arrays):
                # A graph cannot wait for work outside it, and the caller has no stream by which to order its launch.
                wait_until(_core.StreamMark(gpu, stream).is_over)
        if is_silent and not capture and not self.is_given:
            synchronize()

    def move_to(self, stream: int) -> None:
        """Moves to the stream on which the caller finishes a halo."""
        self.is_plain = self.is_plain and stream == self.stream
        self.stream, self.is_given = stream, True

    def hand_back(self) -> bool:
        """Makes the arrays' libraries wait for the call. Returns whether one of them names no stream."""
        if self.is_plain:
            return False
        capture = _core.capture_of(self.gpu, self.stream)
        for stream in {array.stream for array in self.arrays}:
            if stream is not None and _core.capture_of(self.gpu, stream) == capture:
                _core.order_streams(self.gpu, stream, self.stream)
        return not capture and any(array.stream is None and 0 not in array.shape for array in self.arrays)


def end_loans(loans: Sequence[Loan], workspace: object, check: Callable[[], None]) -> None:
    """After a call. `workspace` is memory that it has borrowed too, and `check` raises if the context has failed."""
    # The first rank's stream carries the work of all.
    gpu, stream = loans[0].gpu, loans[0].stream
    for loan in loans:
        if not loan.is_plain:
            break
    else:
        keep_if_captured(gpu, stream, (loans, workspace))
        return
    mark = _core.StreamMark(gpu, stream)
    if loans[0].is_given:
        keeper.keep(mark, (loans, workspace))
        return
    is_needed = True
    try:
        if sum(loan.hand_back() for loan in loans):
            wait_until(mark.is_over)
            is_needed = False
            check()
        elif not any(array.is_foreign for loan in loans for array in loan.arrays):
            # Each library now reuses the memory only after the call.
            is_needed = _core.capture_of(gpu, stream) != 0
    finally:
        if is_needed:
            keeper.keep(mark, (loans, workspace))
