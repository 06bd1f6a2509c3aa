#!/usr/bin/env python3
"""Draws the slice that navier_stokes writes, as a PNG. These commands make docs/figures/taylor-green.png:

build/bin/navier_stokes --points 192 --steps 800 --slice slice.txt
examples/pipelines/draw_slice.py slice.txt docs/figures/taylor-green.png
"""

import argparse
import struct
import zlib
from pathlib import Path

import numpy as np

SIDE = 640
# From no vorticity to the most, with rising lightness.
COLOURS = [(8, 10, 34), (38, 38, 112), (128, 44, 132), (218, 76, 84), (250, 164, 58), (255, 250, 214)]


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(levels: list[list[int]]) -> bytes:
    stops = np.linspace(0, 255, len(COLOURS))
    palette = np.stack([np.interp(range(256), stops, channel) for channel in zip(*COLOURS, strict=True)], axis=1)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", len(levels[0]), len(levels), 8, 3, 0, 0, 0))
        + chunk(b"PLTE", bytes(palette.round().astype(np.uint8).tobytes()))
        + chunk(b"IDAT", zlib.compress(b"".join(bytes([0, *row]) for row in levels), 9))
        + chunk(b"IEND", b"")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("slice", type=Path)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()

    # A magnitude has kinks at its zeros and its square has none, so the square is what a Fourier series interpolates.
    squares = np.loadtxt(arguments.slice) ** 2
    n = len(squares)
    waves = np.exp(2j * np.pi * np.outer(np.arange(SIDE) / SIDE, np.fft.fftfreq(n, 1 / n)))
    fine = np.sqrt((waves @ np.fft.fft2(squares) @ waves.T).real.clip(0))
    arguments.picture.write_bytes(png((255 * fine.T / fine.max()).round().astype(int).tolist()))


if __name__ == "__main__":
    main()
