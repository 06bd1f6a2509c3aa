"""From the arguments of a call to its result."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .._errors import BadRequest
from .._libraries import is_tracked, library_of
from .._protocols import HOST
from .._streams import keep_if_captured
from .libraries import NumPy, library_for
from .plan_cache import GpuPlans, HostPlans, clear_plan_cache, gpu_plans, host_plans
from .recipe import Allocation, Recipe, recipe_for
from .transform import Transform, along_one_axis, check_unused, transform_of

#: A rule is `along_one_axis` or `along_axes`.
Rule = Callable[[str, Sequence[int], Any, Any], tuple[tuple[int, ...], tuple[int, ...]]]


def _plans_for(gpu: int, devices: Any) -> GpuPlans | HostPlans:
    if devices is not None:
        try:
            devices = tuple(sorted(set(map(operator.index, devices))))
        except TypeError as error:
            raise TypeError(f"devices is {devices!r}; give a list of GPU numbers, such as [0, 1]") from error
        if not devices:
            raise BadRequest("devices is empty; name a GPU, or give None for all")
        if gpu != HOST and gpu not in devices:
            raise BadRequest(f"x is on GPU {gpu}, which is not among the devices {list(devices)}; move it to one")
    return host_plans(devices) if gpu == HOST else gpu_plans(gpu)


def _allocate(library: NumPy, gpu: int, allocation: Allocation) -> Any:
    shape, dtype, permutation = allocation
    try:
        array = library.empty(shape, dtype, gpu)
    except library.out_of_memory:
        clear_plan_cache()
        array = library.empty(shape, dtype, gpu)
    return array if permutation is None else library.permute(array, permutation)


def _apply(transform: Transform, library: NumPy, x: Any, gpu: int, writes: bool, plans: GpuPlans | HostPlans) -> Any:
    recipe = recipe_for(transform, library.describe(x), writes)
    if not isinstance(recipe, Recipe):
        return _apply(recipe[1], library, _apply(recipe[0], library, x, gpu, writes, plans), gpu, True, plans)
    source = x
    if recipe.copy is not None:
        source = _allocate(library, gpu, recipe.copy)
        library.fill(source, x, recipe.part)
        if recipe.conjugates_copy:
            library.conjugate(source)
    result = source if recipe.result is None else _allocate(library, gpu, recipe.result)
    if gpu != HOST:
        keep_if_captured(gpu, library.current_stream(gpu), (x, source, result))
    if recipe.problem is None:
        return result
    plans.run(recipe.key, recipe.problem, recipe.direction, library.address(source), library.address(result), library)
    if recipe.conjugates_result:
        library.conjugate(result)
    if recipe.factor != 1:
        library.scale(result, recipe.factor)
    return result


def _framework_for(x: Any) -> Any:
    """Returns the module for an array that is more than its memory, or that JAX has on a GPU."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(x, torch.Tensor):
        if not (torch.compiler.is_compiling() or is_tracked(torch, x) or hasattr(x, "placements")):
            return None
        from ..torch import _transforms as in_torch

        return in_torch
    jax = sys.modules.get("jax")
    if jax is not None and isinstance(x, jax.Array):
        if not isinstance(x, jax.core.Tracer) and [device.platform for device in x.devices()] == ["cpu"]:
            return None
        from ..jax import _transforms as in_jax

        return in_jax
    return None


def execute(
    kind: str,
    is_inverse: bool,
    rule: Rule,
    x: Any,
    lengths: Any,
    axes: Any,
    norm: Any,
    overwrite_x: Any,
    workers: Any,
    devices: Any,
    orthogonalize: Any = None,
    plan: Any = None,
) -> Any:
    check_unused(workers, plan)
    if (framework := _framework_for(x)) is not None:
        if devices is not None:
            raise BadRequest("x belongs to PyTorch or JAX, and is transformed where it is; leave out devices")
        return framework.transform(x, kind, is_inverse, rule is along_one_axis, lengths, axes, norm, orthogonalize)
    library = library_for(x)
    x, gpu = library.take(x)
    axes, lengths = rule(kind, x.shape, lengths, axes)
    if not axes:
        return x
    transform = transform_of(kind, is_inverse, axes, lengths, norm, orthogonalize)
    writes = bool(overwrite_x) and library.is_writable(x)
    if writes:
        library_of(x).note_change(x)
    return _apply(transform, library, x, gpu, writes, _plans_for(gpu, devices))
