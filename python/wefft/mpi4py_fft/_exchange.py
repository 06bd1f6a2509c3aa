"""Trades the axis that a group of processes holds whole for the one that it splits."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from mpi4py import MPI

from .. import Box, Problem
from ._arrays import Form, assign, is_dense
from ._checks import Shape, with_length
from ._meetings import groups_of, meet
from ._plan_step import PlanStep, storage_of
from ._step import BACKWARD, FORWARD
from ._team import Team

#: The plans kept for each group. A plan holds a workspace, and `redistribute` has nowhere else to keep it.
_KEPT_PLANS = 4


def share_of(length: int, processes: int, rank: int) -> range:
    each, left_over = divmod(length, processes)
    return range(rank * each + min(rank, left_over), (rank + 1) * each + min(rank + 1, left_over))


def _part_of(shape: Shape, axis: int, processes: int, rank: int) -> Box:
    share = share_of(shape[axis], processes, rank)
    return Box(with_length((0,) * len(shape), axis, share.start), with_length(shape, axis, len(share)))


def _message(comm: MPI.Comm, array: Any, axis: int) -> list[Any]:
    """Returns what MPI needs to deal the axis to the processes."""
    element = MPI.BYTE.Create_contiguous(array.itemsize)
    parts = (_part_of(array.shape, axis, comm.size, rank) for rank in range(comm.size))
    types = [element.Create_subarray(array.shape, part.extent, part.lower).Commit() for part in parts]
    element.Free()
    return [np.asarray(array).view(np.uint8), ([1] * comm.size, [0] * comm.size), types]


def exchange_on_host(comm: MPI.Comm, source: Any, source_axis: int, target: Any, target_axis: int) -> None:
    """Each array is whole along its axis. MPI moves NumPy's faster than they would travel through GPUs."""
    meet(groups_of([comm]))
    is_usable = is_dense(target, Form(target.shape, target.dtype)) and not np.may_share_memory(source, target)
    result = target if is_usable else np.empty(target.shape, target.dtype)
    sent, received = _message(comm, np.ascontiguousarray(source), source_axis), _message(comm, result, target_axis)
    try:
        comm.Alltoallw(sent, received)
    finally:
        for datatype in sent[-1] + received[-1]:
            datatype.Free()
    if result is not target:
        target[...] = result


def _reshape_step(team: Team, rank: int, shape: Shape, first: int, second: int, dtype: np.dtype[Any]) -> PlanStep:
    boxes = [_part_of(shape, split, len(team.members), rank) for split in (second, first)]
    # Plans move elements of at least two bytes.
    moved = dtype if dtype.itemsize > 1 else np.dtype(np.int16)
    storages = [storage_of(team, box) for box in boxes]
    problem = Problem(shape, "none", element_bytes=moved.itemsize, input=storages[0], output=storages[1])
    return PlanStep(team, problem, (Form(tuple(boxes[0].extent), moved), Form(tuple(boxes[1].extent), moved)))


@functools.cache
def _recent_steps(team: Team, rank: int) -> Callable[[Shape, int, int, np.dtype[Any]], PlanStep]:
    # All of a team's processes ask for the same steps in the same order, so they plan together.
    return functools.lru_cache(_KEPT_PLANS)(functools.partial(_reshape_step, team, rank))


def _merged(shape: Shape, first: int, second: int) -> tuple[Shape, int, int]:
    """Joins the other axes that are neighbours, and returns the shape and the two axes."""
    before, between, after = (
        (math.prod(lengths),) if lengths else ()
        for lengths in (shape[:first], shape[first + 1 : second], shape[second + 1 :])
    )
    merged = (*before, shape[first], *between, shape[second], *after)
    return merged, len(before), len(before) + 1 + len(between)


def exchange_by_plan(team: Team, rank: int, source: Any, source_axis: int, target: Any, target_axis: int) -> None:
    """Exchanges arrays of the team's library with a plan. `rank` is this process's place in the team."""
    axes = sorted((source_axis, target_axis))
    whole = with_length(source.shape, target_axis, target.shape[target_axis])
    shape, first, second = _merged(whole, *axes)
    step = _recent_steps(team, rank)(shape, first, second, source.dtype)
    direction = FORWARD if source_axis < target_axis else BACKWARD
    # Reshaping a strided target would make a copy, and the result would be lost in it.
    view = target.reshape(_merged(target.shape, *axes)[0]) if target.flags.c_contiguous else None
    result = step.run(direction, source.reshape(_merged(source.shape, *axes)[0]), view, direction == FORWARD)
    if view is None:
        assign(target, result.reshape(target.shape))
