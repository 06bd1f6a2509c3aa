"""From the arguments of a `PFFT` to its groups of axes and its process grid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from mpi4py import MPI

from ._checks import Shape, axes_of, axis_of, integers, require
from .pencil import Subcomm


def axis_groups(axes: Any, dimensions: int) -> list[Shape]:
    """Returns the axes that are transformed together. The forward transform starts with the last group."""
    groups = [axes_of(group, dimensions) for group in (axes if np.iterable(axes) else [axes])]
    require(groups, "there are no axes to transform; give None for all")
    return groups


def sides_for(
    comm: Any, dimensions: int, first_group: Shape, grid: Sequence[int] | None, slab: Any
) -> Sequence[int] | None:
    """Returns the sides of the grid to make, or None if `comm` is one."""
    has_slab = slab is not False and slab is not None
    ways = isinstance(comm, Subcomm) + (grid is not None) + has_slab
    require(ways <= 1, "give only one of a Subcomm, grid and slab")
    if isinstance(comm, Subcomm):
        require(len(comm) == dimensions, f"the Subcomm has {len(comm)} communicators for {dimensions} axes")
        return None
    if grid is not None:
        sides = integers(grid, "the sides of a grid")
        require(len(sides) <= dimensions, f"the grid {sides} has more sides than there are axes")
        return sides + (1,) * (dimensions - len(sides))
    if has_slab:
        split = (first_group[-1] + 1) % dimensions if slab is True else axis_of(slab, dimensions)
        return [int(axis != split) for axis in range(dimensions)]
    return [int(axis in first_group) for axis in range(dimensions)]


def collapsed(groups: Sequence[Shape], subcomm: Sequence[MPI.Comm]) -> list[Shape]:
    """Joins each group that the input holds whole to the one that is transformed before it."""
    joined = [groups[-1]]
    for group in reversed(groups[:-1]):
        if all(subcomm[axis].size == 1 for axis in group):
            joined[0] = group + joined[0]
        else:
            joined.insert(0, group)
    return joined
