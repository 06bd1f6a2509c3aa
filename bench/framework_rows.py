#!/usr/bin/env python3
"""Times wefft.torch and wefft.jax on one GPU, against each framework's own FFT.

The exit status is 1 if a result is wrong, and a target that is missed is only reported.
"""

import argparse
import functools
import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

import wefft
import wefft.torch

Work = Callable[[], Any]

#: The grid, the batch, the channels and the modes along each axis.
LAYERS = [((128, 128, 128), 1, 32, 16), ((64, 64, 64), 8, 32, 16), ((256, 256), 32, 64, 32)]
CUBES = (256, 512)
SAMPLES, CALLS_IN_A_SAMPLE = 7, 10
TOLERANCE = 1e-5


class Row(NamedTuple):
    case: str
    unit: str
    ours: float
    baseline: float
    most_ratio: float
    error: float = 0


def times_in_turns(wait: Callable[[Any], Any], *works: Work) -> list[float]:
    """Returns the median ms of each. `wait` waits for a result."""

    def sample_ms(work: Work) -> float:
        wait(work())
        start = time.perf_counter()
        for _ in range(CALLS_IN_A_SAMPLE):
            result = work()
        wait(result)
        return 1e3 * (time.perf_counter() - start) / CALLS_IN_A_SAMPLE

    turns = [[sample_ms(work) for work in works] for _ in range(SAMPLES)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def error_of(results: Sequence[Any], expected: Sequence[Any]) -> float:
    pairs = zip(results, expected, strict=True)
    return max(math.sqrt(float((abs(a - b) ** 2).sum() / (abs(b) ** 2).sum())) for a, b in pairs)


def peak_mb(work: Work) -> float:
    """Counts what PyTorch allocates for the work, and what wefft's plans hold."""
    work()
    torch.cuda.synchronize()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    work()
    torch.cuda.synchronize()
    free = torch.cuda.mem_get_info()[0]
    wefft.clear_plan_cache()
    return float(torch.cuda.max_memory_allocated() - before + torch.cuda.mem_get_info()[0] - free) / 1e6


def defined_irfftn(spectrum: Any, grid: Sequence[int], axes: Sequence[int], norm: str) -> Any:
    """Mixed modes are not Hermitian, and cuFFT's real transform of such is undefined. The highest mode must be 0."""
    counts = torch.arange(spectrum.shape[-1], device=spectrum.device).sign() + 1
    return torch.fft.ifftn(spectrum * counts, grid, axes, norm).real


def plain_layer(x: Any, weight: Any, irfftn: Callable[..., Any] = torch.fft.irfftn) -> Any:
    """It indexes the low modes where they are, which is faster than shifting the whole spectrum."""
    axes, halves = tuple(range(2, x.ndim)), [modes // 2 for modes in weight.shape[2:-1]]
    spectrum = torch.fft.rfftn(x, dim=axes, norm="forward")
    ranges = [torch.arange(-half, half, device=x.device) for half in halves]
    kept = (..., *torch.meshgrid(*ranges, indexing="ij"), slice(weight.shape[-1]))
    mixed = spectrum.new_zeros((len(x), weight.shape[1], *spectrum.shape[2:]))
    mixed[kept] = torch.einsum("bi...,io...->bo...", spectrum[kept], weight)
    return irfftn(mixed, x.shape[2:], axes, norm="forward")


def with_gradients(function: Callable[..., Any], cotangent: Any, *arguments: Any) -> list[Any]:
    result = function(*arguments)
    return [result.detach(), *torch.autograd.grad(result, arguments, cotangent)]


def replayed(work: Work) -> Work:
    """In a CUDA graph the host's time does not count. The warm-up makes the plans."""
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        work()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream):
        results = work()
    return lambda: graph.replay() or results


def layer_rows(prepare: Callable[[Work], Work] | None = None) -> Iterator[Row]:
    for grid, batch, channels, modes in LAYERS:
        name = (
            f"layer {'x'.join(map(str, grid))}, batch {batch}, {channels} channels{', in a graph' if prepare else ''}"
        )
        weight = wefft.torch.SpectralConv(channels, channels, [modes] * len(grid), device="cuda").weight
        x, cotangent = torch.randn(2, batch, channels, *grid, device="cuda").bfloat16()
        wide = cotangent.float(), x.float().requires_grad_(), weight
        layers = wefft.torch.spectral_conv, plain_layer, functools.partial(plain_layer, irfftn=defined_irfftn)
        ours: Work
        plain: Work
        narrow: Work
        ours, plain, expected = (functools.partial(with_gradients, one, *wide) for one in layers)
        narrow = functools.partial(with_gradients, wefft.torch.spectral_conv, cotangent, x.requires_grad_(), weight)
        if prepare:
            ours, plain, narrow = map(prepare, (ours, plain, narrow))
        ms, plain_ms, narrow_ms = times_in_turns(lambda _: torch.cuda.synchronize(), ours, plain, narrow)
        yield Row(f"{name}, against torch.fft", "ms", ms, plain_ms, 1 / 4, error_of(ours(), expected()))
        # The weight's gradient is not rounded.
        yield Row(f"{name}, bf16 against f32", "ms", narrow_ms, ms, 1 / 1.25, error_of(narrow()[2:], ours()[2:]))
        wefft.clear_plan_cache()
        if not prepare:
            yield Row(f"{name}, peak memory", "MB", peak_mb(ours), peak_mb(plain), 1 / 2)


def torch_rows() -> Iterator[Row]:
    for n in CUBES:
        x = torch.randn(n, n, n, device="cuda", requires_grad=True)
        cotangent = torch.randn_like(torch.fft.rfftn(x))
        compiled = (torch.compile(module.rfftn, fullgraph=True, dynamic=False) for module in (wefft.torch, torch.fft))
        ours, plain = (functools.partial(with_gradients, function, cotangent, x) for function in compiled)
        ms, plain_ms = times_in_turns(lambda _: torch.cuda.synchronize(), ours, plain)
        yield Row(
            f"PyTorch: rfftn of {n}^3 and its gradient, compiled", "ms", ms, plain_ms, 0.85, error_of(ours(), plain())
        )


def host_rows() -> Iterator[Row]:
    for has_gradient in (False, True):
        x, seconds = torch.randn(256, 256, 256, device="cuda", requires_grad=has_gradient), []
        for _ in range(200):
            start = time.perf_counter()
            wefft.torch.rfftn(x)
            seconds.append(time.perf_counter() - start)
        has_waited = torch.cuda.current_stream().query()
        torch.cuda.synchronize()
        name = f"host time of an eager call {'with' if has_gradient else 'without'} a gradient, against its target"
        yield Row(name, "us", math.inf if has_waited else 1e6 * statistics.median(seconds), 40, 1)


def jax_rows() -> Iterator[Row]:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    import wefft.jax

    def with_gradient(function: Callable[[Any], Any], x: Any, cotangent: Any) -> tuple[Any, Any]:
        result, pull_back = jax.vjp(function, x)
        return result, pull_back(cotangent)[0]

    for n in CUBES:
        x = jax.random.normal(jax.random.key(1), (n, n, n))
        arrays = x, jax.numpy.fft.rfftn(x[::-1])
        compiled = (jax.jit(functools.partial(with_gradient, module.rfftn)) for module in (wefft.jax, jax.numpy.fft))
        ours, plain = (functools.partial(function, *arrays) for function in compiled)
        ms, plain_ms = times_in_turns(jax.block_until_ready, ours, plain)
        yield Row(
            f"JAX: rfftn of {n}^3 and its gradient, compiled", "ms", ms, plain_ms, 0.85, error_of(ours(), plain())
        )


GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    "layers": layer_rows,
    "host": host_rows,
    "jax": jax_rows,
    "torch": torch_rows,
    "graphs": functools.partial(layer_rows, replayed),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--group", choices=GROUPS, action="append", help="by default, all")
    options = parser.parse_args()
    if wefft.gpu_count() == 0:
        sys.exit("framework_rows.py: there is no GPU to time")
    print(f"On {torch.cuda.get_device_name()}\n{'case':<88}{'wefft':>10}{'baseline':>10}{'':>4}{'ratio':>7}  target")
    is_right = True
    for group in options.group or GROUPS:
        for row in GROUPS[group]():
            ratio, is_right = row.ours / row.baseline, is_right and row.error <= TOLERANCE
            verdict = "WRONG" if not row.error <= TOLERANCE else "met" if ratio <= row.most_ratio else "MISSED"
            print(
                f"{row.case:<88}{row.ours:>10.3f}{row.baseline:>10.3f}{row.unit:>4}{ratio:>7.3f}  {verdict}", flush=True
            )
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
