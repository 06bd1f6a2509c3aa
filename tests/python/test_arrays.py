"""How arrays and streams pass, and which are refused."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers import assert_close, random_array

import wefft

SHAPE = (6, 10)
U = random_array(SHAPE, float)


@pytest.fixture(scope="module")
def plan(context):
    return wefft.Plan(context, wefft.Problem(SHAPE, "r2c"))


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_writes_into_the_given_array(plan, xp):
    result = xp.zeros((6, 6), complex)
    assert plan.forward(xp.asarray(U), result) is result
    assert_close(result, np.fft.rfftn(U))
    assert_close(plan.backward(result[None]), U)


def test_takes_dlpack_alone(plan, xp):
    result = xp.zeros((6, 6), complex)
    plan.forward(OnlyDLPack(xp.asarray(U)), OnlyDLPack(result))
    assert_close(result, np.fft.rfftn(U))
    with pytest.raises(wefft.BadRequest, match="float32.*float64"):
        plan.forward(OnlyDLPack(xp.asarray(U, "f4")), result)
    with pytest.raises(wefft.BadRequest, match="give the output"):
        plan.forward(OnlyDLPack(xp.asarray(U)))


def test_takes_the_cuda_array_interface_alone(plan, cupy):
    u, result = cupy.asarray(U), cupy.zeros((6, 6), complex)
    plan.forward(type("Foreign", (), {"__cuda_array_interface__": u.__cuda_array_interface__})(), result)
    assert_close(result, np.fft.rfftn(U))


def test_takes_pytorch(plan, context):
    torch = pytest.importorskip("torch")
    u = torch.asarray(U, device="cuda" if context.on_gpu else "cpu")
    spectrum = plan.forward(u)
    assert_close(spectrum.cpu(), np.fft.rfftn(U))
    with pytest.raises(wefft.BadRequest, match="resolve_conj"):
        plan.backward(spectrum.conj())
    with pytest.raises(wefft.BadRequest, match="detach"):
        plan.forward(u.clone().requires_grad_())
    version = spectrum._version
    assert plan.forward(u, spectrum)._version > version
    in_place = wefft.Plan(context, wefft.Problem(SHAPE, "r2c", in_place=True))
    padded = in_place.make_input(torch).copy_(u)
    assert_close(in_place.forward(padded).cpu(), np.fft.rfftn(U))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda xp, u: u.astype("f4"), "dtype float32, and the plan expects float64"),
        (lambda xp, u: u[:5], r"shape \(5, 10\), and the plan expects \(6, 10\)"),
        (lambda xp, u: xp.asfortranarray(u), r"strides \(8, 48\) in bytes, and the plan expects \(80, 8\)"),
        (lambda xp, u: u[::-1], r"strides \(-80, 8\)"),
        (lambda xp, u: [u, u], "2 item.*1 rank"),
    ],
)
def test_says_what_was_expected(plan, xp, change, message):
    with pytest.raises(wefft.BadRequest, match=message):
        plan.forward(change(xp, xp.asarray(U)))


def test_refuses_what_is_no_array(plan):
    with pytest.raises(TypeError, match="float; expected an array"):
        plan.forward(1.0)


def test_refuses_the_other_device(plan, cupy):
    with pytest.raises(wefft.BadRequest, match="in the host's memory, and is expected on GPU 0"):
        plan.forward(U)
    with pytest.raises(wefft.BadRequest, match="on GPU 0, and is expected in the host's memory"):
        wefft.HostPlan(plan.context, plan.problem).forward(cupy.asarray(U))


def test_refuses_host_arrays_that_would_be_misread(context):
    plan = wefft.HostPlan(context, wefft.Problem(SHAPE, "r2c"))
    frozen = np.zeros((6, 6), complex)
    frozen.flags.writeable = False
    for arrays, message in [
        ((U, frozen), "read-only"),
        ((U.astype(">f8"),), "byte order"),
        ((np.ma.array(U),), "mask"),
        ((np.zeros(SHAPE, [("a", "O")]),), "Python objects"),
    ]:
        with pytest.raises(wefft.BadRequest, match=message):
            plan.forward(*arrays)
    assert_close(plan.backward(frozen), np.zeros(SHAPE))


def test_in_place_gives_a_view_and_needs_its_room(context, xp):
    plan = wefft.Plan(context, wefft.Problem(SHAPE, "r2c", in_place=True))
    u = plan.make_input()
    u[...] = xp.asarray(U)
    spectrum = plan.forward(u)
    assert_close(spectrum, np.fft.rfftn(U))
    again = plan.backward(spectrum)
    assert_close(u, U)
    plan.forward(again)
    assert_close(spectrum, np.fft.rfftn(U))


def test_in_place_leaves_a_neighbour_alone(context, xp):
    plan = wefft.Plan(context, wefft.Problem((10,), "r2c", in_place=True))
    rows = xp.ones((3, 12))
    for crowded in (xp.ones((3, 10))[0], rows[1, :10], xp.ones(10)[:] if xp is np else rows[0, :10]):
        with pytest.raises(wefft.BadRequest, match="room for 96 bytes"):
            plan.forward(crowded)
    assert_close(plan.forward(rows[1, :10], rows[1].view(complex)), np.fft.rfft(np.ones(10)))
    assert (rows[::2] == 1).all()


def test_ranks_and_workspaces_need_memory_of_their_own(device, xp):
    two = wefft.Context(2, device)
    problem = wefft.Problem((4, 4), decomposition="slab")
    plan = wefft.Plan(two, problem)
    with pytest.raises(wefft.BadRequest, match="target of rank . overlaps the target"):
        plan.forward(plan.make_input(), plan.make_output()[:1] * 2)
    shared = wefft.Workspace.borrowing(two, [xp.empty(4096, "u1")] * 2)
    plan = wefft.Plan(two, problem, workspace=shared, transport="copy")
    with pytest.raises(wefft.BadRequest, match="workspace of rank . overlaps the workspace"):
        plan.forward(plan.make_input())


def test_a_daemon_thread_may_be_in_a_call_at_the_end(device):
    script = f"""
