"""Plans as functions of tensors."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from .._linear.plans import masks_for, paired_calls, plan_call
from .._options import FORWARD
from .._plan import Plan
from .._problem import Direction
from .._ready_made import Poisson
from ._operation import apply, dtype_name


@torch.compiler.allow_in_graph  # type: ignore[misc]
def _call(x: Tensor, text: str, source_mask: Tensor | None, result_mask: Tensor | None) -> Tensor:
    call = plan_call(text)
    call.check(tuple(x.shape), dtype_name(x))
    x = x.permute(call.source.order)
    result = apply(x if source_mask is None else torch.where(source_mask, x, 0), text)
    result = result if result_mask is None else torch.where(result_mask, result, 0)
    return result.permute([call.target.order.index(axis) for axis in range(result.ndim)])


def function(
    plan: Plan | Poisson,
    direction: Direction = "forward",
    *,
    bindings: Mapping[str, Any] | None = None,
    adjoint: Plan | None = None,
) -> Callable[[Tensor], Tensor]:
    """Returns one direction of the plan as a function of this rank's array, which has derivatives. Collective.

    `bindings` are constants for the ports of the plan and of `adjoint`. That is the pipeline which differentiates one
    of your own. Ghost cells of a result are zero, unless a halo fills them or leaves them alone.
    """
    call = paired_calls(plan, direction, bindings, adjoint)
    gpu = call.plan.context.gpus[0]
    device = "cpu" if gpu < 0 else f"cuda:{gpu}"
    filling = call.text if call.direction == FORWARD else call.adjoint_text()
    masks = masks_for(call, lambda cells: apply(torch.tensor(cells, device=device), filling).cpu().numpy())
    source_mask, result_mask = (None if mask is None else torch.tensor(mask, device=device) for mask in masks)

    def run(x: Tensor) -> Tensor:
        if not isinstance(x, Tensor):
            raise TypeError(f"expected a tensor, and got {type(x).__name__}")
        return _call(x, call.text, source_mask, result_mask)

    return run
