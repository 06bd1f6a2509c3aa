"""Contexts of the processes of `torch.distributed`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.distributed as dist

from .._context import Context, Device
from .._linear.maps import LinearMap
from .._protocols import HOST
from .._scipy.plan_cache import GpuPlans, plans_of

#: By a team's name, the groups along the sides of its grid.
_teams: dict[str, Sequence[Any]] = {}
_numbers = itertools.count()


def _join(groups: Sequence[Any], rank: int, size: int, device: Device, **options: Any) -> Context:
    def all_gather(own: bytes) -> list[bytes]:
        known = {rank: own}
        for group in groups:
            parts: list[Any] = [None] * dist.get_world_size(group)
            dist.all_gather_object(parts, known, group)
            known = {other: data for part in parts for other, data in part.items()}
        return [data for _, data in sorted(known.items())]

    return Context.processes(rank, size, all_gather, device, **options)


def context(group: Any = None, device: Device = "auto", **options: Any) -> Context:
    """Returns a context with a rank for each process of the group, on its current GPU or on the CPU. Collective.

    The group is by default that of all processes. The options are those of `Context.processes`.
    """
    return _join([group], dist.get_rank(group), dist.get_world_size(group), device, **options)


def team_of(groups: Sequence[Any]) -> str:
    """Returns a name for the groups. Their own names are given again after `destroy_process_group`."""
    for name, known in _teams.items():
        if len(known) == len(groups) and all(one is other for one, other in zip(known, groups, strict=True)):
            return name
    name = f"team {next(_numbers)}"
    _teams[name] = groups
    return name


def team_plans(linear: LinearMap, gpu: int) -> GpuPlans:
    def join() -> Context:
        with torch.cuda.device(gpu):
            return _join(_teams[linear.team], linear.rank, math.prod(linear.grid), "cpu" if gpu == HOST else "gpu")

    return plans_of((linear.team, linear.rank, gpu), join)
