"""From the arrays of a call to the addresses that the library takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from . import _core
from ._arrays import check_array, memory_on
from ._bindings import WRITTEN_ROLES, values_for
from ._errors import BadRequest
from ._layout import Layout
from ._libraries import library_of
from ._problem import Port
from ._streams import Loan

#: One rank's arguments: the source, the target, the stream, and for each port an address or a parameter's bytes.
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

    def addresses(self, direction: int, source: Any, target: Any, loan: Loan) -> tuple[int, int, Any]:
        """Returns those of the source and the target, and the target, which it makes if there is none."""
        read, written = self.sides[direction], self.sides[1 - direction]
        # The library makes sure that both start at one address.
        has_room = self._in_place and target is not None and written._span >= read.nbytes
        start = self._lend(source, read, self._writes_source, _SIDES[direction], loan, has_room)
        if target is None:
            target = self._target_for(source, read, written)
        end = self._lend(target, written, True, _SIDES[1 - direction], loan, self._in_place and read._span > 0)
        # An array without points may have no address, and yet room for the other side's.
        if self._in_place and 0 in (read._span, written._span):
            start = end = end if has_room or read._span == 0 else start
        return start, end, target

    def _lend(self, array: Any, layout: Layout, is_written: bool, what: str, loan: Loan, has_room: bool = False) -> int:
        library = library_of(array)
        memory = memory_on(self.gpu, library, array, what)
        check_array(library, array, memory, layout, is_written, what, has_room)
        loan.arrays.append(memory)
        return memory.address

    def _target_for(self, source: Any, read: Layout, written: Layout) -> Any:
        library = library_of(source)
        dtype = source.dtype if written._holds_bits else written.dtype
        if not self._in_place:
            return library.empty(written, self.gpu, dtype)
        if (read.shape, read.strides, read.dtype) == (written.shape, written.strides, written.dtype):
            return source
        return library.view(source, written, dtype)

    def bind(self, ports: Sequence[Port], values: Sequence[Any], loan: Loan) -> list[int | bytes]:
        """Returns a call's entries for the rank's own values, as `values_for` gives them."""
        return [
            value
            if port.role == "parameter"
            else self._lend(
                value, self.ports[port.name], port.role in WRITTEN_ROLES, f"the {port.role} {port.name!r}", loan
            )
            for port, value in zip(ports, values, strict=True)
        ]

    def values_for(self, ports: Sequence[Port], bindings: Mapping[str, Any] | None) -> list[Any]:
        """`bindings` is None for a plain transform."""
        if self._is_pipeline != (bindings is not None):
            raise BadRequest(
                "the plan is a pipeline; call run" if self._is_pipeline else "the plan is no pipeline; call forward"
            )
        return values_for(ports, bindings or {}) if ports or bindings else []
