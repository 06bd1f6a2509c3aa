"""A plan of the caller's as a linear operation on dense arrays."""

from __future__ import annotations

import dataclasses
import itertools
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._bindings import WRITTEN_ROLES
from .._calls import Call
from .._errors import BadRequest, Unsupported
from .._layout import Layout, dense_strides
from .._options import FORWARD, direction_number
from .._plan import Plan
from .._problem import Direction, Operator, Problem
from .._ready_made import Poisson
from .._streams import Loan
from .maps import Shape, map_from

Masks = list[NDArray[np.bool_]]

_PREFIX = "plan "
_numbers = itertools.count()
_calls: weakref.WeakValueDictionary[str, PlanCall] = weakref.WeakValueDictionary()


class Side:
    """One of a plan's arrays. The operation takes it with its axes in the order that they have in memory."""

    def __init__(self, layout: Layout, what: str) -> None:
        self.layout = layout
        self.order = tuple(sorted(range(len(layout.shape)), key=lambda axis: -layout.strides[axis]))
        self.shape = tuple(layout.shape[axis] for axis in self.order)
        self.dtype = "bfloat16" if layout.dtype.kind == "V" else layout.dtype.name
        dense = dense_strides(self.shape, layout.dtype.itemsize)
        axes = zip(self.order, self.shape, dense, strict=True)
        if 0 not in self.shape and any(length > 1 and layout.strides[axis] != step for axis, length, step in axes):
            raise Unsupported(f"the plan's {what} has gaps, which a function's arrays cannot; leave out its strides")

    def cells(self) -> NDArray[np.bool_]:
        """Returns where the array has no ghost."""
        mask = np.zeros(self.layout.shape, bool)
        mask[self.layout.interior] = True
        return mask.transpose(self.order)


class PlanCall:
    """One direction of a plan, with what is bound to its ports. Its `text` stands for it while it lives."""

    def __init__(self, given: Plan | Poisson, direction: int, bindings: Mapping[str, Any], text: str = "") -> None:
        plan = given._without_ports if isinstance(given, Poisson) else given
        problem = plan.problem
        self.is_halo = problem.halo is not None and not problem.pipeline
        if not self.is_halo and (problem.in_place or problem.overwrite_source) or problem.element_bytes:
            raise Unsupported("a function keeps its argument, which is numbers; plan it out of place, with a precision")
        if any(port.role in WRITTEN_ROLES for port in plan.ports):
            raise Unsupported("a function has one result, and the pipeline writes ports too; do that in the framework")
        if {"add_ghosts", "fill_ghosts"} & {stage for stage in problem.pipeline or () if isinstance(stage, str)}:
            raise Unsupported("a function's pipeline can have no halo; make that a function of its own")
        if problem.pipeline and direction != FORWARD:
            raise BadRequest("a pipeline cannot run backward; make another, with its stages in that order")
        sides = [
            [Side(rank.sides[side], what) for rank in plan._ranks] for side, what in enumerate(("input", "output"))
        ]
        #: These have a side for each rank of the process.
        self.sources, self.targets = sides[direction], sides[1 - direction]
        self.plan, self.direction = plan, direction
        self.adjoint: PlanCall | None = None
        self._launch: Callable[[list[Call]], None] = (
            given._native.execute if isinstance(given, Poisson) else lambda calls: plan._execute(direction, calls)
        )
        # The loans keep the bound arrays alive.
        self._loans = [Loan(rank.gpu) for rank in plan._ranks]
        values = plan._ranks[0].values_for(plan.ports, bindings if problem.pipeline or bindings else None)
        self._ports = [plan._bind(local, values, loan) for local, loan in enumerate(self._loans)]
        for loan in self._loans:
            if loan.arrays:
                loan.begin(None, plan.context.synchronize)
                plan.context.synchronize()
        # Compilers keep code for later runs, so the text has all that such code assumes.
        arrays_seen = [(side.dtype, side.shape, side.order) for side in (*self.sources, *self.targets)]
        self.text = text or f"{_PREFIX}{next(_numbers)} {arrays_seen}"
        _calls[self.text] = self

    def result(self, source: Shape) -> tuple[Shape, str]:
        return self.targets[0].shape, self.targets[0].dtype

    def adjoint_text(self) -> str:
        if self.adjoint is None:
            raise Unsupported("wefft cannot differentiate your own operators; give the function its adjoint pipeline")
        return self.adjoint.text

    def check(self, local: int, shape: Shape, dtype: str) -> None:
        source = self.sources[local]
        if (shape, dtype) != (source.layout.shape, source.dtype):
            raise BadRequest(f"the array is {dtype} {shape}; the plan takes {source.dtype} {source.layout.shape}")

    def run(self, gpus: Sequence[int], calls: Sequence[Call]) -> None:
        """Takes the GPU and the arrays of each rank. The target of a halo must have the source's values."""
        context = self.plan.context
        for pair in zip(gpus, context.gpus, strict=True):
            if pair[0] != pair[1]:
                names = ["the CPU" if one < 0 else f"GPU {one}" for one in pair]
                raise BadRequest(f"the array is on {names[0]}, and the plan on {names[1]}; move it there")
        bound = [
            (target if self.is_halo else source, target, stream, ports)
            for (source, target, stream, _), ports in zip(calls, self._ports, strict=True)
        ]
        with context._turn:
            self._launch(bound)


def is_plan(text: str) -> bool:
    return text.startswith(_PREFIX)


def result_of(text: str, source: Shape) -> tuple[Shape, str]:
    """Returns the shape and the dtype that the map or the plan of `text` gives."""
    return plan_call(text).result(source) if is_plan(text) else map_from(text).result(source)


