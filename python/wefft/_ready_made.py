"""Pipelines that many codes need."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np

from . import _core
from ._checks import Seconds, integers, number_of
from ._context import Context, Json, refused_by_all
from ._copies import Remade
from ._options import FORWARD, USUAL_BUDGET, Effort, Engine, Transport, native_options
from ._plan import Plan
from ._problem import Problem, native_problem, problem_of
from ._workspace import Workspace

Boundary = Literal["periodic", "neumann", "dirichlet", "free"]


def _per_axis(lengths: float | Sequence[float]) -> list[float]:
    return [float(length) for length in np.atleast_1d(lengths)]


def convolution(problem: Problem, *, real_kernel: bool = False) -> Problem:
    """Returns `problem` as a pipeline that multiplies the spectrum by the port "kernel".

    To fill that port, transform the real-space kernel with a plan of `problem` itself. With `real_kernel` the port is
    real, which suits the spectrum of a symmetric kernel.
    """
    return problem_of(_core.convolution(native_problem(problem), bool(real_kernel)))


def derivatives(problem: Problem, lengths: float | Sequence[float], orders: Sequence[Sequence[int]]) -> Problem:
    """Returns `problem` as a pipeline that gives a derivative for each entry of `orders`.

    An entry says how often to differentiate along each axis, so `[(1, 0), (0, 1)]` is a 2-D gradient. `lengths` are the
    sides of the domain.
    """
    return problem_of(
        _core.derivatives(
            native_problem(problem), _per_axis(lengths), [integers(field, "a field's orders") for field in orders]
        )
    )


class Poisson(Remade):
    """Solves laplacian(u) = f. Collective.

    `grid` gives the shape, the precision, the batch and how f and u are held. `lengths` and `boundaries` have one entry
    for each axis, or one for all. Walls lie half a cell beyond the end points. If no boundary fixes the mean, that of f
    is ignored and u has none. `finite_differences` inverts second-order differences. The rest is as for a `Plan`.
    """

    def __init__(
        self,
        context: Context,
        grid: Problem,
        lengths: float | Sequence[float],
        boundaries: Boundary | Sequence[Boundary] = "periodic",
        *,
        finite_differences: bool = False,
        engine: Engine = "auto",
        transport: Transport = "auto",
        workspace: Workspace | None = None,
        choices: Json | None = None,
        effort: Effort = "saved",
        tuning_budget: Seconds = USUAL_BUDGET,
        workspace_limit: int | None = None,
    ) -> None:
        with refused_by_all(context, "makes a plan"):
            words = [boundaries] if isinstance(boundaries, str) else list(boundaries)
            walls = [number_of(word, get_args(Boundary), "boundary") for word in words]
            options = native_options(engine, transport, workspace, choices, effort, tuning_budget, workspace_limit)
            request = native_problem(grid), _per_axis(lengths), walls, bool(finite_differences), options
        with context._turn:
            self._native = _core.Poisson(context._native, *request)
        self._plan = Plan.__new__(Plan)._take(context, self._native.plan(), workspace)
        # The solver binds its Green's function itself.
        self._without_ports = copy.copy(self._plan)
        self._without_ports._ports = ()
        self._domain = {
            "grid": problem_of(request[0]),
            "lengths": request[1],
            "boundaries": words,
            "finite_differences": request[3],
        }

    def _arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self._plan._arguments().items() if name != "problem"} | self._domain

    def solve(self, f: Any, u: Any = None, *, stream: Any = None) -> Any:
        """Writes the solution for `f` into `u`, and returns that. It takes arrays as `Plan.run` does. Collective."""
        return self._without_ports._launch(lambda _, calls: self._native.execute(calls), FORWARD, f, u, {}, stream)

    @property
    def plan(self) -> Plan:
        """The solver's plan, which gives the layouts and makes the arrays."""
        return self._plan
