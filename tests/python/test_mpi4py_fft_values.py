"""The values of the stand-in's transforms, fused or not, in each of 4 processes."""

import functools

import numpy as np
import pytest
from helpers import on_host, random_array
from mpi4py_fft_helpers import (
    MPI,
    REFERENCE,
    WORLD,
    assert_same,
    assert_same_transforms,
    needs_reference,
    real_pair,
    stand_in,
    transforms_of,
    unknown_pairs,
    whole_backward,
    whole_forward,
)

from wefft.mpi4py_fft import PFFT, fftw

# The shape, the axes, the kinds of real transforms, and other arguments.
CASES = {
    "uneven, halved in the middle": ((5, 8, 6), (2, 0, 1), {}, {}),
    "padded, with an even number of real modes": ((4, 5, 6), (0, 1, 2), {}, {"padding": (1.5, 1.5, 1.5)}),
    "single, collapsed": ((8, 6, 4), (0, 2, 1), {}, {"dtype": "f", "collapse": True, "grid": (-1,)}),
    "padded, with an odd number": ((8, 8), (0, 1), {}, {"padding": (1.5, 1.5)}),
    "padded odd, with an even number": ((8, 7), (0, 1), {}, {"padding": (1, 1.8)}),
    "padded odd, with an odd number": ((8, 9), (0, 1), {}, {"padding": (1, 1.4)}),
    "padded by one point": ((8, 8), (0, 1), {}, {"padding": (1, 1.125)}),
    "complex, in reverse": ((4, 5, 6), (2, 1, 0), {}, {"dtype": "D"}),
    "an axis left out": ((4, 6, 4), (0, 2), {}, {"dtype": "F"}),
    "collapsed behind a split axis": ((4, 8, 6), (0, 1, 2), {}, {"collapse": True, "grid": (1, -1)}),
    "only cosines and sines": ((5, 8), (0, 1), {0: "dst1", 1: "dct2"}, {}),
    "cosines before padding": ((6, 5), (0, 1), {1: "dct1"}, {"padding": (1.5, 1)}),
}
#: Each takes NVRTC a second.
GPU_CASES = 3


def transforms_by(library, shape, axes, kinds, options):
    """Returns the transform, a random input and spectrum, and this process's part of their transforms."""
    transforms = {(axis,): real_pair(library, kind) for axis, kind in kinds.items()}
    return transforms_of(library, library.PFFT(WORLD, shape, axes, transforms=transforms, **options))


@pytest.mark.parametrize("name", CASES)
def test_values(ours, device, name):
    if device == "gpu" and list(CASES).index(name) >= GPU_CASES:
        pytest.skip("the CPU back end runs the same kernels")
    shape, axes, kinds, _ = CASES[name]
    fft, u, spectrum, forward, backward = results = transforms_by(ours, *CASES[name])
    assert len(fft._route.steps[0]) == 1
    assert_same(forward, whole_forward(u, shape, axes, kinds)[fft.local_slice(True)])
    expected = whole_backward(spectrum, shape, u.shape, axes, u.dtype.kind == "f", kinds)
    assert_same(backward, expected[fft.local_slice(False)])
    if REFERENCE:
        assert_same_transforms(results, transforms_by(REFERENCE, *CASES[name]))


@pytest.mark.parametrize("shape", [(8, 6), (7, 8), (7, 7)])
@pytest.mark.parametrize("dtype", ["d", "D"])
@pytest.mark.parametrize("padding", [(1, 1), (1.5, 1.5)])
def test_unknown_functions_run_unfused(shape, dtype, padding):
    pairs = unknown_pairs(np, "rfftn" if dtype == "d" else "fftn")
    options = {"dtype": dtype, "padding": padding, "backend": "numpy", "transforms": pairs}
    fft, u, spectrum, forward, backward = results = transforms_of(stand_in(np), PFFT(WORLD, shape, **options))
    assert_same(forward, whole_forward(u, shape, (0, 1))[fft.local_slice()])
    assert_same(backward, whole_backward(spectrum, shape, u.shape, (0, 1), dtype == "d")[fft.local_slice(False)])
    if REFERENCE:
        assert_same_transforms(results, transforms_of(REFERENCE, REFERENCE.PFFT(WORLD, shape, **options)))


