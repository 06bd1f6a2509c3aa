"""Makes `import mpi4py_fft` give the stand-in."""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from .. import BadRequest

_ORIGINAL = "mpi4py_fft"
_PREFIX = "wefft."


def _is_within(name: str, package: str) -> bool:
    return name == package or name.startswith(f"{package}.")


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Gives the very same modules under both names, so that there is one of each class."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if _is_within(name, _ORIGINAL) and (ours := importlib.util.find_spec(_PREFIX + name)):
            return ModuleSpec(name, self, origin=ours.origin, is_package=ours.submodule_search_locations is not None)
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Like the original, the package comes with all its modules but CuPy's.
        for name in (module.__name__, f"{_ORIGINAL}.distarray", f"{_ORIGINAL}.io"):
            importlib.import_module(_PREFIX + name)
        for name, ours in list(sys.modules.items()):
            if _is_within(name, _PREFIX + _ORIGINAL):
                # pySDC tells its FFT libraries apart by the names of their modules.
                ours.__name__ = name.removeprefix(_PREFIX)
                sys.modules[ours.__name__] = ours


_IMPORTER = _Importer()


def install() -> None:
    """Makes every later import of `mpi4py_fft`, or of one of its modules, give this package's in this process.

    Call it before importing the packages that use mpi4py-fft, which need not be installed. It does not start MPI, and
    a second call does nothing. It raises `wefft.BadRequest` if the original has been imported.
    """
    if _IMPORTER in sys.meta_path:
        return
    for name, module in list(sys.modules.items()):
        if _is_within(name, _ORIGINAL) and module is not sys.modules.get(_PREFIX + name):
            raise BadRequest(
                f"the original {name} is already imported, and its arrays and plans do not mix with wefft's; "
                "call install() before any import of it, or run `python -m wefft.mpi4py_fft script.py`"
            )
    sys.meta_path.insert(0, _IMPORTER)
