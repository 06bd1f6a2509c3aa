import subprocess
import sys

import numpy as np
import plans
import pytest
import scipy.fft

import wefft

torch = pytest.importorskip("torch")
ours = pytest.importorskip("wefft.torch")
close = torch.testing.assert_close


@pytest.fixture(autouse=True)
def on_device(device):
    torch.manual_seed(1)
    torch.set_default_device("cuda" if device == "gpu" else None)


def field(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype)


def field_for(name):
    return field(3, 4, 6, dtype=torch.float64 if name.startswith(("rfft", "ihfft", "d", "id")) else torch.complex128)


def check_derivatives(function, x):
    x = x.requires_grad_()
    assert torch.autograd.gradcheck(function, x, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda u: function(u).abs() ** 2, x, check_fwd_over_rev=True, fast_mode=True)


def test_importing_wefft_imports_no_framework():
    subprocess.run(
        [sys.executable, "-c", "import sys, wefft; assert not {'torch', 'jax'} & set(sys.modules)"], check=True
    )


@pytest.mark.parametrize("ending", ["", "2", "n"])
@pytest.mark.parametrize("family", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_values_are_those_of_torch(family, ending):
    x = field_for(family)
    # cuFFT's c2r is undefined for a spectrum that is not Hermitian.
    close(getattr(ours, family + ending)(x).cpu(), getattr(torch.fft, family + ending)(x.cpu()))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("rfftn", {"s": [5, 3], "dim": [2, 0], "norm": "ortho"}),
        ("irfft", {"n": 7, "dim": 1, "norm": "forward"}),
        ("hfft", {"n": 4, "norm": "forward"}),
        ("ifft2", {"s": (-1, 8)}),
    ],
)
def test_arguments_are_those_of_torch(name, arguments):
    x = field_for(name).transpose(0, 1).conj()
    close(getattr(ours, name)(x, **arguments).cpu(), getattr(torch.fft, name)(x.cpu(), **arguments))
    check_derivatives(lambda u: getattr(ours, name)(u, **arguments), x.clone())


def test_other_types_and_shapes():
    close(ours.fft(torch.arange(6)), torch.fft.fft(torch.arange(6)))
    assert ours.rfft(field(0, 6)).shape == (0, 4)
    many = field(*[2] * 7, dtype=torch.complex128)
    close(ours.fftn(many).cpu(), torch.fft.fftn(many.cpu()))
    out = torch.empty(0, dtype=torch.complex128)
    assert ours.rfft(many.real, out=out) is out and out.shape == many.shape
    with pytest.raises(TypeError, match="real numbers"):
        ours.rfft(many)


@pytest.mark.parametrize(("name", "kind", "norm"), [("dct", 1, None), ("idct", 2, "ortho"), ("dstn", 3, "forward")])
def test_cosines_and_sines(name, kind, norm):
    x = field_for(name)
    expected = getattr(scipy.fft, name)(x.cpu().numpy(), kind, norm=norm)
    close(getattr(ours, name)(x, kind, norm=norm), torch.tensor(expected))
    check_derivatives(lambda u: getattr(ours, name)(u, kind, norm=norm), x)


@pytest.mark.parametrize("name", ["fftn", "rfftn", "irfftn"])
def test_derivatives(name):
    check_derivatives(getattr(ours, name), field_for(name))


def energy(module, x):
    return module.irfftn(module.rfftn(x) ** 2).sin().sum()


def test_function_transforms():
    x = field(3, 4, 6)
    for transform in (torch.func.grad, torch.func.hessian, lambda f: torch.vmap(torch.func.grad(f), in_dims=1)):
        close(transform(lambda u: energy(ours, u))(x), transform(lambda u: energy(torch.fft, u))(x))


def test_operator_keeps_the_rules_of_torch():
    text = wefft._linear.steps.steps_for((3, 4, 6), "float64", "r2c", False, False, None, None, None, None)[0].text
    torch.library.opcheck(torch.ops.wefft.linear.default, (field(3, 4, 6).requires_grad_(), text))


def test_compiles_without_a_break(device):
    backend = "inductor" if device == "gpu" else "aot_eager"
    compiled = torch.compile(lambda u: energy(ours, u) + wefft.rfft(u).abs().sum(), fullgraph=True, backend=backend)
    for x in (field(3, 4, 6).requires_grad_(), field(2, 4, 6).requires_grad_()):
        expected = energy(torch.fft, x) + torch.fft.rfft(x).abs().sum()
        close(torch.autograd.grad(compiled(x), x), torch.autograd.grad(expected, x))
    mapped = torch.compile(torch.vmap(torch.func.grad(lambda u: energy(ours, u))), fullgraph=True, backend="aot_eager")
    close(mapped(x.detach()), torch.vmap(torch.func.grad(lambda u: energy(torch.fft, u)))(x.detach()))


