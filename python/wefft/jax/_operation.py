"""The one primitive that JAX sees: a linear operation, which a text describes. Its result is sharded as its operand."""

from __future__ import annotations

import collections
import functools
import itertools
import json
import math
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import dispatch
from jax.experimental.custom_partitioning import custom_partitioning
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from .._errors import Unsupported
from .._linear.maps import LinearMap, Shape, map_from
from .._linear.plans import is_plan, plan_call, result_of
from . import _execution, _ffi

_TARGET = "wefft_linear"
_ffi.register(_TARGET, _execution.run)

_linear = Primitive(_TARGET)
_sites = itertools.count()


def _on_one_device(x: jax.Array, text: str) -> jax.Array:
    aliases = {0: 0} if is_plan(text) and plan_call(text).is_halo else {}
    result = jax.ShapeDtypeStruct(*result_of(text, x.shape))
    placed = f"{text}@{next(_sites)}" if is_plan(text) else text
    return jax.ffi.ffi_call(_TARGET, result, input_output_aliases=aliases)(x, text=placed)


def _parts_of(linear: LinearMap, sharding: Any, source: Shape) -> Shape:
    """Returns the number of shards along each axis."""
    # Any number of shards divides this, whether or not it divides the array.
    devices = sharding.num_devices
    parts = tuple(devices // own for own in sharding.shard_shape((devices,) * len(source)))
    for axis, (had, wanted) in enumerate(zip(source, linear.result(source)[0], strict=True)):
        if had % parts[axis] or wanted % parts[axis]:
            raise Unsupported(
                f"axis {axis} goes from {had} points to {wanted}, and JAX cannot split those into {parts[axis]} equal "
                "shards; keep it whole, and shard another axis"
            )
    return parts


def _shared(linear: LinearMap, sharding: Any, source: Shape, site: int) -> LinearMap:
    """Gives the map the teams of devices that split its transformed axes."""
    parts = _parts_of(linear, sharding, source)
    splits = tuple(axis for axis in range(-len(linear.kinds), 0) if linear.kinds[axis] != "none" and parts[axis] > 1)
    if not splits:
        return linear
    replicas: collections.Counter[Shape] = collections.Counter()
    teams = collections.defaultdict(list)
    for device, index in sorted(sharding.devices_indices_map(source).items(), key=lambda item: item[0].id):
        corner = tuple(cut.start or 0 for cut in index)
        replicas[corner] += 1
        others = tuple(corner[axis] for axis in range(-len(source), 0) if axis not in splits)
        teams[others, replicas[corner]].append((corner, device.id))
    rows = [[device for _, device in sorted(team)] for team in teams.values()]
    grid = tuple(parts[axis] for axis in splits)
    return linear._replace(grid=grid, real_splits=splits, spectrum_splits=splits, team=json.dumps([site, rows]))


def _sharding_rule(source: Shape, result: Shape) -> tuple[str, dict[str, int]]:
    """An axis passes on the shards that divide both its lengths. Returns the rule, and the sizes that it needs."""
    sizes, sides = {}, []
    for side, shape in (("s", source), ("r", result)):
        names = []
        for axis, (length, common) in enumerate(zip(shape, map(math.gcd, source, result), strict=True)):
            if common in (1, length):
                names.append(f"a{axis}" if common == length else f"{side}{axis}")
            else:
                names.append(f"(a{axis} {side}{axis})")
                sizes[f"{side}{axis}"] = length // common
                if common not in (source[axis], result[axis]):
                    sizes[f"a{axis}"] = common
        sides.append(" ".join(names))
    return " -> ".join(sides), sizes


def _on_any_devices(x: jax.Array, text: str) -> jax.Array:
    """Only the compiler knows how an array is sharded, and it asks while it partitions the program."""
    site, shape = next(_sites), x.shape

    def partition(mesh: Any, operands: Any, result: Any) -> Any:
        sharding = operands[0].sharding
        shared = _shared(map_from(text), sharding, shape, site).text()
        return mesh, functools.partial(_on_one_device, text=shared), sharding, (sharding,)

    call = custom_partitioning(lambda whole: _on_one_device(whole, text))
    rule, sizes = _sharding_rule(shape, result_of(text, shape)[0])
    call.def_partition(partition, sharding_rule=rule, **sizes)
    return call(x)


def _lower(ctx: Any, x: Any, *, text: str) -> Any:
    where = ctx.module_context.axis_context
    manual = getattr(where, "manual_axes", None)
    is_local = set(manual) == set(where.mesh.axis_names) if manual is not None else where.num_devices == 1
    if is_plan(text) and not is_local:
        raise Unsupported("a plan's function takes one rank's array; call it on one device, or inside shard_map")
    if manual and not is_local:
        raise Unsupported(
            "shard_map leaves some axes of the mesh to the compiler; give it all, or transform outside it"
        )
    function = functools.partial(_on_one_device if is_local else _on_any_devices, text=text)
    return mlir.lower_fun(function, multiple_results=False)(ctx, x)


def _abstract(x: Any, *, text: str) -> Any:
    if not is_plan(text) and any(x.sharding.spec):
        _parts_of(map_from(text), x.sharding, x.shape)
    shape, dtype = result_of(text, x.shape)
    return x.update(shape=shape, dtype=jnp.dtype(dtype), weak_type=False)


def _transposed(cotangent: Any, x: Any, *, text: str) -> list[Any]:
    if isinstance(cotangent, ad.Zero):
        return [None]
    if is_plan(text):
        return [apply(cotangent.conj(), plan_call(text).adjoint_text()).conj()]
    linear = map_from(text)
    if set(linear.kinds) <= {"c2c", "none"} and linear.modes == linear.lengths:
        return [apply(cotangent, text)]  # its matrix is symmetric
    return [apply(cotangent.conj(), linear.adjoint().text()).conj()]


def _mapped(operands: tuple[jax.Array], axes: tuple[int], *, text: str) -> tuple[jax.Array, int]:
    x = jnp.moveaxis(operands[0], axes[0], 0)
    return jax.lax.map(lambda member: apply(member, text), x) if is_plan(text) else apply(x, text), 0


@functools.partial(jax.jit, static_argnames="text")
def apply(x: jax.Array, text: str) -> jax.Array:
    return _linear.bind(x, text=text)


def _eagerly(x: jax.Array, *, text: str) -> jax.Array:
    with jax.disable_jit(False):
        return apply(x, text)


_linear.def_impl(_eagerly)
_linear.def_abstract_eval(_abstract)
mlir.register_lowering(_linear, _lower, platform="cpu")
mlir.register_lowering(_linear, _lower, platform="cuda")
# JAX sees no `custom_partitioning` in the program, and so would not tell it the devices.
dispatch.prim_requires_devices_during_lowering.add(_linear)
ad.deflinear2(_linear, _transposed)
batching.primitive_batchers[_linear] = _mapped
