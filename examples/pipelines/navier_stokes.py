#!/usr/bin/env python3
"""The Taylor-Green vortex, as navier_stokes.cpp solves it: a whole Runge-Kutta step is one call."""

import argparse
import math
from typing import Any

import numpy as np

import wefft
from wefft import Operator, Port

HELPERS = """
using Vector = std::array<Complex, 3>;
template <class A, class B> auto cross(const A* a, const B* b) {
  return std::array<B, 3>{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
std::array<Complex, 6> with_curl(const std::array<double, 3>& k, const Vector& u) {
  const Vector w = cross(k.data(), u.data());
  return {u[0], u[1], u[2], Complex(0, 1) * w[0], Complex(0, 1) * w[1], Complex(0, 1) * w[2]};
}
Vector moved(const Vector& u, double dt, const Vector& slope) {
  return {u[0] + dt * slope[0], u[1] + dt * slope[1], u[2] + dt * slope[2]};
}
double squared(const std::array<double, 3>& k) { return k[0] * k[0] + k[1] * k[1] + k[2] * k[2]; }
"""
TAYLOR_GREEN = """
const double h = 2 * std::numbers::pi / at.shape[0], x = h * at.index[0], y = h * at.index[1], z = h * at.index[2];
out = {std::sin(x) * std::cos(y) * std::cos(z), -std::cos(x) * std::sin(y) * std::cos(z), 0};
"""
# It takes away the pressure's gradient, which is the part along k, and adds the viscous term.
PROJECT = """
const double k2 = squared(at.k);
const Complex along_k = k2 > 0 ? (at.k[0] * in[0] + at.k[1] * in[1] + at.k[2] * in[2]) / k2 : Complex();
for (int c = 0; c < 3; ++c) out[c] -= at.k[c] * along_k + viscosity * k2 * trial[c];
"""
MEASURE = """
const auto both = with_curl(at.k, in);
for (int c = 0; c < 6; ++c) means[c / 3] += at.weight * std::norm(both[c]) / 2;
spectrum = {std::lround(std::sqrt(squared(at.k))), means[0]};
"""


def operator(name: str, inputs: int, outputs: int, body: str, *ports: Port | str) -> Operator:
    return Operator(body, name=name, inputs=inputs, outputs=outputs, ports=ports, declarations=HELPERS)


def step_stages() -> list[Any]:
    u, trial, next_u = (Port(name, "state", type="complex", count=3) for name in ("u", "trial", "next"))
    read_u, read_trial, read_next = (Port(name, "field", type="complex", count=3) for name in ("u", "trial", "next"))
    # No point may move further than `reach` in a step.
    dt = "const double dt = std::fmin(longest, reach / speed);"
    limits = [Port("speed", "device_value"), Port("longest"), Port("reach")]
    find_speed = "speed.raise(std::abs(in[0]) + std::abs(in[1]) + std::abs(in[2]));"
    slope = [
        operator("cross_with_curl", 6, 3, "out = cross(&in[0], &in[3]);"),
        "forward",
        operator("project", 3, 3, PROJECT, read_trial, "viscosity"),
    ]
    stages = [
        operator("start", 0, 6, "out = with_curl(at.k, trial = next = u);", read_u, trial, next_u),
        "backward",
        operator("find_speed", 6, 6, find_speed, Port("speed", "max")),
        *slope,
    ]
    for weight, share in ((6, 2), (3, 2), (3, 1)):
        advance = f"""{dt} next = moved(next, dt / {weight}, in);
            out = with_curl(at.k, trial = moved(u, dt / {share}, in));"""
        stages += [operator("advance", 3, 6, advance, read_u, trial, next_u, *limits), "backward", *slope]
    finish = f"{dt} u = moved(next, dt / 6, in); time.raise(earlier + dt);"
    clock = Port("earlier", "device_value"), Port("time", "max")
    return [*stages, operator("finish", 3, 0, finish, u, read_next, *limits, *clock)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"points": 32, "steps": 10, "dt": 0.01, "cfl": 0.5, "viscosity": 0.000625, "device": "auto"}
    for flag, default in defaults.items():
        parser.add_argument(f"--{flag}", type=type(default), default=default)
    parser.add_argument("--plot", metavar="FILE", help="draw the energy spectrum, with matplotlib")
    flags = parser.parse_args()
    n, context = flags.points, wefft.Context(1, flags.device)

    def plan_of(*stages: Any) -> wefft.Plan:
        return wefft.Plan(context, wefft.Problem((n, n, n), "r2c", norm="forward", pad=1.5, pipeline=stages))

    step = plan_of(*step_stages())
    arrays = {port.name: step.make_array(port.name) for port in step.ports if port.role != "parameter"}
    arrays["time"][...] = 0
    plan_of(operator("taylor_green", 0, 3, TAYLOR_GREEN), "forward").run(None, arrays["u"])
    numbers = {"viscosity": flags.viscosity, "longest": flags.dt, "reach": flags.cfl * 2 * math.pi / n}
    for _ in range(flags.steps):
        arrays["earlier"], arrays["time"] = arrays["time"], arrays["earlier"]
        step.run(bindings=arrays | numbers)

    sums = Port("means", "sum", count=2), Port("spectrum", "sum", length=(n + 1) // 2)
    statistics = plan_of(Operator(MEASURE, inputs=3, outputs=0, ports=sums, declarations=HELPERS, space="spectral"))
    means, spectrum = (statistics.make_array(port.name) for port in sums)
    statistics.run(arrays["u"], bindings={"means": means, "spectrum": spectrum})
    print(f"time {float(arrays['time'][0]):g}\nenergy {float(means[0]):.14f}\nenstrophy {float(means[1]):.14f}")
    if flags.plot:
        from draw_spectrum import draw

        draw(np.array(spectrum.tolist()), flags.plot)


if __name__ == "__main__":
    main()
