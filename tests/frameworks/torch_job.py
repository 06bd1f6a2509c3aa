"""Four processes under torchrun. The argument is the device."""

import sys

import plans
import pytest
import torch
import torch.distributed as dist
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

import wefft
import wefft.torch as ours

close = torch.testing.assert_close
KIND = "cuda" if sys.argv[1] == "gpu" else "cpu"


def part_of(whole, mesh, placements):
    for side, placement in enumerate(placements):
        if placement.is_shard():
            empty = [whole.narrow(placement.dim, 0, 0)] * mesh.size(side)
            whole = [*whole.chunk(mesh.size(side), placement.dim), *empty][mesh.get_coordinate()[side]]
    return whole


def sharded(whole, mesh, placements):
    local = part_of(whole.detach(), mesh, placements).contiguous()
    return DTensor.from_local(local, mesh, placements, shape=whole.shape, stride=whole.stride()).requires_grad_()


def expect_part(tensor, whole):
    assert tensor.shape == whole.shape
    close(tensor.to_local(), part_of(whole, tensor.device_mesh, tensor.placements))


def check_transform(mesh, placements, axes=None, wrap=lambda function: function):
    whole = torch.randn(5, 6, 4, dtype=torch.float64, device=KIND, requires_grad=True)
    x = sharded(whole, mesh, placements)
    spectrum, expected = wrap(lambda u: ours.rfftn(u, dim=axes))(x), torch.fft.rfftn(whole, dim=axes)
    expect_part(spectrum, expected)
    back = wefft.irfftn(spectrum, axes=axes)
    assert back.placements == x.placements
    expect_part(back, whole)
    [gradient] = torch.autograd.grad(spectrum.to_local().abs().pow(3).sum(), x)
    assert gradient.placements == x.placements
    expect_part(gradient, torch.autograd.grad(expected.abs().pow(3).sum(), whole)[0])


def check_finite_differences(mesh, placements):
    """The checks need the same function on all ranks, so it takes and gives whole arrays."""

    def function(whole):
        x = DTensor.from_local(whole, mesh, [Replicate()] * mesh.ndim).redistribute(mesh, placements)
        return ours.dctn(x).full_tensor() ** 2

    whole = torch.randn(4, 4, dtype=torch.float64, requires_grad=True)
    # PyTorch's own redistribution fails on an undefined gradient.
    assert torch.autograd.gradcheck(function, whole, fast_mode=True, check_undefined_grad=False)
    assert torch.autograd.gradcheck(
        lambda u: ours.dctn(DTensor.from_local(u, mesh, [Replicate()] * mesh.ndim)).to_local(), whole, fast_mode=True
    )
    # In earlier versions it also has no second derivative.
    if torch.__version__ >= "2.14":
        assert torch.autograd.gradgradcheck(function, whole, fast_mode=True, check_undefined_grad=False)


def check_second_derivative(mesh, placements):
    def second(x):
        y = ours.dctn(x)
        [gradient] = torch.autograd.grad(y, x, y * y, create_graph=True)
        return torch.autograd.grad(gradient, x, gradient)[0]

    whole = torch.randn(4, 4, dtype=torch.float64, device=KIND, requires_grad=True)
    expect_part(second(sharded(whole, mesh, placements)), second(whole))


def check_layer(mesh, placements):
    arrays = [
        torch.tensor(array, device=KIND, requires_grad=True) for array in plans.layer_arrays((6, 5, 8), (3, 4, 2))
    ]
    expected = ours.spectral_conv(*arrays)
    wanted = torch.autograd.grad(expected.pow(2).sum(), arrays)
    x = sharded(arrays[0], mesh, placements)
    result = ours.spectral_conv(x, *arrays[1:])
    expect_part(result, expected)
    found = torch.autograd.grad(result.to_local().pow(2).sum(), [x, *arrays[1:]])
    expect_part(found[0], wanted[0])
    close(found[1:], wanted[1:])


def check_refusals(mesh):
    whole = torch.ones(4, 4, device=KIND)
    with pytest.raises(wefft.Unsupported, match="redistribute it to Shard and Replicate"):
        ours.fft(DTensor.from_local(whole, mesh, [Partial()]))
    with pytest.raises(wefft.Unsupported, match="only an axis that is whole"):
        ours.fft(sharded(whole, mesh, [Shard(1)]), n=8)


def check_context():
    with pytest.raises((wefft.BadRequest, ValueError), match="time-out"):
        ours.context(timeout=-1 if dist.get_rank() == 2 else 60)
    context = ours.context(device=sys.argv[1], timeout=60)
    assert (context.size, context.first_rank) == (4, dist.get_rank())
    plan = wefft.Plan(context, wefft.Problem((8,), numbers="real", input=wefft.Storage(ghosts=1), halo=wefft.Halo()))
    u = torch.full((4,), float(dist.get_rank()), dtype=torch.float64, device=KIND, requires_grad=True)
    filled = ours.function(plan)(u)
    assert filled.tolist() == [(dist.get_rank() + step) % 4 for step in (-1, 0, 0, 1)]
    assert torch.autograd.grad(filled.sum(), u)[0].tolist() == [0, 2, 2, 0]


if KIND == "cuda":
    torch.cuda.set_device(wefft.select_gpu())
dist.init_process_group("gloo")
torch.manual_seed(1)
line, square = DeviceMesh(KIND, [0, 1, 2, 3]), DeviceMesh(KIND, [[0, 1], [2, 3]])
check_transform(line, [Shard(0)])
check_transform(line, [Shard(0)], wrap=lambda function: torch.compile(function, fullgraph=True, backend="aot_eager"))
check_transform(square, [Shard(0), Shard(1)])
check_transform(square, [Shard(2), Shard(2)])
check_transform(square, [Shard(0), Shard(1)], axes=(1, 2))
check_transform(square, [Replicate(), Shard(0)], axes=(2,))
check_second_derivative(square, [Shard(0), Shard(1)])
check_layer(square, [Shard(0), Shard(3)])
check_refusals(line)
check_context()
# Gloo cannot gather the tensors of a GPU.
if KIND == "cpu":
    check_finite_differences(square, [Shard(0), Shard(1)])
dist.destroy_process_group()
