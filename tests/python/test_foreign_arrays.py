"""Arrays of other libraries: their pending work, their lifetime, their derivatives and their immutability."""

import ctypes
import gc
import time
import weakref

import numpy as np
import pytest
from helpers import assert_close, cpu_context, random_array

import wefft

SHAPE = (6, 10)
U = random_array(SHAPE, float)
SPECTRUM = np.fft.rfftn(U)
PROBLEM = wefft.Problem(SHAPE, "r2c")


@pytest.fixture(scope="module")
def plan(context):
    return wefft.Plan(context, PROBLEM)


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def place(device):
    return "cuda" if device == "gpu" else "cpu"


@pytest.fixture
def jax(device, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    with jax.default_device(jax.devices(device)[0]):
        yield jax


class Exporter:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def exporter_of(module, *bases):
    return type("Array", (Exporter, *bases), {"__module__": module})


class Flagged(Exporter):
    """Wraps the first version's tensor into one of DLPack 1, with these flags."""

    def __init__(self, array, flags):
        super().__init__(array)
        api = ctypes.PyDLL(None)
        api.PyCapsule_GetPointer.restype, api.PyCapsule_New.restype = ctypes.c_void_p, ctypes.py_object
        self._old, self._name = array.__dlpack__(), b"dltensor_versioned"
        tensor = ctypes.string_at(api.PyCapsule_GetPointer(ctypes.py_object(self._old), b"dltensor"), 48)
        self._versioned = ctypes.create_string_buffer(np.array([1, 0, 0, flags], "u8").tobytes() + tensor)
        self._capsule = api.PyCapsule_New(self._versioned, self._name, None)

    def __dlpack__(self, stream=None, max_version=None, copy=None):
        return self._capsule


def assert_never_written(context, make):
    """`make` wraps an array of NumPy's."""
    result, real = make(np.zeros((6, 6), complex)), make(np.zeros(SHAPE))
    total = wefft.Operator("total += std::norm(out[0]);", ports=[wefft.Port("total", "sum")])
    summing = wefft.HostPlan(context, wefft.Problem(SHAPE, "r2c", pipeline=["forward", total]))
    cpu = cpu_context()
    for call in [
        lambda: wefft.HostPlan(context, PROBLEM).forward(U, result),
        lambda: wefft.HostPlan(context, wefft.Problem(SHAPE, "r2c", overwrite_source=True)).backward(result, U.copy()),
        lambda: wefft.HostPlan(context, wefft.Problem((6, 6), in_place=True)).forward(result),
        lambda: summing.run(U, bindings={"total": make(np.zeros(summing.layout("total").shape))}),
        lambda: summing.use_scratch(real),
        lambda: wefft.Plan(cpu, PROBLEM).forward(U, result),
        lambda: wefft.Workspace.borrowing(cpu, real),
    ]:
        with pytest.raises(wefft.BadRequest, match="read-only|writable"):
            call()
    assert_close(wefft.HostPlan(context, PROBLEM).forward(make(U.copy()), np.empty((6, 6), complex)), SPECTRUM)


@pytest.mark.parametrize(
    "make",
    [exporter_of("jaxlib._jax"), exporter_of("tensorflow.python"), lambda a: Flagged(a, 1), lambda a: Flagged(a, 2)],
    ids=["JAX", "TensorFlow", "flagged as read-only", "flagged as a copy"],
)
def test_an_immutable_array_is_never_written(context, make):
    assert_never_written(context, make)


def test_an_export_without_flags_is_written(context):
    result = np.zeros((6, 6), complex)
    wefft.HostPlan(context, PROBLEM).forward(U, Flagged(result, 0))
    assert_close(result, SPECTRUM)


def test_an_array_that_is_differentiated_is_refused(context):
    plan = wefft.HostPlan(context, PROBLEM)
    traced, tracked = exporter_of("jax._src.core", type("Tracer", (), {}))(U), Exporter(U)
    tracked.requires_grad = True
    for array, message in [(traced, "traced by JAX"), (tracked, "requires a gradient")]:
        for call in (plan.forward, wefft.fft, lambda x: wefft.fft([[1.0, x]])):
            with pytest.raises(wefft.BadRequest, match=message):
                call(array)


def test_jax_arrays_are_never_written(context, plan, jax):
    assert_never_written(context, lambda array: jax.device_put(array, jax.devices("cpu")[0]))
    zeros = jax.numpy.zeros((6, 6), complex)
    with pytest.raises(wefft.BadRequest, match="read-only"):
        plan.forward(jax.numpy.asarray(U), zeros)
    values = jax.numpy.asarray(SPECTRUM)
    assert_close(np.asarray(wefft.fftn(values, overwrite_x=True)), np.fft.fftn(SPECTRUM))
    assert np.array_equal(values, SPECTRUM) and not zeros.any()


def test_jax_tracers_are_refused(plan, jax):
    u = jax.numpy.asarray(U)
    for call in (lambda x: wefft.fft([x]), lambda x: plan.forward(x, plan.make_output())):
        for transformed in (jax.jit(call), jax.vmap(call), jax.grad(call), lambda x, f=call: jax.jvp(f, [x], [x])):
            with pytest.raises(wefft.BadRequest, match="traced by JAX"):
                transformed(u)


def test_jax_is_waited_for(plan, context, jax):
    ballast = jax.numpy.ones((2048, 2048) if context.on_gpu else (128, 128))

    @jax.jit
    def slowly(x, ballast):
        return x * jax.lax.fori_loop(0, 20, lambda _, a: a @ a / len(a), ballast)[0, 0]

    result, reuse = plan.make_output(), jax.jit(lambda x: 0 * x, donate_argnums=0)
    for factor in range(1, 6):
        u = slowly(factor * U, ballast)
        plan.forward(u, result)
        reuse(u)
        assert_close(result, factor * SPECTRUM)


def test_pytorch_derivatives_are_refused(plan, torch, place):
    u, forward_ad = torch.asarray(U, device=place), torch.autograd.forward_ad
    make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
    for call in (plan.forward, lambda x: wefft.fft([x])):
        with forward_ad.dual_level(), pytest.raises(wefft.BadRequest, match="tangent"):
            call(forward_ad.make_dual(u, u.clone()))
        with pytest.raises(wefft.BadRequest, match="detach"):
            call(u.clone().requires_grad_())
        for transformed in (
            torch.func.grad(call),
            torch.vmap(call),
            torch.func.functionalize(call),
            lambda x, f=call: make_fx(lambda y: f(y))(x),
            lambda x, f=call: torch.func.jvp(f, (x,), (x,)),
            lambda x, f=call: torch.jit.trace(f, x),
        ):
            with pytest.raises(wefft.BadRequest, match="traced by"):
                transformed(u)
    result = plan.make_output(torch).zero_()
    with forward_ad.dual_level(), torch.no_grad():
        with pytest.raises(wefft.BadRequest, match="tangent"):
            plan.forward(u, forward_ad.make_dual(result, result.clone()))
        with pytest.raises(wefft.BadRequest, match="read-only"):
            plan.forward(u, result.clone().requires_grad_())


def test_a_function_of_your_own_gives_pytorch_its_derivatives(torch, place):
    class Transform(torch.autograd.Function):
        forward = staticmethod(lambda _, x: wefft.fft(x))
        jvp = staticmethod(lambda _, tangent: wefft.fft(tangent))

    x, forward_ad = torch.arange(1.0, 5.0, device=place, dtype=torch.float64), torch.autograd.forward_ad
    with forward_ad.dual_level():
        tangent = forward_ad.unpack_dual(Transform.apply(forward_ad.make_dual(x, x.clone()))).tangent
    assert_close(tangent.cpu(), np.array([10, -2 + 2j, -2, -2 - 2j]))


def test_a_compiled_function_may_transform(plan, torch, place):
    for call in (wefft.rfftn, plan.forward):
        compiled = torch.compile(lambda x, f=call: 2 * f(x + x), backend="aot_eager")
        for factor in (1, 3):
            assert_close(compiled(torch.asarray(factor * U, device=place)).cpu(), 4 * factor * SPECTRUM)


def test_pytorch_values_that_are_not_in_memory(plan, torch, place):
    negated = torch.asarray(1j * U, device=place).conj().imag
    assert_close(wefft.rfftn(negated).cpu(), -SPECTRUM)
    with pytest.raises(wefft.BadRequest, match="resolve_neg"):
        plan.forward(negated)
    with pytest.raises(wefft.BadRequest, match="resolve_conj"):
        plan.forward(negated.resolve_neg().contiguous(), plan.make_output(torch).conj())
    with torch._subclasses.FakeTensorMode():
        fake = torch.empty(SHAPE, dtype=torch.float64)
    for call in (wefft.rfftn, plan.forward):
        for tensor in (fake, negated.resolve_neg().to_sparse()):
            with pytest.raises(wefft.BadRequest, match="give a (plain|dense)"):
                call(tensor)
        assert_close(call(torch.nn.Parameter(torch.asarray(U, device=place), False)).cpu(), SPECTRUM)


@pytest.fixture
def stall(cupy):
    """Holds up CuPy's current stream for a tenth of a second."""
    kernel = cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 200000000;) {} }', "spin"
    )
    kernel((1,), (1,), ())
    # Loading a kernel may wait for the whole GPU, which would hide a race.
    cupy.zeros(SHAPE).fill(1)
    cupy.zeros((6, 6), complex).fill(1)
    cupy.cuda.Device().synchronize()
    return lambda: kernel((1,), (1,), ())


