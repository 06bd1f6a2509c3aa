"""The stand-in's transforms, run by each of 4 processes."""

import functools
import itertools

import numpy as np
import pytest
from helpers import on_host, random_array
from mpi4py_fft_helpers import (
    MPI,
    WORLD,
    assert_same,
    describe_fft,
    local,
    real_pair,
    reference,
    scipy_fft,
    stand_in,
    whole_backward,
    whole_forward,
)

import wefft
from wefft.mpi4py_fft import PFFT, _team, fftw, mpifft

REFERENCE = reference()
needs_reference = pytest.mark.skipif(REFERENCE is None, reason="mpi4py-fft is not installed")
SHAPE = (8, 8, 8)
U = random_array(SHAPE, float)
U_HAT = np.fft.rfftn(U, norm="forward")


@pytest.fixture(scope="module")
def ours(xp):
    return stand_in(xp)


@pytest.fixture(scope="module")
def fft(ours):
    return ours.PFFT(WORLD, SHAPE)


def plan_of(fft):
    (step,) = fft._route.steps[0]
    return step.plan(scales_forward=True)


def groupings(axes):
    """Returns every way to cut the axes into groups."""
    if not axes:
        return [()]
    return [(axes[:cut], *rest) for cut in range(1, len(axes) + 1) for rest in groupings(axes[cut:])]


def outcome(library, shape, options):
    try:
        made = library.PFFT(WORLD, shape, **options)
    except (AssertionError, IndexError, MPI.Exception):
        return None
    # With `slab`, mpi4py-fft does not notice that an axis of the first group is split.
    is_sound = library is not REFERENCE or all(made.subcomm[axis].size == 1 for axis in made.axes[-1])
    description = describe_fft(made)
    made.destroy()
    return description if is_sound else None


@needs_reference
@pytest.mark.filterwarnings("ignore:the grid splits")
@pytest.mark.parametrize(
    "more",
    [{}, {"slab": True}, {"slab": 1}, {"grid": (-1,)}, {"grid": (1, -1)}, {"grid": (2, 1, 2)}, {"dtype": "F"}]
    + [{"padding": (1.5, 1.5, 1.5)}, {"padding": (1, 1.3, 1), "grid": (0,)}],
    ids=str,
)
def test_all_orders_and_groups_of_axes_are_laid_out_alike(ours, more):
    orders = [order for count in (1, 2, 3) for order in itertools.permutations(range(3), count)]
    made = 0
    for axes in [None, -1, 1, (-3, -1), *(groups for order in orders for groups in groupings(order))]:
        for collapse in (False, True):
            # mpi4py-fft cannot add to a group that it was given as a bare number.
            given = (0, 1, 2) if axes is None and collapse else axes
            options = {"axes": given, "collapse": collapse, **more}
            expected = outcome(REFERENCE, (9, 10, 7), options)
            actual = outcome(ours, (9, 10, 7), {**options, "axes": axes})
            assert all(WORLD.allgather(actual == expected)), (options, actual, expected)
            made += expected is not None
    assert made >= 16


@needs_reference
@pytest.mark.parametrize("shape", [(9, 8), (5, 4, 6, 7), (3, 4, 5, 4, 6)])
@pytest.mark.parametrize("collapse", [False, True])
def test_other_numbers_of_axes_are_laid_out_alike(ours, shape, collapse):
    for turn in range(len(shape)):
        options = {"axes": tuple(np.roll(range(len(shape)), turn).tolist()), "collapse": collapse}
        expected = outcome(REFERENCE, shape, options)
        assert expected is not None and outcome(ours, shape, options) == expected


@needs_reference
def test_communicators_and_arrays_give_the_grid(ours):
    def descriptions(library):
        cart = WORLD.Create_cart([1, 4, 1])
        made = [library.PFFT(library.Subcomm(*given), SHAPE) for given in ((WORLD, [1, 0, 1]), (cart,))]
        for alignment in range(3):
            made.append(library.PFFT(WORLD, darray=library.DistArray((9, 10, 7), dtype="f", alignment=alignment)))
        made.append(library.PFFT(WORLD, darray=library.DistArray((9, 12, 9)), padding=(1.5, 1.5, 1.5)))
        return [describe_fft(one) for one in made]

    assert descriptions(ours) == descriptions(REFERENCE)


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


def test_it_runs_the_steps_of_the_plain_plan(fft):
    plan = plan_of(fft)
    plain = wefft.Plan(plan.context, wefft.Problem(SHAPE, "r2c", norm="forward", decomposition="pencil"))
    for direction in ("forward", "backward"):
        assert plan.describe(direction).splitlines()[1:] == plain.describe(direction).splitlines()[1:]


@pytest.fixture
def without_copies(ours):
    """A transform that treats its arrays as it treats CuPy's."""
    made = ours.PFFT(WORLD, SHAPE)
    for end in made._route.ends:
        end.keeps_values = False
    return made


