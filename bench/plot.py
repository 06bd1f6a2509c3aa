#!/usr/bin/env python3
"""Draws a chart from the JSON of a benchmark suite.

wefft bench --suite cubes --json > cubes.json
bench/plot.py cubes cubes.json cubes.svg
"""

import argparse
import json
import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

# The chart has its own white card, so that it reads the same on light and dark pages.
INK, FAINT_INK, GRID = "#1f2328", "#59636e", "#e1e4e8"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN = "#0072b2", "#e69f00", "#009e73"
WIDTH, LEFT_MARGIN, HEADER_HEIGHT = 880, 62, 118
PANEL_WIDTH, PANEL_GAP = 368, 62

DECOMPOSITIONS = {"2x4": ("2x4 pencils", BLUE), "8": ("8 slabs", ORANGE), "1": ("one rank", GREEN)}
ERROR_BOUNDS = {"f32": 2e-6, "f64": 5e-15}
CUBE_CASE = re.compile(r"(\d+)x\1x\1 (c2c|r2c) (f32|f64) on (2x4|8|1), (forward|backward)")
ACCURACY_CASE = re.compile(r"\d+x\d+ none,c2c (f32|f64) on 1, generated, forward")

Row = dict[str, object]
Point = tuple[float, float]


class WrongInput(Exception):
    """The file is not what the chart needs."""


class Canvas:
    """An SVG picture with a heading."""

    def __init__(self, height: int, title: str, subtitle: str) -> None:
        self.parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
            ' role="img" font-family="Helvetica, Arial, sans-serif">',
            f"<title>{escape(title)}</title>",
            f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="8" fill="#fff" stroke="{GRID}"/>',
        ]
        self.legend_x = 20.0
        self.text((20, 30), title, size=17, bold=True)
        self.text((20, 50), subtitle, colour=FAINT_INK)

    def text(
        self, at: Point, words: str, anchor: str = "start", size: int = 13, colour: str = INK, bold: bool = False
    ) -> None:
        self.parts.append(
            f'<text x="{at[0]:.1f}" y="{at[1]:.1f}" text-anchor="{anchor}" font-size="{size}" fill="{colour}"'
            f' font-weight="{"bold" if bold else "normal"}">{escape(words)}</text>'
        )

    def line(self, start: Point, end: Point, colour: str, dashed: bool = False) -> None:
        self.parts.append(
            f'<path d="M{start[0]:.1f} {start[1]:.1f}L{end[0]:.1f} {end[1]:.1f}" stroke="{colour}"'
            f' stroke-dasharray="{"6 4" if dashed else "none"}"/>'
        )

    def bar(self, corner: Point, width: float, height: float, colour: str, pale: bool = False) -> None:
        self.parts.append(
            f'<rect x="{corner[0]:.1f}" y="{corner[1]:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"'
            f' fill-opacity="{0.45 if pale else 1}"/>'
        )

    def marker(self, at: Point, colour: str, ring: bool) -> None:
        style = f'r="4" fill="none" stroke="{colour}" stroke-width="1.5"' if ring else f'r="2.6" fill="{colour}"'
        self.parts.append(f'<circle cx="{at[0]:.1f}" cy="{at[1]:.1f}" {style}/>')

    def legend_entry(self, label: str) -> Point:
        """Writes the next label of the legend, and returns the centre of its symbol."""
        x = self.legend_x
        self.text((x + 18, 78), label)
        self.legend_x += 44 + 6.5 * len(label)
        return x + 6, 73.5

    def svg(self) -> str:
        return "\n".join([*self.parts, "</svg>\n"])


@dataclass
class Panel:
    """One plot of a grid that is two wide, whose vertical axis runs from `least` to `most`."""

    canvas: Canvas
    number: int
    height: float
    least: float
    most: float

    @property
    def top(self) -> float:
        return HEADER_HEIGHT + self.number // 2 * (self.height + PANEL_GAP)

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def x(self, share: float) -> float:
        return LEFT_MARGIN + self.number % 2 * (PANEL_WIDTH + PANEL_GAP) + share * PANEL_WIDTH

    def y(self, value: float) -> float:
        return self.bottom - self.height * (value - self.least) / (self.most - self.least)

    def draw_axes(self, title: str, x_ticks: dict[float, str], y_ticks: dict[float, str]) -> None:
        self.canvas.text((self.x(0), self.top - 10), title, bold=True)
        for value, label in y_ticks.items():
            self.canvas.line((self.x(0), self.y(value)), (self.x(1), self.y(value)), GRID)
            self.canvas.text((self.x(0) - 7, self.y(value) + 4), label, "end", 12, FAINT_INK)
        for share, label in x_ticks.items():
            self.canvas.text((self.x(share), self.bottom + 18), label, "middle", 12, FAINT_INK)

    def draw_limit(self, value: float, label: str) -> None:
        self.canvas.line((self.x(0), self.y(value)), (self.x(1), self.y(value)), INK, dashed=True)
        self.canvas.text((self.x(1), self.y(value) - 5), label, "end", 12)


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


