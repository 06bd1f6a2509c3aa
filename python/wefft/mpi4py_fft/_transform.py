"""The `forward` and `backward` of a transform."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import Unsupported
from .._libraries import refuse_derivatives
from ._arrays import assign, library_of
from ._checks import BadArgument, Shape
from ._own_array import OwnArray
from ._plan_step import PlanStep
from ._step import BACKWARD, FORWARD, Step
from .pencil import Pencil


class Route:
    """The steps from an input to an output. `arrays` are mpi4py-fft's: those of both ends, and those between them."""

    def __init__(self, arrays: Sequence[OwnArray], steps: Sequence[Step], takes_keywords: bool) -> None:
        #: The input array and the output array. The teams of the plans beside them have the same order.
        self.ends = (arrays[0], arrays[-1])
        self.teams = [step.team if isinstance(step, PlanStep) else None for step in (steps[0], steps[-1])]
        self.between = arrays[1:-1]
        self.steps = (list(steps), list(reversed(steps)))
        self.takes_keywords = takes_keywords

    def release(self) -> None:
        self.steps = ([], [])
        for end in self.ends:
            end.leave_device()


def _can_fill(source: Shape, target: Shape) -> bool:
    beyond = source[: max(len(source) - len(target), 0)]
    pairs = zip(reversed(source), reversed(target), strict=False)
    return all(length == 1 for length in beyond) and all(length in (1, room) for length, room in pairs)


class SerialTransform:
    """One direction of a transform."""

    def __init__(self, route: Route, direction: int) -> None:
        self._route = route
        self._direction = direction

    @property
    def input_array(self) -> Any:
        """What a call without an input reads. It is the other direction's `output_array`."""
        return self._route.ends[self._direction].get()

    @property
    def output_array(self) -> Any:
        """What a call without an output writes, and returns."""
        return self._route.ends[BACKWARD - self._direction].get()

    def __call__(self, input_array: Any = None, output_array: Any = None, **kw: Any) -> Any:
        """Transforms `input_array`, which it keeps, and returns `output_array`.

        By default `normalize` is set only for the forward transform. Other keywords go to your `transforms`.
        """
        route, direction, other = self._route, self._direction, BACKWARD - self._direction
        steps = route.steps[direction]
        if not steps:
            raise BadArgument("the transform has been destroyed")
        normalize = bool(kw.pop("normalize", direction == FORWARD))
        # FFTW's plans take this keyword, which changes nothing where they work on their own arrays.
        if kw and kw.keys() - {"implicit"} and not route.takes_keywords:
            raise BadArgument(f"wefft's own transforms take only the keyword normalize, and not {', '.join(kw)}")
        given = self.input_array if input_array is None else input_array
        wanted = self.output_array if output_array is None else output_array
        self._check(given, wanted)
        route.ends[direction].check_input(given)
        source = route.ends[direction].in_place_of(given, route.teams[direction])
        if source is not given:
            assign(source, given)
        target = route.ends[other].in_place_of(wanted, route.teams[other])
        for array in route.between:
            if array.has_values:
                array.lose()
        for step in steps[:-1]:
            source = step.run(direction, source, None, normalize, **kw)
        steps[-1].run(direction, source, target, normalize, **kw)
        if target is not wanted:
            team = route.teams[other]
            (assign if team is None else team.deliver)(wanted, target)
        return wanted

    def _check(self, source: Any, target: Any) -> None:
        ends = self._route.ends
        read, written = ends[self._direction].form.shape, ends[BACKWARD - self._direction].form.shape
        library_of(target, "the output")
        refuse_derivatives(source, "the input")
        # mpi4py-fft assigns to and from its own arrays, which broadcasts.
        if getattr(source, "shape", None) != read and not _can_fill(np.shape(source), read):
            raise BadArgument(f"the input has the shape {np.shape(source)}, and this process's is {read}")
        if target.shape != written and not _can_fill(written, target.shape):
            raise BadArgument(f"the output has the shape {target.shape}, and this process's is {written}")


class Transform(SerialTransform):
    """One direction of a `PFFT`, which makes it. Calls are collective."""

    def __init__(self, route: Route, direction: int, pencils: Sequence[Pencil]) -> None:
        if not isinstance(route, Route):
            raise Unsupported("wefft fuses a transform's stages, so only a PFFT makes a Transform; use its forward")
        super().__init__(route, direction)
        self.input_pencil = pencils[direction]
        self.output_pencil = pencils[BACKWARD - direction]