class OnItsStream(Exporter):
    """An array of a library that has one stream, and tells of it through DLPack alone."""

    def __init__(self, array, stream):
        super().__init__(array)
        self.stream = stream

    def __dlpack__(self, stream=None):
        with self.stream:
            return self.array.__dlpack__(stream=stream)


class WithInterface:
    def __init__(self, array, stream):
        self.array = array
        self.__cuda_array_interface__ = {**array.__cuda_array_interface__, "stream": stream.ptr}


class WithSilentInterface(WithInterface):
    def __init__(self, array, stream):
        super().__init__(array, stream)
        del self.__cuda_array_interface__["stream"]


@pytest.mark.parametrize("wrap", [OnItsStream, WithInterface, WithSilentInterface])
def test_every_array_is_waited_for_and_so_is_the_call(plan, cupy, stall, wrap):
    theirs, ours = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    values, u, result = cupy.asarray(U), cupy.zeros(SHAPE), plan.make_output()
    plan.forward(u, result)
    plan.context.synchronize()
    with theirs:
        stall()
        u[...] = values
    with ours:
        plan.forward(wrap(u, theirs), result)
        assert_close(result, SPECTRUM)
    with theirs:
        stall()
        result.fill(0)
    with ours:
        plan.forward(values, wrap(result, theirs))
    plan.context.synchronize()
    assert_close(result, SPECTRUM)
    with ours:
        result.fill(0)
        ours.synchronize()
        stall()
        plan.forward(values, wrap(result, theirs))
    with theirs:
        assert_close(result, SPECTRUM)