def draw_cubes(rows: list[Row]) -> str:
    ratios = {
        (int(size), kind, precision, grid, direction): number(row, "ms") / number(row, "baseline_ms")
        for (size, kind, precision, grid, direction), row in matching(
            rows, CUBE_CASE, "512x512x512 c2c f32 on 2x4, forward"
        )
    }
    # The suite's one small case measures latency, and has no neighbours to stand beside.
    sizes = sorted({key[0] for key in ratios if key[3] != "2x4"} or {key[0] for key in ratios})
    highest = max(1.0, *(ratio for key, ratio in ratios.items() if key[0] in sizes))
    step = 0.25 * math.ceil(highest / 1.5)
    most = highest + 0.6 * step

    canvas = Canvas(
        584,
        "Time relative to undistributed cuFFT (lower is faster)",
        f"All ranks on one {device_of(rows)}, with default choices",
    )
    for label, colour in [*DECOMPOSITIONS.values(), ("forward", FAINT_INK), ("backward", FAINT_INK)]:
        x, y = canvas.legend_entry(label)
        canvas.bar((x - 6, y - 6), 12, 12, colour, pale=label == "backward")

    bars = [(grid, direction) for grid in DECOMPOSITIONS for direction in ("forward", "backward")]
    slot = 1 / (len(sizes) * (len(bars) + 2))
    centres = {size: (index + 0.5) / len(sizes) for index, size in enumerate(sizes)}
    for index, (kind, precision) in enumerate((k, p) for k in ("c2c", "r2c") for p in ERROR_BOUNDS):
        panel = Panel(canvas, index, 185, 0, most)
        panel.draw_axes(
            f"{'c2c' if kind == 'c2c' else 'r2c and c2r'}, {precision}",
            {centre: f"{size}³" for size, centre in centres.items()},
            {tick * step: f"{tick * step:.2f}" for tick in range(int(most / step) + 1)},
        )
        for size, centre in centres.items():
            for place, (grid, direction) in enumerate(bars):
                if ratio := ratios.get((size, kind, precision, grid, direction)):
                    corner = panel.x(centre + (place - len(bars) / 2) * slot), panel.y(ratio)
                    colour = DECOMPOSITIONS[grid][1]
                    canvas.bar(
                        corner, 0.9 * slot * PANEL_WIDTH, panel.bottom - corner[1], colour, direction != "forward"
                    )
        panel.draw_limit(1, "cuFFT")
    return canvas.svg()


def draw_accuracy(rows: list[Row]) -> str:
    cases = matching(rows, ACCURACY_CASE, "16x512 none,c2c f32 on 1, generated, forward")
    device = device_of(rows)
    engines = [("error", "wefft", BLUE), ("baseline_error", "kissfft" if device == "the CPU" else "cuFFT", ORANGE)]
    canvas = Canvas(
        424, "Relative L2 error against a long double transform", f"Forward c2c of random lines, on {device}"
    )
    for key, label, colour in engines:
        canvas.marker(canvas.legend_entry(label), colour, ring=key != "error")

    octaves = max(1, *(math.ceil(math.log2(number(row, "length"))) for _, row in cases))
    for index, (precision, bound) in enumerate(ERROR_BOUNDS.items()):
        # An exact result has no place on a logarithmic axis.
        points = [
            (math.log2(number(row, "length")) / (octaves + 0.5), math.log10(error), colour, key != "error")
            for key, _, colour in reversed(engines)
            for groups, row in cases
            if groups[0] == precision and (error := number(row, key, may_be_zero=True)) > 0
        ]
        exponents = [math.log10(bound), *(point[1] for point in points)]
        least, most = math.floor(min(exponents)), math.ceil(max(exponents))
        panel = Panel(canvas, index, 250, least, most)
        panel.draw_axes(
            precision,
            {octave / (octaves + 0.5): str(2**octave) for octave in range(2 - octaves % 2, octaves + 1, 2)},
            {exponent: f"1e{exponent}" for exponent in range(least, most + 1)},
        )
        canvas.text((panel.x(0.5), panel.bottom + 40), "length", "middle", colour=FAINT_INK)
        panel.draw_limit(math.log10(bound), f"wefft's bound, {bound:.0e}".replace("e-0", "e-"))
        for share, exponent, colour, ring in points:
            canvas.marker((panel.x(share), panel.y(exponent)), colour, ring)
    return canvas.svg()


def main() -> int:
    charts = {"cubes": draw_cubes, "accuracy": draw_accuracy}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=charts)
    parser.add_argument("input", type=Path, help="the suite's JSON")
    parser.add_argument("output", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    try:
        arguments.output.write_text(charts[arguments.suite](read_rows(arguments.input)), encoding="utf-8")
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
