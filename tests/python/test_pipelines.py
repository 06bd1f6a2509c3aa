"""Operators as strings, their ports, and the ready-made pipelines."""

import ctypes
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_close, gather, on_host, random_array, scatter

import wefft
from wefft import Operator, Port, Problem

SHAPE = (6, 8)
U = random_array(SHAPE, float)


class Pair(ctypes.Structure):
    _fields_ = [("a", ctypes.c_double), ("b", ctypes.c_int)]


PORTS = [
    "gain",
    Port("turn", type="complex"),
    Port("steps", type="integer", value=2),
    Port("pair", type="structure", type_name="Pair", bytes=16),
    Port("weights", "table", axis=1),
    Port("total", "sum"),
]
SCALE = Operator(
    "out[0] *= gain * turn * double(steps) * pair.a * double(pair.b) * weights; total += at.weight * gain;",
    ports=PORTS,
    declarations="struct Pair { double a; int b; };",
)
NUMBERS = {"gain": np.float32(0.5), "turn": 1j, "pair": Pair(0.25, 3)}
EXPECTED = 0.75j * np.arange(5) * np.fft.rfftn(U)


@pytest.fixture(scope="module")
def plan(device):
    return wefft.Plan(wefft.Context(2, device), Problem(SHAPE, "r2c", pipeline=["forward", SCALE]))


def test_every_kind_of_port_is_bound(plan, xp):
    total = plan.make_array("total")
    bindings = {**NUMBERS, "weights": [xp.arange(5.0)] * 2, "total": total}
    result = plan.run(scatter(xp, U, plan.make_input(), plan.input_layout), bindings=bindings)
    assert_close(gather(result, plan.output_layout), EXPECTED)
    assert [on_host(one).item() for one in total] == [24, 24]
    assert plan.ports[1:] == tuple(PORTS[1:])


def test_a_host_plan_binds_them_too(context):
    plan = wefft.HostPlan(context, Problem(SHAPE, "r2c", pipeline=["forward", SCALE]))
    total = np.zeros(1)
    assert_close(plan.run(U, bindings={**NUMBERS, "weights": np.arange(5.0), "total": total}), EXPECTED)
    assert total[0] == 24


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gian": 1}, "no port 'gian'; it has gain, turn"),
        ({"gain": None}, "binds nothing to the parameter 'gain'"),
        ({"gain": 1j}, "number of the type real"),
        ({"steps": 1.5}, "number of the type integer"),
        ({"steps": 2**63}, "64 bits"),
        ({"pair": b"short"}, "Pair of 16 bytes"),
        ({"total": []}, "'total' has 0 item"),
    ],
)
def test_bad_bindings_are_named(plan, change, message):
    bindings = {**NUMBERS, "weights": plan.make_array("weights"), "total": plan.make_array("total"), **change}
    with pytest.raises(wefft.BadRequest, match=message):
        plan.run(plan.make_input(), bindings=bindings)


def test_a_pipeline_only_runs(plan):
    with pytest.raises(wefft.BadRequest, match="call run"):
        plan.forward(plan.make_input())


def test_a_mistake_in_an_operator_has_its_line(context):
    with pytest.raises(wefft.BadRequest, match=r"mine.2"):
        wefft.Plan(context, Problem(SHAPE, pipeline=[Operator("out[0] = 1;\nout[0] = nothing;", name="mine")]))


def test_sums_need_no_output(context, xp):
    count = Operator("total += in[0];", outputs=0, ports=[Port("total", "sum")])
    plan = wefft.Plan(context, Problem(SHAPE, "r2c", pipeline=[count]))
    total = plan.make_array("total")
    assert plan.run(xp.asarray(U), bindings={"total": total}).size == 0
    assert_close(total, [U.sum()])


def test_convolution_and_derivatives(context, xp):
    problem = Problem(SHAPE, "r2c")
    shift = np.zeros(SHAPE)
    shift[1, 2] = 1
    kernel = wefft.Plan(context, problem).forward(xp.asarray(shift))
    moved = wefft.Plan(context, wefft.convolution(problem)).run(xp.asarray(U), bindings={"kernel": kernel})
    assert_close(moved, np.roll(U, (1, 2), (0, 1)))
    y = np.broadcast_to(np.arange(8) * np.pi / 4, SHAPE)
    slopes = wefft.Plan(context, wefft.derivatives(problem, 2 * np.pi, [(0, 1), (0, 2)])).run(
        xp.asarray(np.sin(y), order="C")
    )
    assert_close(slopes, [np.cos(y), -np.sin(y)])


def test_poisson_in_free_space_binds_its_own_greens_function(context, xp):
    x = (np.arange(16) - 7.5) / 16
    squares = x[:, None, None] ** 2 + x[:, None] ** 2 + x**2
    u = np.exp(-squares / 0.02)
    solver = wefft.Poisson(context, Problem(u.shape), 1.0, "free")
    assert_close(solver.solve(xp.asarray(u * (squares / 0.02 * 4 - 6) / 0.02)), u, 1e-2)


def test_a_pipeline_without_fields_changes_its_state(context, xp):
    ports = [Port("u", "state"), Port("most", "max"), Port("values", "table", length=2)]
    step = Operator("u += values[at.index[1] % 2]; most.raise(u);", inputs=0, outputs=0, ports=ports)
    plan = wefft.Plan(context, Problem(SHAPE, "r2c", pipeline=[step]))
    arrays = {port.name: plan.make_array(port.name) for port in plan.ports}
    arrays["u"][...], arrays["values"][...] = xp.asarray(U), xp.asarray([10.0, 20.0])
    plan.run(bindings=arrays)
    expected = U + [10, 20] * 4
    assert_close(on_host(arrays["u"]), expected)
    assert on_host(arrays["most"]).tolist() == [expected.max()]


def test_halos_as_stages_with_ghosts_on_one_side(device, xp):
    stages = ("add_ghosts", Operator("out[0] *= 2;"), "fill_ghosts")
    problem = Problem((4,), "none", numbers="real", in_place=True, input=wefft.Storage(upper_ghosts=2), pipeline=stages)
    plan = wefft.Plan(wefft.Context(1, device), problem)
    assert plan.problem.pipeline[::2] == stages[::2] and plan.input_layout().upper_ghosts == (2,)
    assert on_host(plan.run(xp.arange(6.0))).tolist() == [8, 12, 4, 6, 8, 12]


def test_the_navier_stokes_example_has_the_published_values(device):
    script = Path(__file__).parents[2] / "examples" / "pipelines" / "navier_stokes.py"
    output = subprocess.run([sys.executable, script, "--device", device], check=True, capture_output=True, text=True)
    printed = {name: float(value) for name, value in map(str.split, output.stdout.splitlines())}
    assert printed["energy"] == pytest.approx(0.124953117517, abs=1e-11)
    assert printed["enstrophy"] == pytest.approx(0.375249930801, abs=1e-9)
