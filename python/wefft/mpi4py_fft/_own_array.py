"""The arrays that mpi4py-fft copies every call's input and output through."""

from __future__ import annotations

import weakref
from typing import Any

import numpy as np

from ._arrays import Form, assign
from ._checks import require
from ._team import Team


class OwnArray:
    """One side's array, which is made when the script asks for it.

    NumPy's always has the values of the last call, whose copy on the device it keeps. For CuPy's, a copy would cost a
    third of a transform, so it is filled only while the script holds it. Otherwise its values are lost, and are NaN.
    """

    def __init__(self, library: Any, form: Form) -> None:
        self.form = form
        self.keeps_values = library is np
        self._library = library
        self._array: Any = None
        self._on_device: Any = None
        self._is_lost = False
        #: Whether `lose` has anything to do.
        self.has_values = True

    def get(self) -> Any:
        self.has_values = True
        if self._array is None:
            self._array = (self._library.empty if self._is_lost else self._library.zeros)(*self.form)
            if self._is_lost:
                self._spoil()
        self.leave_device()
        return self._array

    def leave_device(self) -> None:
        values, self._on_device = self._on_device, None
        if values is not None:
            assign(self.get(), values)

    def _spoil(self) -> None:
        self._array.fill(complex(np.nan, np.nan) if self.form.dtype.kind == "c" else np.nan)

    def check_input(self, given: Any) -> None:
        """Refuses a call that would read lost values."""
        if self._is_lost and given is self._array:
            require(
                not self._library.isnan(given).any(),
                "an earlier call went past this one's input_array, and wefft keeps no copy of those values; give this "
                "one its input, or hold the array in a variable from the start",
            )

    def _is_held(self) -> bool:
        """Frees the array unless the script holds it, or a view of it."""
        if self._array is not None:
            reference, self._array = weakref.ref(self._array), None
            self._array = reference()
        return self._array is not None

    def in_place_of(self, given: Any, team: Team | None) -> Any:
        """Returns the array on which a call works instead of the caller's. `team` runs the step beside it, if any."""
        is_held = self._is_held()
        self.has_values = True
        self._is_lost = not is_held and not self.keeps_values
        if self._is_lost:
            return given
        if is_held or team is None:
            return self.get()
        if self._on_device is None:
            self._on_device = team.empty(self.form)
        return self._on_device

    def lose(self) -> None:
        """Marks the values as lost. A fused plan never makes the arrays between its transforms."""
        self._is_lost, self._on_device = True, None
        self.has_values = self._is_held()
        if self.has_values:
            self._spoil()
