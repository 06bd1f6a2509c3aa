"""Joins the stages of a `PFFT`, and the exchanges between them, into as few plans as can be: usually one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import Box
from ._plan_step import transform_step
from ._step import Step
from ._team import Team
from ._unfused import TransferStep
from .libfft import FFT
from .pencil import Pencil, Transfer


class Stage(NamedTuple):
    """The transform of a group of axes, between two pencils, and the transfer that leads to the first."""

    transfer: Transfer | None
    before: Pencil
    fft: FFT
    after: Pencil

    @property
    def split_axes(self) -> list[int]:
        return [axis for axis in self.fft.axes if self.before.subcomm[axis].size > 1]

    @property
    def can_fuse(self) -> bool:
        return bool(self.fft._fused) and not self.split_axes


def _can_join(run: Sequence[Stage], stage: Stage) -> bool:
    # A plan transforms each axis once.
    done = {axis for earlier in run for axis in earlier.fft.axes}
    return run[0].can_fuse and stage.can_fuse and done.isdisjoint(stage.fft.axes)


def _fused(run: Sequence[Stage], team: Team) -> Step:
    first, last = run[0].before, run[-1].after
    transforms = [transform for stage in run for transform in stage.fft._fused]
    boxes = Box(first.substart, first.subshape), Box(last.substart, last.subshape)
    return transform_step(team, first.shape, run[0].fft.dtype, transforms, boxes)


def steps_for(stages: Sequence[Stage], library: Any) -> list[Step]:
    """Collective."""
    runs = [[stages[0]]]
    for stage in stages[1:]:
        if _can_join(runs[-1], stage):
            runs[-1].append(stage)
        else:
            runs.append([stage])
    team = Team(stages[0].before.subcomm, library)
    steps: list[Step] = []
    for run in runs:
        transfer = run[0].transfer
        if transfer is not None and transfer.comm.size > 1:
            steps.append(TransferStep(transfer, library))
        steps.append(_fused(run, team) if run[0].can_fuse else run[0].fft._step)
    return steps