import threading, time, wefft
plan = wefft.Plan(wefft.Context(1, "{device}"), wefft.Problem({SHAPE}, "r2c"))
u = plan.make_input()
threading.Thread(target=lambda: [plan.forward(u) is u for _ in iter(int, 1)], daemon=True).start()
time.sleep(0.2)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


@pytest.mark.parametrize("is_given", [False, True])
def test_works_on_the_callers_stream_and_does_not_wait(plan, cupy, is_given):
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 1000000000;) {} }', "spin"
    )
    values, u, result = cupy.asarray(U), plan.make_input(), plan.make_output()
    u.fill(0)
    plan.forward(u, result)
    u[...] += 0 * values
    plan.context.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        spin((1,), (1,), ())
        u[...] = values
        if not is_given:
            plan.forward(u, result)
    if is_given:
        plan.forward(u, result, stream=stream)
    assert not stream.done
    stream.synchronize()
    assert_close(result, np.fft.rfftn(U))


def test_ctrl_c_ends_a_wait_for_the_gpu(plan, cupy):
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 3000000000;) {} }', "spin"
    )
    # A process that a script has started in the background would ignore the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    spin((1,), (1,), ())
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        plan.context.synchronize()
    assert not cupy.cuda.get_current_stream().done
    assert_close(plan.forward(cupy.asarray(U)), np.fft.rfftn(U))


def test_threads_share_a_plan(plan, xp):
    results = {}

    def work(factor):
        for _ in range(20):
            results[factor] = plan.forward(xp.asarray(factor * U))

    threads = [threading.Thread(target=work, args=(factor,)) for factor in (1, 2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for factor in (1, 2, 3):
        assert_close(results[factor], factor * np.fft.rfftn(U))
