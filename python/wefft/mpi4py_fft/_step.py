"""What the parts of a transform have in common."""

from __future__ import annotations

from typing import Any, Protocol

# Each direction is also the place of its source in a pair of an input and an output.
from .._options import BACKWARD as BACKWARD
from .._options import FORWARD as FORWARD


class Step(Protocol):
    def run(self, direction: int, source: Any, target: Any, normalize: bool, **keywords: Any) -> Any:
        """Takes any arrays of NumPy or CuPy, keeps `source`, and returns `target` or, for None, an array of its own."""
