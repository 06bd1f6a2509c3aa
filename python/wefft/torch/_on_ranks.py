"""The operator for a plan that has several ranks in this process: it takes a tensor for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._calls import Call
from .._linear.plans import plan_call
from ._operation import dense, stream_of


def _results_like(parts: Sequence[Tensor], text: str) -> list[Tensor]:
    sides = plan_call(text).targets
    return [x.new_empty(side.shape, dtype=getattr(torch, side.dtype)) for x, side in zip(parts, sides, strict=True)]


def _run(parts: Sequence[Tensor], text: str) -> list[Tensor]:
    call, sources, results = plan_call(text), [dense(x) for x in parts], _results_like(parts, text)
    calls: list[Call] = [
        (x.data_ptr(), (result.copy_(x) if call.is_halo else result).data_ptr(), stream_of(x.get_device()), [])
        for x, result in zip(sources, results, strict=True)
    ]
    call.run([x.get_device() for x in sources], calls)
    return results


_library = torch.library.Library("wefft", "FRAGMENT")
_library.define("linear_on_ranks(Tensor[] parts, str text) -> Tensor[]")
_library.impl("linear_on_ranks", _run, "CompositeExplicitAutograd")
torch.library.register_fake("wefft::linear_on_ranks", _results_like, lib=_library)


class _LinearOnRanks(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(text: str, *parts: Tensor) -> tuple[Tensor, ...]:
        return tuple(torch.ops.wefft.linear_on_ranks.default(parts, text))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.call = plan_call(inputs[0])

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *apply_on_ranks(gradients, ctx.call.adjoint_text())

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor) -> tuple[Tensor, ...]:
        return apply_on_ranks(tangents, ctx.call.text)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int | None, ...], text: str, *parts: Tensor) -> tuple[tuple[Tensor, ...], int]:
        pairs = list(zip(parts, in_dims[1:], strict=True))
        members = [
            apply_on_ranks([x if dim is None else x.select(dim, member) for x, dim in pairs], text)
            for member in range(info.batch_size)
        ]
        return tuple(map(torch.stack, zip(*members, strict=True))), 0


def apply_on_ranks(parts: Sequence[Tensor], text: str) -> tuple[Tensor, ...]:
    results: tuple[Tensor, ...] = _LinearOnRanks.apply(text, *parts)
    return results
