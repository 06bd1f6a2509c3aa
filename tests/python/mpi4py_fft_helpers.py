"""The two libraries behind one interface, and what they must give by SciPy's transforms of the whole array."""

import functools
import importlib
import importlib.util
import types

import numpy as np
import pytest
from helpers import on_host, random_array

MPI = pytest.importorskip("mpi4py.MPI")
scipy_fft = pytest.importorskip("scipy.fft")
WORLD = MPI.COMM_WORLD
SHAPE = (8, 8, 8)
U = random_array(SHAPE, float)
U_HAT = np.fft.rfftn(U, norm="forward")


def _library(package, xp):
    """Its `PFFT` and `DistArray` are for the arrays of `xp`."""
    top, pencil, libfft = (importlib.import_module(package + name) for name in ("", ".pencil", ".libfft"))
    for_gpu = {} if xp is np else {"backend": "cupy", "comm_backend": "NCCL"}
    return types.SimpleNamespace(
        xp=xp,
        fftw=top.fftw,
        PFFT=functools.partial(top.PFFT, **for_gpu),
        DistArray=top.DistArray if xp is np else top.DistArrayCuPy,
        newDistArray=top.newDistArray,
        FFT=functools.partial(libfft.FFT, backend=for_gpu.get("backend", "fftw")),
        Subcomm=pencil.Subcomm,
        Pencil=pencil.Pencil,
    )


def stand_in(xp):
    return _library("wefft.mpi4py_fft", xp)


def reference():
    """Returns mpi4py-fft itself, or None where it is not installed."""
    if importlib.util.find_spec("mpi4py_fft") is None:
        return None
    library = _library("mpi4py_fft", np)
    original = library.PFFT

    def make(comm, shape=None, axes=None, **options):
        # It asks NumPy for the dimensions of `axes`, which fails for groups of unequal lengths, and edits `padding`.
        if isinstance(axes, tuple):
            groups, axes = axes, np.empty(len(axes), object)
            for place, group in enumerate(groups):
                axes[place] = group if isinstance(group, tuple) else (group,)
        if "padding" in options:
            options["padding"] = list(options["padding"])
        return original(comm, shape, axes, planner_effort="FFTW_ESTIMATE", **options)

    library.PFFT = make
    return library


REFERENCE = reference()
needs_reference = pytest.mark.skipif(REFERENCE is None, reason="mpi4py-fft is not installed")


def real_pair(library, kind):
    """Returns the planners of a kind such as "dct3"."""
    planners = (getattr(library.fftw, f"{prefix}{kind[:3]}n") for prefix in ("", "i"))
    return tuple(functools.partial(planner, type=int(kind[3])) for planner in planners)


def describe_pencil(pencil):
    places = [(comm.size, comm.rank) for comm in pencil.subcomm]
    return pencil.shape, pencil.axis, pencil.subshape, pencil.substart, places


def describe_fft(fft):
    sides = [
        (fft.shape(side), fft.local_slice(side), fft.global_shape(side), fft.dtype(side), describe_pencil(pencil))
        for side, pencil in zip((False, True), fft.pencil, strict=True)
    ]
    defaults = fft.shape(), fft.local_slice(), fft.global_shape(), fft.dtype()
    stages = [(list(stage.shape), list(stage.axes), stage.dtype, pytest.approx(stage.M)) for stage in fft.xfftn]
    transfers = [(one.shape, one.subshapeA, one.axisA, one.subshapeB, one.axisB) for one in fft.transfer]
    return fft.axes, fft.dimensions, sides, defaults, stages, transfers


def describe_array(array):
    names = ("shape", "dtype", "rank", "dimensions", "alignment", "global_shape", "substart", "commsizes")
    return [getattr(array, name) for name in names], array.local_slice(), describe_pencil(array.pencil)


def local(xp, whole, slices):
    return xp.asarray(np.ascontiguousarray(whole[slices]))


