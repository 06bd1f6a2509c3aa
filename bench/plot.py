#!/usr/bin/env python3
"""Draws a chart from the JSON of a benchmark suite, with matplotlib.

wefft bench --suite shapes --json > shapes.json
bench/plot.py shapes shapes.json shapes.svg
"""

import argparse
import itertools
import json
import math
import re
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#e69f00", "#009e73", "#59636e"
STYLE = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "grid.color": "#e1e4e8",
    "legend.frameon": False,
    "text.parse_math": False,
    # Text stays text, which keeps an SVG file small. A fixed salt gives its elements the same names in every run.
    "svg.fonttype": "none",
    "svg.hashsalt": "wefft",
}
LIMIT_LINE = {"color": "black", "linestyle": "--", "linewidth": 0.8}
OPACITIES = {"forward": 1, "backward": 0.45}

DECOMPOSITIONS = {"2x4": ("2x4 pencils", BLUE), "8": ("8 slabs", ORANGE), "1": ("one rank", GREEN)}
ERROR_BOUNDS = {"f32": 2e-6, "f64": 5e-15}
CUBE_CASE = re.compile(r"(\d+)x\1x\1 (c2c|r2c) (f32|f64) on (2x4|8|1), (forward|backward)")
SHAPE_CASE = re.compile(r"([a-z]+): .*, (forward|backward)")
ACCURACY_CASE = re.compile(r"\d+x\d+ none,c2c (f32|f64) on 1, generated, forward")

Row = dict[str, object]


class WrongInput(Exception):
    """The file is not what the chart needs."""


def read_rows(path: Path) -> list[Row]:
    try:
        rows = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise WrongInput(f"it is not JSON ({error})") from error
    if not isinstance(rows, list) or not all(isinstance(row, dict) and "case" in row for row in rows):
        raise WrongInput("it is not a list of rows that each have a 'case'")
    return rows


def number(row: Row, key: str, may_be_zero: bool = False) -> float:
    value = row.get(key)
    if not isinstance(value, int | float) or not 0 <= value < math.inf or (value == 0 and not may_be_zero):
        raise WrongInput(f"the row '{row['case']}' has no positive number for '{key}'")
    return float(value)


def matching(rows: list[Row], case: re.Pattern[str], example: str) -> list[tuple[Sequence[str], Row]]:
    """The rows whose names fit the pattern, each after the pattern's groups."""
    found: list[tuple[Sequence[str], Row]] = [
        (match.groups(), row) for row in rows if (match := case.fullmatch(str(row["case"])))
    ]
    if not found:
        raise WrongInput(f"it has no case like '{example}'")
    return found


def device_of(rows: list[Row]) -> str:
    devices = {str(row.get("device", "")) for row in rows}
    if len(devices) != 1 or "" in devices:
        raise WrongInput("its rows must all name the same 'device'")
    return devices.pop()


def new_figure(height: float, title: str, subtitle: str) -> Figure:
    """Returns a figure with a heading, and room below that for a legend. The height is in inches."""
    figure = Figure(figsize=(9, height))
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.55 / height, top=1 - 1.3 / height, hspace=0.35)
    figure.text(0.02, 1 - 0.3 / height, title, size=13, weight="bold")
    figure.text(0.02, 1 - 0.55 / height, subtitle, color=GREY)
    return figure


def add_legend(figure: Figure, handles: Sequence[object]) -> None:
    corner = (0.01, 1 - 0.6 / figure.get_figheight())
    figure.legend(handles=handles, loc="upper left", bbox_to_anchor=corner, ncols=len(handles))


def draw_cubes(rows: list[Row]) -> Figure:
    cases = matching(rows, CUBE_CASE, "512x512x512 c2c f32 on 2x4, forward")
    ratios = {(int(size), *rest): number(row, "ms") / number(row, "baseline_ms") for (size, *rest), row in cases}
    # The suite's one small case measures latency, and has no neighbours to stand beside.
    sizes = sorted({int(size) for (size, _, _, grid, _), _ in cases if grid != "2x4"} or {int(cases[0][0][0])})

    figure = new_figure(
        6,
        "Time relative to undistributed cuFFT (lower is faster)",
        f"All ranks on one {device_of(rows)}, with default choices",
    )
    bars = list(itertools.product(DECOMPOSITIONS, OPACITIES))
    slot = 1 / (len(bars) + 2)
    panels = figure.subplots(2, 2, sharey=True).flat
    for panel, (kind, precision) in zip(panels, itertools.product(("c2c", "r2c"), ERROR_BOUNDS), strict=True):
        for (centre, size), (place, (grid, direction)) in itertools.product(enumerate(sizes), enumerate(bars)):
            if ratio := ratios.get((size, kind, precision, grid, direction)):
                x = centre + (place - (len(bars) - 1) / 2) * slot
                panel.bar(x, ratio, 0.9 * slot, color=DECOMPOSITIONS[grid][1], alpha=OPACITIES[direction])
        limit = panel.axhline(1, label="cuFFT", **LIMIT_LINE)
        panel.set_title(f"{'c2c' if kind == 'c2c' else 'r2c and c2r'}, {precision}")
        panel.set_xticks(range(len(sizes)), [f"{size}³" for size in sizes])
        panel.margins(y=0.1)
    colours = [Patch(color=colour, label=label) for label, colour in DECOMPOSITIONS.values()]
    shades = [Patch(facecolor=GREY, alpha=opacity, label=direction) for direction, opacity in OPACITIES.items()]
    add_legend(figure, [*colours, *shades, limit])
    return figure


