"""Runs a wefft plan on the arrays that mpi4py-fft takes, and copies only those that a plan cannot."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import Block, Box, Plan, Problem, Storage
from .._problem import Kind
from ._arrays import Form, assign
from ._checks import Shape, complex_type
from ._step import FORWARD
from ._team import Team


class AxisTransform(NamedTuple):
    axis: int
    kind: Kind
    #: If the axis is padded, the length whose modes it keeps.
    unpadded: int | None = None


class PlanStep:
    """Plans at its first call, so that a transform which only gives its geometry costs nothing."""

    def __init__(self, team: Team, problem: Problem, forms: tuple[Form, Form]) -> None:
        self.team = team
        self._problem = problem
        self._forms = forms
        self._plans: dict[bool, Plan] = {}

    def plan(self, scales_forward: bool) -> Plan:
        """Scaling is part of a plan's kernels, so each direction that takes it has a plan."""
        if scales_forward not in self._plans:
            problem = dataclasses.replace(self._problem, norm="forward" if scales_forward else "backward")
            self._plans[scales_forward] = Plan(self.team.context(), problem)
        return self._plans[scales_forward]

    def run(self, direction: int, source: Any, target: Any, normalize: bool, **keywords: Any) -> Any:
        team, read, written = self.team, self._forms[direction], self._forms[1 - direction]
        plan = self.plan(normalize == (direction == FORWARD))
        result = target if team.takes(target, written) else team.empty(written)
        if not team.takes(source, read) or team.library.may_share_memory(source, result):
            given, source = source, team.empty(read)
            assign(source, given)
        (plan.forward if direction == FORWARD else plan.backward)(source, result)
        if target is None or target is result:
            return result
        team.deliver(target, result)
        return target


def storage_of(team: Team, box: Box) -> Storage | None:
    return Storage(blocks=[Block(box)]) if len(team.members) > 1 else None


def transform_step(
    team: Team, shape: Shape, dtype: np.dtype[Any], transforms: Sequence[AxisTransform], boxes: tuple[Box, Box]
) -> PlanStep:
    """`shape` is that of the whole input, padding included, and `boxes` are this process's input and output."""
    kinds: list[Kind] = ["none"] * len(shape)
    unpadded = list(shape)
    for transform in transforms:
        kinds[transform.axis] = transform.kind
        unpadded[transform.axis] = transform.unpadded or shape[transform.axis]
    read = complex_type(dtype) if "c2c" in kinds and "r2c" not in kinds else dtype
    written = complex_type(dtype) if "r2c" in kinds else read
    is_padded = tuple(unpadded) != shape
    problem = Problem(
        unpadded,
        kinds,
        precision="f32" if dtype.char in "fF" else "f64",
        input=storage_of(team, boxes[0]),
        output=storage_of(team, boxes[1]),
        padded_shape=shape if is_padded else None,
        nyquist="split" if is_padded else "zero",
    )
    return PlanStep(team, problem, (Form(tuple(boxes[0].extent), read), Form(tuple(boxes[1].extent), written)))


def serial_step(library: Any, forms: tuple[Form, Form], transforms: Sequence[AxisTransform]) -> PlanStep:
    """Returns the step for an array that one process holds whole."""
    shape, dtype = forms[0]
    origin = (0,) * len(shape)
    return transform_step(
        Team((), library), shape, dtype, transforms, (Box(origin, shape), Box(origin, forms[1].shape))
    )
