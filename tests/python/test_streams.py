"""The order that a call gives its arrays' streams. The CPU back end takes the GPU's place, and a model CUDA's."""

import threading
import types
import weakref

import numpy as np
import pytest
from helpers import assert_close, cpu_context, random_array

import wefft
from wefft import _core, _libraries, _protocols, _streams

SHAPE = (6, 10)
U = random_array(SHAPE, float)
IDLE = 99


class Cuda:
    """Notes all that is asked of it. Work is over once the test says so, or once the host has waited for it."""

    def __init__(self):
        self.log, self.captures, self.is_over = [], {}, False

    def capture_of(self, gpu, stream):
        return self.captures.get(stream, 0)

    def order_streams(self, gpu, waiting, signalling):
        if waiting != signalling:
            self.log.append(f"{waiting} waits for {signalling}")

    def idle_stream(self, gpu):
        return IDLE

    def StreamMark(self, gpu, stream):
        return types.SimpleNamespace(is_over=self.Query(self, stream))

    class Query:
        def __init__(self, cuda, stream):
            self.cuda, self.stream = cuda, stream

        def __call__(self):
            return self.cuda.is_over

    def wait_until(self, query):
        self.log.append(f"the host waits for {query.stream}")

    def on_gpu(self, problem):
        plan = wefft.Plan(cpu_context(), problem)
        native = plan._native

        def noting(name):
            def call(*arguments):
                self.log.append(f"{name} on {arguments[0][0] if name == 'finish' else arguments[1][0][2]}")
                getattr(native, name)(*arguments)

            return call

        plan._native = types.SimpleNamespace(**{name: noting(name) for name in ("execute", "start", "finish")})
        plan._ranks[0].gpu, plan.context._gpus = 0, (0,)
        plan.context.synchronize = lambda: self.log.append("the host waits for the GPU")
        return plan


@pytest.fixture
def cuda(monkeypatch):
    cuda = Cuda()
    for name in ("capture_of", "order_streams", "idle_stream", "StreamMark"):
        monkeypatch.setattr(_core, name, getattr(cuda, name))
    monkeypatch.setattr(_streams, "wait_until", cuda.wait_until)
    monkeypatch.setitem(_libraries._KNOWN, "known", KnownLibrary)
    yield cuda
    cuda.is_over = True


class Silent:
    def __init__(self, array, stream=None):
        self.array, self.stream = array, stream
        self.__cuda_array_interface__ = {**array.__array_interface__, "stream": stream}


def named(stream):
    return lambda array: Silent(array, stream)


class Exporting(Silent):
    """As JAX's, it has both protocols, and only DLPack waits."""

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        assert stream == IDLE
        return self.array.__dlpack__()


class KnownLibrary(_libraries.Library):
    """As CuPy and PyTorch."""

    def memory_of(self, array, gpu, what):
        values = array.array
        return _protocols.Memory(array, values.ctypes.data, values.dtype, values.shape, values.strides, 0, array.stream)


def known(stream):
    return lambda array: type("Array", (Silent,), {"__module__": "known"})(array, stream)


def is_kept(reference):
    _streams.keeper.release_finished()
    return reference() is not None


@pytest.mark.parametrize(
    ("source", "target", "stream", "captured", "log", "keeps"),
    [
        (known(5), known(5), None, (), "execute on 5", False),
        (known(5), known(5), 5, (), "execute on 5", False),
        (known(5), known(5), None, (5,), "execute on 5", True),
        (known(5), known(6), None, (), "5 waits for 6, execute on 5, 6 waits for 5", False),
        (known(5), known(6), 7, (), "7 waits for 5, 7 waits for 6, execute on 7", True),
        (known(0), known(0), 7, (7,), "execute on 7", True),
        (known(0), known(6), None, (6,), "execute on 6", True),
        (known(5), known(6), None, (5, 6), "5 waits for 6, execute on 5, 6 waits for 5", True),
        (named(1), known(6), None, (), "0 waits for 6, execute on 0, 6 waits for 0", True),
        (known(5), named(6), None, (), "5 waits for 6, execute on 5, 6 waits for 5", True),
        (Exporting, known(6), None, (), "6 waits for 99, execute on 6, the host waits for 6", False),
        (known(5), Exporting, None, (), "5 waits for 99, execute on 5, the host waits for 5", False),
        (Exporting, Exporting, None, (), "0 waits for 99, execute on 0, the host waits for 0", False),
        (Exporting, known(7), 7, (), "7 waits for 99, execute on 7", True),
        (Exporting, known(6), None, (6,), "the host waits for 99, execute on 6", True),
        (Silent, known(6), None, (), "the host waits for the GPU, execute on 6, the host waits for 6", False),
        (Silent, Silent, 7, (), "execute on 7", True),
    ],
)
def test_a_call(cuda, source, target, stream, captured, log, keeps):
    plan = cuda.on_gpu(wefft.Problem(SHAPE, "r2c"))
    cuda.captures = dict.fromkeys(captured, 1)
    u, result = source(U.copy()), target(np.zeros((6, 6), complex))
    plan.forward(u, result, stream=stream)
    assert ", ".join(cuda.log) == log
    assert_close(result.array, np.fft.rfftn(U))
    references = weakref.ref(u), weakref.ref(result)
    del u, result
    assert [is_kept(reference) for reference in references] == [keeps, keeps]
    cuda.is_over = True
    assert not any(is_kept(reference) for reference in references)


def test_a_port_is_an_array_like_the_others(cuda):
    total = wefft.Operator("total += std::norm(out[0]);", ports=[wefft.Port("total", "sum")])
    plan = cuda.on_gpu(wefft.Problem(SHAPE, "r2c", pipeline=["forward", total]))
    u, result = known(5)(U), known(5)(np.zeros((6, 6), complex))
    plan.run(u, result, bindings={"total": known(6)(np.zeros(plan._ranks[0].ports["total"].shape))})
    assert cuda.log == ["5 waits for 6", "execute on 5", "6 waits for 5"]


@pytest.mark.parametrize(
    ("wrap", "stream", "log", "keeps"),
    [
        (known(5), None, "start on 5, finish on 5", False),
        (known(5), 7, "start on 5, finish on 7", True),
        (Exporting, None, "0 waits for 99, start on 0, finish on 0, the host waits for 0", False),
    ],
)
def test_a_halo_has_its_array_until_its_finish_is_over(cuda, wrap, stream, log, keeps):
    plan = cuda.on_gpu(wefft.Problem(SHAPE, numbers="real", input=wefft.Storage(ghosts=1), halo=wefft.Halo()))
    array = wrap(np.zeros((8, 12)))
    plan.start("forward", array)
    reference = weakref.ref(array)
    del array
    assert is_kept(reference)
    plan.finish(stream=stream)
    assert (", ".join(cuda.log), is_kept(reference)) == (log, keeps)


def test_arrays_are_let_go_without_a_further_call(cuda):
    u = known(5)(U.copy())
    cuda.on_gpu(wefft.Problem(SHAPE, "r2c")).forward(u, known(5)(np.zeros((6, 6), complex)), stream=7)
    is_gone = threading.Event()
    weakref.finalize(u, is_gone.set)
    del u
    cuda.is_over = True
    assert is_gone.wait(20)