def test_given_arrays_go_to_the_plan_as_they_are(ours, without_copies, monkeypatch):
    fft = without_copies
    u, u_hat = ours.newDistArray(fft, False), ours.newDistArray(fft)
    u[...] = local(ours.xp, U, fft.local_slice(False))
    plan, calls = plan_of(fft), []
    original = plan.forward
    monkeypatch.setattr(plan, "forward", lambda *arrays: calls.append(arrays) or original(*arrays))
    assert fft.forward(u, u_hat) is u_hat
    ((source, target),) = calls
    # On a GPU, NumPy's arrays are copied there.
    assert (source is u and target is u_hat) == (plan.context.on_gpu == (ours.xp is not np))
    assert_same(u_hat, U_HAT[fft.local_slice()])
    assert np.array_equal(on_host(u), U[fft.local_slice(False)])


def test_calls_without_arrays_use_its_own(ours, fft):
    forward, backward = fft.forward, fft.backward
    assert forward.input_array is backward.output_array and forward.output_array is backward.input_array
    assert type(forward.input_array) is ours.xp.ndarray
    assert (forward.input_pencil, forward.output_pencil) == (backward.output_pencil, backward.input_pencil)
    forward.input_array[...] = local(ours.xp, U, fft.local_slice(False))
    assert forward() is forward.output_array
    assert_same(forward.output_array, U_HAT[fft.local_slice()])
    forward.input_array.fill(0)
    assert_same(backward(), U[fft.local_slice(False)])


def edit_the_output(library, fft, u, u_hat):
    fft.forward(u, u_hat)
    fft.forward.output_array[...] *= 2
    return fft.backward()


def overwrite_the_given_arrays(library, fft, u, u_hat):
    fft.forward(u, u_hat)
    u[...] = u_hat[...] = 0
    return fft.forward.input_array


def use_its_own_and_then_yours(library, fft, u, u_hat):
    fft.forward(u)
    fft.forward(3 * u, u_hat)
    return fft.backward(fft.forward.output_array)


def look_after_the_end(library, fft, u, u_hat):
    fft.forward(u, u_hat)
    fft.destroy()
    return fft.forward.output_array


def look_at_the_last_stage(library, fft, u, u_hat):
    fft.forward(u, u_hat)
    return fft.xfftn[-1].forward.output_array


def feed_the_first_stage(library, fft, u, u_hat):
    fft.xfftn[0].forward.input_array[...] = u
    return fft.forward(normalize=None)


def play(script, library, fft):
    return script(library, fft, local(library.xp, U, fft.local_slice(False)), library.newDistArray(fft))


