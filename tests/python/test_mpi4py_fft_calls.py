"""Which arrays and streams the stand-in's calls use, in each of 4 processes."""

import numpy as np
import pytest
from helpers import on_host, random_array
from mpi4py_fft_helpers import (
    MPI,
    REFERENCE,
    SHAPE,
    U_HAT,
    WORLD,
    U,
    assert_same,
    local,
    stand_in,
)

import wefft
from wefft.mpi4py_fft import PFFT, _team


def plan_of(fft):
    (step,) = fft._route.steps[0]
    return step.plan(scales_forward=True)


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
