"""The one operator that PyTorch sees: a linear operation, which a text describes."""

from __future__ import annotations

import functools
import inspect
from typing import Any, TypeVar

import torch
from torch import Tensor

from .._errors import Unsupported
from .._libraries import is_tracked, library_named
from .._linear.maps import Shape, map_from, problem_for
from .._linear.plans import is_plan, plan_call, result_of
from .._protocols import HOST
from .._scipy.libraries import library_for
from .._scipy.plan_cache import gpu_plans
from ._contexts import team_plans

_Function = TypeVar("_Function", bound=Any)
_current_stream = library_named("torch").current_stream


def dtype_name(x: Tensor) -> str:
    return str(x.dtype).removeprefix("torch.")


@functools.lru_cache(1024)
def _result_of(text: str, source: Shape) -> tuple[Shape, Any]:
    shape, dtype = result_of(text, source)
    return shape, getattr(torch, dtype)


def adjoint_of(text: str) -> str:
    return plan_call(text).adjoint_text() if is_plan(text) else _adjoint_of_map(text)


@functools.lru_cache(1024)
def _adjoint_of_map(text: str) -> str:
    return map_from(text).adjoint().text()


def dense(x: Tensor) -> Tensor:
    """Returns a tensor whose memory holds its values, in order."""
    if not (x.is_cuda or x.is_cpu) or x.layout != torch.strided:
        raise Unsupported(f"the tensor is {x.layout} on {x.device}; give a dense one on an NVIDIA GPU or the CPU")
    if x.is_conj() or x.is_neg() or x._is_zerotensor():
        x = torch.empty_like(x).copy_(x)
    return x.contiguous()


def stream_of(gpu: int) -> int:
    return 0 if gpu == HOST else _current_stream(gpu)


def _run(x: Tensor, text: str) -> Tensor:
    if x.is_meta:
        return _result_like(x, text)
    x, gpu = dense(x), x.get_device()
    source = tuple(x.shape)
    shape, dtype = _result_of(text, source)
    result = x.new_empty(shape, dtype=dtype)
    stream = stream_of(gpu)
    if is_plan(text):
        call = plan_call(text)
        call.run([gpu], [(x.data_ptr(), (result.copy_(x) if call.is_halo else result).data_ptr(), stream, [])])
        return result
    linear = map_from(text)
    if dtype_name(x) != linear.dtype_read_by(linear.direction):
        raise TypeError(f"the tensor is {x.dtype}, and the transform reads {linear.dtype_read_by(linear.direction)}")
    if (found := problem_for(linear, source)) is not None:
        plans = team_plans(linear, gpu) if linear.grid else gpu_plans(gpu)
        plans.execute(*found, linear.direction, [(x.data_ptr(), result.data_ptr(), stream, [])], library_for(x))
    return result


def _result_like(x: Tensor, text: str) -> Tensor:
    if is_plan(text):
        shape, dtype = _result_of(text, ())
        return x.new_empty(shape, dtype=dtype)
    # A size may be a symbol, which no cache can hold.
    shape, name = map_from(text).result(tuple(x.shape))
    return x.new_empty(shape, dtype=getattr(torch, name))


def _mapped(info: Any, in_dims: tuple[int, None], x: Tensor, text: str) -> tuple[Tensor, int]:
    x = x.movedim(in_dims[0], 0)
    if not is_plan(text):
        return apply(x, text), 0
    return torch.stack([apply(member, text) for member in x]) if len(x) else _result_like(x, text)[None][:0], 0


def _remember(ctx: Any, inputs: tuple[Tensor, str], output: Tensor) -> None:
    ctx.text = inputs[1]
    # The gradient may be asked for after the caller has dropped the function.
    ctx.call = plan_call(ctx.text) if is_plan(ctx.text) else None


def _pulled_back(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
    return apply(gradient, adjoint_of(ctx.text)), None


_library = torch.library.Library("wefft", "DEF")
_library.define("linear(Tensor x, str text) -> Tensor", tags=[torch.Tag.pt2_compliant_tag])
_library.impl("linear", _run, "CompositeExplicitAutograd")
torch.library.register_fake("wefft::linear", _result_like, lib=_library)
torch.library.register_autograd("wefft::linear", _pulled_back, setup_context=_remember, lib=_library)
torch.library.register_vmap("wefft::linear", _mapped, lib=_library)


def with_known_signature(function: _Function) -> _Function:
    """Each call would otherwise work it out, which takes longer than the rest."""
    function.forward.__signature__ = inspect.signature(function.forward)
    return function


@with_known_signature
class _Linear(torch.autograd.Function):  # type: ignore[misc]
    """An operator's own rules have no forward mode, and do not work under `torch.func`."""

    @staticmethod
    def forward(x: Tensor, text: str) -> Tensor:
        is_plain = type(x) is Tensor and not is_tracked(torch, x)
        return _run(x, text) if is_plain else torch.ops.wefft.linear.default(x, text)

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, _: None) -> Tensor:
        return apply(tangent, ctx.text)

    setup_context = staticmethod(_remember)
    backward = staticmethod(_pulled_back)
    vmap = staticmethod(_mapped)


def apply(x: Tensor, text: str) -> Tensor:
    return _run(x, text) if type(x) is Tensor and not is_tracked(torch, x) else _Linear.apply(x, text)