def assert_same(actual, expected, bound=None):
    """Point by point, within a bound relative to the largest value on any process. Collective."""
    actual, expected = on_host(actual), on_host(expected)
    bound = bound or (2e-5 if actual.dtype.char in "fF" else 1e-13)
    is_alike = actual.shape == expected.shape
    error = float(np.abs(actual - expected).max()) if is_alike else np.inf
    errors, largest = zip(*WORLD.allgather((error, float(np.abs(expected).max()))), strict=True)
    assert is_alike, f"{actual.shape} is not {expected.shape}"
    assert all(error <= bound * max(largest) for error in errors), errors


def transforms_of(library, fft, **keywords):
    u, spectrum = (random_array(fft.global_shape(side), fft.dtype(side)) for side in (False, True))
    forward = on_host(fft.forward(local(library.xp, u, fft.local_slice(False)), **keywords)).copy()
    backward = on_host(fft.backward(local(library.xp, spectrum, fft.local_slice(True)), **keywords)).copy()
    assert (forward.dtype, backward.dtype) == (fft.dtype(True), fft.dtype(False))
    return fft, u, spectrum, forward, backward


def assert_same_transforms(actual, expected):
    assert describe_fft(actual[0]) == describe_fft(expected[0])
    assert_same(actual[3], expected[3])
    assert_same(actual[4], expected[4])


def through_host(function, xp):
    """Returns a function that wefft does not know. It spares a GPU the compilation of CuPy's transforms."""

    def wrapped(values, s=None, shape=None, overwrite_x=None, **keywords):
        assert isinstance(values, xp.ndarray)
        return xp.asarray(function(on_host(values), s=s or shape, **keywords))

    return wrapped


def unknown_pairs(xp, first):
    return {
        (0,): (through_host(scipy_fft.fftn, xp), through_host(scipy_fft.ifftn, xp)),
        (1,): tuple(through_host(getattr(scipy_fft, prefix + first), xp) for prefix in ("", "i")),
    }


def _kept_modes(length, padded, is_half):
    """Returns the matrix that takes the modes of `padded` points to those of `length`."""
    if is_half:
        return np.eye(length // 2 + 1, padded // 2 + 1)
    matrix = np.zeros((length, padded))
    for wavenumber in range(-(length // 2), length // 2 + 1):
        matrix[wavenumber % length, wavenumber % padded] = 1
    return matrix


def _kinds_in_turn(axes, kinds, is_real):
    for axis in reversed(axes):
        kind = kinds.get(axis, "r2c" if is_real else "c2c")
        is_real = is_real and kind != "r2c"
        yield axis, kind


def _along(axis, kind, values, length, inverse):
    prefix = "i" if inverse else ""
    if kind in ("r2c", "c2c"):
        return getattr(scipy_fft, prefix + ("rfft" if kind == "r2c" else "fft"))(values, length, axis, "forward")
    return getattr(scipy_fft, prefix + kind[:3])(values, int(kind[3]), axis=axis, norm="forward")


def whole_forward(u, shape, axes, kinds=None):
    """`u` is padded, `shape` is not, `axes` are flat, and `kinds` names those that have cosines or sines."""
    for axis, kind in _kinds_in_turn(axes, kinds or {}, u.dtype.kind == "f"):
        padded = u.shape[axis]
        u = np.moveaxis(_along(axis, kind, u, padded, False), axis, -1)
        if padded > shape[axis]:
            u = u @ _kept_modes(shape[axis], padded, kind == "r2c").T
            if kind == "r2c" and u.shape[-1] % 2 == 0:
                u[..., -1] = 2 * u[..., -1].real
        u = np.moveaxis(u, -1, axis)
    return u


def whole_backward(spectrum, shape, padded, axes, is_real, kinds=None):
    for axis, kind in reversed(list(_kinds_in_turn(axes, kinds or {}, is_real))):
        if padded[axis] > shape[axis]:
            modes = np.moveaxis(spectrum, axis, -1).copy()
            if kind == "r2c" and modes.shape[-1] % 2 == 0:
                modes[..., -1] = modes[..., -1].real / 2
            matrix = _kept_modes(shape[axis], padded[axis], kind == "r2c")
            spectrum = np.moveaxis(modes @ (matrix / matrix.sum(1, keepdims=True)), -1, axis)
        spectrum = _along(axis, kind, spectrum, padded[axis], True)
    return spectrum
