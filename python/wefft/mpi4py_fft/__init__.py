"""Stands in for mpi4py-fft: a script runs after changing the import, and on GPUs."""

from typing import Any

from . import fftw
from .distarray import DistArray, Function, newDistArray
from .mpifft import PFFT

#: The release of mpi4py-fft whose values it gives.
__version__ = "2.0.4"
__all__ = ["PFFT", "DistArray", "Function", "fftw", "newDistArray"]


def __getattr__(name: str) -> Any:
    # Only those who ask for it need CuPy.
    if name != "DistArrayCuPy":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from .distarrayCuPy import DistArrayCuPy
    except ImportError as error:
        raise AttributeError(f"DistArrayCuPy needs CuPy ({error})") from error
    return DistArrayCuPy
