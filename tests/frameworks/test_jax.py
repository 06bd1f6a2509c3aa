import functools
import gc
import runpy
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import plans
import pytest
import scipy.fft

import wefft
from wefft._linear.maps import map_from

jax = pytest.importorskip("jax")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_num_cpu_devices", 4)
ours = pytest.importorskip("wefft.jax")
check_grads = pytest.importorskip("jax.test_util").check_grads
jnp, Spec, AxisType = jax.numpy, jax.sharding.PartitionSpec, jax.sharding.AxisType
close = functools.partial(np.testing.assert_allclose, rtol=1e-11, atol=1e-11)

on_four = pytest.mark.skipif(jax.device_count() < 4, reason="it needs four devices")


def field(*shape, is_complex=False):
    parts = np.random.default_rng(1).standard_normal((2, *shape))
    return jnp.asarray(parts[0] + 1j * parts[1] if is_complex else parts[0])


def field_for(name):
    return field(3, 4, 6, is_complex=not name.startswith(("rfft", "ihfft", "d", "id")))


def energy(module, x):
    return jnp.sin(module.irfftn(module.rfftn(x) ** 2) / x.size).sum()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *[(name, {}) for name in ("fft", "ifft2", "fftn", "rfft", "rfftn", "irfft2", "irfftn", "hfft", "ihfft")],
        ("rfftn", {"s": [5, 3], "axes": [2, 0], "norm": "ortho"}),
        ("irfft", {"n": 7, "axis": 1, "norm": "forward"}),
        ("dct", {"type": 1}),
        ("dstn", {"type": 3, "norm": "forward"}),
    ],
)
def test_values_and_derivatives(name, arguments):
    function, x = functools.partial(getattr(ours, name), **arguments), field_for(name)
    close(function(x), getattr(scipy.fft, name)(np.asarray(x), **arguments))
    check_grads(function, [x], order=2)


def test_jit_vmap_and_scan():
    def gradients(module, fields):
        gradient = jax.grad(functools.partial(energy, module))
        return jax.vmap(gradient, 1)(fields), jax.lax.scan(lambda u, _: (gradient(u), None), fields, length=2)[0]

    x = field(3, 4, 6)
    expected = gradients(jnp.fft, x)
    for module in (ours, wefft):
        jax.tree.map(close, jax.jit(functools.partial(gradients, module))(x), expected)


def test_other_types():
    x = field(4, 6).astype(jnp.bfloat16)
    spectrum, pull_back = jax.vjp(ours.rfft2, x)
    expected, pull_back_wide = jax.vjp(jnp.fft.rfft2, x.astype(jnp.float32))
    close(spectrum, expected, atol=1e-5)
    [gradient] = pull_back(expected)
    assert gradient.dtype == jnp.bfloat16
    close(gradient.astype(float), pull_back_wide(expected)[0], rtol=2**-8, atol=1e-5)
    close(ours.fft(jnp.arange(6)), np.fft.fft(np.arange(6)))
    assert ours.rfft(field(0, 6)).shape == (0, 4)


def placed(x, spec, kind):
    return jax.device_put(x, jax.NamedSharding(jax.make_mesh((2, 2), ("a", "b"), (kind, kind)), spec))


@on_four
@pytest.mark.parametrize("kind", [AxisType.Auto, AxisType.Explicit])
@pytest.mark.parametrize(("spec", "axes"), [(Spec("a", "b"), None), (Spec(("b", "a")), None), (Spec("b", "a"), (1, 2))])
def test_shardings_stay_and_nothing_is_gathered(kind, spec, axes):
    def both(module, x):
        spectrum, pull_back = jax.vjp(functools.partial(module.rfftn, axes=axes), x)
        return spectrum, pull_back(spectrum**2)[0]

    whole = field(4, 6, 6)
    x = placed(whole, spec, kind)
    compiled = jax.jit(functools.partial(both, ours)).lower(x).compile()
    assert not any(word in compiled.as_text() for word in ("all-gather", "all-to-all", "all-reduce"))
    for results in (compiled(x), both(ours, x)):
        for result, expected in zip(results, both(jnp.fft, whole), strict=True):
            assert result.sharding.is_equivalent_to(x.sharding, 3)
            close(result, expected)


@on_four
def test_derivatives_of_sharded_arrays():
    sharding = placed(field(4, 6, 6), Spec("a", "b"), AxisType.Auto).sharding
    check_grads(jax.jit(lambda x: ours.rfftn(jax.lax.with_sharding_constraint(x, sharding))), [field(4, 6, 6)], order=2)


@on_four
def test_inside_shard_map():
    x = placed(field(4, 6, 6), Spec("a", "b"), AxisType.Auto)
    local = jax.shard_map(ours.rfft, mesh=x.sharding.mesh, in_specs=Spec("a", "b"), out_specs=Spec("a", "b"))
    close(jax.grad(lambda u: abs(local(u)).sum())(x), jax.grad(lambda u: abs(jnp.fft.rfft(u)).sum())(field(4, 6, 6)))


@on_four
@pytest.mark.parametrize("kind", [AxisType.Auto, AxisType.Explicit])
def test_uneven_shards_are_refused(kind):
    with pytest.raises(Exception, match="keep it whole, and shard another axis"):
        ours.rfftn(placed(field(4, 4), Spec("a", "b"), kind))


@pytest.mark.parametrize(("grid", "modes"), plans.LAYERS)
def test_layer(grid, modes):
    arrays = plans.layer_arrays(grid, modes)
    close(ours.spectral_conv(*arrays), plans.plain_layer(*arrays))
    check_grads(ours.spectral_conv, arrays, order=1)


