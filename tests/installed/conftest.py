import pytest


def pytest_addoption(parser):
    parser.addoption("--extra", choices=["cuda12", "cuda13"], required=True, help="what the wheel was installed with")


@pytest.fixture
def cuda_major(request):
    return request.config.getoption("--extra").removeprefix("cuda")
