"""Programs that import mpi4py_fft by that name. Each has a process of its own."""

import importlib.util
import subprocess
import sys

import pytest

pytest.importorskip("mpi4py")
STAND_IN = ("-m", "wefft.mpi4py_fft")


@pytest.fixture
def python(tmp_path):
    def run(*words):
        return subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return run


INSTALLS = """
import importlib.util, pickle, sys
import wefft.mpi4py_fft as ours

ours.install()
assert importlib.util.find_spec("mpi4py_fft").origin == ours.__file__
assert "mpi4py.MPI" not in sys.modules

import mpi4py_fft.fftw.xfftn
import mpi4py_fft.io.generate_xdmf
from mpi4py_fft import *
from mpi4py_fft.io.file_base import FileBase
from mpi4py_fft.pencil import Subcomm

ours.install()
assert mpi4py_fft is ours and Subcomm is ours.pencil.Subcomm and issubclass(HDF5File, FileBase)
assert fftw.__name__ == "mpi4py_fft.fftw" and sys.modules["wefft.mpi4py_fft.fftw"] is fftw
assert callable(mpi4py_fft.io.generate_xdmf)
assert type(pickle.loads(pickle.dumps(DistArray((4, 4))))) is DistArray
assert all(module.__spec__.name == "wefft." + name for name, module in sys.modules.items() if name[:10] == "mpi4py_fft")
assert importlib.util.find_spec("mpi4py_fft.fftw.fftw_xfftn") is None

# This module is imported only on demand.
if importlib.util.find_spec("cupy") is None:
    sys.modules["cupy"] = type(sys)("cupy")
    sys.modules["cupy"].ndarray = type("ndarray", (), {})
from mpi4py_fft.distarrayCuPy import DistArrayCuPy
assert DistArrayCuPy is ours.DistArrayCuPy
"""


def test_both_names_give_the_same_modules(python):
    outcome = python("-c", INSTALLS)
    assert outcome.returncode == 0, outcome.stderr


@pytest.mark.skipif(importlib.util.find_spec("mpi4py_fft") is None, reason="mpi4py-fft is not installed")
def test_installing_after_the_original_is_refused(python):
    outcome = python("-c", "import mpi4py_fft, wefft.mpi4py_fft; wefft.mpi4py_fft.install()")
    assert "BadRequest: the original mpi4py_fft" in outcome.stderr


REPORTS = """
import importlib.util, sys
print(__name__, sys.argv, sys.path[0])
sys.exit(3 if "wefft" in importlib.util.find_spec("mpi4py_fft").origin else 4)
"""


@pytest.mark.parametrize("program", [["folder/job.py"], ["-m", "folder.job"]])
def test_a_program_starts_as_under_python(python, tmp_path, program):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/job.py").write_text(REPORTS)
    words = [*program, "--", "-m", "--help", "two words"]
    outcome = python(*STAND_IN, *words)
    assert outcome.returncode == 3, outcome.stderr
    assert outcome.stdout == python(*words).stdout


@pytest.mark.parametrize(
    ("words", "reason"),
    [([], "required"), (["-m"], "required"), (["absent.py"], "no script"), (["-m", "absent"], "No module named")],
)
def test_a_missing_program_is_an_error(python, words, reason):
    outcome = python(*STAND_IN, *words)
    assert outcome.returncode != 0 and reason in outcome.stderr
