#!/usr/bin/env python3
"""Times a sharded rfftn in f32 from PyTorch or JAX, against a plan for the same slabs.

torchrun --standalone --nproc-per-node 4 bench/sharded_rows.py torch

The exit status is 1 if the results differ, and a target that is missed is only reported.
"""

import argparse
import functools
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.distributed as dist
from framework_rows import TOLERANCE, Work, error_of, times_in_turns
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Shard

import wefft
import wefft.torch

MOST_RATIO = 1.05


class Sharded(NamedTuple):
    transform: Work
    #: It waits for a result, and returns this process's part as a tensor.
    local_part: Callable[[Any], Any]
    output_distribution: Any


def from_torch(slab: Any) -> Sharded:
    x = DTensor.from_local(slab, init_device_mesh(slab.device.type, (dist.get_world_size(),)), [Shard(0)])
    return Sharded(functools.partial(wefft.torch.rfftn, x), DTensor.to_local, "transposed")


def from_jax(slab: Any) -> Sharded:
    os.environ.update(JAX_PLATFORMS=slab.device.type, XLA_PYTHON_CLIENT_PREALLOCATE="false")
    import jax

    import wefft.jax

    # JAX's coordinator needs a port beside that of torchrun.
    address = f"{os.environ['MASTER_ADDR']}:{int(os.environ['MASTER_PORT']) + 1}"
    own = [slab.device.index or 0]
    jax.distributed.initialize(
        address, dist.get_world_size(), dist.get_rank(), local_device_ids=own, coordinator_bind_address=address
    )
    slabs = jax.NamedSharding(jax.sharding.Mesh(np.array(jax.devices()), ("slabs",)), jax.P("slabs"))
    x = jax.make_array_from_process_local_data(slabs, slab.cpu().numpy())
    return Sharded(
        functools.partial(jax.jit(wefft.jax.rfftn), x),
        lambda result: torch.from_dlpack(result.block_until_ready().addressable_shards[0].data),
        "input",
    )


def main() -> int:
    frameworks = {"torch": from_torch, "jax": from_jax}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("framework", choices=frameworks)
    parser.add_argument("--size", type=int, default=512, help="the points along each axis; by default 512")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    options = parser.parse_args()
    n, on_gpu = options.size, options.device == "gpu"
    if "RANK" not in os.environ:
        parser.error("start it with torchrun")
    if n < 1 or n % int(os.environ["WORLD_SIZE"]):
        parser.error(f"the size is {n}; give a multiple of the processes")
    if on_gpu:
        torch.cuda.set_device(wefft.select_gpu())
    dist.init_process_group("gloo")
    torch.manual_seed(dist.get_rank())
    slab = torch.randn(n // dist.get_world_size(), n, n, device="cuda" if on_gpu else "cpu")

    sharded = frameworks[options.framework](slab)
    problem = wefft.Problem(
        (n, n, n), "r2c", precision="f32", decomposition="slab", output_distribution=sharded.output_distribution
    )
    plan = wefft.Plan(wefft.torch.context(device=options.device), problem)
    spectrum = plan.forward(slab)

    def wait(result: Any) -> None:
        if result is not spectrum:
            sharded.local_part(result)
        if on_gpu:
            torch.cuda.synchronize()
        dist.barrier()

    ms, plan_ms = times_in_turns(wait, sharded.transform, functools.partial(plan.forward, slab, spectrum))
    error = torch.tensor(error_of([sharded.local_part(sharded.transform())], [spectrum]))
    dist.all_reduce(error)
    is_right = bool(error <= TOLERANCE)
    if dist.get_rank() == 0:
        verdict = "WRONG" if not is_right else "met" if ms <= MOST_RATIO * plan_ms else "MISSED"
        print(f"{options.framework}: {ms:.3f} ms, and the plan {plan_ms:.3f} ms; ratio {ms / plan_ms:.3f}, {verdict}")
    dist.destroy_process_group()
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
