"""From the arrays of a call to the addresses that the library takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from . import _core
from ._arrays import address_in, interface_of, stream_of
from ._bindings import WRITTEN_ROLES, values_for
from ._errors import BadRequest
from ._layout import Layout
from ._libraries import library_of
from ._problem import Port

#: Of one rank: the source, the target, the stream, and for each port an address or a parameter's bytes.
Call = tuple[int, int, int, list[int | bytes]]

_SIDES = ("the input", "the output")


class RankArrays:
    """The layouts of one rank's arrays, against which it checks each call's."""

    def __init__(self, problem: _core.Problem, gpu: int, sides: Sequence[Layout], ports: Mapping[str, Layout]) -> None:
        self.gpu = gpu
        self.sides = sides
        self.ports = ports
        self._in_place = problem.in_place or problem.is_halo
        self._writes_source = self._in_place or problem.overwrite_source
        self._is_pipeline = problem.is_pipeline

    def call(self, direction: int, source: Any, target: Any, stream: int | None, held: list[Any]) -> tuple[Call, Any]:
        """Returns the call, and its target, which it makes if there is none. `held` must outlive the call."""
        gpu = self.gpu
        read, written = self.sides[direction], self.sides[1 - direction]
        # The library makes sure that both start at one address.
        has_room = self._in_place and target is not None and written._span >= read.nbytes
        interface = interface_of(source, gpu, _SIDES[direction])
        held.append(interface)
        start = address_in(source, interface, read, self._writes_source, _SIDES[direction], has_room)
        if stream is None:
            stream = stream_of(source, interface, gpu)
        if target is None:
            target = self._target_for(source, read, written)
        interface = interface_of(target, gpu, _SIDES[1 - direction])
        held.append(interface)
        end = address_in(target, interface, written, True, _SIDES[1 - direction], self._in_place and read._span > 0)
        # An array without points may have no address, and yet room for the other side's.
        if self._in_place and 0 in (read._span, written._span):
            start = end = end if has_room or read._span == 0 else start
        return (start, end, stream, []), target

    def _target_for(self, source: Any, read: Layout, written: Layout) -> Any:
        library = library_of(source)
        dtype = source.dtype if written._holds_bits else written.dtype
        if not self._in_place:
            return library.empty(written, self.gpu, dtype)
        if (read.shape, read.strides, read.dtype) == (written.shape, written.strides, written.dtype):
            return source
        return library.view(source, written, dtype)

    def bind(self, call: Call, ports: Sequence[Port], values: Sequence[Any], held: list[Any]) -> None:
        """Adds the rank's own values, as `values_for` gives them, to its call."""
        for port, value in zip(ports, values, strict=True):
            if port.role != "parameter":
                what = f"the {port.role} {port.name!r}"
                held.append(interface_of(value, self.gpu, what))
                value = address_in(value, held[-1], self.ports[port.name], port.role in WRITTEN_ROLES, what)
            call[3].append(value)

    def values_for(self, ports: Sequence[Port], bindings: Mapping[str, Any] | None) -> list[Any]:
        """`bindings` is None for a plain transform."""
        if self._is_pipeline != (bindings is not None):
            raise BadRequest(
                "the plan is a pipeline; call run" if self._is_pipeline else "the plan is no pipeline; call forward"
            )
        return values_for(ports, bindings or {}) if ports or bindings else []
