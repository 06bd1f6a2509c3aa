"""Jobs in which a process leaves, or is interrupted. No wait has a time-out that these tests would live to see."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("mpi4py")
HERE = Path(__file__).resolve().parent
WAITS = ["planning", "call", "transform", "first_transform", "next_grid", "redistribution", "gathering"]


@pytest.fixture
def job(device, tmp_path):
    def run(processes, fault, waits, *options):
        """Returns the exit status, and how each wait ended on each process that has said so."""
        script = [sys.executable, *options, HERE / "failing_job.py", device, fault, *waits]
        environment = {**os.environ, "WEFFT_LAUNCH_TIMEOUT": "200"}
        status = subprocess.run([HERE.parent / "launch", str(processes), *script], cwd=tmp_path, env=environment)
        assert status.returncode != 124, "the job hangs"
        return status.returncode, [json.loads(path.read_text()) for path in sorted(tmp_path.glob("?.json"))]

    return run


def assert_all(outcomes, processes, pattern):
    assert len(outcomes) == processes
    for outcome in sum(outcomes, []):
        assert re.match(pattern, outcome), outcomes


@pytest.mark.parametrize("waits", [WAITS, WAITS[:2], ["first_context"], ["first_grid"]], ids="+".join)
def test_the_others_hear_of_an_uncaught_exception(job, waits):
    status, outcomes = job(3, "raise", waits)
    assert status == 1
    assert_all(outcomes, 2, "LinkError: .*rank 1 .*ValueError: the input is missing")


@pytest.mark.parametrize(("fault", "waits"), [("exit", WAITS), ("exit", WAITS[:2]), ("finalize", WAITS)])
def test_the_others_hear_of_an_early_end(job, fault, waits):
    status, outcomes = job(3, fault, waits)
    assert status == 0
    assert_all(outcomes, 2, "LinkError: .*rank 1 ")


@pytest.mark.parametrize(
    "waits", [["planning", "call", "transform", "redistribution"], ["first_context"]], ids="+".join
)
def test_ctrl_c_gets_through(job, waits):
    status, outcomes = job(2, "interrupt", waits)
    assert status == 0
    assert_all(outcomes, 1, "KeyboardInterrupt")


def test_mpi4pys_runner_still_ends_the_job(job):
    assert job(2, "raise", ["own_barrier"], "-m", "mpi4py") == (1, [])
