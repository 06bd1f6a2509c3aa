"""Whole arrays in the host's memory."""

import gc
import weakref

import numpy as np
import pytest
from helpers import assert_close, random_array

import wefft

PROBLEM = wefft.Problem((12, 6, 10), "r2c")
U = random_array(PROBLEM.shape, float)


def test_pinned_and_mapped_arrays_stream(context, tmp_path):
    plan = wefft.HostPlan(context, PROBLEM, memory_limit=6000)
    assert plan.rounds() == 2 and plan.device_bytes <= 6000
    pinned = wefft.empty_pinned(U.shape)
    pinned[...] = U
    np.save(tmp_path / "spectrum.npy", plan.forward(pinned))
    spectrum = np.load(tmp_path / "spectrum.npy", mmap_mode="r")
    assert_close(spectrum, np.fft.rfftn(U))
    scratch = np.memmap(tmp_path / "scratch", mode="w+", shape=plan.scratch_bytes("backward"))
    plan.use_scratch(scratch)
    assert_close(plan.backward(spectrum), U)
    assert scratch.any()


def test_progress_can_stop_a_call(context):
    shares = []

    def progress(share):
        shares.append(share)
        if len(shares) == 1:
            raise KeyboardInterrupt

    plan = wefft.HostPlan(context, PROBLEM, memory_limit=6000, progress=progress)
    with pytest.raises(KeyboardInterrupt):
        plan.forward(U)
    assert_close(plan.forward(U), np.fft.rfftn(U))
    assert shares[-1] == 1


def test_progress_cannot_use_its_plan_or_keep_it_alive(context):
    class Solver:
        def __init__(self):
            self.plan = wefft.HostPlan(context, PROBLEM, memory_limit=6000, progress=self.show)

        def show(self, share):
            self.plan.use_scratch(None)

    plan = weakref.ref((solver := Solver()).plan)
    with pytest.raises(wefft.BadRequest, match="within a call"):
        solver.plan.forward(U)
    del solver
    gc.collect()
    assert plan() is None


def test_it_makes_arrays_with_room_to_work_in_place(context):
    plan = wefft.HostPlan(context, wefft.Problem(U.shape, "r2c", in_place=True))
    u = plan.make_input()
    u[...] = U
    assert_close(plan.forward(u), np.fft.rfftn(U))


def test_it_makes_the_arrays_of_ports(context):
    add_up = wefft.Operator("total += in[0];", ports=[wefft.Port("total", "sum")])
    plan = wefft.HostPlan(context, wefft.Problem(U.shape, "none", numbers="real", pipeline=[add_up]))
    total = plan.make_array("total")
    plan.run(U, bindings={"total": total})
    assert total.item() == pytest.approx(U.sum()) and plan.context is context


def test_the_scratch_cannot_be_one_of_the_arrays(context):
    plan = wefft.HostPlan(context, PROBLEM, memory_limit=6000)
    spectrum = plan.forward(U)
    plan.use_scratch(spectrum)
    with pytest.raises(wefft.BadRequest, match="scratch overlaps"):
        plan.backward(spectrum)
    assert_close(spectrum, np.fft.rfftn(U))


def test_sizes_that_cannot_be_are_refused(context):
    assert wefft.empty_pinned((0, 3), "c8").shape == (0, 3)
    with pytest.raises(wefft.BadRequest, match="no array"):
        wefft.empty_pinned(-1)
    with pytest.raises(MemoryError):
        wefft.empty_pinned(2**59)
    with pytest.raises(wefft.BadRequest, match="needs at least"):
        wefft.HostPlan(context, PROBLEM, memory_limit=10)
