"""Plans as functions of JAX's arrays."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from .._errors import BadRequest, Unsupported
from .._linear.plans import PlanCall, masks_for, paired_calls
from .._options import FORWARD
from .._plan import Plan
from .._problem import Direction
from .._ready_made import Poisson
from ._execution import devices_of
from ._operation import apply


def _on_stack(call: PlanCall) -> Callable[[Any, str], jax.Array]:
    """Returns the operation for an array whose first axis counts the ranks."""
    devices = devices_of(call.plan.context)
    if len(devices) == 1:
        return lambda x, text: apply(jax.device_put(x[0], devices[0]) if isinstance(x, np.ndarray) else x[0], text)[
            None
        ]
    if any(len({(side.shape, side.order) for side in sides}) > 1 for sides in (call.sources, call.targets)):
        raise Unsupported("JAX's shards are all alike, and the plan's blocks are not; make a process for each rank")
    mesh, by_rank = Mesh(np.array(devices), "rank"), PartitionSpec("rank")

    @functools.partial(jax.jit, static_argnames="text")
    def on_devices(x: jax.Array, text: str) -> jax.Array:
        return jax.shard_map(lambda own: apply(own[0], text)[None], mesh=mesh, in_specs=by_rank, out_specs=by_rank)(x)

    return lambda x, text: on_devices(jax.device_put(x, NamedSharding(mesh, by_rank)), text)


def function(
    plan: Plan | Poisson,
    direction: Direction = "forward",
    *,
    bindings: Mapping[str, Any] | None = None,
    adjoint: Plan | None = None,
) -> Callable[[jax.Array], jax.Array]:
    """Returns one direction of the plan as a function of this rank's array, which has derivatives. Collective.

    Where the process has several ranks, their arrays are stacked along a new first axis, with a device for each.
    `bindings` are constants for the ports of the plan and of `adjoint`. That is the pipeline which differentiates one
    of your own. Ghost cells of a result are zero, unless a halo fills them or leaves them alone.
    """
    call = paired_calls(plan, direction, bindings, adjoint)
    source, target, ranks = call.sources[0], call.targets[0], len(call.sources)
    if jax.dtypes.canonicalize_dtype(source.dtype) != source.dtype:
        raise BadRequest(
            "the plan's precision is f64, which JAX has only with jax_enable_x64; set that, or plan in f32"
        )
    on_stack = _on_stack(call)
    filling = call.text if call.direction == FORWARD else call.adjoint_text()
    masks = masks_for(call, lambda cells: list(np.asarray(on_stack(np.stack(cells), filling))))
    source_mask, result_mask = (None if own is None else np.stack(own) for own in masks)

    def run(x: jax.Array) -> jax.Array:
        x = jnp.asarray(x) if ranks > 1 else jnp.asarray(x)[None]
        if x.shape[:1] != (ranks,):
            raise BadRequest(f"the array has the shape {x.shape}; stack those of the {ranks} ranks along axis 0")
        call.check(0, x.shape[1:], x.dtype.name)
        x = jnp.transpose(x, (0, *(1 + axis for axis in source.order)))
        result = on_stack(x if source_mask is None else jnp.where(source_mask, x, 0), call.text)
        result = result if result_mask is None else jnp.where(result_mask, result, 0)
        result = jnp.transpose(result, (0, *(1 + np.argsort(target.order)).tolist()))
        return result if ranks > 1 else result[0]

    return run