def test_scipys_functions_hand_over():
    x = field(3, 4, 6).requires_grad_()
    close(torch.autograd.grad(energy(wefft, x), x), torch.autograd.grad(energy(torch.fft, x), x))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_16_bits_are_read_exactly_and_rounded_to_nearest(dtype):
    every = torch.arange(-(2**15), 2**15).to(torch.int16).view(dtype).reshape(-1, 1).requires_grad_()
    spectrum = ours.rfft(every)
    close(spectrum.real, every.float(), rtol=0, atol=0, equal_nan=True)
    between = spectrum.detach() * (1 + torch.randint(32, every.shape) / 2**12)
    close(torch.autograd.grad(spectrum, every, between)[0], between.real.to(dtype), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("length", [6, 37])
def test_16_bits_under_autocast(length):
    x = field(4, length, dtype=torch.bfloat16).requires_grad_()
    with torch.autocast(x.device.type, torch.bfloat16):
        spectrum = ours.rfft2(x)
    expected = torch.fft.rfft2(x.float())
    close(spectrum, expected)
    close(torch.autograd.grad(spectrum, x, expected), torch.autograd.grad(expected, x, expected))


@pytest.mark.parametrize(("grid", "modes"), plans.LAYERS)
def test_layer(grid, modes):
    arrays = plans.layer_arrays(grid, modes)
    tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    close(ours.spectral_conv(*tensors), torch.tensor(plans.plain_layer(*arrays)))
    assert torch.autograd.gradcheck(ours.spectral_conv, tensors, fast_mode=True)


def test_layer_in_every_mode():
    tensors = [torch.tensor(array, requires_grad=True) for array in plans.layer_arrays((4, 6), (2, 3))]
    x, weight, bias = tensors
    layer = ours.spectral_conv
    assert torch.autograd.gradcheck(layer, tensors, fast_mode=True, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(layer, tensors, fast_mode=True, check_fwd_over_rev=True)
    biases = torch.stack([bias, 2 * bias])
    close(torch.vmap(layer, (None, None, 0))(x, weight, biases)[1], layer(x, weight, 2 * bias))
    gradient = torch.func.grad(lambda weight, x: layer(x, weight).pow(2).sum())
    close(torch.vmap(gradient, (None, 0))(weight, x[:, None]).sum(0), gradient(weight, x))


def test_module_keeps_16_bits_and_compiles():
    layer, x = ours.SpectralConv(2, 3, (4, 4)), field(2, 2, 8, 6, dtype=torch.bfloat16)
    with torch.autocast(x.device.type, torch.bfloat16):
        result = torch.compile(layer, fullgraph=True, backend="aot_eager")(x)
    close(result, layer(x.float()).bfloat16())
    assert torch.autograd.grad(result.sum(), layer.weight)[0].shape == (2, 3, 4, 3)
    with pytest.raises(wefft.BadRequest, match="batch, in"):
        layer(field(2, 3, 8, 6))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_module_keeps_its_complex_weight_in_any_type(dtype):
    layer, x = ours.SpectralConv(2, 3, (4,), bias=False), field(2, 2, 8, dtype=torch.float32)
    expected = layer(x)
    close(layer.to(dtype)(x), expected)
    assert layer.double().weight.dtype == torch.complex128


def test_layers_bias():
    x, weight, bias = map(torch.tensor, plans.layer_arrays((8,), (3,)))
    close(ours.spectral_conv(x.float(), weight, bias), ours.spectral_conv(x, weight, bias).float())
    with pytest.raises(wefft.BadRequest, match="the bias has 3 numbers"):
        ours.spectral_conv(x, weight[:, :1], bias)


def test_rare_arguments_are_taken_as_by_pytorch():
    x = field(3, 3, dtype=torch.complex128)
    close(ours.irfftn(x, s=(-1, -1)), torch.fft.irfftn(x, s=(-1, -1)))
    close(ours.fftn(x.real, dim=()), torch.fft.fftn(x.real, dim=()))
    close(wefft.fftn(x.requires_grad_(), s=np.array([4]), axes=np.array([1])), torch.fft.fft(x, 4))
    narrow = field(4).to(torch.float8_e4m3fn)
    close(ours.rfft(narrow), torch.fft.rfft(narrow.float()))
    assert ours.rfft(narrow.to("meta")).shape == (3,)


def test_batched_gradients():
    x = field(4)
    jacobians = (
        torch.autograd.functional.jacobian(lambda u, fft=fft: fft.fft(u).real, x, vectorize=True)
        for fft in (ours, torch.fft)
    )
    close(*jacobians)


def test_compiled_functions_do_not_take_the_code_of_an_earlier_run(device, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    script = f"""
import sys, torch, wefft, wefft.torch
problem = wefft.derivatives(wefft.Problem((4,), "r2c"), 1.0, [(1,)] * int(sys.argv[1]))
function = wefft.torch.function(wefft.Plan(wefft.Context(1, "{device}"), problem))
x = torch.randn(4, dtype=torch.float64, device="{field(1).device}")
torch.testing.assert_close(torch.compile(function, fullgraph=True)(x), function(x))
"""
    for fields in "23":
        subprocess.run([sys.executable, "-c", script, fields], check=True)


@pytest.mark.parametrize("case", plans.CASES)
def test_plans_as_functions(case, device):
    plan, direction, options = plans.CASES[case](wefft.Context(1, device), torch.tensor)
    function, x = ours.function(plan, direction, **options), torch.tensor(plans.source_for(plan, direction))
    close(torch.vmap(function)(torch.stack([x, 2 * x])), torch.stack([function(x), 2 * function(x)]))
    close(torch.compile(function, fullgraph=True, backend="aot_eager")(x), function(x))
    assert torch.autograd.gradcheck(function, x.requires_grad_(), check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda u: function(u).abs() ** 2, x, fast_mode=True)


def test_functions_give_the_plans_values(device):
    context = wefft.Context(1, device)
    plan = plans.CASES["halo's fill"](context, None)[0]
    x = torch.tensor(plans.source_for(plan, "forward"))
    close(ours.function(plan)(x), plan.forward(x.clone()))
    plan, _, _ = plans.CASES["ghosts and orders"](context, None)
    x = torch.tensor(plans.source_for(plan, "forward"))
    close(ours.function(plan)(x), torch.tensor(np.fft.rfftn(x.cpu().numpy()[1:-1, 1:-1])))
    with pytest.raises(wefft.BadRequest, match="the plan takes float64"):
        ours.function(plan)(x.float())


@pytest.mark.parametrize("halo", [None, wefft.Halo(periodic=False)])
def test_functions_of_several_ranks(halo, device):
    storage = wefft.Storage(ghosts=1, upper_ghosts=(2, 0))
    problem = wefft.Problem((7, 6), "none" if halo else "r2c", numbers="real", input=storage, halo=halo)
    plan = wefft.Plan(wefft.Context(3, device), problem)
    function, parts = ours.function(plan), [field(*plan.input_layout(rank).shape) for rank in range(3)]
    close(function(parts), plan.forward([x.clone() for x in parts]))
    torch.compiler.reset()  # all functions share one limit on recompilations
    close(torch.compile(function, fullgraph=True, backend="aot_eager")(parts), function(parts))
    close(torch.vmap(function)([torch.stack([x, 2 * x]) for x in parts])[2][1], 2 * function(parts)[2])
    parts = [x.requires_grad_() for x in parts]
    assert torch.autograd.gradcheck(lambda *u: tuple(function(u)), parts, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda *u: function(u)[1].abs() ** 2, parts, fast_mode=True)
    with pytest.raises(wefft.BadRequest, match="one for each of 3"):
        function(parts[0])


def test_own_pipeline_needs_its_adjoint(device):
    function = ours.function(plans.shifting(wefft.Context(1, device)), bindings={"gain": 1})
    result = function(field(4, 6).requires_grad_())
    with pytest.raises(wefft.Unsupported, match="adjoint"):
        result.sum().backward()


def test_in_a_cuda_graph(device):
    if device != "gpu":
        pytest.skip("it needs a GPU")
    graphed = torch.cuda.make_graphed_callables(lambda u: energy(ours, u), (field(3, 4, 6).requires_grad_(),))
    x = field(3, 4, 6).requires_grad_()
    close(torch.autograd.grad(graphed(x), x), torch.autograd.grad(energy(torch.fft, x), x))


def test_frequencies_and_shifts_are_tensors():
    x = field(4, 5).requires_grad_()
    shifted = wefft.fftshift(x, axes=1)
    assert np.array_equal(shifted.detach().cpu(), scipy.fft.fftshift(x.detach().cpu().numpy(), 1))
    close(wefft.ifftshift(wefft.fftshift(x)), x)
    close(torch.autograd.grad(shifted, x, shifted)[0], x)
    close(wefft.fftfreq(4, 0.5, xp=torch), torch.tensor([0, 0.5, -1, -0.5]))
    assert wefft.rfftfreq(4, xp=torch, device="meta").is_meta
