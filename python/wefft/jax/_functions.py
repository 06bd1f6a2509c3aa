"""Plans as functions of JAX's arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .._errors import BadRequest
from .._linear.plans import masks_for, paired_calls
from .._options import FORWARD
from .._plan import Plan
from .._problem import Direction
from .._ready_made import Poisson
from ._operation import apply


def function(
    plan: Plan | Poisson,
    direction: Direction = "forward",
    *,
    bindings: Mapping[str, Any] | None = None,
    adjoint: Plan | None = None,
) -> Callable[[jax.Array], jax.Array]:
    """Returns one direction of the plan as a function of this rank's array, which has derivatives. Collective.

    `bindings` are constants for the ports of the plan and of `adjoint`. That is the pipeline which differentiates one
    of your own. Ghost cells of a result are zero, unless a halo fills them or leaves them alone.
    """
    call = paired_calls(plan, direction, bindings, adjoint)
    gpu = call.plan.context.gpus[0]
    devices = jax.local_devices(backend="cpu" if gpu < 0 else "gpu")
    device = next(one for one in devices if gpu < 0 or one.local_hardware_id == gpu)
    if jax.dtypes.canonicalize_dtype(call.source.dtype) != call.source.dtype:
        raise BadRequest(
            "the plan's precision is f64, which JAX has only with jax_enable_x64; set that, or plan in f32"
        )
    filling = call.text if call.direction == FORWARD else call.adjoint_text()
    source_mask, result_mask = masks_for(call, lambda cells: np.asarray(apply(jax.device_put(cells, device), filling)))

    def run(x: jax.Array) -> jax.Array:
        x = jnp.asarray(x)
        call.check(x.shape, x.dtype.name)
        x = jnp.transpose(x, call.source.order)
        result = apply(x if source_mask is None else jnp.where(source_mask, x, 0), call.text)
        result = result if result_mask is None else jnp.where(result_mask, result, 0)
        return jnp.transpose(result, np.argsort(call.target.order).tolist())

    return run