def test_unknown_functions_run_beside_fused_axes(ours, device):
    for backend in ["cupy", "cupyx-scipy"] if device == "gpu" else ["numpy", "scipy", "mkl_fft"]:
        pairs = {(1,): unknown_pairs(ours.xp, "fftn")[1,]}
        made = PFFT(WORLD, (4, 4), dtype="D", padding=(1, 1.5), backend=backend, transforms=pairs)
        fft, u, spectrum, forward, backward = transforms_of(ours, made)
        assert_same(forward, whole_forward(u, (4, 4), (0, 1))[fft.local_slice()])
        assert_same(backward, whole_backward(spectrum, (4, 4), u.shape, (0, 1), False)[fft.local_slice(False)])


def test_keywords_reach_unknown_functions():
    made = PFFT(WORLD, (4, 4), dtype="D", backend="numpy", transforms=unknown_pairs(np, "fftn"))
    fft, u, _, forward, _ = transforms_of(stand_in(np), made, norm="ortho", normalize=False)
    assert_same(forward, np.fft.fftn(u, norm="ortho")[fft.local_slice()])


def test_pyfftws_builders_are_planned_once_and_called_without_scaling():
    built = []

    def builder(function):
        def build(array, s, axes):
            def plan(values, normalise_idft=True):
                return function(values, s, axes, "backward" if normalise_idft else "forward")

            plan.output_array = plan(array)
            built.append(function)
            return plan

        return build

    pair = builder(np.fft.fftn), builder(np.fft.ifftn)
    made = PFFT(MPI.COMM_SELF, (4, 4), [(0, 1)], "D", backend="pyfftw", transforms={(0, 1): pair})
    _, u, spectrum, forward, backward = transforms_of(stand_in(np), made)
    assert_same(forward, np.fft.fftn(u, norm="forward"))
    assert_same(backward, np.fft.ifftn(spectrum, norm="forward"))
    assert built == [np.fft.fftn, np.fft.ifftn]


@needs_reference
@pytest.mark.parametrize(
    "options_for",
    [
        lambda library: {"axes": (1,), "padding": (1, 1.5), "transforms": {(1,): real_pair(library, "dct2")}},
        lambda library: {"axes": (1,), "dtype": "D", "transforms": {(1,): (library.fftw.ifftn, library.fftw.fftn)}},
        lambda library: {"axes": (1, 0, 1), "dtype": "D"},
    ],
    ids=["padded cosines", "swapped planners", "an axis twice"],
)
def test_oddities_give_the_same_values(ours, options_for):
    def results(library):
        return transforms_of(library, library.PFFT(WORLD, (4, 6), **options_for(library)))

    assert_same_transforms(results(ours), results(REFERENCE))


@needs_reference
def test_a_group_with_a_split_axis_is_warned_of(ours):
    options = {"axes": ((0, 1), (2,)), "dtype": "D"}
    with pytest.warns(UserWarning, match=r"splits the axes \[0\]"):
        actual = transforms_of(ours, ours.PFFT(WORLD, (4, 4, 4), **options))
    assert_same_transforms(actual, transforms_of(REFERENCE, REFERENCE.PFFT(WORLD, (4, 4, 4), **options)))


def test_known_functions_are_fused_and_their_wrappers_are_not():
    def is_fused(pair, **options):
        return len(PFFT(WORLD, (8, 8), dtype="D", transforms={(1,): pair}, **options)._route.steps[0]) == 1

    doubled = functools.wraps(np.fft.fftn)(lambda *arrays, **keywords: 2 * np.fft.fftn(*arrays, **keywords))
    assert is_fused((fftw.fftn, fftw.ifftn))
    assert is_fused((np.fft.fftn, np.fft.ifftn), backend="numpy")
    assert not is_fused((doubled, np.fft.ifftn), backend="numpy")
    assert not is_fused((functools.partial(np.fft.fftn, norm="ortho"), np.fft.ifftn), backend="numpy")


