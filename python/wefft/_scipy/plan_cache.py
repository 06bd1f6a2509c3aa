"""The plans that calls have used last, for each GPU and for each set of GPUs that takes the host's arrays."""

from __future__ import annotations

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

import numpy as np

from .._calls import Call
from .._context import Context, gpu_count
from .._errors import DeviceError
from .._host_plan import HostPlan
from .._options import FORWARD
from .._plan import Plan
from .._problem import Problem
from .._protocols import HOST
from .libraries import NumPy

_MOST_PLANS = 32
# Plans that need more share one workspace, and so cannot run side by side on two streams.
_MOST_OWN_WORKSPACE = 16 << 20
# A host plan may take nearly all of a GPU. Making a large one again costs little beside moving its array.
_MOST_HELD_BY_HOST_PLANS = 1 << 30

_Plan = TypeVar("_Plan", Plan, HostPlan)


class _Plans(Generic[_Plan]):
    """Plans are made, run and destroyed in the context's turn, so threads may share this."""

    def __init__(self, context: Context) -> None:
        # Most programs call only one direction of a shape, so each is compiled when it is first called.
        if context.size == context.local_ranks:
            context._native.compile_sparingly()
        self._context = context
        #: The plan that was used last comes last.
        self._plans: OrderedDict[str, _Plan] = OrderedDict()

    def _get(self, key: str, problem: Problem) -> _Plan:
        if key in self._plans:
            self._plans.move_to_end(key)
        else:
            self._plans[key] = self._make(problem)
            if len(self._plans) > _MOST_PLANS:
                self._plans.popitem(last=False)
        return self._plans[key]

    def _make(self, problem: Problem) -> _Plan:
        raise NotImplementedError

    def _drop(self, is_unwanted: Callable[[_Plan], bool]) -> None:
        for key in [key for key, plan in self._plans.items() if is_unwanted(plan)]:
            del self._plans[key]

    def clear(self) -> None:
        with self._context._turn:
            self._plans.clear()


def _shares_workspace(plan: Plan) -> bool:
    return plan.workspace.nbytes > _MOST_OWN_WORKSPACE


class GpuPlans(_Plans[Plan]):
    def _make(self, problem: Problem) -> Plan:
        needed = Plan.workspace_bytes_for(self._context, problem)
        if needed <= _MOST_OWN_WORKSPACE:
            return Plan(self._context, problem)
        self._drop(lambda plan: _shares_workspace(plan) and plan.workspace.nbytes < needed)
        shared = next((plan.workspace for plan in self._plans.values() if _shares_workspace(plan)), None)
        return Plan(self._context, problem, workspace=shared)

    def run(self, key: str, problem: Problem, direction: int, source: int, target: int, library: NumPy) -> None:
        """The addresses are those of arrays that the problem was made for, so nothing checks them again."""
        gpu = self._context.gpus[0]
        self.execute(key, problem, direction, [(source, target, library.current_stream(gpu), [])], library)

    def execute(self, key: str, problem: Problem, direction: int, calls: list[Call], library: NumPy) -> None:
        """`calls` has one for each rank of this process."""
        with self._context._turn:
            try:
                self._get(key, problem)._native.execute(direction, calls)
            except DeviceError:
                # Other processes may have gone ahead.
                if self._context.size > self._context.local_ranks:
                    raise
                # The memory may only be lying in this cache, or in the library's pool.
                self._plans.clear()
                library.release_pool(self._context.gpus[0])
                self._get(key, problem)._native.execute(direction, calls)


class HostPlans(_Plans[HostPlan]):
    def _make(self, problem: Problem) -> HostPlan:
        return HostPlan(self._context, problem)

    def run(self, key: str, problem: Problem, direction: int, source: int, target: int, library: NumPy) -> None:
        with self._context._turn:
            plan = self._get(key, problem)
            try:
                # The plan would keep scratch of its own, which is as large as the array.
                if scratch := plan.scratch_bytes("forward" if direction == FORWARD else "backward"):
                    plan.use_scratch(np.empty(scratch, np.uint8))
                plan._native.execute(direction, source, target, [])
            finally:
                plan.use_scratch(None)
                del plan
                self._trim()

    def _trim(self) -> None:
        self._drop(lambda plan: plan.device_bytes > _MOST_HELD_BY_HOST_PLANS)
        while sum(plan.device_bytes for plan in self._plans.values()) > _MOST_HELD_BY_HOST_PLANS:
            self._plans.popitem(last=False)


_making = threading.Lock()
_on_gpu: dict[Hashable, GpuPlans] = {}
_on_host: dict[tuple[int, ...] | None, HostPlans] = {}


_of_parents: list[object] = []


def _start_afresh() -> None:
    """A forked child lacks the threads that hold its parent's locks, so it can neither use nor destroy those plans."""
    global _making
    _making = threading.Lock()
    for caches in (_on_gpu, _on_host):
        _of_parents.append(dict(caches))
        caches.clear()


os.register_at_fork(after_in_child=_start_afresh)


def gpu_plans(gpu: int) -> GpuPlans:
    """`HOST` stands for the CPU back end."""
    return plans_of(gpu, lambda: Context(1, "cpu") if gpu == HOST else Context.local([gpu]))


def plans_of(key: Hashable, make_context: Callable[[], Context]) -> GpuPlans:
    """Making a context may wait for other threads, so that happens outside the lock."""
    if key not in _on_gpu:
        made = GpuPlans(make_context())
        with _making:
            _on_gpu.setdefault(key, made)
    return _on_gpu[key]


def host_plans(gpus: tuple[int, ...] | None) -> HostPlans:
    """None stands for all GPUs, or for the CPU back end if there is none."""
    with _making:
        if gpus not in _on_host:
            _on_host[gpus] = HostPlans(Context(max(gpu_count(), 1)) if gpus is None else Context.local(gpus))
        return _on_host[gpus]


def clear_plan_cache() -> None:
    """Destroys the plans that `fftn` and its relatives have kept, and frees their memory on the GPUs."""
    with _making:
        caches: list[GpuPlans | HostPlans] = [*_on_gpu.values(), *_on_host.values()]
    for cache in caches:
        cache.clear()
