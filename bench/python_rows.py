#!/usr/bin/env python3
"""Times wefft from Python on one GPU, against the same work from C++ and against CuPy's own FFT.

It needs CuPy and mpi4py. Where pyvkfft is installed, it also times VkFFT beside the group `awkward` of
`wefft bench --suite shapes`. The exit status is 1 if a result is wrong, and a target that is missed is only reported.
"""

import argparse
import functools
import importlib.util
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cupy

import wefft

Row = dict[str, Any]
Work = Callable[[], object]

SHAPE = (512, 512, 512)
CUBES = (256, 384, 512, 768, 1024)
# The shape, kind, precision and batch of each case in the group `awkward`.
AWKWARD = (
    ((136, 136, 136), "c2c", "f64", 8),
    ((255, 255, 255), "r2c", "f64", 1),
    ((257, 257, 257), "c2c", "f32", 1),
    ((304, 304, 304), "c2c", "f64", 1),
    ((421, 421), "r2c", "f32", 256),
    ((721, 1440), "r2c", "f32", 64),
    ((509, 509, 509), "c2c", "f64", 1),
    ((513, 513, 513), "r2c", "f32", 1),
    ((4099, 4099), "c2c", "f64", 1),
    ((1009,), "c2c", "f32", 65536),
)
MOST_EXTRA_US = 15
MOST_RATIO = 1.03
# Twice wefft's bounds, since the reference is of the same precision.
TOLERANCES = {"f32": 4e-6, "f64": 1e-14}
# VkFFT promises no bound, so its check only shows that it has done the same transform.
VKFFT_TOLERANCES = {"f32": 1e-4, "f64": 1e-12}
REALS = {"f32": "float32", "f64": "float64"}

# As in the C++ benchmarks.
SAMPLE_MS, TOTAL_MS, FEWEST_SAMPLES, MOST_SAMPLES = 2, 40, 5, 15
CALLS_MS, FEWEST_CALLS, MOST_CALLS = 500, 3, 101

# Whole arrays of differences would not fit beside the largest cube.
squares_of_difference = cupy.ReductionKernel(
    "T result, T expected, float64 weight",
    "float64 total",
    "(weight * result - expected) * (weight * result - expected)",
    "a + b",
    "total = a",
    "0",
    "squares_of_difference",
)


def error_of(result: Any, expected: Any) -> float:
    """Returns the relative L2 error of a complex array."""
    a, b = (cupy.ascontiguousarray(x).view(x.real.dtype).reshape(len(x), -1) for x in (result, expected))
    difference, size = (squares_of_difference(a, b, weight, axis=1).get().sum() for weight in (1.0, 0.0))
    return math.sqrt(difference / size)


def random_field(shape: Sequence[int], kind: str, precision: str) -> Any:
    if kind == "r2c":
        return cupy.random.standard_normal(shape, dtype=REALS[precision])
    parts = cupy.random.standard_normal((*shape[:-1], 2 * shape[-1]), dtype=REALS[precision])
    return parts.view(f"c{2 * parts.itemsize}")


def sample_ms(work: Work, runs: int) -> float:
    start, stop = cupy.cuda.Event(), cupy.cuda.Event()
    start.record()
    for _ in range(runs):
        work()
    stop.record()
    stop.synchronize()
    return float(cupy.cuda.get_elapsed_time(start, stop)) / runs


