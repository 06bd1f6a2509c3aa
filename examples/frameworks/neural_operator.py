"""Trains a small Fourier neural operator to take a step of the heat equation, on a grid that the processes share.

torchrun --nproc-per-node 4 examples/frameworks/neural_operator.py
"""

import argparse
import math

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Shard

import wefft
import wefft.torch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", type=int, default=64, help="the points along each axis, a multiple of the processes")
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda" if torch.cuda.is_available() else "cpu")
options = parser.parse_args()

if options.device == "cuda":
    torch.cuda.set_device(wefft.select_gpu())
# NCCL needs a GPU for each process.
dist.init_process_group("gloo")
mesh = init_device_mesh(options.device, (dist.get_world_size(),))
torch.manual_seed(0)
model = torch.nn.Sequential(
    wefft.torch.SpectralConv(1, 4, (4, 4, 4)),
    torch.nn.GELU(),
    wefft.torch.SpectralConv(4, 1, (4, 4, 4)),
).to(options.device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)

# Each process has some planes of the grid, which is the axes 2 to 4.
line = torch.arange(options.size, device=options.device) * (2 * math.pi / options.size)
grid = torch.stack(torch.meshgrid(line.chunk(mesh.size())[mesh.get_rank()], line, line, indexing="ij"))
waves = torch.randint(-1, 2, (8, 3)).to(grid)
before = torch.cos(torch.einsum("wa,axyz->wxyz", waves, grid))[:, None]
after = before * torch.exp(-0.3 * waves.square().sum(1)).reshape(-1, 1, 1, 1, 1)

for step in range(options.steps):
    predicted = model(DTensor.from_local(before, mesh, [Shard(2)]))
    # This is the process's share of the loss. The layers add up the gradients of their parameters.
    loss = (predicted.to_local() - after).square().mean() / mesh.size()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    total = loss.detach().cpu()
    dist.all_reduce(total)
    if mesh.get_rank() == 0:
        print(f"step {step}: loss {total.item():.7g}")
dist.destroy_process_group()
