"""The Fourier layer of neural operators."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .._checks import integers
from .._errors import BadRequest, Unsupported
from .._linear.steps import layer_maps
from .._options import BACKWARD
from ._local_parts import Shared, ToLocal
from ._mixing import Mixing, Steps
from ._operation import dtype_name
from ._shards import Shards, is_sharded


def _shared(parameter: Tensor, user: Shards) -> Tensor:
    """Returns the whole parameter, whose gradient is then the sum over the ranks that have other parts of `user`."""
    if is_sharded(parameter):
        if user.mesh is None or not all(placement.is_replicate() for placement in parameter.placements):
            raise Unsupported("a layer's parameters must be plain tensors, or replicated on the mesh of x")
        parameter = ToLocal.apply(parameter)
    if user.mesh is None:
        return parameter
    return Shared.apply(parameter, user.mesh, tuple(axis is not None for axis in user.splits))


@torch.compiler.allow_in_graph  # type: ignore[misc]
def spectral_conv(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Transforms `x`, mixes the channels of its lowest modes by `weight`, and transforms back.

    `x` is real, of shape `(batch, in, *grid)`, and the result is `(batch, out, *grid)` of the same type.

    `weight` has the shape `(in, out, *modes)`. Its last axis has the modes from 0 up, and each other axis of m entries
    has those from -(m // 2) up. `bias` has a number for each channel of the result. `x` may be a `DTensor` that is
    sharded along any axes but its channels.
    """
    part = Shards.of(x)
    biases = None if bias is None else int(bias.numel())
    forward, backward, kept = layer_maps(part.shape, dtype_name(x), tuple(map(int, weight.shape)), biases)
    if 1 - x.ndim in part.splits:
        raise Unsupported("the channels of x are sharded; shard its batch or its grid")
    first, spectrum = part.planned(forward)
    last, result = spectrum._replace(shape=(part.shape[0], int(weight.shape[1]), *spectrum.shape[2:])).planned(backward)
    dtype, own = getattr(torch, forward.dtype_read_by(BACKWARD)), spectrum.slices()[2:]
    weight = _shared(weight, part)[kept].to(dtype).movedim((0, 1), (-2, -1))
    if centred := tuple(range(x.ndim - 3)):
        weight = torch.fft.ifftshift(weight, centred)
    weight = weight[own]
    if bias is not None:
        bias = _shared(bias, part).to(dtype).flatten()
    steps = Steps(first, last, tuple(weight.shape[:-2]), int(all(one.start == 0 for one in own)))
    return result._replace(local=Mixing.apply(part.local, weight.flatten(0, -3), bias, steps)[0]).tensor()


class SpectralConv(torch.nn.Module):  # type: ignore[misc]
    """`spectral_conv` with parameters, which have the shapes of those of the `neuraloperator` package.

    `n_modes` has the modes to keep along each axis of the grid, of both signs together.
    """

    def __init__(
        self, in_channels: int, out_channels: int, n_modes: Sequence[int], bias: bool = True, device: Any = None
    ) -> None:
        super().__init__()
        modes = integers(n_modes, "n_modes")
        if not 1 <= len(modes) <= 3 or min(*modes, in_channels, out_channels) < 1:
            raise BadRequest(f"n_modes is {modes}; give 1 to 3 numbers, and make them and the channels at least 1")
        spread = math.sqrt(2 / (in_channels + out_channels))
        shape = (in_channels, out_channels, *modes[:-1], modes[-1] // 2 + 1)
        self.weight = torch.nn.Parameter(spread * torch.randn(shape, dtype=torch.complex64, device=device))
        shape = (out_channels, *[1] * len(modes))
        self.bias = torch.nn.Parameter(spread * torch.randn(shape, device=device)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        """Applies `spectral_conv` to `x`, with the layer's weight and bias."""
        return spectral_conv(x, self.weight, self.bias)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        """`to(dtype)` would drop the weight's imaginary part, and `double()` would pass it over."""

        def convert(x: Tensor) -> Tensor:
            if not x.is_complex():
                return fn(x)
            pairs = fn(torch.view_as_real(x))
            if pairs.dtype in (torch.float32, torch.float64):
                return torch.view_as_complex(pairs)
            return fn(x) if pairs.is_complex() else x.to(pairs.device)

        return super()._apply(convert, recurse)
