"""Pickling and copying of the objects that hold a device's resources."""

from __future__ import annotations

from typing import Any, TypeVar

_Self = TypeVar("_Self", bound="Remade")


class Remade:
    """`pickle` and `copy.deepcopy` make it again from its arguments, and `copy.copy` shares its resources."""

    def _arguments(self) -> dict[str, Any]:
        """Returns the keywords for `_remake`."""
        raise NotImplementedError

    def _remake(self, **arguments: Any) -> None:
        # A subclass of the user's may have another constructor.
        own: Any = next(kind for kind in type(self).__mro__ if Remade in kind.__bases__)
        own.__init__(self, **arguments)

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return self._arguments(), {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
        self._remake(**state[0])
        vars(self).update(state[1])

    def __copy__(self: _Self) -> _Self:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        return twin
