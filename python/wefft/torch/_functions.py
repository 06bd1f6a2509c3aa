"""Plans as functions of tensors."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from .._errors import BadRequest
from .._linear.plans import masks_for, paired_calls, plan_call
from .._options import FORWARD
from .._plan import Plan
from .._problem import Direction
from .._ready_made import Poisson
from ._on_ranks import apply_on_ranks
from ._operation import apply, dtype_name


def _apply(parts: Sequence[Tensor], text: str) -> Sequence[Tensor]:
    return [apply(parts[0], text)] if len(parts) == 1 else apply_on_ranks(parts, text)


def _masked(parts: Sequence[Tensor], masks: Sequence[Tensor] | None) -> Sequence[Tensor]:
    return parts if masks is None else [torch.where(mask, x, 0) for mask, x in zip(masks, parts, strict=True)]


@torch.compiler.allow_in_graph  # type: ignore[misc]
def _call(
    parts: list[Tensor], text: str, source_masks: list[Tensor] | None, result_masks: list[Tensor] | None
) -> list[Tensor]:
    call = plan_call(text)
    for local, x in enumerate(parts):
        call.check(local, tuple(x.shape), dtype_name(x))
    sources = [x.permute(side.order) for x, side in zip(parts, call.sources, strict=True)]
    results = _masked(_apply(_masked(sources, source_masks), text), result_masks)
    return [
        result.permute([side.order.index(axis) for axis in range(result.ndim)])
        for result, side in zip(results, call.targets, strict=True)
    ]


def function(
    plan: Plan | Poisson,
    direction: Direction = "forward",
    *,
    bindings: Mapping[str, Any] | None = None,
    adjoint: Plan | None = None,
) -> Callable[[Any], Any]:
    """Returns one direction of the plan as a function of this rank's array, which has derivatives. Collective.

    Where the process has several ranks, it takes and gives a list with a tensor for each.
    `bindings` are constants for the ports of the plan and of `adjoint`. That is the pipeline which differentiates one
    of your own. Ghost cells of a result are zero, unless a halo fills them or leaves them alone.
    """
    call = paired_calls(plan, direction, bindings, adjoint)
    devices = ["cpu" if gpu < 0 else f"cuda:{gpu}" for gpu in call.plan.context.gpus]
    ranks = len(devices)

    def on_devices(arrays: Sequence[Any]) -> list[Tensor]:
        return [torch.tensor(array, device=device) for array, device in zip(arrays, devices, strict=True)]

    filling = call.text if call.direction == FORWARD else call.adjoint_text()
    masks = masks_for(call, lambda cells: [x.cpu().numpy() for x in _apply(on_devices(cells), filling)])
    source_masks, result_masks = (None if own is None else on_devices(own) for own in masks)

    def run(x: Any) -> Any:
        parts = list(x) if ranks > 1 and isinstance(x, list | tuple) else [x]
        for part in parts:
            if not isinstance(part, Tensor):
                raise TypeError(f"expected a tensor, and got {type(part).__name__}")
        if len(parts) != ranks:
            raise BadRequest(f"the function was given {len(parts)} tensor(s); give a list with one for each of {ranks}")
        results = _call(parts, call.text, source_masks, result_masks)
        return results if ranks > 1 else results[0]

    return run
