import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("torch")

HERE = Path(__file__).parent


def torchrun(processes, script, *arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [*launcher, f"--nproc-per-node={processes}", script, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=600, check=True).stdout


def test_sharded_tensors(device):
    torchrun(4, HERE / "torch_job.py", device)


def test_neural_operator_learns_alike_on_any_number_of_ranks(device):
    script = HERE.parents[1] / "examples" / "frameworks" / "neural_operator.py"
    options = "--size=8", "--steps=6", "--device=" + ("cuda" if device == "gpu" else "cpu")
    alone, shared = ([float(line.split()[-1]) for line in torchrun(n, script, *options).splitlines()] for n in (1, 4))
    assert len(alone) == 6 and alone[-1] < alone[0]
    np.testing.assert_allclose(shared, alone, rtol=1e-4)