def times_in_turns(*works: Work) -> list[float]:
    """Returns the median ms of each. All have the same number of calls in a sample."""
    for work in works:
        sample_ms(work, 2)
    estimate = min(sample_ms(work, 1) for work in works)
    runs = math.ceil(SAMPLE_MS / estimate)
    samples = min(max(int(TOTAL_MS / (estimate * runs)), FEWEST_SAMPLES), MOST_SAMPLES)
    turns = [[sample_ms(work, runs) for work in works] for _ in range(samples)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


@functools.cache
def rows_from_cpp(command: str, *flags: str) -> list[Row]:
    line = [command, "bench", *flags, "--device", "gpu", "--json"]
    # Python's copy of the environment lacks what MPI has added since, which would make the command a rank of this job.
    done = subprocess.run(line, env=os.environ, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"python_rows.py: {command} bench failed, or its result is wrong")
    rows: list[Row] = json.loads(done.stdout)
    return rows


def row_from_cpp(command: str, kind: str) -> Row:
    shape = "x".join(map(str, SHAPE))
    return rows_from_cpp(command, "--shape", shape, "--kind", kind, "--norm", "forward", "--ranks", "1")[0]


def allocations_in(work: Work) -> int:
    """Returns the bytes that `work` asks of CuPy's pool, and those that it takes from the GPU and keeps."""
    sizes = []

    def allocate(size: int) -> Any:
        sizes.append(size)
        return cupy.get_default_memory_pool().malloc(size)

    free = cupy.cuda.Device().mem_info[0]
    with cupy.cuda.using_allocator(allocate):
        work()
    return int(sum(sizes) + max(free - cupy.cuda.Device().mem_info[0], 0))


def call_row(command: str, sets: int) -> Row:
    """Calls follow each other as a solver makes them, and take `sets` pairs of arrays in turn."""
    cpp = row_from_cpp(command, "c2c")
    plan = wefft.Plan(wefft.Context(1, "gpu"), wefft.Problem(SHAPE, norm="forward"))
    pairs = [(random_field(SHAPE, "c2c", "f64"), plan.make_output()) for _ in range(sets)]
    calls = min(max(int(CALLS_MS / cpp["ms"]), FEWEST_CALLS), MOST_CALLS)
    seconds = []

    def make_calls() -> None:
        for call in range(calls):
            u, u_hat = pairs[call % sets]
            start = time.perf_counter()
            plan.forward(u, u_hat)
            seconds.append(time.perf_counter() - start)

    [gpu_ms] = times_in_turns(lambda: plan.forward(*pairs[0]))
    for _, u_hat in pairs:
        u_hat.fill(0)
    make_calls()
    is_running = not cupy.cuda.get_current_stream().done
    us = 1e6 * statistics.median(seconds)
    allocated = allocations_in(make_calls)
    baseline_us = cpp["call_us" if sets == 1 else "call_with_new_arrays_us"]
    return {
        "ms": us / 1e3,
        "baseline_ms": baseline_us / 1e3,
        "error": sum(error_of(u_hat, cupy.fft.fftn(u, norm="forward")) for u, u_hat in pairs),
        "extra_us": us - baseline_us,
        "allocated_bytes": allocated,
        "returns_before_the_gpu_is_done": is_running,
        # A copy would add a third to the plan's three sweeps.
        "gpu_time_over_cpp": gpu_ms / cpp["ms"],
        "met": us - baseline_us <= MOST_EXTRA_US and allocated == 0 and is_running,
    }


def pfft_row(command: str, kind: str) -> Row:
    cpp = row_from_cpp(command, kind)
    stand_in = importlib.import_module("wefft.mpi4py_fft")
    world = importlib.import_module("mpi4py.MPI").COMM_WORLD
    field = random_field(SHAPE, kind, "f64")
    fft = stand_in.PFFT(world, SHAPE, dtype=field.dtype, backend="cupy")
    u, u_hat = stand_in.newDistArray(fft, False), stand_in.newDistArray(fft, True)
    u.v[...] = field
    [ms] = times_in_turns(lambda: fft.forward(u, u_hat))
    error = error_of(u_hat.v, (cupy.fft.rfftn if kind == "r2c" else cupy.fft.fftn)(field, norm="forward"))
    fft.destroy()
    return {"ms": ms, "baseline_ms": cpp["ms"], "error": error, "met": ms <= MOST_RATIO * cpp["ms"]}


def rfftn_row(n: int, precision: str) -> Row:
    # The field, and for each library a result and a work area.
    needed = 5.1 * n**3 * cupy.dtype(REALS[precision]).itemsize
    if needed > cupy.cuda.Device().mem_info[0]:
        return {"skipped": f"it needs {needed / 2**30:.1f} GiB of free memory"}
    field = random_field((n, n, n), "r2c", precision)
    results: dict[Callable[[Any], Any], Any] = {}

    def call(function: Callable[[Any], Any]) -> None:
        results[function] = None
        results[function] = function(field)

    ms, baseline_ms = times_in_turns(lambda: call(wefft.rfftn), lambda: call(cupy.fft.rfftn))
    error = error_of(results[wefft.rfftn], results[cupy.fft.rfftn])
    return {"ms": ms, "baseline_ms": baseline_ms, "error": error, "met": ms < baseline_ms}


def awkward_name(shape: Sequence[int], kind: str, precision: str, batch: int) -> str:
    """Returns the name of the case's forward row in `wefft bench --suite shapes`."""
    batch_text = f", batch {batch}" if batch > 1 else ""
    return f"awkward: {'x'.join(map(str, shape))} {kind} {precision}{batch_text} on 1, forward"


def vkfft_row(command: str, shape: Sequence[int], kind: str, precision: str, batch: int) -> Row:
    """The times of wefft and cuFFT are the suite's, which runs once for all cases."""
    suite = rows_from_cpp(command, "--suite", "shapes", "--filter", "|".join(awkward_name(*case) for case in AWKWARD))
    [cpp] = [row for row in suite if row["case"] == awkward_name(shape, kind, precision, batch)]
    field = random_field((batch, *shape) if batch > 1 else shape, kind, precision)
    expected = (cupy.fft.rfftn if kind == "r2c" else cupy.fft.fftn)(field, axes=tuple(range(-len(shape), 0)))
    spectrum = cupy.zeros(expected.shape, expected.dtype)
    make_app = importlib.import_module("pyvkfft.cuda").VkFFTApp
    app = make_app(field.shape, field.dtype, ndim=len(shape), inplace=False, norm=0, r2c=kind == "r2c")
    [vkfft_ms] = times_in_turns(lambda: app.fft(field, spectrum))
    vkfft_error = error_of(spectrum, expected)
    if not vkfft_error <= VKFFT_TOLERANCES[precision]:
        return {"skipped": f"VkFFT's result differs from cuFFT's by {vkfft_error:.1e}"}
    return {
        "ms": cpp["ms"],
        "baseline_ms": vkfft_ms,
        "error": cpp["error"],
        "wefft_over_cufft": cpp["ms"] / cpp["baseline_ms"],
        "vkfft_over_cufft": vkfft_ms / cpp["baseline_ms"],
        "met": cpp["ms"] < vkfft_ms,
    }


def cases(command: str) -> Iterator[tuple[str, str, Callable[[], Row]]]:
    """Yields the name, the precision and the measurement of each."""
    shape = "x".join(map(str, SHAPE))
    for sets, arrays in enumerate(("the same arrays", "new arrays"), 1):
        name = f"Plan.forward {shape} c2c f64, host time with {arrays}, against C++"
        yield name, "f64", functools.partial(call_row, command, sets)
    for kind in ("c2c", "r2c"):
        yield f"PFFT.forward {shape} {kind} f64, against C++", "f64", functools.partial(pfft_row, command, kind)
    for n in CUBES:
        for precision in REALS:
            yield f"rfftn {n}x{n}x{n} {precision}, against CuPy", precision, functools.partial(rfftn_row, n, precision)
    if importlib.util.find_spec("pyvkfft") is not None:
        for case in AWKWARD:
            yield f"{awkward_name(*case)}, against VkFFT", case[2], functools.partial(vkfft_row, command, *case)


def free_memory() -> None:
    wefft.clear_plan_cache()
    cupy.fft.config.get_plan_cache().clear()
    cupy.get_default_memory_pool().free_all_blocks()


def to_text(row: Row) -> str:
    if "skipped" in row:
        return f"{row['case']}\n    skipped: {row['skipped']}"
    verdict = "WRONG" if not row["right"] else "met" if row["met"] else "MISSED"
    times = f"{row['ms']:>10.4f}{row['baseline_ms']:>13.4f}{row['ms'] / row['baseline_ms']:>7.3f}"
    shown = {"case", "device", "ms", "baseline_ms", "error", "right", "met"}
    others = {name: round(value, 3) if type(value) is float else value for name, value in row.items()}
    figures = ", ".join(f"{name} {value}" for name, value in others.items() if name not in shown)
    return f"{row['case']:<80}{times}{row['error']:>9.1e}  {verdict}" + (figures and f"\n    {figures}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    own_command = str(Path(wefft.__file__).with_name("bin") / "wefft")
    parser.add_argument("--wefft", default=own_command, metavar="PATH", help="the command; by default the package's")
    parser.add_argument("--filter", default="", metavar="TEXT", help="only the cases with this in their names")
    parser.add_argument("--json", action="store_true", help="print a list of rows, as `wefft bench --json` does")
    options = parser.parse_args()
    selected = [case for case in cases(options.wefft) if options.filter in case[0]]
    if not selected:
        parser.error(f"no case has {options.filter!r} in its name")
    if shutil.which(options.wefft) is None:
        parser.error(f"there is no program {options.wefft}; give the wefft command with --wefft")
    if wefft.gpu_count() == 0:
        sys.exit("python_rows.py: there is no GPU to time")

    device = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    if not options.json:
        print(f"On {device}\n{'case':<80}{'ms':>10}{'baseline ms':>13}{'ratio':>7}{'error':>9}  target")
    cupy.random.seed(1)
    rows = []
    for name, precision, measure in selected:
        row = {"case": name, "device": device, **measure()}
        if "skipped" not in row:
            row["right"] = row["error"] <= TOLERANCES[precision]
        rows.append(row)
        free_memory()
        if not options.json:
            print(to_text(row), flush=True)
    if options.json:
        print("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]")
    return 0 if all(row.get("right", True) for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
