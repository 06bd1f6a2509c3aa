"""Run by every process of an MPI job."""

import copy
import pickle

import numpy as np
import pytest
from helpers import assert_close, random_array

import wefft

MPI = pytest.importorskip("mpi4py.MPI")
U = random_array((7, 6, 4), float)
PROBLEM = wefft.Problem(U.shape, "r2c")


def test_each_process_gets_its_block(device, xp):
    for comm in (MPI.COMM_WORLD, MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank % 2)):
        context = wefft.Context.mpi(comm, device)
        assert (context.size, context.first_rank) == (comm.size, comm.rank)
        plan = wefft.Plan(context, PROBLEM)
        spectrum = plan.forward(xp.asarray(U[plan.input_layout().slices], order="C"))
        assert_close(spectrum, np.fft.rfftn(U)[plan.output_layout().slices])


def test_one_bad_array_stops_all_when_calls_are_checked(device):
    plan = wefft.Plan(wefft.Context.mpi(MPI.COMM_WORLD, device, check_calls=True), PROBLEM)
    u = plan.make_input()
    with pytest.raises(wefft.BadRequest, match="float32" if MPI.COMM_WORLD.rank == 1 else "rank 1: .*float32"):
        plan.forward(u.astype("f4") if MPI.COMM_WORLD.rank == 1 else u)


def test_one_bad_argument_stops_all_with_its_reason(device):
    world = MPI.COMM_WORLD
    context = wefft.Context.mpi(world, device, timeout=20)
    for make, good, bad, reason in [
        (lambda shape: wefft.Plan(context, wefft.Problem(shape, "r2c")), U.shape, (7, 6.5, 4), "6.5"),
        (lambda kind: wefft.Plan(context, wefft.Problem(U.shape, kind)), "r2c", "r2d2", "r2d2"),
        (lambda problem: wefft.Plan(context, problem), PROBLEM, None, "expected a Problem"),
        (lambda engine: wefft.Plan.workspace_bytes_for(context, PROBLEM, engine=engine), "auto", "V8", "V8"),
        (lambda workspace: wefft.Plan.load(context, b"", workspace=workspace), None, 3, "expected a Workspace"),
        (lambda wall: wefft.Poisson(context, wefft.Problem(U.shape), 1, wall), "periodic", "soft", "soft"),
        (lambda length: wefft.Poisson(context, wefft.Problem(U.shape), length), 1, -3, "-3"),
        (lambda size: wefft.Workspace(context, size), 64, -1, "nbytes is -1"),
        (lambda word: wefft.Context.mpi(world, word), device, "tpu", "tpu"),
        (lambda seconds: wefft.Context.mpi(world, device, timeout=seconds), 20, 0, "time-out is 0"),
    ]:
        pattern = reason if world.rank == 1 else f"on rank 1: .*{reason}"
        with pytest.raises((wefft.BadRequest, TypeError) if world.rank == 1 else wefft.BadRequest, match=pattern):
            make(bad if world.rank == 1 else good)
    assert wefft.Plan(context, PROBLEM).problem.shape == PROBLEM.shape


def test_a_plan_of_several_processes_is_not_pickled(device):
    plan = wefft.Plan(wefft.Context.mpi(MPI.COMM_WORLD, device), PROBLEM)
    for duplicate in (pickle.dumps, copy.deepcopy):
        with pytest.raises(TypeError, match="all processes make it together"):
            duplicate(plan)


def test_only_the_first_process_needs_a_plan_file(device, tmp_path):
    context = wefft.Context.mpi(MPI.COMM_WORLD, device, timeout=60)
    is_first = context.first_rank == 0
    with pytest.raises(TypeError if is_first else wefft.BadRequest):
        wefft.Plan.load(context, None)
    try:
        wefft.compile_plan(tmp_path / "a.plan", PROBLEM, machine=context.machine, architectures=[90])
    except wefft.Unsupported as error:
        pytest.skip(str(error))
    assert wefft.Plan.load(context, tmp_path / "a.plan" if is_first else None).problem.shape == PROBLEM.shape


def test_a_bad_array_fails_the_context(device):
    plan = wefft.Plan(wefft.Context.mpi(MPI.COMM_WORLD, device), PROBLEM)
    MPI.COMM_WORLD.Barrier()
    with pytest.raises(wefft.BadRequest, match="shape"):
        plan.forward(plan.make_input()[1:])
    with pytest.raises(wefft.LinkError):
        plan.forward(plan.make_input())


def test_a_process_that_closes_its_context_fails_those_that_wait(device):
    context = wefft.Context.mpi(MPI.COMM_WORLD, device)
    MPI.COMM_WORLD.Barrier()
    if context.first_rank == 1:
        context.close()
    with pytest.raises(wefft.Error, match="closed" if context.first_rank == 1 else "rank 1"):
        wefft.Plan(context, PROBLEM)


def test_only_a_communicator_will_do():
    with pytest.raises(TypeError, match="mpi4py communicator"):
        wefft.Context.mpi(0)
    with pytest.raises(wefft.BadRequest, match="null"):
        wefft.Context.mpi(MPI.COMM_NULL, "cpu")
