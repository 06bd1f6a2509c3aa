"""The transforms of `jax.numpy.fft`, and SciPy's cosines and sines."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from .._linear.steps import Step, hashable, steps_for
from .._scipy.transform import real_kind
from ._operation import apply

Function = Callable[..., jax.Array]
Axes = Sequence[int] | None


@functools.partial(jax.jit, static_argnames="steps")
def _take(x: jax.Array, steps: tuple[Step, ...]) -> jax.Array:
    for step in steps:
        x = x.astype(step.dtype)
        if x.shape != step.shape:
            growth = [(0, wanted - had, 0) for wanted, had in zip(step.shape, x.shape, strict=True)]
            x = jax.lax.pad(x, jnp.zeros((), x.dtype), growth)
        x = apply(x.conj() if step.conjugates_source else x, step.text)
        x = x.conj() if step.conjugates_result else x
        x = x if step.factor == 1 else x * step.factor
    return x


def transform(
    x: Any, kind: str, is_inverse: bool, is_one_axis: bool, lengths: Any, axes: Any, *scaling: Any
) -> jax.Array:
    x = jnp.asarray(x)
    if not jnp.issubdtype(x.dtype, jnp.inexact):
        x = x.astype(float if x.dtype.itemsize == 8 else "float32")
    arguments = kind, is_inverse, is_one_axis, hashable(lengths), hashable(axes)
    return _take(x, steps_for(x.shape, x.dtype.name, *arguments, *scaling))


def _name(function: Function, name: str, model: str) -> None:
    function.__name__ = function.__qualname__ = name
    function.__module__ = "wefft.jax"
    function.__doc__ = f"Returns what `{model}.{name}` does, sharded as the argument is."


def _fourier(name: str, kind: str, is_inverse: bool) -> tuple[Function, Function, Function]:
    def along_one(a: Any, n: int | None = None, axis: int = -1, norm: str | None = None) -> jax.Array:
        return transform(a, kind, is_inverse, True, n, axis, norm, None)

    def along_two(a: Any, s: Axes = None, axes: Axes = (-2, -1), norm: str | None = None) -> jax.Array:
        return transform(a, kind, is_inverse, False, s, axes, norm, None)

    def along_all(a: Any, s: Axes = None, axes: Axes = None, norm: str | None = None) -> jax.Array:
        result = transform(a, kind, is_inverse, False, s, axes, norm, None)
        # It is complex even if no axis is transformed.
        return result + 0j if kind == "c2c" and not jnp.iscomplexobj(result) else result

    for function, ending in ((along_one, ""), (along_two, "2"), (along_all, "n")):
        _name(function, name + ending, "jax.numpy.fft")
    return along_one, along_two, along_all


def _trigonometric(family: str, is_inverse: bool) -> tuple[Function, Function]:
    def along_one(x: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None) -> jax.Array:
        return transform(x, real_kind(family, type), is_inverse, True, n, axis, norm, None)

    def along_all(x: Any, type: int = 2, s: Axes = None, axes: Axes = None, norm: str | None = None) -> jax.Array:
        return transform(x, real_kind(family, type), is_inverse, False, s, axes, norm, None)

    for function, ending in ((along_one, ""), (along_all, "n")):
        _name(function, ("i" if is_inverse else "") + family + ending, "scipy.fft")
    return along_one, along_all


fft, fft2, fftn = _fourier("fft", "c2c", is_inverse=False)
ifft, ifft2, ifftn = _fourier("ifft", "c2c", is_inverse=True)
rfft, rfft2, rfftn = _fourier("rfft", "r2c", is_inverse=False)
irfft, irfft2, irfftn = _fourier("irfft", "c2r", is_inverse=True)
hfft = _fourier("hfft", "c2r", is_inverse=False)[0]
ihfft = _fourier("ihfft", "r2c", is_inverse=True)[0]
dct, dctn = _trigonometric("dct", is_inverse=False)
idct, idctn = _trigonometric("dct", is_inverse=True)
dst, dstn = _trigonometric("dst", is_inverse=False)
idst, idstn = _trigonometric("dst", is_inverse=True)