@on_four
@pytest.mark.parametrize("kind", [AxisType.Auto, AxisType.Explicit])
def test_sharded_layer(kind):
    x, *parameters = plans.layer_arrays((8, 6), (4, 3))
    gradients = jax.grad(lambda *arrays: (ours.spectral_conv(*arrays) ** 2).sum(), (0, 1, 2))
    expected = gradients(x, *parameters)
    x = placed(x, Spec("a", None, "b"), kind)
    with jax.set_mesh(x.sharding.mesh):
        found = gradients(x, *parameters)
    assert found[0].sharding.is_equivalent_to(x.sharding, 4)
    jax.tree.map(close, found, expected)


@pytest.mark.parametrize("case", plans.CASES)
def test_plans_as_functions(case, device):
    plan, direction, options = plans.CASES[case](wefft.Context(1, device), jnp.asarray)
    function, x = ours.function(plan, direction, **options), jnp.asarray(plans.source_for(plan, direction))
    close(jax.jit(jax.vmap(function))(jnp.stack([x, 2 * x])), jnp.stack([function(x), 2 * function(x)]))
    check_grads(function, [x], order=2)


@on_four
def test_functions_of_several_ranks(device):
    context, x = wefft.Context(4, device), field(8, 4, is_complex=True)
    function = ours.function(wefft.Plan(context, wefft.Problem((8, 4), output_distribution="input")))
    close(function(x.reshape(4, 2, 4)).reshape(8, 4), jnp.fft.fft2(x))
    check_grads(jax.jit(function), [x.reshape(4, 2, 4)], order=2)
    halo = wefft.Problem((8,), numbers="real", input=wefft.Storage(ghosts=1), halo=wefft.Halo(periodic=False))
    check_grads(ours.function(wefft.Plan(context, halo)), [field(4, 4)], order=1)
    with pytest.raises(wefft.Unsupported, match="all alike"):
        ours.function(wefft.Plan(context, wefft.Problem((7, 4))))


def test_the_devices_of_one_process_share_a_transform(device, monkeypatch):
    """Two threads call the handler as XLA does for two devices, so that one GPU is enough."""
    texts, x = [], field(4, 6, 8)
    monkeypatch.setattr(ours._transforms, "apply", lambda x, text: texts.append(text) or jnp.fft.rfftn(x))
    expected = ours.rfftn(x)
    shared = map_from(texts[0])._replace(grid=(2,), real_splits=(-3,), spectrum_splits=(-3,), team="[0, [[0, 1]]]")
    devices = [types.SimpleNamespace(id=number, platform=device, local_hardware_id=0) for number in range(2)]
    monkeypatch.setattr(ours._execution, "_local_devices", lambda on_gpu: devices)
    monkeypatch.setattr(ours._execution, "_device_of", lambda own: devices[own.ordinal])
    halves = jax.block_until_ready([(x[2 * n : 2 * n + 2], jnp.zeros((2, 6, 5), complex) + n) for n in range(2)])

    def call(number):
        source, target = (array.unsafe_buffer_pointer() for array in halves[number])
        own = {"text": shared.text(), "shape": (2, 6, 8), "source": source, "target": target, "ordinal": number}
        ours._execution.run(types.SimpleNamespace(**own, stream=0, on_gpu=device == "gpu", run=-1))

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(call, range(2)))
    wefft.Context(1, device).synchronize()
    close(jnp.concatenate([target for _, target in halves]), expected)


def test_a_plan_keeps_its_function(device):
    plan = wefft.Plan(wefft.Context(1, device), wefft.Problem((4,)))
    x = field(4, is_complex=True)
    _, pull_back = jax.vjp(ours.function(plan), x)
    gc.collect()
    close(pull_back(x)[0], jnp.fft.fft(x))


def test_rare_arguments_are_taken_as_by_jax():
    x = field(4)
    close(ours.fftn(x, s=np.array([3]), axes=np.array([0])), jnp.fft.fft(x, 3))
    assert ours.fftn(x, axes=()).dtype == jnp.complex128
    narrow = x.astype(jnp.float8_e4m3fn)
    close(ours.dct(narrow), ours.dct(narrow.astype("float32")))


@on_four
def test_shardings_that_cannot_be_served_are_named():
    x = placed(field(4, 4), Spec("a", "b"), AxisType.Auto)
    partly = jax.shard_map(ours.fft, mesh=x.sharding.mesh, in_specs=Spec("a"), out_specs=Spec("a"), axis_names={"a"})
    with pytest.raises(wefft.Unsupported, match="give it all"):
        jax.jit(partly)(x)
    with pytest.raises(Exception, match="keep it whole"):
        ours.fft(x, n=5, axis=0)


def test_own_pipeline_needs_its_adjoint(device):
    function = ours.function(plans.shifting(wefft.Context(1, device)), bindings={"gain": 1})
    with pytest.raises(wefft.Unsupported, match="adjoint"):
        jax.grad(lambda u: function(u).sum())(field(4, 6))


def test_particle_mesh():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "frameworks" / "particle_mesh.py"))
    particles = 8 * jax.random.uniform(jax.random.key(0), (40, 3))
    found, expected = (
        jax.jit(jax.grad(lambda x, fft=fft: example["kinetic_energy"](x, 8, example["slabs"](), fft)))(particles)
        for fft in (ours, jnp.fft)
    )
    close(found, expected)


def test_frequencies_and_shifts_are_jax_arrays():
    x, last = field(4, 5), jax.devices()[-1]
    close(jax.jit(wefft.fftshift)(x), scipy.fft.fftshift(np.asarray(x)))
    assert isinstance(wefft.ifftshift(x, 1), jax.Array)
    close(wefft.fftfreq(4, 0.5, xp=jnp), [0, 0.5, -1, -0.5])
    assert wefft.rfftfreq(4, xp=jnp, device=last).devices() == {last}
