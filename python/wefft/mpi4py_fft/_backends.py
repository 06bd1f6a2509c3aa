"""How mpi4py-fft's back ends call the functions in `transforms`, and which of those wefft computes itself."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from .._problem import Kind
from ._arrays import import_cupy
from ._checks import require

#: A forward and a backward function.
Pair = tuple[Callable[..., Any], Callable[..., Any]]


@dataclass(frozen=True)
class Backend:
    on_gpu: bool = False
    #: Without functions of the caller's, real numbers give half a spectrum.
    halves: bool = True
    #: The output of a caller's function is stored as complex numbers.
    stores_complex: bool = False
    #: Its backward functions divide by the number of points.
    backward_is_scaled: bool = True
    lengths_keyword: str = "s"
    forward_keywords: Mapping[str, Any] = field(default_factory=dict)
    backward_keywords: Mapping[str, Any] = field(default_factory=dict)

    @property
    def library(self) -> Any:
        return import_cupy() if self.on_gpu else np


_OVERWRITE = {"overwrite_x": True}
_BACKENDS = {
    "fftw": Backend(),
    "pyfftw": Backend(),
    "numpy": Backend(stores_complex=True),
    "mkl_fft": Backend(),
    "scipy": Backend(halves=False, lengths_keyword="shape"),
    "cupy": Backend(
        on_gpu=True,
        backward_is_scaled=False,
        forward_keywords={"norm": "backward"},
        backward_keywords={"norm": "forward"},
    ),
    "cupyx-scipy": Backend(on_gpu=True, halves=False, forward_keywords=_OVERWRITE, backward_keywords=_OVERWRITE),
}

_PLANNER_MODULES = (f"{__package__}.fftw.xfftn", "mpi4py_fft.fftw.xfftn")
_FOURIER_PACKAGES = ("numpy", "scipy", "cupy", "cupyx", "pyfftw", "mkl_fft")
_FOURIER_PAIRS: dict[tuple[str, str], Kind] = {("fftn", "ifftn"): "c2c", ("rfftn", "irfftn"): "r2c"}
_REAL_PAIRS = {("dctn", "idctn"): "dct", ("dstn", "idstn"): "dst"}


def backend_named(name: str) -> Backend:
    require(name in _BACKENDS, f"unknown backend {name!r}; choose one of {', '.join(_BACKENDS)}")
    return _BACKENDS[name]


def _parts_of(function: Callable[..., Any]) -> tuple[str, str, dict[str, Any]]:
    """Returns the module, the name, and the keywords that `functools.partial` has bound."""
    keywords = {}
    if isinstance(function, functools.partial) and not function.args:
        keywords = function.keywords
        function = function.func
    module, name = getattr(function, "__module__", None) or "", getattr(function, "__name__", "")
    # A wrapper may bear the name of what it wraps, and do something else.
    is_genuine = getattr(sys.modules.get(module), name, None) is function
    return module if is_genuine else "", name, keywords


def are_planners(pair: Pair) -> bool:
    """Returns whether both are those of `fftw`, which any back end takes."""
    return all(_parts_of(function)[0] in _PLANNER_MODULES for function in pair)


def kind_of(pair: Pair) -> Kind | None:
    """Returns the kind of transform that the pair is, if wefft knows it."""
    modules, names, keywords = zip(*(_parts_of(function) for function in pair), strict=True)
    if not are_planners(pair):
        is_plain = not any(keywords) and all(module.partition(".")[0] in _FOURIER_PACKAGES for module in modules)
        return _FOURIER_PAIRS.get(names) if is_plain else None
    if any(bound.keys() - {"type", "threads", "flags"} for bound in keywords):
        return None
    if names not in _REAL_PAIRS:
        return _FOURIER_PAIRS.get(names)
    forward, backward = (bound.get("type", 2) for bound in keywords)
    return cast(Kind, f"{_REAL_PAIRS[names]}{forward}") if forward == backward and forward in (1, 2, 3, 4) else None
