import socket
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("jax")


def test_four_processes(device):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = Path(__file__).with_name("jax_job.py")
    processes = [subprocess.Popen([sys.executable, script, device, str(port), str(rank)]) for rank in range(4)]
    try:
        assert [process.wait(120) for process in processes] == [0] * 4
    finally:
        for process in processes:
            process.kill()
