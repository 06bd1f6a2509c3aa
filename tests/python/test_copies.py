"""Pickles and copies of contexts, and of what is made on them."""

import copy
import pickle

import numpy as np
import pytest
from helpers import assert_close, gather, random_array, scatter

import wefft

SHAPE = (6, 10)
U = random_array(SHAPE, float)
PROBLEM = wefft.Problem(SHAPE, "r2c")
each_way = pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda made: pickle.loads(pickle.dumps(made))])


@each_way
def test_a_plan_is_made_again_with_the_same_layouts(device, xp, duplicate):
    plan = wefft.Plan(wefft.Context(2, device), PROBLEM, transport="copy")
    plan.label = "mine"
    twin = duplicate(plan)
    assert twin.context is not plan.context and twin.context.gpus == plan.context.gpus
    assert (twin.label, twin.choices, twin.output_layout(1)) == ("mine", plan.choices, plan.output_layout(1))
    blocks = scatter(xp, U, plan.make_input(), plan.input_layout)
    del plan
    assert_close(gather(twin.forward(blocks), twin.output_layout), np.fft.rfftn(U))


@each_way
def test_plans_that_shared_a_context_and_a_workspace_still_do(context, xp, duplicate):
    memory = xp.empty(wefft.Plan.workspace_bytes_for(context, PROBLEM) + 16, "u1")
    workspace = wefft.Workspace.borrowing(context, memory)
    first, second = duplicate([wefft.Plan(context, PROBLEM, workspace=workspace) for _ in range(2)])
    assert first.context is second.context and first.workspace is second.workspace is not workspace
    assert_close(second.backward(first.forward(xp.asarray(U))), U)


@each_way
def test_host_plans_and_solvers(context, xp, duplicate):
    assert_close(duplicate(wefft.HostPlan(context, PROBLEM)).forward(U), np.fft.rfftn(U))
    poisson = wefft.Poisson(context, wefft.Problem(SHAPE), (1, 2), finite_differences=True)
    assert_close(duplicate(poisson).solve(xp.asarray(U)), poisson.solve(xp.asarray(U)))


@each_way
def test_a_context_of_chosen_gpus(cupy, duplicate):
    assert duplicate(wefft.Context.local([0, 0])).gpus == (0, 0)


def test_a_shallow_copy_plans_nothing(context):
    plan = wefft.Plan(context, PROBLEM)
    assert copy.copy(plan).workspace is plan.workspace
