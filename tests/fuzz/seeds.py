#!/usr/bin/env python3
"""Writes good inputs for a fuzz target to start from: seeds.py TARGET FOLDER."""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

STORED_PLAN = Path(__file__).parents[1] / "plan_files" / "version-1.plan"
BLOCK = {"box": {"lower": [0, 0], "extent": [8, 3]}, "strides": [1, 16], "batch_stride": 64}
OPERATOR = {"name": "scale", "body": ["x *= s;"], "ports": ["k", {"name": "s", "role": "parameter", "value": 0.5}]}
PROBLEMS = [
    {"shape": "8x6", "kind": "dct2,r2c", "decomposition": "2x1", "pad": 1.5, "whole_axis": 0},
    {"shape": [8, 6], "input": {"blocks": [BLOCK, {}], "order": "fortran", "ghosts": 1}, "output": {"order": [1, 0]}},
    {"shape": [8, 8, 8], "sphere": {"lattice": [[9, 0, 0], [0, 9, 0], [0, 0, 9]], "cutoff": 2, "k_point": [0, 0, 0.5]}},
    {"shape": [8, 8, 8], "sphere": {"wave_vectors": [[[0, 0, 0], [0, 0, 1]], [[1, -1, 0]]]}},
    {"shape": [8, 6], "halo": {"periodic": [True, False], "corners": False, "widths": 1}},
    {"shape": [8], "pipeline": ["forward", OPERATOR, "backward"]},
]
MACHINES = [
    {"ranks": 4, "ranks_per_node": 2, "nccl": False, "launch_us": 2.5, "efficiency": {"peer": 0.8}},
    {"node_of_rank": [0, 0, 1], "peer_group_of_rank": [0, 1, 2], "arch": "sm_90", "peer_gb_per_s": 300},
]


def npy_header() -> Iterator[bytes]:
    for version, length_format in [(1, "<H"), (2, "<I"), (3, "<I")]:
        for dtype in ["<f4", ">c16", "|b1", "<i8", "<U2", [("x", "<f4")]]:
            for shape in [(), (3,), (2, 0), (2, 1, 3)]:
                text = f"{ {'descr': dtype, 'fortran_order': version == 2, 'shape': shape} }\n".encode()
                yield b"\x93NUMPY" + bytes([version, 0]) + struct.pack(length_format, len(text)) + text + bytes(96)


def plan_file() -> Iterator[bytes]:
    """The target fills in the sizes and the checksum. Short kernels keep the mutations in the header."""
    stored = STORED_PLAN.read_bytes()
    (size,) = struct.unpack_from("<I", stored, 12)
    header = json.loads(stored[24 : 24 + size])
    header["kernels"] = [{**header["kernels"][0], "bytes": 4}]
    del header["targets"][1:]
    for change in [{}, *({"problem": one} for one in PROBLEMS), *({"machine": one} for one in MACHINES)]:
        yield stored[:12] + bytes(12) + json.dumps(header | change, separators=(",", ":")).encode() + b"\0ELF"


def short_forms() -> Iterator[bytes]:
    yield from b"64x48x32 c2c,none,r2c pencil 1.5,1.5,1e0 2,0,1 fortran 2GiB 1.5GB true,0 9223372036854775807".split()


if __name__ == "__main__":
    target, folder = sys.argv[1:]
    seeds = {"npy_header": npy_header, "plan_file": plan_file, "short_forms": short_forms}[target]
    for index, seed in enumerate(seeds()):
        Path(folder, f"seed-{index}").write_bytes(seed)
