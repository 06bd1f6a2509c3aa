#!/usr/bin/env python3
"""Times saving and loading an array against a plain write and read of as many bytes, and measures the host's buffers.

Both writes end with fsync. "read" starts with the file out of the page cache, and "cached read" with it in there.
The buffers are the growth of the process's peak resident memory during a call, pinned memory included. On a GPU it
needs CuPy. The exit status is 1 if a result is wrong, and a target that is missed is only reported.
"""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import wefft

MIB = 1 << 20
PLAIN_CHUNK_BYTES = 16 * MIB
LEAST_SHARE = 0.7
MOST_BUFFER_MIB = 256
#: The array is complex128, with planes of 4 MiB.
PLANE = (512, 512)
PLANE_MIB = 4
FORTRAN = wefft.Storage(order="fortran")
INTERLEAVED = wefft.Storage(interleaved=True)
#: Each case has the ranks, the array's name, and more of the problem.
CASES: dict[str, tuple[int, str, dict[str, Any]]] = {
    "one rank": (1, "input", {}),
    "one rank, Fortran order": (1, "input", {"input": FORTRAN, "output": FORTRAN}),
    "one rank, interleaved": (1, "input", {"batch": 4, "input": INTERLEAVED, "output": INTERLEAVED}),
    "2x4 pencils, input": (8, "input", {"decomposition": (2, 4)}),
    "2x4 pencils, output": (8, "output", {"decomposition": (2, 4)}),
}


def resident_mib(key: str) -> float:
    return int(re.findall(rf"{key}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) / 1024


def measure(call: Callable[[], object]) -> tuple[float, float]:
    """Returns the seconds that the call takes, and the MiB by which the resident memory grows at most."""
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
    before = resident_mib("VmRSS")
    start = time.perf_counter()
    call()
    return time.perf_counter() - start, resident_mib("VmHWM") - before


def write_plainly(path: Path, chunk: bytearray, size: int) -> None:
    with path.open("wb") as file:
        for start in range(0, size, len(chunk)):
            file.write(memoryview(chunk)[: size - start])
        file.flush()
        os.fsync(file.fileno())


def read_plainly(path: Path, chunk: bytearray) -> None:
    with path.open("rb", buffering=0) as file:
        while file.readinto(chunk):
            pass


def drop_from_cache(path: Path) -> None:
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def run_case(case: str, options: argparse.Namespace, folder: Path) -> bool:
    """Prints the case's rows, and returns whether the array came back."""
    ranks, name, more = CASES[case]
    context = wefft.Context(ranks, options.device)
    planes = max(1, options.mib // PLANE_MIB // more.get("batch", 1))
    plan = wefft.Plan(context, wefft.Problem((planes, *PLANE), **more))
    made = plan.make_input() if name == "input" else plan.make_output()
    blocks = made if ranks > 1 else [made]
    size = sum(block.nbytes for block in blocks)
    chunk = bytearray(np.random.default_rng(1).bytes(PLAIN_CHUNK_BYTES))
    ours, plain = folder / "array.npy", folder / "plain"
    reads = (lambda: wefft.load_array(plan, name, blocks, ours), lambda: read_plainly(plain, chunk))
    calls = {
        "write": (lambda: wefft.save_array(plan, name, blocks, ours), lambda: write_plainly(plain, chunk, size)),
        "read": reads,
        "cached read": reads,
    }
    samples: dict[str, list[tuple[float, float, float]]] = {action: [] for action in calls}
    is_right = True
    for _ in range(options.repeats):
        for action, (own_call, plain_call) in calls.items():
            for rank, block in enumerate(blocks):
                block[...] = rank + 1j if action == "write" else 0
            context.synchronize()
            for path in (ours, plain):
                if action == "write":
                    path.unlink(missing_ok=True)
                elif action == "read":
                    drop_from_cache(path)
            samples[action].append((*measure(own_call), measure(plain_call)[0]))
            is_right &= all(bool((block == rank + 1j).all()) for rank, block in enumerate(blocks))
    for action, rows in samples.items():
        seconds, buffers, plain_seconds = zip(*rows, strict=True)
        rate, plain_rate = (size / 1e9 / statistics.median(times) for times in (seconds, plain_seconds))
        is_met = rate >= LEAST_SHARE * plain_rate and max(buffers) <= MOST_BUFFER_MIB
        verdict = "WRONG" if not is_right else "met" if is_met else "missed"
        print(
            f"{case:25}{action:13}{rate:6.2f}{plain_rate:12.2f}{rate / plain_rate:7.0%}{max(buffers):13.0f}  {verdict}"
        )
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--mib", type=int, default=4096, help="the array's size in MiB (default: %(default)s)")
    parser.add_argument("--folder", default=".", help="a folder on the disk to time, with room for two such arrays")
    parser.add_argument("--repeats", type=int, default=3, help="a rate is the median of this many calls")
    options = parser.parse_args()
    if options.mib < PLANE_MIB or options.repeats < 1:
        parser.error(f"--mib must be at least {PLANE_MIB}, and --repeats at least 1")
    print(f"{'case':25}{'action':13}{'GB/s':>6}{'plain GB/s':>12}{'share':>7}{'buffers MiB':>13}  target")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        results = [run_case(case, options, Path(folder)) for case in CASES]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
