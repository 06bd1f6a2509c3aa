#!/usr/bin/env python3
"""Times the first calls of wefft's SciPy-style functions on one GPU, with an empty kernel cache.

It needs CuPy. The exit status is 1 if a result is wrong, and a target that is missed is only reported.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cupy
import numpy as np

import wefft

Row = dict[str, Any]

NEW_SHAPES = [(n, n + 3) for n in range(100, 120)]
MOST_MS_FOR_NEW_SHAPES = 3500
#: Each has a function, the shape of one member, and the batch count that is known.
KNOWN_BATCHES = [("fftn", (1024,), 64), ("rfftn", (8192,), 2000), ("fftn", (256, 256), 64), ("rfftn", (32, 32, 32), 16)]
NEW_BATCHES = 5
MOST_MS_FOR_NEW_BATCH = 5
TOLERANCE = 2e-6


def first_call(name: str, shape: Sequence[int], axes: Sequence[int]) -> tuple[float, float]:
    """Returns the milliseconds until the result of a new array is there, and the relative L2 error of its end."""
    values = np.random.default_rng(1).standard_normal(shape, np.float32)
    x = cupy.asarray(values.astype(np.complex64) if name == "fftn" else values)
    # CuPy's pool gets room for the result, so that its allocation is not timed.
    cupy.empty(x.size, np.complex64)
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    result = getattr(wefft, name)(x, axes=axes)
    cupy.cuda.Device().synchronize()
    ms = (time.perf_counter() - start) * 1e3
    last = (-1,) * (len(shape) - len(axes))
    expected = getattr(np.fft, name)(values[last].astype(float))
    return ms, float(np.linalg.norm(result[last].get() - expected) / np.linalg.norm(expected))


def row_of(case: str, calls: Sequence[tuple[float, float]], total: Callable[[Sequence[float]], float]) -> Row:
    times, errors = zip(*calls, strict=True)
    return {"case": case, "ms": total(times), "longest_ms": max(times), "right": max(errors) <= TOLERANCE}


def rows(cache: Path) -> Iterator[Row]:
    def kernels() -> int:
        return len(list(cache.iterdir()))

    # The first call of all starts CUDA and opens NVRTC.
    first_call("rfftn", (8, 8), (0, 1))
    before = kernels()
    calls = [first_call("rfftn", shape, (0, 1)) for shape in NEW_SHAPES]
    row = row_of(f"rfftn on {len(calls)} new shapes, in all", calls, sum)
    yield {**row, "compiled": kernels() - before, "met": row["ms"] <= MOST_MS_FOR_NEW_SHAPES}

    for name, shape, known in KNOWN_BATCHES:
        wefft.clear_plan_cache()
        axes = tuple(range(-len(shape), 0))
        first_call(name, (known, *shape), axes)
        before = kernels()
        calls = [first_call(name, (known + more, *shape), axes) for more in range(1, NEW_BATCHES + 1)]
        row = row_of(f"{name} of {'x'.join(map(str, shape))}, a new batch count", calls, statistics.median)
        compiled = kernels() - before
        yield {**row, "compiled": compiled, "met": compiled == 0 and row["ms"] <= MOST_MS_FOR_NEW_BATCH}


def to_text(row: Row) -> str:
    verdict = "WRONG" if not row["right"] else "met" if row["met"] else "MISSED"
    return f"{row['case']:<44}{row['ms']:>10.2f}{row['longest_ms']:>14.2f}{row['compiled']:>10}  {verdict}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print a list of rows")
    options = parser.parse_args()
    if wefft.gpu_count() == 0:
        sys.exit("python_planning.py: there is no GPU to time")

    with tempfile.TemporaryDirectory() as cache:
        os.environ["WEFFT_CACHE_DIR"] = cache
        measured = list(rows(Path(cache)))
    device = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    if options.json:
        print(json.dumps([{**row, "device": device} for row in measured], indent=1))
    else:
        print(f"On {device}\n{'case':<44}{'ms':>10}{'longest call':>14}{'compiled':>10}  target")
        print("\n".join(map(to_text, measured)))
    return 0 if all(row["right"] for row in measured) else 1


if __name__ == "__main__":
    sys.exit(main())
