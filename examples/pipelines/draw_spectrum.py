#!/usr/bin/env python3
"""Plots the file that `navier_stokes --spectrum` writes: draw_spectrum.py spectrum.txt picture.png"""

import sys

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray


def draw(spectrum: NDArray[np.float64], path: str) -> None:
    """`spectrum` has the energy in each shell of |k|, from 0 on."""
    k = np.arange(2, len(spectrum))
    figure = Figure((5.6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.loglog(k, spectrum[k], label="energy in the shell")
    axes.loglog(k, 2 * spectrum[2] * (k / 2) ** (-5 / 3), "--", color="gray", label="slope -5/3")
    axes.set(xlabel="wavenumber |k|", ylabel="E(k)")
    axes.legend()
    figure.savefig(path)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(np.loadtxt(sys.argv[1]), sys.argv[2])