def plan_call(text: str) -> PlanCall:
    call = _calls.get(text)
    if call is None:
        raise BadRequest(
            "the function of a plan has been dropped; keep it as long as what was computed or compiled with it"
        )
    return call


def _adjoint_of_multiplier(operator: Operator, is_complex: bool) -> Operator:
    """The body gives the factors if its field is 1."""
    conjugate, fields = "std::conj" if is_complex else "", operator.outputs
    value = "Complex" if is_complex else "Real"
    terms = " + ".join(f"in[{field}] * {conjugate}(factors[{field}])" for field in range(fields))
    body = (
        f"const std::array<{value}, 1> one{{{value}(1)}};\nstd::array<{value}, {fields}> factors{{one[0]}};\n"
        f"{operator.body.replace('out[', 'factors[').replace('in[', 'one[')}\nout[0] = {terms};"
    )
    return dataclasses.replace(operator, name=f"{operator.name}_adjoint", body=body, inputs=fields, outputs=1)


def _adjoint_problem(problem: Problem) -> Problem | None:
    adjoint = dataclasses.replace(problem, adjoint=not problem.adjoint)
    if not problem.pipeline:
        return adjoint
    match problem.pipeline:
        case ("forward", Operator() as operator, "backward") if _is_ready_made(operator):
            kinds = {problem.kind} if isinstance(problem.kind, str) else set(problem.kind)
            is_complex = bool(kinds & {"c2c", "r2c"}) or problem.numbers == "complex"
            is_complex = is_complex or (kinds == {"none"} and problem.numbers == "auto")
            return dataclasses.replace(
                adjoint, pipeline=("forward", _adjoint_of_multiplier(operator, is_complex), "backward")
            )
    return None


def _is_ready_made(operator: Operator) -> bool:
    """Returns whether it is that of `convolution` or `derivatives`, which only multiply."""
    if operator.name == "convolve":
        return operator.body == "out[0] *= kernel;" and operator.inputs == operator.outputs == 1
    lines = enumerate(operator.body.splitlines())
    return operator.name == "differentiate" and all(
        line.startswith(f"out[{field}] = in[0]") and line.count("in[") == line.count("out[") == 1
        for field, line in lines
    )


def paired_calls(
    plan: Plan | Poisson, direction: Direction, bindings: Mapping[str, Any] | None, adjoint: Plan | None
) -> PlanCall:
    """Returns the call, which knows its adjoint if there is one. Collective."""
    if not isinstance(plan, Plan | Poisson):
        raise TypeError(f"expected a Plan or a Poisson, and got {type(plan).__name__}")
    number = direction_number(direction)
    if bindings or adjoint is not None:
        return _new_pair(plan, number, dict(bindings or {}), adjoint)
    # The plan keeps it, since JAX may run it after the caller has dropped the function.
    kept: dict[int, PlanCall] = vars(plan).setdefault("_paired_calls", {})
    if number not in kept:
        kept[number] = _new_pair(plan, number, {}, None)
    return kept[number]


def _arrays_of(*sides: Side) -> list[tuple[Shape, str]]:
    return [(side.shape, side.dtype) for side in sides]


def _new_pair(plan: Plan | Poisson, direction: int, bindings: Mapping[str, Any], adjoint: Plan | None) -> PlanCall:
    def own(one: Plan | None) -> set[str]:
        return {port.name for port in one.ports} if one else set()

    only_adjoints = own(adjoint) - own(plan if isinstance(plan, Plan) else None)
    call = PlanCall(plan, direction, {k: v for k, v in bindings.items() if k not in only_adjoints})
    problem = call.plan.problem
    other_way = FORWARD if problem.pipeline else 1 - call.direction
    if adjoint is None and isinstance(plan, Poisson):
        call.adjoint = call
        return call
    if adjoint is None and call.is_halo:
        adjoint = call.plan
    elif adjoint is None and (derived := _adjoint_problem(problem)) is not None:
        # It takes the plan's leaner form too, which a workspace limit may have given that.
        kept = ("grid", "transport", "ring", "reversal")
        options: dict[str, Any] = {"choices": {key: call.plan.choices[key] for key in kept}}
        fits = Plan.workspace_bytes_for(call.plan.context, derived, **options) <= call.plan.workspace.nbytes
        adjoint = Plan(call.plan.context, derived, workspace=call.plan.workspace if fits else None, **options)
    if adjoint is not None:
        values = {name: bindings[name] for name in own(adjoint) & set(bindings)}
        back = PlanCall(adjoint, other_way, values, f"{call.text} adjoint")
        if _arrays_of(*back.sources, *back.targets) != _arrays_of(*call.targets, *call.sources):
            raise BadRequest("the adjoint must read arrays like those that the plan writes, and the reverse")
        call.adjoint, back.adjoint = back, call
    return call


def masks_for(call: PlanCall, fill: Callable[[list[NDArray[Any]]], list[NDArray[Any]]]) -> list[Masks | None]:
    """Returns each rank's points of the source and of the result that count, or None for all. The others are zero.

    `fill` runs a halo forward on arrays of the host.
    """
    if call.is_halo:
        cells = [side.cells() for side in call.sources]
        filled = fill([(~own).astype(call.sources[0].dtype) for own in cells])
        is_kept = [own | (ghosts != 0) for own, ghosts in zip(cells, filled, strict=True)]
        return [is_kept, None] if call.direction == FORWARD else [None, is_kept]
    return [
        [side.cells() for side in sides] if any(sides[0].layout.ghosts + sides[0].layout.upper_ghosts) else None
        for sides in (call.sources, call.targets)
    ]
