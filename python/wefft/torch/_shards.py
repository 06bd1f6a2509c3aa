"""A `DTensor`'s local part, and the ranks that share its transforms."""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._errors import Unsupported
from .._linear.maps import LinearMap, Shape, chunk_of
from .._options import FORWARD
from ._contexts import team_of
from ._local_parts import FromLocal, ToLocal
from ._operation import apply


def is_sharded(x: Tensor) -> bool:
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and isinstance(x, module.DTensor)


class Shards(NamedTuple):
    local: Tensor
    shape: Shape
    mesh: Any = None
    #: For each side of the mesh, the axis that it splits, counted from the end; or None if it replicates.
    splits: tuple[int | None, ...] = ()

    @staticmethod
    def of(x: Tensor) -> Shards:
        shape = tuple(map(int, x.shape))
        if not is_sharded(x):
            return Shards(x, shape)
        classes = torch.distributed.tensor
        if any(type(placement) not in (classes.Shard, classes.Replicate) for placement in x.placements):
            raise Unsupported(f"the tensor's placements are {x.placements}; redistribute it to Shard and Replicate")
        if x.device_mesh.get_coordinate() is None:
            raise Unsupported("this process is not in the tensor's mesh; call wefft only on those that are")
        splits = tuple(one.dim % x.ndim - x.ndim if one.is_shard() else None for one in x.placements)
        return Shards(ToLocal.apply(x), shape, x.device_mesh, splits)

    def tensor(self) -> Tensor:
        if self.mesh is None:
            return self.local
        classes = torch.distributed.tensor
        placements = [
            classes.Replicate() if axis is None else classes.Shard(axis % len(self.shape)) for axis in self.splits
        ]
        return FromLocal.apply(self.local, self.mesh, placements, self.shape)

    def slices(self) -> tuple[slice, ...]:
        """Returns the index of the local part in the whole."""
        sides = enumerate(self.splits)
        cuts = [
            (axis, self.mesh.size(side), self.mesh.get_coordinate()[side]) for side, axis in sides if axis is not None
        ]
        return tuple(slice(start, start + extent) for start, extent in zip(*chunk_of(self.shape, cuts), strict=True))

    def resized(self, shape: Shape) -> Shards:
        local = self.local
        for axis in range(-len(shape), 0):
            more = shape[axis] - self.shape[axis]
            if more != 0 and axis in self.splits:
                raise Unsupported(
                    f"axis {axis % len(shape)} is sharded, and would change from {self.shape[axis]} points to "
                    f"{shape[axis]}; only an axis that is whole can be cut or padded"
                )
            if more != 0:
                local = torch.nn.functional.pad(local, (0, 0) * (-axis - 1) + (0, more))
        return self._replace(local=local, shape=shape)

    def mapped(self, linear: LinearMap) -> Shards:
        text, result = self.planned(linear)
        return result._replace(local=apply(self.local, text))

    def planned(self, linear: LinearMap) -> tuple[str, Shards]:
        """Returns the text of this rank's map, and how its result is shared.

        Going forward, each transformed axis hands its split to the next, and the last to the first.
        """
        axes = [axis for axis in range(-len(linear.kinds), 0) if linear.kinds[axis] != "none"]
        turn = 1 if linear.direction == FORWARD else -1
        following = {axis: axes[(place + turn) % len(axes)] for place, axis in enumerate(axes)}
        sides = {side: axis for side, axis in enumerate(self.splits) if axis is not None and axis in following}
        splits = tuple(following[sides[side]] if side in sides else axis for side, axis in enumerate(self.splits))
        shape = linear.whole_shape(1 - linear.direction, self.shape)
        if sides:
            grid = tuple(self.mesh.size(side) for side in sides)
            places = [self.mesh.get_coordinate()[side] for side in sides]
            real, spectrum = (tuple(sides.values()), tuple(following[axis] for axis in sides.values()))[::turn]
            linear = linear._replace(
                grid=grid,
                real_splits=real,
                spectrum_splits=spectrum,
                rank=sum(place * math.prod(grid[side + 1 :]) for side, place in enumerate(places)),
                team=team_of([self.mesh.get_group(side) for side in sides]),
            )
        return linear.text(), self._replace(shape=shape, splits=splits)
