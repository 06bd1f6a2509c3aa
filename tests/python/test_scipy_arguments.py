"""Thousands of calls against SciPy's, in results and in exceptions.

Compiling their plans would take too long, so the planner only checks each problem, and a model of a plan computes it.
test_scipy.py has real plans.
"""

import ctypes
import inspect

import numpy as np
import pytest
import scipy.fft
from helpers import random_array
from test_scipy import NAMES, assert_as_scipy, pick, random_input, random_options

import wefft
from wefft._scipy import execution


def array_at(address, shape, dtype, storage):
    strides = storage and [0, *(np.dtype(dtype).itemsize * stride for stride in storage.blocks[0].strides)]
    memory = (ctypes.c_char * 2**24).from_address(address)
    return np.ndarray(shape, dtype, memory, strides=strides)


class Model:
    """Does with memory what docs/layouts.md says a plan does."""

    def __init__(self, context):
        self.context = context
        self.calls = []

    def run(self, key, problem, direction, source, target, library):
        wefft.Plan.workspace_bytes_for(self.context, problem)
        assert problem.in_place == (source == target)
        self.calls.append((problem, source))
        kinds = dict(enumerate(problem.kind, 1))
        lengths = (problem.batch, *(problem.padded_shape or problem.shape))
        modes = [n // 2 + 1 if kinds.get(axis) == "r2c" else n for axis, n in enumerate(lengths)]
        real, complex_ = ("f4", "c8") if problem.precision == "f32" else ("f8", "c16")
        field = complex_ if problem.numbers == "complex" else real
        sides = [
            ((problem.batch, *problem.shape), field, problem.input),
            (modes, complex_ if "r2c" in problem.kind else field, problem.output),
        ]
        values = given = array_at(source, *sides[direction])
        norm = ("backward", "forward")[direction] if problem.norm == "none" else problem.norm
        for axis in sorted(kinds, key=lambda axis: (kinds[axis] == "r2c") == direction):
            kind, options = kinds[axis], {"n": lengths[axis], "axis": axis, "norm": norm}
            if kind[0] == "d":
                options["type"] = int(kind[3])
            if kind != "none":
                name = "i" * direction + {"c2c": "fft", "r2c": "rfft"}.get(kind, kind[:3])
                values = getattr(scipy.fft, name)(values, **options)
        if problem.overwrite_source:
            given[...] = np.nan
        array_at(target, *sides[1 - direction])[...] = values


@pytest.fixture
def model(context, monkeypatch):
    model = Model(context)
    monkeypatch.setattr(execution, "host_plans", lambda gpus: model)
    return model


@pytest.mark.parametrize("name", NAMES)
def test_random_calls(model, name):
    rng = np.random.default_rng(NAMES.index(name))
    for _ in range(80):
        x = random_input(rng, name, pick(rng, 1, 2, 2, 3, 3, 3, 4, 8))
        assert_as_scipy(name, x, lambda x: x, **random_options(rng, name, x.ndim))
    assert len(model.calls) >= 30


@pytest.mark.parametrize("name", NAMES)
def test_signatures_are_scipys_and_devices(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(one.name, one.kind, one.default) for one in found]

    assert parameters(wefft) == [*parameters(scipy.fft), ("devices", inspect.Parameter.KEYWORD_ONLY, None)]


X = random_array((3, 4), float)


@pytest.mark.parametrize(
    ("name", "x", "options", "error", "message"),
    [
        ("fft", X, {"axis": 2}, IndexError, "no axis 2"),
        ("fft", 1.0, {}, IndexError, "no axis -1"),
        ("fft", X, {"n": 0}, ValueError, "at least 1"),
        ("fft", X, {"n": 4.0}, TypeError, "float"),
        ("fft", [], {}, ValueError, "at least 1"),
        ("fft", ["a", "b"], {}, ValueError, "a|malformed"),
        ("fft", X, {"norm": "none"}, ValueError, "unknown norm 'none'"),
        ("fft", X, {"workers": 0}, ValueError, "workers is 0"),
        ("fft", X, {"workers": -(10**6)}, ValueError, "workers"),
        ("fft", X, {"plan": object()}, NotImplementedError, "plan"),
        ("irfft", X[:, :1], {}, ValueError, "at least 1"),
        ("rfft", 1j * X, {}, TypeError, "takes real numbers"),
        ("fft2", X[0], {}, ValueError, "has only 1"),
        ("fftn", X, {"axes": (0, -2)}, ValueError, "at most once"),
        ("fftn", X, {"axes": (0.0,)}, ValueError, "sequence of integers"),
        ("fftn", X, {"s": (3.0, 4.0)}, ValueError, "sequence of integers"),
        ("fftn", X, {"s": (3, 4, 5)}, ValueError, "has only 2"),
        ("fftn", X, {"s": (3, 4), "axes": 0}, ValueError, "one for each"),
        ("fftn", X, {"s": (3, -2)}, ValueError, "at least 1"),
        ("rfftn", X, {"axes": ()}, ValueError, "no axis"),
        ("dct", X, {"type": 5}, ValueError, "no DCT of type 5"),
        ("dct", X, {"type": 1, "n": 1}, RuntimeError, "two points"),
    ],
)
def test_refuses_as_scipy_does(model, name, x, options, error, message):
    with pytest.raises(error):
        getattr(scipy.fft, name)(x, **options)
    with pytest.raises(error, match=message):
        getattr(wefft, name)(x, **options)


@pytest.mark.parametrize(
    ("name", "x", "options"),
    [
        ("fft", [1, 2, 3], {"workers": -1}),
        ("fft", np.empty((0, 4)), {}),
        ("dct", np.empty((0, 1)), {"type": 1}),
        ("rfft", np.empty((2, 0)), {"n": 4}),
        ("fftn", X, {"axes": ()}),
        ("fftn", X, {"s": 6}),
        ("fftn", X, {"s": np.array([2, 6]), "axes": range(2)}),
        ("irfftn", X[:, :1], {}),
        ("fft", np.ma.array(X, mask=X > 0), {}),
        ("rfft", np.frombuffer(bytes(1) + X.tobytes(), offset=1), {}),
        ("rfft", np.rec.fromarrays([X.astype("f4"), X.astype("i1")])["f0"], {}),
        ("rfft", np.lib.stride_tricks.sliding_window_view(X.ravel(), 4), {}),
        ("rfft", X, {"n": 5000}),
    ],
)
def test_unusual_calls(model, name, x, options):
    assert_as_scipy(name, np.asarray(x), lambda plain: x, **options)


@pytest.mark.parametrize(
    ("name", "view", "options"),
    [
        ("rfftn", lambda x: x, {}),
        ("rfftn", lambda x: x.T, {}),
        ("rfftn", lambda x: x.transpose(1, 2, 0), {"axes": (0, 2)}),
        ("rfftn", lambda x: x, {"s": (8, 3, 9)}),
        ("dctn", lambda x: x[1:, ::2], {}),
        ("irfftn", lambda x: x.view(complex).T, {"axes": (1, 2)}),
        ("ifft", lambda x: x.view(complex), {"n": 2}),
    ],
)
def test_the_plan_reads_the_callers_array(model, name, view, options):
    x = view(random_array((4, 5, 6), float))
    result = assert_as_scipy(name, x, lambda x: x, **options)
    assert [source for _, source in model.calls] == [x.ctypes.data]
    assert list(np.argsort(result.strides)) == list(np.argsort(x.strides))


def test_leading_axes_become_one_batch(model):
    wefft.fft(random_array((2, 3, 1, 4)))
    assert (model.calls[0][0].shape, model.calls[0][0].batch) == ((4,), 6)


@pytest.mark.parametrize(
    ("devices", "error", "message"), [(2, TypeError, "list of GPU numbers"), ([], wefft.BadRequest, "is empty")]
)
def test_refuses_devices_that_are_no_gpus(devices, error, message):
    with pytest.raises(error, match=message):
        wefft.fft(X, devices=devices)
