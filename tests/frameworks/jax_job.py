"""One of four processes. The arguments are the device, the port of the first process, and the rank."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

import wefft
import wefft.jax as ours

device, port, rank = sys.argv[1], sys.argv[2], int(sys.argv[3])
jax.config.update("jax_enable_x64", True)
address = f"127.0.0.1:{port}"
jax.distributed.initialize(address, 4, rank, local_device_ids=[0], coordinator_bind_address=address)


def both(module, x):
    spectrum, pull_back = jax.vjp(module.rfftn, x)
    return spectrum, pull_back(spectrum**2)[0]


whole = np.random.default_rng(1).standard_normal((4, 6, 6))
mesh = jax.sharding.Mesh(np.array(jax.devices()).reshape(2, 2), ("a", "b"))
x = jax.make_array_from_callback(whole.shape, jax.NamedSharding(mesh, jax.P("b", "a")), lambda index: whole[index])
for result, expected in zip(jax.jit(lambda u: both(ours, u))(x), both(jnp.fft, whole), strict=True):
    assert result.sharding.is_equivalent_to(x.sharding, 3)
    [shard] = result.addressable_shards
    np.testing.assert_allclose(shard.data, np.asarray(expected)[shard.index], atol=1e-9)

context = ours.context(device, timeout=60)
plan = wefft.Plan(context, wefft.Problem((8,), numbers="real", input=wefft.Storage(ghosts=1), halo=wefft.Halo()))
filled, pull_back = jax.vjp(ours.function(plan), jnp.full(4, float(rank)))
assert filled.tolist() == [(rank + step) % 4 for step in (-1, 0, 0, 1)]
assert pull_back(jnp.ones(4))[0].tolist() == [0, 2, 2, 0]
