"""SciPy's functions with real plans, on the arrays of each library. Every case compiles, so they are few."""

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from helpers import assert_close, on_host, random_array

import wefft
from wefft._scipy import cosines_and_sines, fourier

pytestmark = pytest.mark.filterwarnings("ignore::wefft.NoGpuWarning")

NAMES = sorted(fourier.__all__ + cosines_and_sines.__all__)
SHAPE = (6, 10)
U = random_array(SHAPE, float)


def by_scipy(name, x, **options):
    function = getattr(scipy.fft, name)
    if np.iscomplexobj(x) and "orthogonalize" in options:  # which SciPy drops for complex input
        return function(x.real.copy(), **options) + 1j * function(x.imag.copy(), **options)
    return function(x.copy(), **options)


def assert_as_scipy(name, x, convert, **options):
    """`convert` makes wefft's argument from `x`. Returns the result, if there is one."""
    argument = convert(x)
    try:
        expected = by_scipy(name, x, **options)
    except (ValueError, TypeError, RuntimeError) as error:
        with pytest.raises(type(error)):
            getattr(wefft, name)(argument, **options)
        return None
    before = x.copy()
    result = getattr(wefft, name)(argument, **options)
    case = f"{name} of {x.dtype} {x.shape} with the strides {x.strides}, {options}"
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype), case
    # The input's size counts too, since a few points may cancel.
    size = max(np.linalg.norm(expected.ravel()), np.linalg.norm(before.astype(complex).ravel()))
    assert np.linalg.norm((on_host(result) - expected).ravel()) <= 32 * np.finfo(result.dtype).eps * size, case
    assert options.get("overwrite_x") or np.array_equal(on_host(argument), before), case
    return result


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_input(rng, name, rank):
    shape = [pick(rng, 1, 2, 2, 3, 3, 4, 5, 6) if rank < 5 else pick(rng, 2, 3) for _ in range(rank)]
    dtype = pick(rng, "f4", "f4", "f8", "f8", "f8", "c8", "c16", "c16", "f2", "i4", "?", ">f8")
    x = (10 * random_array(shape, complex if dtype[0] == "c" else float, rng.integers(2**32))).astype(dtype)
    if rng.random() < 0.4:
        steps = (slice(None), slice(None), slice(None), slice(1, None), slice(None, None, 2), slice(None, None, -1))
        x = x[tuple(pick(rng, *steps) for _ in shape)]
    if rng.random() < 0.4:
        x = x.transpose(rng.permutation(rank))
    if rng.random() < 0.1:
        x = pick(rng, x.real, x[:, None], np.broadcast_to(x, (2, *x.shape)), np.broadcast_to(x, x.shape))
    return x.real if name.startswith(("rfft", "ihfft")) else x


def random_options(rng, name, rank):
    options = {"norm": pick(rng, None, "backward", "ortho", "forward"), "overwrite_x": rng.random() < 0.3}
    if "dct" in name or "dst" in name:
        options |= {"type": pick(rng, 1, 2, 3, 4), "orthogonalize": pick(rng, None, None, True, False)}
    if name[-1] == "t":
        return options | {"n": pick(rng, None, None, None, 1, 2, 3, 4, 7), "axis": rng.integers(-rank, rank)}
    count = 2 if name[-1] == "2" else rng.integers(1, rank + 1)
    if rng.random() < 0.7:
        options["axes"] = [axis - rank * rng.integers(2) for axis in rng.permutation(rank)[:count]]
    if rng.random() < 0.5:
        options["s"] = [pick(rng, -1, -1, 1, 2, 3, 4, 5) for _ in range(count)]
    return options


@pytest.fixture(params=["numpy", "cupy"])
def library(request):
    return np if request.param == "numpy" else request.getfixturevalue("cupy")


def whole(x):
    return x


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "view", "options"),
    [
        ("rfftn", SHAPE, "f8", whole, {}),
        ("rfft2", SHAPE, "i4", lambda x: x[::-1], {}),
        ("irfftn", (6, 6), "c16", whole, {}),
        ("irfft2", (6, 4), "c16", whole, {"s": SHAPE}),
        ("hfftn", (6, 6), "c16", whole, {"norm": "forward"}),
        ("ihfftn", SHAPE, "f8", whole, {"norm": "forward"}),
        ("rfftn", SHAPE, "f8", np.transpose, {"axes": (1, 0)}),
        ("rfftn", (61,), "f8", lambda x: x[1:].reshape(SHAPE), {}),
        ("rfftn", SHAPE, "f4", np.transpose, {}),
        ("rfftn", (4, 12), "f8", whole, {"s": SHAPE}),
        ("fftn", SHAPE, "c8", whole, {"norm": "ortho"}),
        ("ifft2", SHAPE, "f2", whole, {"norm": "ortho"}),
        ("fftn", SHAPE, "c8", whole, {"norm": "ortho", "overwrite_x": True}),
        ("ifft", (2, 3, 17), "c16", whole, {}),
        ("fft", (3, 6, 10), "c16", lambda x: x[1:, :, ::2], {"axis": 1}),
        ("irfft", (3, 6), "c8", whole, {"n": 5}),
        ("dctn", SHAPE, "f8", whole, {"norm": "ortho"}),
        ("idctn", SHAPE, "f8", whole, {"orthogonalize": True}),
        ("dct", SHAPE, "c16", whole, {"type": 1, "norm": "ortho", "orthogonalize": False, "axis": 0}),
        ("dst", SHAPE, "f4", whole, {"type": 3, "n": 12, "norm": "forward"}),
        ("idstn", SHAPE, "f8", whole, {"type": 4, "axes": [1]}),
        ("fft", (0, 4), "c16", whole, {}),
    ],
)
def test_gives_scipys_result(library, name, shape, dtype, view, options):
    memory = (10 * random_array(shape, complex if dtype[0] == "c" else float)).astype(dtype)
    result = assert_as_scipy(name, view(memory), lambda x: view(library.array(memory)), **options)
    assert type(result) is library.ndarray


