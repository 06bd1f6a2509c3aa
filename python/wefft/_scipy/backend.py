"""What makes the package a back end of `scipy.fft`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from . import cosines_and_sines, fourier
from .transform import NotServed

__ua_domain__ = "numpy.scipy.fft"

_FUNCTIONS = {name: getattr(module, name) for module in (fourier, cosines_and_sines) for name in module.__all__}


def __ua_function__(method: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """SciPy calls this in the place of `method`, and tries its next back end if the answer is `NotImplemented`."""
    function = _FUNCTIONS.get(method.__name__)
    try:
        return NotImplemented if function is None else function(*args, **kwargs)
    except NotServed:
        return NotImplemented