def draw_shapes(rows: list[Row]) -> Figure:
    ratios: dict[str, dict[str, list[float]]] = {}
    for (group, direction), row in matching(rows, SHAPE_CASE, "cubes: 256x256x256 c2c f32 on 1, forward"):
        ratios.setdefault(group, {}).setdefault(direction, []).append(number(row, "ms") / number(row, "baseline_ms"))

    figure = new_figure(
        4.4,
        "Time relative to undistributed cuFFT (lower is faster)",
        f"On one {device_of(rows)}, with default choices. Bars are geometric means, and dots are problems",
    )
    panel = figure.subplots()
    for centre, by_direction in enumerate(ratios.values()):
        for direction, values in by_direction.items():
            x = centre + (-0.19 if direction == "forward" else 0.19)
            panel.bar(x, statistics.geometric_mean(values), 0.35, color=BLUE, alpha=OPACITIES[direction])
            panel.plot([x] * len(values), values, "o", color=ORANGE, markersize=3.5)
    panel.set_xticks(range(len(ratios)), list(ratios))
    shades = [Patch(facecolor=BLUE, alpha=opacity, label=direction) for direction, opacity in OPACITIES.items()]
    add_legend(figure, [*shades, panel.axhline(1, label="cuFFT", **LIMIT_LINE)])
    return figure


def draw_accuracy(rows: list[Row]) -> Figure:
    cases = matching(rows, ACCURACY_CASE, "16x512 none,c2c f32 on 1, generated, forward")
    device = device_of(rows)
    library = "kissfft" if device == "the CPU" else "cuFFT"
    markers = {
        "baseline_error": {"label": library, "color": ORANGE, "markersize": 6, "fillstyle": "none"},
        "error": {"label": "wefft", "color": BLUE, "markersize": 3},
    }
    figure = new_figure(
        4.4, "Relative L2 error against a long double transform", f"Forward c2c of random lines, on {device}"
    )
    for panel, (precision, bound) in zip(figure.subplots(1, 2), ERROR_BOUNDS.items(), strict=True):
        panel.set_xscale("log", base=2)
        panel.set(title=precision, xlabel="length", yscale="log")
        for key, marker in markers.items():
            # An exact result has no place on a logarithmic axis.
            shown = [row for groups, row in cases if groups[0] == precision and number(row, key, may_be_zero=True) > 0]
            panel.plot([number(row, "length") for row in shown], [number(row, key) for row in shown], "o", **marker)
        panel.axhline(bound, label="wefft's bound", **LIMIT_LINE)
        panel.xaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_major_formatter("{x:.0e}")
        panel.minorticks_off()
    add_legend(figure, panel.get_lines())
    return figure


def main() -> int:
    charts = {"shapes": draw_shapes, "cubes": draw_cubes, "accuracy": draw_accuracy}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=charts)
    parser.add_argument("input", type=Path, help="the suite's JSON")
    parser.add_argument("output", type=Path, help="the .svg or .png file to write")
    arguments = parser.parse_args()
    if arguments.output.suffix not in (".svg", ".png"):
        parser.error(f"the output is {arguments.output}; its name must end with .svg or .png")
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(STYLE)
    try:
        # Without a date, the same rows give the same bytes.
        charts[arguments.suite](read_rows(arguments.input)).savefig(arguments.output, metadata={"Date": None})
    except WrongInput as error:
        remedy = f"make it with 'wefft bench --suite {arguments.suite} --json'"
        print(f"plot.py: cannot draw {arguments.input}: {error}; {remedy}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"plot.py: {error.filename}: {error.strerror}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
