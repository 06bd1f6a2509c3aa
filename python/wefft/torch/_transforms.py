"""The transforms of `torch.fft`, and SciPy's cosines and sines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .._errors import BadRequest
from .._linear.steps import hashable, steps_for
from .._scipy.transform import real_kind
from ._operation import apply, dtype_name
from ._shards import Shards, is_sharded

Function = Callable[..., Tensor]
Axes = Sequence[int] | int | None


# The compiler then takes the call as it is, and looks only at the operators that it runs.
@torch.compiler.allow_in_graph  # type: ignore[misc]
def transform(
    x: Tensor, kind: str, is_inverse: bool, is_one_axis: bool, lengths: Any, axes: Any, *scaling: Any
) -> Tensor:
    if not isinstance(x, Tensor):
        raise TypeError(f"expected a tensor, and got {type(x).__name__}")
    if not (x.is_floating_point() or x.is_complex()):
        x = x.to(torch.get_default_dtype())
    shape, dtype = tuple(map(int, x.shape)), dtype_name(x)
    if not isinstance(lengths, int | None):
        lengths = _known(lengths)
    steps = steps_for(shape, dtype, kind, is_inverse, is_one_axis, lengths, hashable(axes), *scaling)
    if len(steps) == 1 and steps[0][:3] == (dtype, shape, False) and steps[0][-2:] == (False, 1) and not is_sharded(x):
        return apply(x, steps[0].text)
    part = Shards.of(x)
    for step in steps:
        part = part._replace(local=part.local.to(getattr(torch, step.dtype))).resized(step.shape)
        part = part._replace(local=part.local.conj() if step.conjugates_source else part.local).mapped(step.linear)
        local = part.local.conj().resolve_conj() if step.conjugates_result else part.local
        part = part._replace(local=local if step.factor == 1 else local * step.factor)
    return part.tensor() if steps else x.clone()


def _known(lengths: Any) -> Any:
    """A plan is for one size, so the compiler's symbols become numbers."""
    if isinstance(lengths := hashable(lengths), tuple):
        return tuple(map(_known, lengths))
    return int(lengths) if isinstance(lengths, torch.SymInt) else lengths


def _as_torch_fft(x: Tensor, kind: str, is_inverse: bool, s: Axes, dim: Axes, norm: str | None) -> Tensor:
    """Unlike SciPy, `torch.fft` takes a last length of -1 for the default, and a result of no axes is complex too."""
    if kind == "c2r" and isinstance(s, Sequence) and s and s[-1] == -1:
        s = (*s[:-1], 2 * (x.shape[dim[-1] if isinstance(dim, Sequence) else -1 if dim is None else dim] - 1))
    result = transform(x, kind, is_inverse, False, s, dim, norm, None)
    return result + 0j if kind == "c2c" and not result.is_complex() else result


def _into(out: Tensor | None, result: Tensor) -> Tensor:
    if out is None:
        return result
    if result.requires_grad or out.dtype != result.dtype or out.device != result.device:
        raise BadRequest(f"out must be {result.dtype} on {result.device}, and cannot take a result with a gradient")
    return (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)


def _name(function: Function, name: str, model: str) -> None:
    function.__name__ = function.__qualname__ = name
    function.__module__ = "wefft.torch"
    function.__doc__ = f"Returns what `{model}.{name}` does. A `DTensor` gives a `DTensor`, and that is collective."


def _fourier(name: str, kind: str, is_inverse: bool) -> tuple[Function, Function, Function]:
    def along_one(
        input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Tensor | None = None
    ) -> Tensor:
        return _into(out, transform(input, kind, is_inverse, True, n, dim, norm, None))

    def along_two(
        input: Tensor, s: Axes = None, dim: Axes = (-2, -1), norm: str | None = None, *, out: Tensor | None = None
    ) -> Tensor:
        return _into(out, _as_torch_fft(input, kind, is_inverse, s, dim, norm))

    def along_all(
        input: Tensor, s: Axes = None, dim: Axes = None, norm: str | None = None, *, out: Tensor | None = None
    ) -> Tensor:
        return _into(out, _as_torch_fft(input, kind, is_inverse, s, dim, norm))

    for function, ending in ((along_one, ""), (along_two, "2"), (along_all, "n")):
        _name(function, name + ending, "torch.fft")
    return along_one, along_two, along_all


def _trigonometric(family: str, is_inverse: bool) -> tuple[Function, Function]:
    kinds = {number: real_kind(family, number) for number in range(1, 5)}

    def along_one(input: Tensor, type: int = 2, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
        return transform(input, kinds.get(type) or real_kind(family, type), is_inverse, True, n, dim, norm, None)

    def along_all(input: Tensor, type: int = 2, s: Axes = None, dim: Axes = None, norm: str | None = None) -> Tensor:
        return transform(input, kinds.get(type) or real_kind(family, type), is_inverse, False, s, dim, norm, None)

    for function, ending in ((along_one, ""), (along_all, "n")):
        _name(function, ("i" if is_inverse else "") + family + ending, "scipy.fft")
    return along_one, along_all


fft, fft2, fftn = _fourier("fft", "c2c", is_inverse=False)
ifft, ifft2, ifftn = _fourier("ifft", "c2c", is_inverse=True)
rfft, rfft2, rfftn = _fourier("rfft", "r2c", is_inverse=False)
irfft, irfft2, irfftn = _fourier("irfft", "c2r", is_inverse=True)
hfft, hfft2, hfftn = _fourier("hfft", "c2r", is_inverse=False)
ihfft, ihfft2, ihfftn = _fourier("ihfft", "r2c", is_inverse=True)
dct, dctn = _trigonometric("dct", is_inverse=False)
idct, idctn = _trigonometric("dct", is_inverse=True)
dst, dstn = _trigonometric("dst", is_inverse=False)
idst, idstn = _trigonometric("dst", is_inverse=True)