def test_serial_transforms_pad_too(ours):
    u = random_array((3, 9), float)
    serial = ours.FFT(u.shape, 1, padding=1.5)
    u_hat = serial.forward(ours.xp.asarray(u))
    assert_same(u_hat, whole_forward(u, (3, 6), (1,)))
    assert_same(serial.backward(), whole_backward(on_host(u_hat), (3, 6), u.shape, (1,), True))


@needs_reference
def test_fftws_names_have_the_same_values():
    for name in fftw.__all__:
        # Version 2.0.4 of the original has some of the names only in its factory.
        home = REFERENCE.fftw if hasattr(REFERENCE.fftw, name) else REFERENCE.fftw.factory
        ours, theirs = getattr(fftw, name), getattr(home, name)
        if name == "fftlib":
            ours, theirs = set(ours), set(theirs) - {"G"}
        if name == "inverse":
            ours, theirs = (
                {getattr(a, "__name__", a): getattr(b, "__name__", b) for a, b in one.items()} for one in (ours, theirs)
            )
        assert callable(theirs) if callable(ours) else ours == theirs
    for kind in range(-2, 11):
        assert fftw.get_normalization(kind, (5, 6), (0, 1)) == REFERENCE.fftw.get_normalization(kind, (5, 6), (0, 1))


def test_fftws_libraries_are_those_of_two_precisions():
    assert [letter for letter in "efdgFDGi" if fftw.get_fftw_lib(letter)] == list("fdFD")
    u = random_array((4, 3))
    plan = fftw.get_fftw_lib(u.dtype).FFT(u, np.empty_like(u), (0,))
    assert_same(plan(), np.fft.fft(u, axis=0))


def test_a_planned_call_may_repeat_the_planners_keywords():
    u = random_array((4, 3))
    plan = fftw.fftn(u, axes=(0,))
    assert_same(plan(u, axes=(-2,), s=[4]), np.fft.fft(u, axis=0))
    for keywords, reason in (({"axes": (1,)}, "axes are"), ({"s": (8,)}, "lengths are"), ({"norm": "ortho"}, "norm")):
        with pytest.raises(AssertionError, match=reason):
            plan(u, **keywords)


@needs_reference
def test_planners_give_the_same_values():
    def results(fftw):
        u, real = random_array((4, 3)), random_array((4, 3), float)
        kinds = [fftw.FFTW_RODFT10, fftw.FFTW_REDFT11]
        plans = [
            (fftw.hfftn(u.copy(), s=(4, 5), axes=(0, 1)), u),
            (fftw.idstn(real.copy(), axes=(0,), type=3), real),
            (fftw.get_planned_FFT(real.copy(), real.copy(), (0, 1), kinds, normalization=0.5), real),
        ]
        return [plan(values.copy(), normalize=True) for plan, values in plans]

    for actual, expected in zip(results(fftw), results(REFERENCE.fftw), strict=True):
        assert_same(actual, expected)


def test_a_call_that_is_not_implicit_goes_through_the_planners_arrays():
    planned = fftw.dctn(fftw.aligned((8, 6), fill=0), axes=(0,))
    result = planned(np.ones((8, 6)), np.empty((8, 6)), implicit=False)
    assert (planned.input_array.sum(), planned.output_array.sum(), result.sum()) == pytest.approx((48, 96, 96))


def test_aligned_arrays():
    for alignment in (8, 32):
        array = fftw.aligned((3, 5), alignment, "F", fill=2)
        assert array.ctypes.data % alignment == 0 and array.dtype == "F" and (array == 2).all()
    assert fftw.get_alignment(fftw.aligned_like(array).ravel()[1:]) == 8
