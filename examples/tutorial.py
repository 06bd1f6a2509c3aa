"""The finished program of docs/tutorial-python.md."""

from typing import Any

import numpy as np

import wefft


def fill(block: Any, values: Any) -> None:
    if isinstance(block, np.ndarray):
        block[...] = values
    else:
        block.set(values)


def check(what: str, block: Any, expected: Any) -> None:
    found = block if isinstance(block, np.ndarray) else block.get()
    error = abs(found - expected).max()
    print(f"{what}: the largest error is {error:.1e}")
    assert error < 1e-9


n = 32
field = np.random.default_rng(1).random((n, n, n))
spectrum = np.fft.rfftn(field)

plan = wefft.Plan(wefft.Context(), wefft.Problem((n, n, n), "r2c"))
u = plan.make_input()
fill(u, field)
u_hat = plan.forward(u)
check("forward", u_hat, spectrum)
check("backward", plan.backward(u_hat), field)

context = wefft.Context(4)
plan = wefft.Plan(context, wefft.Problem((n, n, n), "r2c", decomposition="pencil"))
u = plan.make_input()
for rank, block in enumerate(u):
    fill(block, field[plan.input_layout(rank).slices])
u_hat = plan.forward(u)
for rank, block in enumerate(u_hat):
    layout = plan.output_layout(rank)
    check(f"rank {rank} has {layout.box}", block, spectrum[layout.slices])

diffuse = wefft.Operator(
    "out[0] *= std::exp(-time * (at.k[0] * at.k[0] + at.k[1] * at.k[1] + at.k[2] * at.k[2]));", ports=["time"]
)
heat = wefft.Problem((n, n, n), "r2c", decomposition="pencil", pipeline=["forward", diffuse, "backward"])

k = np.fft.fftfreq(n, 1 / n)
k_squared = k[:, None, None] ** 2 + k[:, None] ** 2 + k[: n // 2 + 1] ** 2
diffused = np.fft.irfftn(spectrum * np.exp(-0.01 * k_squared))


def solve_and_check(what: str, solver: wefft.Plan) -> None:
    later = solver.run(u, bindings={"time": 0.01})
    for rank, block in enumerate(later):
        check(f"{what}, rank {rank}", block, diffused[solver.output_layout(rank).slices])


solve_and_check("pipeline", wefft.Plan(context, heat))

tuned = wefft.Plan(context, heat, effort="tune", tuning_budget=2)
wefft.compile_plan("heat.plan", heat, machine=context.machine, choices=tuned.choices)
solve_and_check("plan file", wefft.Plan.load(context, "heat.plan"))
