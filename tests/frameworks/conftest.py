import os
from pathlib import Path

import pytest

import wefft


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "gpu"], default="cpu")


def pytest_configure(config):
    device = config.getoption("--device")
    if device == "gpu" and wefft.gpu_count() == 0:
        pytest.exit("there is no GPU to test", returncode=5)
    os.environ.setdefault("WEFFT_CACHE_DIR", str(Path(wefft.__file__).parents[2] / "test-cache"))
    os.environ.update(JAX_PLATFORMS="cuda" if device == "gpu" else "cpu", XLA_PYTHON_CLIENT_PREALLOCATE="false")


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")
