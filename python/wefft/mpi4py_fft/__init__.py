"""Stands in for mpi4py-fft: a script runs on GPUs after changing its import, or unchanged after `install()`."""

import importlib
from typing import TYPE_CHECKING, Any

from ._install import install

if TYPE_CHECKING:
    from . import fftw
    from .distarray import DistArray, Function, newDistArray
    from .fftw import fftlib
    from .io import HDF5File, NCFile, generate_xdmf
    from .mpifft import PFFT

#: The release of mpi4py-fft whose values it gives.
__version__ = "2.0.4"
__all__ = [
    "PFFT",
    "DistArray",
    "Function",
    "HDF5File",
    "NCFile",
    "fftlib",
    "fftw",
    "generate_xdmf",
    "install",
    "newDistArray",
]

# Importing a module starts MPI, which `install` must leave to the script. So each is imported when first asked for.
_MODULES = {
    "distarray": ("DistArray", "Function", "newDistArray"),
    "fftw": ("fftlib",),
    "io": ("HDF5File", "NCFile", "generate_xdmf"),
    "libfft": (),
    "mpifft": ("PFFT",),
    "pencil": (),
}


def __getattr__(name: str) -> Any:
    for module_name, members in _MODULES.items():
        if name == module_name or name in members:
            module = importlib.import_module(f".{module_name}", __package__)
            return globals().setdefault(name, getattr(module, name) if name in members else module)
    if name != "DistArrayCuPy":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from .distarrayCuPy import DistArrayCuPy
    except ImportError as error:
        raise AttributeError(f"DistArrayCuPy needs CuPy ({error})") from error
    return DistArrayCuPy


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, *_MODULES})
