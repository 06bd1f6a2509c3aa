"""A Fourier layer as one node of PyTorch's graph. Its kernels are short, and a node for each starves the GPU."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import torch
from torch import Tensor

from .._linear.maps import Shape
from ._operation import adjoint_of, apply, with_known_signature


@dataclasses.dataclass(frozen=True)
class Steps:
    #: The texts of the two transforms.
    first: str
    last: str
    #: The shape of this rank's modes.
    modes: Shape
    #: 1 if the mode 0 is among them, else 0.
    zeros: int


def _matrices(spectrum: Tensor) -> Tensor:
    """From (batch, channels, *modes) to a matrix for each mode."""
    return spectrum.reshape(*spectrum.shape[:2], math.prod(spectrum.shape[2:])).permute(2, 0, 1).contiguous()


def _spectrum(matrices: Tensor, modes: Shape) -> Tensor:
    return matrices.permute(1, 2, 0).reshape(*matrices.shape[1:], *modes)


def _biased(mixed: Tensor, bias: Tensor | None, zeros: int) -> Tensor:
    """As the mode 0, the bias takes no pass over the grid."""
    return mixed if bias is None else torch.cat([mixed[:zeros] + bias, mixed[zeros:]])


@with_known_signature
class Mixing(torch.autograd.Function):  # type: ignore[misc]
    """Transforms, multiplies each mode by its matrix in `weight`, and transforms back.

    The modes of `x` are a second result, so that the weight's gradient can be differentiated too.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, weight: Tensor, bias: Tensor | None, steps: Steps) -> tuple[Tensor, Tensor]:
        given = _matrices(apply(x, steps.first))
        return apply(_spectrum(_biased(given.bmm(weight), bias, steps.zeros), steps.modes), steps.last), given

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
        ctx.steps = inputs[3]
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(output[1], inputs[1])
        ctx.save_for_forward(output[1], inputs[1])

    @staticmethod
    def jvp(ctx: Any, of_x: Tensor | None, of_weight: Tensor | None, of_bias: Tensor | None, _: None) -> Any:
        (given, weight), steps = ctx.saved_tensors, ctx.steps
        of_given = torch.zeros_like(given) if of_x is None else _matrices(apply(of_x, steps.first))
        of_mixed = of_given.bmm(weight) if of_weight is None else of_given.bmm(weight) + given.bmm(of_weight)
        return apply(_spectrum(_biased(of_mixed, of_bias, steps.zeros), steps.modes), steps.last), of_given

    @staticmethod
    def backward(ctx: Any, of_result: Tensor | None, of_given: Tensor | None) -> tuple[Tensor | None, ...]:
        (given, weight), steps = ctx.saved_tensors, ctx.steps
        needs_x, needs_weight, needs_bias, _ = ctx.needs_input_grad
        of_x = of_weight = of_bias = None
        if of_result is not None:
            of_mixed = _matrices(apply(of_result, adjoint_of(steps.last)))
            if needs_x:
                of_given = of_mixed.bmm(weight.mH) if of_given is None else of_mixed.bmm(weight.mH) + of_given
            of_weight = given.mH.bmm(of_mixed) if needs_weight else None
            of_bias = of_mixed[: steps.zeros].sum((0, 1)) if needs_bias else None
        if needs_x and of_given is not None:
            of_x = apply(_spectrum(of_given, steps.modes), adjoint_of(steps.first))
        return of_x, of_weight, of_bias, None
