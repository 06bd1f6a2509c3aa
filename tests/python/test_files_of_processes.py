"""Run by every process of an MPI job of four."""

import contextlib
import os
import resource

import numpy as np
import pytest
from helpers import on_host

import wefft

MPI = pytest.importorskip("mpi4py.MPI")
WORLD = MPI.COMM_WORLD
# Each process has over 16 MiB of the file, and so two windows.
SHAPE = (131, 257, 255)


@pytest.fixture(scope="module")
def plan(device):
    problem = wefft.Problem(SHAPE, "none", element_bytes=8, decomposition=(1, 2, 2))
    return wefft.Plan(wefft.Context.mpi(WORLD, device, timeout=100), problem)


@pytest.fixture
def file(shared_path):
    return shared_path / "u.npy"


@contextlib.contextmanager
def file_size_limit(size):
    """It stands in for a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_pencils_are_saved_loaded_and_gathered(plan, xp, file):
    whole = np.arange(np.prod(SHAPE), dtype=np.uint64).reshape(SHAPE)
    block = xp.asarray(whole[plan.input_layout().slices], order="C")
    wefft.save_array(plan, "input", block, file)
    assert np.array_equal(np.load(file), whole)
    assert np.array_equal(on_host(wefft.load_array(plan, "input", xp.zeros_like(block), file)), on_host(block))
    gathered = wefft.gather_array(plan, "input", block, root=2)
    assert np.array_equal(gathered, whole) if WORLD.rank == 2 else gathered is None


def test_a_failure_of_one_is_that_of_all_and_leaves_the_old_file(plan, file):
    u = plan.make_input()
    if WORLD.rank == 0:
        file.write_text("old")
    with pytest.raises(wefft.BadRequest, match="float32"):
        wefft.save_array(plan, "input", u.astype("f4") if WORLD.rank == 1 else u, file)
    limit = file_size_limit(1 << 25) if WORLD.rank == 3 else contextlib.nullcontext()
    with pytest.raises(wefft.DeviceError, match="on rank 3: cannot write"), limit:
        wefft.save_array(plan, "input", u, file)
    assert (file.read_text(), os.listdir(file.parent)) == ("old", ["u.npy"])
    plan.context.check()
