"""The `forward` and `backward` of a transform."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import Unsupported
from ._arrays import Form, assign, library_of
from ._checks import BadArgument, Shape
from ._step import BACKWARD, FORWARD, Step
from .pencil import Pencil


class Route:
    """The steps from an input to an output, and the two arrays that calls take by default."""

    def __init__(self, library: Any, forms: tuple[Form, Form], steps: Sequence[Step], takes_keywords: bool) -> None:
        self.forms = forms
        self.steps = (list(steps), list(reversed(steps)))
        self.takes_keywords = takes_keywords
        self.library = library
        #: By side. Callers who bring their own arrays never pay for these.
        self.arrays: dict[int, Any] = {}
        self.has_run = False

    def array(self, side: int) -> Any:
        if side not in self.arrays:
            self.arrays[side] = self.library.zeros(*self.forms[side])
        return self.arrays[side]

    def in_place_of(self, given: Any, side: int) -> Any:
        """Returns the side's own array if the script holds it, and so expects it filled. Otherwise it is freed."""
        if side in self.arrays:
            own = weakref.ref(self.arrays.pop(side))()
            if own is not None:
                self.arrays[side] = own
        return self.arrays.get(side, given)

    def release(self) -> None:
        self.steps = ([], [])
        self.arrays.clear()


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
        return self._route.array(self._direction)

    @property
    def output_array(self) -> Any:
        """What a call without an output writes, and returns."""
        return self._route.array(BACKWARD - self._direction)

    def __call__(
        self, input_array: Any = None, output_array: Any = None, *, normalize: bool | None = None, **kw: Any
    ) -> Any:
        """Transforms `input_array`, which it keeps, and returns `output_array`.

        By default only the forward transform is normalised. Other keywords go to your functions in `transforms`.
        """
        route, direction = self._route, self._direction
        steps = route.steps[direction]
        if not steps:
            raise BadArgument("the transform has been destroyed")
        if kw and not route.takes_keywords:
            raise BadArgument(f"wefft's own transforms take only the keyword normalize, and not {', '.join(kw)}")
        if input_array is None and route.has_run and direction not in route.arrays:
            raise BadArgument(
                "an earlier call had arrays of yours, of which wefft keeps no copy; give this one its input"
            )
        given = self.input_array if input_array is None else input_array
        wanted = self.output_array if output_array is None else output_array
        self._check(given, wanted)
        route.has_run = True
        source, target = route.in_place_of(given, direction), route.in_place_of(wanted, BACKWARD - direction)
        if source is not given:
            assign(source, given)
        normalize = direction == FORWARD if normalize is None else bool(normalize)
        for step in steps[:-1]:
            source = step.run(direction, source, None, normalize, **kw)
        steps[-1].run(direction, source, target, normalize, **kw)
        if target is not wanted:
            assign(wanted, target)
        return wanted

    def _check(self, source: Any, target: Any) -> None:
        forms = self._route.forms
        read, written = forms[self._direction].shape, forms[BACKWARD - self._direction].shape
        library_of(target, "the output")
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
