"""A sharded transform and its gradient under torchrun, on the GPUs if there are any."""

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Shard

import wefft.torch

dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()
kind = "cuda" if torch.cuda.is_available() else "cpu"
if kind == "cuda":
    torch.cuda.set_device(rank % torch.cuda.device_count())
mesh = DeviceMesh.from_group(dist.group.WORLD, kind)

torch.manual_seed(1)
whole = torch.randn(4 * size, 4 * size, 6, dtype=torch.float64, device=kind, requires_grad=True)
expected = torch.fft.rfftn(whole)
expected.abs().pow(3).sum().backward()

shard = DTensor.from_local(whole.detach().chunk(size)[rank], mesh, [Shard(0)]).requires_grad_()
spectrum = wefft.torch.rfftn(shard)
spectrum.to_local().abs().pow(3).sum().backward()
torch.testing.assert_close(spectrum.to_local(), expected.chunk(size, spectrum.placements[0].dim)[rank])
torch.testing.assert_close(shard.grad.to_local(), whole.grad.chunk(size)[rank])
print(f"rank {rank} of {size} on {kind}: right")
dist.destroy_process_group()
