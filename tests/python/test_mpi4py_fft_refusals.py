"""What the stand-in refuses, in each of 4 processes."""

import numpy as np
import pytest
from mpi4py_fft_helpers import (
    SHAPE,
    U_HAT,
    WORLD,
    U,
    assert_same,
    unknown_pairs,
)

import wefft
from wefft.mpi4py_fft import PFFT, fftw, mpifft


def test_an_argument_that_would_be_ignored_is_refused(fft):
    one_unfused = {"dtype": "D", "backend": "numpy", "transforms": {(1,): unknown_pairs(np, "fftn")[1,]}}
    tracked = type("Tracked", (), {"requires_grad": True, "shape": fft.shape(False)})()
    for call, message in [
        (lambda: fft.forward(out=fft.forward.output_array), "not out"),
        (lambda: fft.forward(tracked), "requires a gradient"),
        (lambda: PFFT(WORLD, SHAPE, backend="pyfftw").forward(ortho=True), "not ortho"),
        (lambda: PFFT(WORLD, (4, 4), **one_unfused).forward(norm="ortho"), "not norm"),
        (lambda: PFFT(WORLD, SHAPE, backend="pyfftw", norm="ortho"), "no use for .* norm"),
        (lambda: fftw.rfftn(U, s=(12,)), "neither pads nor cuts"),
        (lambda: fftw.rfftn(U)(normalise=True), "not normalise"),
    ]:
        with pytest.raises(wefft.BadRequest, match=message):
            call()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"dtype": int}, "float32"), ({"grid": (3,)}, "do not make the grid"), ({"padding": 0.5}, "at least 1")]
    + [({"transforms": {(2,): fftw.dctn}}, "a forward and a backward")],
)
def test_one_bad_argument_stops_all_with_its_reason(options, message):
    with pytest.raises(wefft.BadRequest, match=message if WORLD.rank == 2 else f"on rank 2: .*{message}"):
        PFFT(WORLD, SHAPE, **(options if WORLD.rank == 2 else {}))


def test_a_transform_of_your_own_stages_is_unsupported(fft):
    with pytest.raises(wefft.Unsupported, match="only a PFFT"):
        mpifft.Transform([one.forward for one in fft.xfftn], [one.forward for one in fft.transfer], fft.pencil)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": None}, "give a shape"),
        ({"shape": (8,)}, "one axis"),
        ({"shape": (8, 0)}, "at least 1"),
        ({"shape": (8.5, 8)}, "integers"),
        ({"shape": (3, 8)}, "more processes"),
        ({"axes": (0, 3)}, "no axis 3"),
        ({"axes": ((0, 0),)}, "all different"),
        ({"axes": ()}, "no axes"),
        ({"dtype": int}, "float32"),
        ({"grid": (3,)}, "do not make the grid"),
        ({"grid": (1, 1, -1)}, "axis 2, which must be whole"),
        ({"grid": (-1,), "slab": True}, "only one of"),
        ({"padding": (1.5, 1.5)}, "2 padding factors"),
        ({"padding": 0.5}, "at least 1"),
        ({"padding": 1.5, "collapse": True, "slab": True}, "collapse"),
        ({"backend": "fast"}, "unknown backend"),
        ({"comm_backend": "UDP"}, "comm_backend"),
        ({"darray": U}, "DistArray"),
        ({"transforms": {(2,): fftw.dctn}}, "a forward and a backward"),
        ({"transforms": {(0,): (fftw.dctn, fftw.idctn)}}, "complex numbers"),
        ({"transforms": {(2,): (lambda array, **_: array,) * 2}}, "must return plans"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(wefft.BadRequest, match=message) as raised:
        PFFT(WORLD, **{"shape": SHAPE, **options})
    assert isinstance(raised.value, AssertionError)


def test_what_gpus_lack_is_unsupported():
    with pytest.raises(wefft.Unsupported, match="double precision"):
        PFFT(WORLD, SHAPE, dtype=np.longdouble)
    if wefft.gpu_count() == 0:
        with pytest.raises(wefft.Unsupported, match="need a GPU"):
            PFFT(WORLD, SHAPE, backend="cupy")


def test_bad_calls_leave_it_usable(ours, fft):
    with pytest.raises(wefft.BadRequest, match=r"input has the shape \(8, 8, 8\)"):
        fft.forward(U)
    with pytest.raises(wefft.BadRequest, match="output has the shape"):
        fft.backward(None, np.empty(SHAPE))
    with pytest.raises(TypeError, match="output is a list"):
        fft.forward(fft.forward.input_array, [])
    with pytest.raises(wefft.BadRequest, match="not norm"):
        PFFT(WORLD, SHAPE, backend="numpy").forward(norm="ortho")
    with pytest.raises(wefft.BadRequest, match="takes complex numbers"):
        fftw.fftn(U)
    assert_same(fft.forward(U[fft.local_slice(False)]), U_HAT[fft.local_slice()])
