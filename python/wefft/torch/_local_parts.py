"""Between a `DTensor` and its local part, with derivatives of any order. PyTorch's own lose the second up to 2.11."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .._layout import dense_strides


class ToLocal(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, x: Any) -> Tensor:
        ctx.sharding = x.device_mesh, x.placements, x.shape
        return x.to_local().detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return FromLocal.apply(gradient, *ctx.sharding)


class FromLocal(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, local: Tensor, mesh: Any, placements: Any, shape: tuple[int, ...]) -> Tensor:
        ctx.placements = placements = tuple(placements)
        # The zeros that stand for no gradient would be a plain tensor.
        ctx.set_materialize_grads(False)
        local, strides = local.detach().contiguous(), dense_strides(tuple(shape), 1)
        return torch.distributed.tensor.DTensor.from_local(
            local, mesh, placements, shape=torch.Size(shape), stride=strides
        )

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Tensor | None, ...]:
        if gradient is None:
            return None, None, None, None
        if gradient.placements != ctx.placements:
            gradient = gradient.redistribute(placements=ctx.placements)
        return ToLocal.apply(gradient), None, None, None


class Shared(torch.autograd.Function):  # type: ignore[misc]
    """A tensor that the ranks along some sides of a mesh all have, and whose gradient is the sum of theirs."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, mesh: Any, is_summed: tuple[bool, ...]) -> Tensor:
        ctx.sides = mesh, is_summed
        return x.view_as(x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return _Sum.apply(gradient, *ctx.sides), None, None


class _Sum(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, x: Tensor, mesh: Any, is_summed: tuple[bool, ...]) -> Tensor:
        ctx.sides = mesh, is_summed
        classes = torch.distributed.tensor
        # Not every back end of `torch.distributed` adds complex numbers.
        real = (torch.view_as_real(x.resolve_conj()) if x.is_complex() else x).contiguous()
        shares = classes.DTensor.from_local(
            real, mesh, [classes.Partial() if one else classes.Replicate() for one in is_summed]
        )
        total = shares.full_tensor().clone()
        return torch.view_as_complex(total) if x.is_complex() else total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return Shared.apply(gradient, *ctx.sides), None, None
