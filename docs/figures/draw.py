#!/usr/bin/env python3
"""Draws the diagrams of concepts.md and architecture.md, with matplotlib.

docs/figures/draw.py docs/figures
"""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

# Light shades of Okabe and Ito's colours, on which black text stays readable.
RANK_COLOURS = ("#8cc0dc", "#f4d48c", "#8cd3c0", "#e8c3d7")
INK, GREY, PAPER = "#1f2328", "#59636e", "#eef1f4"
STYLE = {"font.sans-serif": ["DejaVu Sans", "Arial"], "svg.fonttype": "none", "svg.hashsalt": "wefft"}

Point = tuple[float, float]


def canvas(height: float) -> Axes:
    """Returns axes whose unit is an inch."""
    axes = Figure(figsize=(9, height)).add_axes((0, 0, 1, 1), xlim=(0, 9), ylim=(0, height))
    axes.axis("off")
    return axes


def label(axes: Axes, at: Point, text: str, colour: str = INK, weight: str = "normal") -> None:
    axes.text(*at, text, ha="center", va="center", color=colour, weight=weight)


def box(axes: Axes, centre: Point, size: Point, text: str, colour: str = PAPER) -> None:
    corner = (centre[0] - size[0] / 2, centre[1] - size[1] / 2)
    axes.add_patch(Rectangle(corner, *size, facecolor=colour, edgecolor=GREY))
    label(axes, centre, text)


def arrow(axes: Axes, start: Point, end: Point, text: str = "", heads: str = "-|>", dashed: bool = False) -> None:
    line = {"arrowstyle": heads, "color": INK, "linestyle": "--" if dashed else "-", "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=line)
    axes.text((start[0] + end[0]) / 2, start[1] + 0.08, text, ha="center", va="bottom", color=INK)


def cube(axes: Axes, corner: Point, grid: Point, title: str) -> None:
    """Draws an array that is split over a process grid. Axis 0 points down, axis 1 right and axis 2 back."""
    side, depth, (rows, columns) = 1.5, 0.45, map(int, grid)
    width, height = side / columns, side / rows
    for row, column in itertools.product(range(rows), range(columns)):
        rank = row * columns + column
        left, top = corner[0] + column * width, corner[1] + side - row * height
        right, bottom = left + width, top - height
        faces = [[(left, bottom), (right, bottom), (right, top), (left, top)]]
        if row == 0:
            faces.append([(left, top), (right, top), (right + depth, top + depth), (left + depth, top + depth)])
        if column == columns - 1:
            faces.append([(right, bottom), (right + depth, bottom + depth), (right + depth, top + depth), (right, top)])
        for face in faces:
            axes.add_patch(Polygon(face, facecolor=RANK_COLOURS[rank], edgecolor=GREY))
        label(axes, (left + width / 2, top - height / 2), f"rank {rank}" if columns < 4 else str(rank))
    label(axes, (corner[0] + (side + depth) / 2, corner[1] + side + depth + 0.22), title, weight="bold")


def name_axes(axes: Axes, corner: Point) -> None:
    axes.text(corner[0] - 0.15, corner[1] + 0.75, "axis 0", rotation=90, ha="center", va="center", color=GREY)
    label(axes, (corner[0] + 0.75, corner[1] - 0.15), "axis 1", GREY)
    axes.text(corner[0] + 1.85, corner[1] + 0.12, "axis 2", rotation=45, ha="center", va="center", color=GREY)


def splits() -> Axes:
    axes = canvas(2.8)
    for place, (grid, title) in enumerate({(1, 1): "One rank", (4, 1): "4 slabs", (2, 2): "2x2 pencils"}.items()):
        cube(axes, (0.6 + 2.9 * place, 0.35), grid, title)
        name_axes(axes, (0.6 + 2.9 * place, 0.35))
    return axes


def exchange() -> Axes:
    axes = canvas(3.1)
    for left, grid, title, work in (1.4, (4, 1), "Input", "axes 1 and 2"), (5.7, (1, 4), "Output", "axis 0"):
        cube(axes, (left, 0.65), grid, title)
        name_axes(axes, (left, 0.65))
        label(axes, (left + 0.9, 0.2), f"Each rank transforms {work}")
    arrow(axes, (3.7, 1.5), (5.2, 1.5), "exchange")
    return axes


def peers() -> Axes:
    axes = canvas(1.8)
    for node, middle in enumerate((2, 7)):
        box(axes, (middle, 0.9), (3.6, 1.5), "")
        label(axes, (middle, 1.42), f"Node {node}: two peers", weight="bold")
        for rank, x in enumerate((middle - 1.15, middle + 1.15), 2 * node):
            box(axes, (x, 0.75), (1, 0.8), f"GPU of\nrank {rank}", RANK_COLOURS[rank])
        arrow(axes, (middle - 0.65, 0.75), (middle + 0.65, 0.75), "direct stores", "<|-|>")
    arrow(axes, (3.8, 0.75), (5.2, 0.75), "messages", "<|-|>", dashed=True)
    return axes


def chain(axes: Axes, height: float, title: str, arrays: Sequence[str], steps: Sequence[str]) -> None:
    axes.text(0.15, height + 0.62, title, weight="bold", color=INK)
    centres = [0.55 + 7.9 * place / len(steps) for place in range(len(arrays))]
    for x, name in zip(centres, arrays, strict=True):
        box(axes, (x, height), (0.8, 0.5), name, RANK_COLOURS[0] if name in ("input", "output") else RANK_COLOURS[1])
    for (start, end), step in zip(itertools.pairwise(centres), steps, strict=True):
        arrow(axes, (start + 0.4, height), (end - 0.4, height), step, dashed=step == "send")


def sweeps() -> Axes:
    axes = canvas(2.7)
    steps = ["FFT of\naxis 1", "pack", "send", "unpack", "FFT of\naxis 0"]
    chain(axes, 1.8, "Step by step: four sweeps and a message", ["input", *["scratch"] * 4, "output"], steps)
    steps = ["FFT of axis 1, stored into the peers", "FFT of axis 0"]
    chain(axes, 0.4, "wefft, between peers: two sweeps", ["input", "scratch", "output"], steps)
    return axes


def phases() -> Axes:
    axes = canvas(2.3)
    stations = {
        0.7: "Problem,\nMachine,\nChoices",
        2.8: "Schedule\nof all ranks,\nrewritten by\nthe passes",
        4.9: "Program of\none rank,\nverified",
        8.3: "One CUDA\ngraph",
    }
    for x, text in stations.items():
        box(axes, (x, 1.65), (1.2, 0.95), text)
    for (start, end), text in zip(itertools.pairwise(stations), ("lower", "emit", "runtime"), strict=True):
        arrow(axes, (start + 0.6, 1.65), (end - 0.6, 1.65), text)
    box(axes, (6.75, 0.45), (1.7, 0.6), "CUDA source,\ncompiled by NVRTC")
    axes.plot([4.9, 4.9], [1.175, 0.45], [7.6, 8.3], [0.45, 0.45], color=INK, linewidth=1)
    arrow(axes, (4.9, 0.45), (5.9, 0.45), "codegen")
    arrow(axes, (8.3, 0.45), (8.3, 1.175))
    return axes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where to write the SVG files")
    folder = parser.parse_args().folder
    matplotlib.rcParams.update(STYLE)
    for draw in (splits, exchange, peers, sweeps, phases):
        # Without a date, the same drawing gives the same bytes.
        draw().figure.savefig(folder / f"{draw.__name__}.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
