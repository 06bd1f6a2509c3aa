"""`--device gpu` runs the same tests on CuPy arrays, and those that only a GPU has."""

import os
from pathlib import Path

import numpy as np
import pytest

import wefft


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "gpu"], default="cpu")


def pytest_configure(config):
    if config.getoption("--device") == "gpu" and wefft.gpu_count() == 0:
        pytest.exit("there is no GPU to test", returncode=0)
    os.environ.setdefault("WEFFT_CACHE_DIR", str(Path(wefft.__file__).parents[2] / "test-cache"))


@pytest.fixture(autouse=True)
def own_tunings(tmp_path, monkeypatch):
    monkeypatch.setenv("WEFFT_TUNING_DIR", str(tmp_path / "tunings"))


@pytest.fixture
def shared_path(tmp_path):
    """An empty folder that all processes of an MPI job use."""
    world = pytest.importorskip("mpi4py.MPI").COMM_WORLD
    (tmp_path / "shared").mkdir()
    yield world.bcast(tmp_path / "shared")
    # Once the folder's owner has ended, any other pytest may remove it.
    world.Barrier()


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")


@pytest.fixture(scope="session")
def xp(device):
    """The array library of the device."""
    return pytest.importorskip("cupy") if device == "gpu" else np


@pytest.fixture
def cupy(device, xp):
    if device != "gpu":
        pytest.skip("it needs a GPU")
    return xp


@pytest.fixture(scope="session")
def context(device):
    return wefft.Context(1, device)


@pytest.fixture(scope="module")
def ours(xp):
    """The stand-in for mpi4py-fft."""
    # Importing the helpers starts MPI, which most tests do without.
    from mpi4py_fft_helpers import stand_in

    return stand_in(xp)


@pytest.fixture(scope="module")
def fft(ours):
    from mpi4py_fft_helpers import SHAPE, WORLD

    return ours.PFFT(WORLD, SHAPE)