def test_cupy_and_pytorch_may_be_on_different_streams(plan, cupy, stall, torch):
    ours, theirs = cupy.cuda.Stream(non_blocking=True), torch.cuda.Stream()
    u, result = cupy.asarray(U), plan.make_output(torch).zero_()
    plan.context.synchronize()
    with ours, torch.cuda.stream(theirs):
        stall()
        plan.forward(u, result)
        assert not ours.done
        assert_close(result.cpu(), SPECTRUM)


def wait_for_the_end_of(reference):
    deadline = time.monotonic() + 20
    while reference() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert reference() is None


def test_a_stream_of_your_own_follows_the_arrays_and_keeps_them(plan, cupy, stall):
    stream, values, result = cupy.cuda.Stream(non_blocking=True), cupy.asarray(U), plan.make_output()
    u = cupy.zeros(SHAPE)
    plan.forward(u, result)
    plan.context.synchronize()
    with stream:
        stall()
        stall()
    stall()
    u[...] = values
    plan.forward(u, result, stream=stream)
    reference = weakref.ref(u)
    del u
    assert reference() is not None and not stream.done
    cupy.zeros(SHAPE)
    stream.synchronize()
    assert_close(result, SPECTRUM)
    wait_for_the_end_of(reference)


@pytest.mark.parametrize("is_blocking", [False, True])
def test_a_graph_keeps_its_arrays(plan, cupy, is_blocking):
    with cupy.cuda.Stream(non_blocking=not is_blocking) as stream:
        u, whole_numbers = cupy.asarray(U), cupy.ones(SHAPE, int)
        wefft.rfftn(whole_numbers)
        stream.synchronize()
        stream.begin_capture()
        results = plan.forward(u), wefft.rfftn(whole_numbers)
        graph = stream.end_capture()
        reference = weakref.ref(u)
        del u
        others = [cupy.full(SHAPE, 7.0) for _ in range(8)]
        graph.launch(stream)
        stream.synchronize()
        assert all((other == 7).all() for other in others)
    assert_close(results[0], SPECTRUM)
    assert_close(results[1], np.fft.rfftn(np.ones(SHAPE)))
    del graph
    gc.collect()
    wait_for_the_end_of(reference)


def test_a_graph_keeps_a_solvers_own_array(context, cupy):
    poisson = wefft.Poisson(context, wefft.Problem((8, 8, 8)), 1.0, "free")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        f = cupy.asarray(random_array((8, 8, 8), float))
        expected = poisson.solve(f).get()
        stream.begin_capture()
        u = poisson.solve(f)
        graph = stream.end_capture()
        del poisson
        graph.launch(stream)
        assert_close(u, expected)


def test_pytorch_captures_a_call_on_the_arrays_of_others(plan, cupy, torch, jax):
    result, graph = plan.make_output(torch), torch.cuda.CUDAGraph()
    for u in (cupy.asarray(U), jax.numpy.asarray(U)):
        graph.reset()
        with torch.cuda.graph(graph):
            plan.forward(u, result)
        result.zero_()
        graph.replay()
        assert_close(result.cpu(), SPECTRUM)
