"""Differentiates a step of particle-mesh gravity, on a grid that JAX's devices share.

python examples/frameworks/particle_mesh.py
"""

import itertools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, NamedSharding, PartitionSpec

import wefft.jax


def corners(positions: jax.Array, size: int) -> Iterator[tuple[tuple[jax.Array, ...], jax.Array]]:
    """Yields the cells around the particles, and each one's share of them."""
    lowest = jnp.floor(positions)
    for corner in itertools.product((0, 1), repeat=3):
        cell = lowest + jnp.array(corner)
        yield tuple(cell.astype(int).T % size), jnp.prod(1 - jnp.abs(positions - cell), axis=1)


def kicks(positions: jax.Array, size: int, sharding: Any, fft: Any = wefft.jax) -> jax.Array:
    density = jnp.zeros((size,) * 3)
    for cells, shares in corners(positions, size):
        density = density.at[cells].add(shares)
    spectrum = fft.rfftn(jax.lax.with_sharding_constraint(density, sharding))
    full, half = (2 * jnp.pi * frequencies(size) for frequencies in (jnp.fft.fftfreq, jnp.fft.rfftfreq))
    k = jnp.stack(jnp.meshgrid(full, full, half, indexing="ij"))
    squares = jnp.sum(k**2, axis=0).at[0, 0, 0].set(1)
    # The gradient is that of central differences, which has no Nyquist mode.
    forces = fft.irfftn(1j * jnp.sin(k) * spectrum / squares, axes=(1, 2, 3))
    return sum(forces[(slice(None), *cells)] * shares for cells, shares in corners(positions, size)).T


def kinetic_energy(positions: jax.Array, size: int, sharding: Any, fft: Any = wefft.jax) -> jax.Array:
    """That of particles which start at rest, after a step of unit length."""
    return jnp.sum(kicks(positions, size, sharding, fft) ** 2) / 2


def slabs() -> Any:
    return NamedSharding(jax.make_mesh((jax.device_count(),), ("slabs",), (AxisType.Auto,)), PartitionSpec("slabs"))


if __name__ == "__main__":
    size = 32
    particles = size * jax.random.uniform(jax.random.key(0), (4096, 3))
    energy, gradient = jax.jit(jax.value_and_grad(lambda x: kinetic_energy(x, size, slabs())))(particles)
    print(f"kinetic energy {energy:.6g}; its gradient by the positions has the norm {jnp.linalg.norm(gradient):.6g}")
