"""Transforms of whole arrays in the host's memory, which may be larger than the GPUs."""

from __future__ import annotations

import math
import operator
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._bindings import port_of
from ._calls import RankArrays
from ._checks import instance, integer, unsigned
from ._context import Context
from ._copies import Remade
from ._errors import BadRequest
from ._layout import Layout
from ._options import BACKWARD, FORWARD, Engine, direction_number, engine_number
from ._problem import Direction, Port, Problem, native_problem, problem_of
from ._protocols import HOST
from ._streams import Loan
from ._workspace import lent_memory


def empty_pinned(shape: int | Sequence[int], dtype: DTypeLike = float) -> NDArray[Any]:
    """Returns an uninitialised array that GPUs copy at the full rate of their links, if its memory can be pinned."""
    lengths = [operator.index(length) for length in np.atleast_1d(np.array(shape, object))]
    size = np.dtype(dtype).itemsize * math.prod(lengths)
    if min(lengths, default=0) < 0 or size >= 2**63 or np.dtype(dtype).hasobject:
        raise BadRequest(f"there is no array of plain {np.dtype(dtype)} with the shape {shape}")
    return np.ndarray(lengths, dtype, _core.pinned_bytes(max(size, 1)))


def _reporter(plan: weakref.ref[HostPlan]) -> Callable[[float], None]:
    """The collector could not see a reference that the library holds. And while this runs, Python notices Ctrl-C."""

    def report(share: float) -> None:
        own = plan()
        if own is not None and own._progress is not None:
            own._progress(share)

    return report


def _empty_as(layout: Layout) -> NDArray[Any]:
    return np.ndarray(layout.shape, layout.dtype, empty_pinned(layout.nbytes, np.uint8), strides=layout.strides)


class HostPlan(Remade):
    """Transforms a whole array in the host's memory, by streaming it through the GPUs of one process in slices.

    It allocates at most `memory_limit` bytes on each GPU, which is by default nearly all that is free. `ranks` says how
    many of the context's ranks take part. `progress` gets the fraction of a call that is done; if it raises, the call
    stops. Calls return when the result is complete. Without a `target` they make one, or in place give a view of the
    same memory.
    """

    def __init__(
        self,
        context: Context,
        problem: Problem,
        *,
        memory_limit: int | None = None,
        ranks: int | None = None,
        engine: Engine = "auto",
        progress: Callable[[float], object] | None = None,
    ) -> None:
        if progress is not None and not callable(progress):
            raise TypeError(f"progress is {progress!r}; expected a function that takes the share that is done")
        self._progress = progress
        self._context = instance(context, Context, "context")
        with context._turn:
            self._native = _core.HostPlan(
                context._native,
                native_problem(problem),
                None if memory_limit is None else unsigned(memory_limit, "memory_limit"),
                None if ranks is None else integer(ranks, "ranks"),
                engine_number(engine),
                _reporter(weakref.ref(self)),
            )
        self._holds_bits = problem.element_bytes != 0
        self._ports = tuple(port_of(port) for port in self._native.ports())
        layouts = {port.name: self.layout(port.name) for port in self._ports if port.role != "parameter"}
        self._arrays = RankArrays(self._native.problem(), HOST, (self.input_layout(), self.output_layout()), layouts)
        self._scratch: Any = None
        self._options = {"memory_limit": memory_limit, "ranks": ranks, "engine": engine}

    def _arguments(self) -> dict[str, Any]:
        return {"context": self._context, "problem": self.problem, "progress": self._progress, **self._options}

    def forward(self, source: Any, target: Any = None, /) -> Any:
        """Transforms `source`, and returns `target`."""
        return self._execute(FORWARD, source, target, None)

    def backward(self, source: Any, target: Any = None, /) -> Any:
        """Transforms `source` back, and returns `target`."""
        return self._execute(BACKWARD, source, target, None)

    def run(self, source: Any, target: Any = None, /, *, bindings: Mapping[str, Any] | None = None) -> Any:
        """Runs a pipeline, and returns `target`. `bindings` gives each port its number or its array on the host."""
        return self._execute(FORWARD, source, target, bindings or {})

    def _execute(self, direction: int, source: Any, target: Any, bindings: Mapping[str, Any] | None) -> Any:
        loan = Loan(HOST)
        values = self._arrays.values_for(self._ports, bindings)
        start, end, target = self._arrays.addresses(direction, source, target, loan)
        ports = self._arrays.bind(self._ports, values, loan)
        with self._context._turn:
            self._native.execute(direction, start, end, ports)
        return target

    def input_layout(self) -> Layout:
        """Describes the whole input: its shape, strides and type."""
        return Layout(self._native.input_layout(), self._holds_bits)

    def output_layout(self) -> Layout:
        """Describes the whole output: its shape, strides and type."""
        return Layout(self._native.output_layout(), self._holds_bits)

    def layout(self, port: str) -> Layout:
        """Describes the whole array of a port."""
        return Layout(self._native.layout(instance(port, str, "the port's name")))

    def make_input(self) -> NDArray[Any]:
        """Returns an uninitialised input in pinned memory."""
        return _empty_as(self.input_layout())

    def make_output(self) -> NDArray[Any]:
        """Returns an uninitialised output in pinned memory."""
        return _empty_as(self.output_layout())

    def make_array(self, port: str) -> NDArray[Any]:
        """Makes the array of a port, as `make_input` makes the input."""
        return _empty_as(self.layout(port))

    def scratch_bytes(self, direction: Direction = "forward") -> int:
        """Returns the host memory that a call needs besides its arrays, which the first such call allocates."""
        return self._native.scratch_bytes(direction_number(direction))

    def use_scratch(self, array: Any) -> None:
        """Lends the plan `array`, such as a `numpy.memmap`, as its scratch memory. None frees the scratch."""
        address, size, owner = (0, 0, None) if array is None else lent_memory(array, HOST, "the scratch")
        with self._context._turn:
            self._native.use_scratch(address, size)
            self._scratch = owner

    def rounds(self, direction: Direction = "forward") -> int:
        """Returns how many times a call streams the whole array through the GPUs."""
        return self._native.rounds(direction_number(direction))

    @property
    def context(self) -> Context:
        """The ranks on which the plan may run."""
        return self._context

    @property
    def ranks(self) -> int:
        """How many of the context's ranks take part."""
        return self._native.ranks

    @property
    def device_bytes(self) -> int:
        """The bytes that the plan has allocated on each GPU."""
        return self._native.device_bytes

    @property
    def problem(self) -> Problem:
        """The problem that the plan computes."""
        return problem_of(self._native.problem())

    @property
    def ports(self) -> tuple[Port, ...]:
        """The ports that a call of the pipeline binds."""
        return self._ports

    def describe(self, direction: Direction = "forward") -> str:
        """Returns the plan's rounds and slices, for people to read."""
        return self._native.describe(direction_number(direction))
