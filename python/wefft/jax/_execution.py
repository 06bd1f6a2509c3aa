"""Runs a linear operation on the buffers that XLA gives to one device."""

from __future__ import annotations

import functools
import json
from collections.abc import Sequence
from typing import Any

import jax

from .._calls import Call
from .._context import Context
from .._errors import Unsupported
from .._linear.maps import map_from, problem_for
from .._linear.plans import is_plan, plan_call
from .._protocols import HOST
from .._scipy.libraries import NumPy
from .._scipy.plan_cache import GpuPlans, gpu_plans, plans_of
from ._contexts import join, meet
from ._ffi import Invocation


@functools.cache
def _local_devices(on_gpu: bool) -> Sequence[Any]:
    devices: Sequence[Any] = jax.local_devices(backend="gpu" if on_gpu else "cpu")
    return devices


def _gpu_of(device: Any) -> int:
    return HOST if device.platform == "cpu" else int(device.local_hardware_id)


def _device_of(own: Invocation) -> Any:
    devices = _local_devices(own.on_gpu)
    if own.on_gpu:
        return next(one for one in devices if one.local_hardware_id == own.ordinal)
    # On the CPU, JAX 0.11 gives the number that the device has among all processes.
    return next((one for one in devices if one.id == own.ordinal), None) or devices[own.ordinal]


@functools.lru_cache(1024)
def _team_of(teams: str, device: int) -> tuple[int, tuple[int, ...]]:
    """Returns the place in the program, and the devices that share the array with this one."""
    site, rows = json.loads(teams)
    return site, next(tuple(row) for row in rows if device in row)


def devices_of(context: Context) -> list[Any]:
    """Returns a device for each rank of this process."""
    devices = _local_devices(context.on_gpu)
    own = [one for gpu in context.gpus for one in devices if _gpu_of(one) == gpu] if context.on_gpu else devices
    if len(set(own)) < context.local_ranks:
        raise Unsupported(f"the plan has {context.local_ranks} ranks in this process, and JAX no device for each")
    return list(own[: context.local_ranks])


def _run_plan(own: Invocation, device: Any, call: Call) -> None:
    """The text ends with the call's place in the program."""
    plan = plan_call(own.text.rpartition("@")[0])
    context = plan.plan.context
    if context.local_ranks == 1:
        return plan.run([_gpu_of(device)], [call])
    rank = devices_of(context).index(device)
    return meet((own.run, own.text), rank, context.local_ranks, call, functools.partial(plan.run, context.gpus))


def run(own: Invocation) -> None:
    device = _device_of(own)
    gpu = _gpu_of(device)
    call: Call = (own.source, own.target, own.stream, [])
    if is_plan(own.text):
        return _run_plan(own, device, call)
    linear = map_from(own.text)
    found = problem_for(linear, own.shape)
    if found is None:
        return None

    def execute(plans: GpuPlans, calls: Sequence[Call]) -> None:
        # XLA keeps its memory, so there is no pool to release.
        plans.execute(*found, linear.direction, list(calls), NumPy())

    if not linear.grid:
        return execute(gpu_plans(gpu), [call])
    site, team = _team_of(linear.team, device.id)
    rank, local = team.index(device.id), {one.id: _gpu_of(one) for one in _local_devices(own.on_gpu)}
    if all(member in local for member in team):

        def make() -> Context:
            return Context.local([local[member] for member in team]) if own.on_gpu else Context(len(team), "cpu")

        key = (own.on_gpu, team)
        return meet((own.run, site, key), rank, len(team), call, lambda calls: execute(plans_of(key, make), calls))
    # On the CPU, XLA runs independent operations in any order, so each needs a context of its own.
    name = f"GPUs {team}" if own.on_gpu else f"CPUs {team} at {site}"
    return execute(plans_of((name, rank), lambda: join(name, rank, len(team), "gpu" if own.on_gpu else "cpu")), [call])