@pytest.mark.parametrize(
    ("script", "expected", "is_spectrum"),
    [
        (edit_the_output, 2 * U, False),
        (overwrite_the_given_arrays, U, False),
        (use_its_own_and_then_yours, 3 * U, False),
        (look_after_the_end, U_HAT, True),
        (look_at_the_last_stage, U_HAT, True),
        (feed_the_first_stage, U.size * U_HAT, True),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_numpys_own_arrays_have_the_values_of_the_last_call(script, expected, is_spectrum):
    for library in filter(None, (stand_in(np), REFERENCE)):
        fft = library.PFFT(WORLD, SHAPE)
        assert_same(play(script, library, fft), expected[fft.local_slice(is_spectrum)])


def test_values_of_which_there_is_no_copy_are_nan_and_are_not_transformed(ours, without_copies):
    fft = without_copies
    assert fft.forward.output_array.dtype == complex
    for script in (lambda _, fft, *arrays: (fft.forward(*arrays), fft.backward()), edit_the_output):
        with pytest.raises(wefft.BadRequest, match="give this one its input"):
            play(script, ours, fft)
    with pytest.raises(wefft.BadRequest, match="give this one its input"):
        play(use_its_own_and_then_yours, ours, fft)
    assert np.isnan(on_host(play(overwrite_the_given_arrays, ours, fft))).all()
    assert_same(play(feed_the_first_stage, ours, fft), U.size * U_HAT[fft.local_slice()])


def test_the_arrays_between_fused_stages_are_nan(ours, fft):
    held = fft.xfftn[0].forward.output_array
    fft.forward(local(ours.xp, U, fft.local_slice(False)))
    assert np.isnan(on_host(held)).all() and np.isnan(on_host(fft.xfftn[1].forward.input_array)).all()
    with pytest.raises(wefft.BadRequest, match="give this one its input"):
        fft.xfftn[1].forward()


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


def test_its_own_arrays_are_filled_while_the_script_holds_them(ours, fft):
    own_input, part_of_output = fft.forward.input_array, fft.forward.output_array[1:]
    u_hat = ours.newDistArray(fft)
    assert fft.forward(local(ours.xp, 2 * U, fft.local_slice(False)), u_hat) is u_hat
    assert_same(u_hat, 2 * U_HAT[fft.local_slice()])
    assert_same(own_input, 2 * U[fft.local_slice(False)])
    assert_same(part_of_output, u_hat.v[1:])
    assert_same(fft.backward(), 2 * U[fft.local_slice(False)])


def test_it_waits_for_other_processes_without_a_time_out(monkeypatch):
    monkeypatch.setattr(wefft.Context, "mpi", lambda comm, device, timeout: timeout)
    assert _team._context_of.__wrapped__([(rank, -1) for rank in range(WORLD.size)], -1) == np.inf


def test_normalize_moves_the_scale(ours, fft):
    u_hat = fft.forward(local(ours.xp, U, fft.local_slice(False)), normalize=False)
    assert_same(u_hat, np.fft.rfftn(U)[fft.local_slice()])
    assert_same(fft.backward(u_hat, normalize=True), U[fft.local_slice(False)])


def test_other_arrays_are_copied(ours, fft):
    xp, own, expected = ours.xp, U[fft.local_slice(False)], U_HAT[fft.local_slice()]
    strided = xp.asarray(np.stack([own, own], -1))[..., 1]
    wide = xp.zeros((*fft.shape(), 2), complex)
    fft.forward(strided, wide[..., 0])
    assert_same(wide, np.stack([expected, 0 * expected], -1))

    assert_same(fft.forward(own.tolist(), np.zeros(fft.shape(), "F", order="F")), expected)
    assert_same(fft.forward(2), np.fft.rfftn(np.full(SHAPE, 2.0), norm="forward")[fft.local_slice()])

    memory = xp.zeros(2 * own.size)
    source, target = memory[: own.size].reshape(own.shape), memory.view(complex)[: expected.size]
    source[...] = local(xp, own, ...)
    assert_same(fft.forward(source, target.reshape(expected.shape)), expected)


def test_numpy_arrays_go_through_the_gpu_where_there_is_one(device):
    fft = PFFT(WORLD, SHAPE)
    u_hat = fft.forward(U[fft.local_slice(False)])
    assert type(u_hat) is np.ndarray and (plan_of(fft).context.on_gpu or device == "cpu")
    assert_same(u_hat, U_HAT[fft.local_slice()])


def test_work_goes_on_the_current_stream_without_waiting(cupy, ours, fft):
    u, u_hat = local(cupy, U, fft.local_slice(False)), ours.newDistArray(fft)
    fft.forward(u, u_hat)
    u_hat.fill(0)
    cupy.cuda.Device().synchronize()
    source = 'extern "C" __global__ void pause() { for (int i = 0; i < 300; ++i) __nanosleep(1000000); }'
    pause = cupy.RawKernel(source, "pause")
    pause.compile()
    WORLD.Barrier()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        pause((1,), (1,), ())
        fft.forward(u, u_hat)
        has_waited = stream.done
        assert_same(u_hat, U_HAT[fft.local_slice()])
    # MPI messages block the host.
    assert not has_waited or "mpi" in str(plan_of(fft).choices.get("transport"))


def test_groups_of_processes_transform_apart(ours):
    comm = WORLD.Split(WORLD.rank % 2, -WORLD.rank)
    u = random_array((4, 6), seed=WORLD.rank % 2)
    fft = ours.PFFT(comm, u.shape, dtype=complex)
    assert_same(fft.forward(local(ours.xp, u, fft.local_slice(False))), np.fft.fftn(u)[fft.local_slice()] / u.size)
    fft.destroy()
    assert all(line == MPI.COMM_NULL for line in fft.subcomm)
    with pytest.raises(wefft.BadRequest, match="destroyed"):
        fft.forward()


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
        ours, theirs = getattr(fftw, name), getattr(REFERENCE.fftw, name)
        if name == "inverse":
            ours, theirs = (
                {getattr(a, "__name__", a): getattr(b, "__name__", b) for a, b in one.items()} for one in (ours, theirs)
            )
        assert callable(theirs) if callable(ours) else ours == theirs
    for kind in range(-2, 11):
        assert fftw.get_normalization(kind, (5, 6), (0, 1)) == REFERENCE.fftw.get_normalization(kind, (5, 6), (0, 1))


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


def test_a_transform_of_your_own_stages_is_unsupported(fft):
    with pytest.raises(wefft.Unsupported, match="only a PFFT"):
        mpifft.Transform([one.forward for one in fft.xfftn], [one.forward for one in fft.transfer], fft.pencil)


def test_aligned_arrays():
    for alignment in (8, 32):
        array = fftw.aligned((3, 5), alignment, "F", fill=2)
        assert array.ctypes.data % alignment == 0 and array.dtype == "F" and (array == 2).all()
    assert fftw.get_alignment(fftw.aligned_like(array).ravel()[1:]) == 8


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
