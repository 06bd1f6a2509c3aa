"""The Fourier layer of neural operators."""

from __future__ import annotations

import jax
import jax.numpy as jnp

from .._linear.steps import layer_maps
from ._operation import apply


@jax.jit  # type: ignore[misc]
def spectral_conv(x: jax.Array, weight: jax.Array, bias: jax.Array | None = None) -> jax.Array:
    """Transforms `x`, mixes the channels of its lowest modes by `weight`, and transforms back.

    `x` is real, of shape `(batch, in, *grid)`, and the result is `(batch, out, *grid)` of the same type.

    `weight` has the shape `(in, out, *modes)`. Its last axis has the modes from 0 up, and each other axis of m entries
    has those from -(m // 2) up. `bias` has a number for each channel of the result. The shards of an axis of the grid
    must divide its modes too.
    """
    forward, backward, kept = layer_maps(x.shape, x.dtype.name, weight.shape, None if bias is None else bias.size)
    spectrum = apply(x, forward.text())
    weight = jnp.fft.ifftshift(weight[kept].astype(spectrum.dtype), tuple(range(2, x.ndim - 1)))
    # A mesh of explicit axes shards nothing by itself.
    if any((sharding := jax.typeof(spectrum).sharding).spec[2:]):
        weight = jax.reshard(weight, sharding.update(spec=jax.P(None, None, *sharding.spec[2:])))
    mixed = jnp.einsum("bi...,io...->bo...", spectrum, weight, precision="highest")
    if bias is not None:
        # As the mode 0 it takes no pass over the grid.
        is_zero = jnp.zeros(mixed.shape[2:], mixed.dtype).at[(0,) * (x.ndim - 2)].set(1)
        mixed = mixed + bias.reshape(-1, *[1] * is_zero.ndim).astype(mixed.dtype) * is_zero
    return apply(mixed, backward.text())
