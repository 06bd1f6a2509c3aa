"""A compiled transform on a context's ranks."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from . import _core
from ._bindings import port_of
from ._calls import Call, RankArrays
from ._checks import SEQUENCES, Seconds, file_name, instance, integer, integers
from ._context import Context, Json, json_text, refused_by_all
from ._copies import Remade
from ._errors import Error
from ._layout import Layout
from ._libraries import Library, library_named, library_of
from ._options import BACKWARD, FORWARD, USUAL_BUDGET, Effort, Engine, Transport, direction_number, native_options
from ._problem import Direction, Port, Problem, native_problem, problem_of
from ._processes import reason_of
from ._streams import Loan, end_loans, stream_address
from ._workspace import Workspace, one_for_each_rank


class Plan(Remade):
    """A problem that is compiled for a context, and can be run many times.

    Making a plan is collective: all ranks get the same plan, or all an error.

    A call takes an array for each rank of this process: a list, or the array itself where there is one rank. It copies
    nothing. Without a `target` it makes one, or in place gives a view of the same memory. Its work goes on `stream`,
    which is by default the current stream of the source's library, after the earlier work on every array. It waits for
    the GPU only if there is no `stream` and an array's library names none.

    Args:
        context: The ranks that share the transform.
        problem: What to transform.
        engine: What computes the 1-D transforms: generated kernels or cuFFT.
        transport: How data moves between ranks.
        workspace: Scratch memory to share with other plans. By default, the plan allocates its own.
        choices: Fixes some of the planner's choices. It is any part of what `Plan.choices` gives.
        effort: "saved" follows a saved tuning if there is one, and "estimate" never does. "tune" also times candidates
            and saves the winner, unless a search as thorough is saved.
        tuning_budget: About how many seconds "tune" may search.
        workspace_limit: The most bytes of workspace on each rank. wefft makes the fastest plan that fits.
    """

    def __init__(
        self,
        context: Context,
        problem: Problem,
        *,
        engine: Engine = "auto",
        transport: Transport = "auto",
        workspace: Workspace | None = None,
        choices: Json | None = None,
        effort: Effort = "saved",
        tuning_budget: Seconds = USUAL_BUDGET,
        workspace_limit: int | None = None,
    ) -> None:
        with refused_by_all(context, "makes a plan"):
            request = (
                native_problem(problem),
                native_options(engine, transport, workspace, choices, effort, tuning_budget, workspace_limit),
            )
        with context._turn:
            self._take(context, _core.Plan(context._native, *request), workspace)

    @classmethod
    def load(
        cls, context: Context, file: str | os.PathLike[str] | bytes | None, *, workspace: Workspace | None = None
    ) -> Plan:
        """Opens a file of `compile_plan` or `wefft compile`, or its bytes. Collective.

        Only the first process reads it, so the others may give None.
        """
        with refused_by_all(context, "loads a plan"):
            if file is None and context.first_rank == 0:
                raise TypeError("the file is None on the first process; give it a path or the file's bytes")
            source: str | bytes = b"" if file is None else file if isinstance(file, bytes) else file_name(file)
            options = native_options(workspace=workspace)
        with context._turn:
            native = _core.Plan.load(context._native, source, options)
        return cls.__new__(cls)._take(context, native, workspace)

    @staticmethod
    def workspace_bytes_for(
        context: Context,
        problem: Problem,
        *,
        engine: Engine = "auto",
        transport: Transport = "auto",
        choices: Json | None = None,
        effort: Effort = "saved",
        tuning_budget: Seconds = USUAL_BUDGET,
        workspace_limit: int | None = None,
    ) -> int:
        """Returns the size of the `Workspace` that a plan with these arguments needs. Collective."""
        with refused_by_all(context, "makes a plan"):
            request = (
                native_problem(problem),
                native_options(engine, transport, None, choices, effort, tuning_budget, workspace_limit),
            )
        with context._turn:
            return _core.Plan.workspace_bytes_for(context._native, *request)

    def _take(self, context: Context, native: _core.Plan, workspace: Workspace | None) -> Plan:
        self._context = context
        self._native = native
        self._workspace = workspace or Workspace._around(context, native.workspace())
        self._given_workspace = workspace
        self._holds_bits = native.problem().element_bytes != 0
        self._ports = tuple(port_of(port) for port in native.ports())
        self._ranks = [
            RankArrays(
                native.problem(),
                gpu,
                (self.input_layout(rank), self.output_layout(rank)),
                {port.name: self.layout(port.name, rank) for port in self._ports if port.role != "parameter"},
            )
            for rank, gpu in enumerate(context.gpus, context.first_rank)
        ]
        #: The loans of the arrays of a halo that is under way.
        self._started: list[Loan] = []
        return self

    def _arguments(self) -> dict[str, Any]:
        # With the same choices it has the same layouts, whatever has been tuned since.
        options = {"workspace": self._given_workspace, "choices": self.choices, "effort": "estimate"}
        return {"context": self._context, "problem": self.problem, **options}

    def forward(self, source: Any, target: Any = None, /, *, stream: Any = None) -> Any:
        """Transforms `source` into `target`, and returns that. A halo plan fills the ghost cells. Collective."""
        return self._launch(self._execute, FORWARD, source, target, None, stream)

    def backward(self, source: Any, target: Any = None, /, *, stream: Any = None) -> Any:
        """Transforms the spectrum `source` back into `target`, and returns that. Collective.

        A halo plan adds the ghost cells into their owners.
        """
        return self._launch(self._execute, BACKWARD, source, target, None, stream)

    def run(
        self,
        source: Any = None,
        target: Any = None,
        /,
        *,
        bindings: Mapping[str, Any] | None = None,
        stream: Any = None,
    ) -> Any:
        """Runs a pipeline, and returns `target`. Collective. `bindings` gives each port its number or its arrays.

        A pipeline without inputs needs no `source`. The first other array then decides the library and the stream.
        """
        if source is None and self._ranks[0].sides[FORWARD].batch == 0:
            source = self._empty_source(target, bindings or {})
        return self._launch(self._execute, FORWARD, source, target, bindings or {}, stream)

    def _empty_source(self, target: Any, bindings: Mapping[str, Any]) -> Any:
        bound = (bindings.get(port.name) for port in self._ports if port.role != "parameter")
        like = next((array for array in (target, *bound) if array is not None), None)
        library = None if like is None else library_of(like[0] if isinstance(like, SEQUENCES) else like)
        return self._make([rank.sides[FORWARD] for rank in self._ranks], library or self._library(None))

    def start(self, direction: Direction, array: Any, *, stream: Any = None) -> None:
        """Starts a halo exchange, so that your work on the stream before `finish` overlaps it. Collective."""
        self._launch(self._start, direction_number(direction), array, array, None, stream, is_start=True)

    def finish(self, *, stream: Any = None) -> None:
        """Finishes the halo exchange that `start` began, by default on the same stream. Collective."""
        with self._context._turn:
            loans = self._started or [Loan(rank.gpu) for rank in self._ranks]
            streams = [loan.stream for loan in loans] if stream is None else self._streams(stream)
            self._native.finish(streams)
            self._started = []
        if stream is not None and self._context.on_gpu:
            for loan, own in zip(loans, streams, strict=True):
                loan.move_to(own)
        end_loans(loans, self._workspace._lent, self._context.check)

    # `torch.compile` loses the object of a native method that is passed around.
    def _execute(self, direction: int, calls: list[Call]) -> None:
        self._native.execute(direction, calls)

    def _start(self, direction: int, calls: list[Call]) -> None:
        self._native.start(direction, calls)

    def _streams(self, stream: Any) -> list[int]:
        streams = stream if isinstance(stream, SEQUENCES) else [stream] * len(self._ranks)
        return [stream_address(one) for one in one_for_each_rank(streams, self._context, "the stream")]

    def _launch(
        self,
        launch: Callable[[int, list[Call]], None],
        direction: int,
        source: Any,
        target: Any,
        bindings: Mapping[str, Any] | None,
        stream: Any,
        is_start: bool = False,
    ) -> Any:
        context = self._context
        try:
            calls, loans, targets = self._calls(direction, source, target, bindings, stream)
        except Exception as error:
            # The other processes go ahead. A call that the library refuses tells them, as any bad call in C++ does.
            if context.size > context.local_ranks:
                with context._turn, contextlib.suppress(Error):
                    self._native.refuse_call(direction, is_start, reason_of(error))
            raise
        with context._turn:
            launch(direction, calls)
            if is_start:
                self._started = loans
                return None
        end_loans(loans, self._workspace._lent, context.check)
        return target if target is not None else targets if isinstance(source, SEQUENCES) else targets[0]

    def _calls(
        self, direction: int, source: Any, target: Any, bindings: Mapping[str, Any] | None, stream: Any
    ) -> tuple[list[Call], list[Loan], list[Any]]:
        context, ports = self._context, self._ports
        values = self._ranks[0].values_for(ports, bindings)
        sources = one_for_each_rank(source, context, "the source")
        targets = [None] * len(sources) if target is None else list(one_for_each_rank(target, context, "the target"))
        streams = None if stream is None else self._streams(stream)
        calls, loans = [], []
        for local, rank in enumerate(self._ranks):
            loan = Loan(rank.gpu)
            start, end, targets[local] = rank.addresses(direction, sources[local], targets[local], loan)
            bound = self._bind(local, values, loan) if values else []
            own_stream = loan.begin(None if streams is None else streams[local], context.synchronize)
            calls.append((start, end, own_stream, bound))
            loans.append(loan)
        return calls, loans, targets

    def _bind(self, local: int, values: Sequence[Any], loan: Loan) -> list[int | bytes]:
        own = [
            value if port.role == "parameter" else one_for_each_rank(value, self._context, repr(port.name))[local]
            for port, value in zip(self._ports, values, strict=True)
        ]
        return self._ranks[local].bind(self._ports, own, loan)

    def input_layout(self, rank: int | None = None) -> Layout:
        """Says which part of the input a rank holds: any rank of the context, and by default this process's first."""
        return Layout(self._native.input_layout(self._rank(rank)), self._holds_bits)

    def output_layout(self, rank: int | None = None) -> Layout:
        """Says which part of the output a rank holds: any rank of the context, and by default this process's first."""
        return Layout(self._native.output_layout(self._rank(rank)), self._holds_bits)

    def layout(self, port: str, rank: int | None = None) -> Layout:
        """Describes a rank's array for a port. A table has the whole axis on every rank."""
        return Layout(self._native.layout(instance(port, str, "the port's name"), self._rank(rank)))

    def _rank(self, rank: int | None) -> int:
        return self._context.first_rank if rank is None else integer(rank, "rank")

    def make_input(self, xp: ModuleType | None = None) -> Any:
        """Returns an uninitialised input, or a list of them where the process has several ranks.

        `xp` is `numpy`, `cupy` or `torch`. By default it is CuPy on GPUs and NumPy on the CPU.
        """
        return self._make([rank.sides[FORWARD] for rank in self._ranks], self._library(xp))

    def make_output(self, xp: ModuleType | None = None) -> Any:
        """Makes the output, as `make_input` makes the input."""
        return self._make([rank.sides[BACKWARD] for rank in self._ranks], self._library(xp))

    def make_array(self, port: str, xp: ModuleType | None = None) -> Any:
        """Makes the array of a port, as `make_input` makes the input."""
        layouts = [self.layout(port, self._rank(None) + local) for local in range(len(self._ranks))]
        return self._make(layouts, self._library(xp))

    def _library(self, xp: ModuleType | None) -> Library:
        return library_named(
            instance(xp, ModuleType, "xp").__name__ if xp else "cupy" if self._context.on_gpu else "numpy"
        )

    def _make(self, layouts: Sequence[Layout], library: Library) -> Any:
        arrays = [library.empty(one, rank.gpu, one.dtype) for one, rank in zip(layouts, self._ranks, strict=True)]
        return arrays if len(arrays) > 1 else arrays[0]

    @property
    def context(self) -> Context:
        """The ranks on which the plan runs."""
        return self._context

    @property
    def problem(self) -> Problem:
        """The problem that the plan computes, with the blocks and wave vectors of all processes."""
        return problem_of(self._native.problem())

    @property
    def ports(self) -> tuple[Port, ...]:
        """The ports that a call of the pipeline binds."""
        return self._ports

    @property
    def workspace(self) -> Workspace:
        """The plan's scratch memory, which other plans may share."""
        return self._workspace

    @property
    def choices(self) -> dict[str, Any]:
        """Everything that the planner chose. Give it to `Plan` or `compile_plan` to get the same plan again."""
        return dict(json.loads(self._native.choices()))

    def describe(self, direction: Direction = "forward") -> str:
        """Returns the steps of this process's first rank, for people to read."""
        return self._native.describe(direction_number(direction))


def compile_plan(
    file: str | os.PathLike[str],
    problem: Problem,
    *,
    ranks: int | None = None,
    architectures: Sequence[int] = (),
    machine: Json | None = None,
    engine: Engine = "auto",
    transport: Transport = "auto",
    choices: Json | None = None,
    workspace_limit: int | None = None,
) -> None:
    """Writes a plan file for `Plan.load`, with the kernels of all ranks. It needs NVRTC, and no GPU.

    `ranks` is the size of the job that will load it, and `architectures` lists its GPUs, such as 90 for sm_90. Both
    default to those of `machine`, which is any part of what `Context.machine` gives. The rest is as for a `Plan`.
    """
    options = native_options(engine, transport, choices=choices, workspace_limit=workspace_limit)
    _core.compile_plan(
        file_name(file),
        native_problem(problem),
        integer(ranks or 0, "ranks"),
        integers(architectures, "architectures"),
        json_text(machine, "machine"),
        options,
    )