@pytest.mark.parametrize("name", ["fftn", "ifft", "rfftn", "irfftn", "hfft2", "idctn"])
def test_random_arguments(library, name):
    rng = np.random.default_rng(NAMES.index(name))
    x = random_input(rng, name, 3)
    x = x.astype(x.dtype.newbyteorder("="), copy=False)
    assert assert_as_scipy(name, x, library.asarray, **random_options(rng, name, x.ndim)) is not None


def test_results_do_not_share_memory(library):
    first, second = wefft.rfftn(library.asarray(U)), wefft.rfftn(library.asarray(2 * U))
    assert_close(first, np.fft.rfftn(U))
    assert_close(second, 2 * np.fft.rfftn(U))


def test_takes_a_subclass(library):
    derived = library.asarray(U).view(type=type("Derived", (library.ndarray,), {}))
    assert_close(wefft.rfftn(derived), np.fft.rfftn(U))


def test_takes_pytorch(device):
    torch = pytest.importorskip("torch")
    spectrum = np.fft.rfftn(U)
    for place in {"cpu", "cuda" if device == "gpu" else "cpu"}:
        u, u_hat = torch.asarray(U, device=place), torch.asarray(spectrum, device=place)
        for result, expected in [
            (wefft.rfftn(u), spectrum),
            (wefft.rfftn(u.T, axes=(1, 0)), spectrum.T),
            (wefft.rfftn(torch.asarray(U > 0, device=place)), np.fft.rfftn(U > 0)),
            (wefft.ihfftn(u, norm="forward"), spectrum.conj()),
            (wefft.irfftn(u_hat.conj()), np.fft.irfftn(spectrum.conj())),
            (wefft.irfftn(u_hat[:, :4], SHAPE), scipy.fft.irfftn(spectrum[:, :4], SHAPE)),
            (wefft.idctn(u, orthogonalize=True), scipy.fft.idctn(U, orthogonalize=True)),
        ]:
            assert result.device == u.device
            assert_close(result.cpu(), expected)
        assert wefft.ifft2(u.bfloat16(), norm="ortho").dtype == torch.complex64
        assert wefft.rfftn(u.clone().requires_grad_()).requires_grad
    with pytest.raises(wefft.BadRequest, match="dense tensor"):
        wefft.rfftn(torch.empty(SHAPE, device="meta"))


def test_works_on_the_current_stream_and_does_not_wait(cupy):
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 1000000000;) {} }', "spin"
    )
    values, u = cupy.asarray(U), cupy.zeros(SHAPE)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        wefft.rfftn(u)
        stream.synchronize()
        spin((1,), (1,), ())
        u[...] = values
        result = wefft.rfftn(u)
    assert not stream.done
    stream.synchronize()
    assert_close(result, np.fft.rfftn(U))


def test_goes_into_the_callers_capture(cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        u = cupy.zeros(SHAPE)
        wefft.rfftn(u)
        stream.begin_capture()
        result = wefft.rfftn(u)
        graph = stream.end_capture()
        u.set(U)
        graph.launch(stream)
        stream.synchronize()
    assert_close(result, np.fft.rfftn(U))


def test_runs_on_the_devices_that_are_named(cupy):
    assert_close(wefft.rfftn(U, devices=[0]), np.fft.rfftn(U))
    assert_close(wefft.rfftn(cupy.asarray(U), devices=[0]), np.fft.rfftn(U))
    with pytest.raises(wefft.BadRequest, match="not among the devices"):
        wefft.rfftn(cupy.asarray(U), devices=[1])


def test_never_falls_back_from_a_gpu_that_is_named():
    with pytest.raises(wefft.Error, match="GPU|CUDA"):
        wefft.rfftn(U, devices=[wefft.gpu_count()])


def test_is_a_back_end_of_scipy(library):
    with scipy.fft.set_backend(wefft, only=True):
        result = scipy.fft.rfftn(library.asarray(U), workers=2)
    assert type(result) is library.ndarray
    assert np.array_equal(on_host(result), on_host(wefft.rfftn(library.asarray(U))))


def test_serves_scipys_own_callers():
    with scipy.fft.set_backend(wefft, only=True):
        result = scipy.signal.fftconvolve(U[:4, :7], U[2:5, 3:7].copy())
    assert_close(result, scipy.signal.convolve2d(U[:4, :7], U[2:5, 3:7]))


def test_leaves_to_scipy_what_it_lacks():
    wide = U.astype(np.longdouble)
    with pytest.raises(wefft.Unsupported, match="at most 64 bits"):
        wefft.fft(wide)
    hankel = scipy.fft.fht(wide, 0.1, 0.5)
    with scipy.fft.set_backend(wefft):
        assert scipy.fft.fft(wide).dtype == np.clongdouble
        assert np.array_equal(scipy.fft.fht(wide, 0.1, 0.5), hankel)
