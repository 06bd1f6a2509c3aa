"""The wheel in the environment of the Python that runs this. tests/wheel makes one."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import wefft

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = Path(wefft.__file__).parent
BINARIES = [*PACKAGE.glob("_core*.so"), PACKAGE / "bin/wefft"]
COMMAND = Path(sys.prefix, "bin/wefft")
COMPILE = "import wefft; wefft.compile_plan('plan.wefft', wefft.Problem((8, 8)), ranks=1, architectures=[90])"


def run(*words, **settings):
    outcome = subprocess.run(words, capture_output=True, text=True, timeout=200, **settings)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return outcome.stdout


def copies_of_nvrtc(code, folder):
    maps = run(sys.executable, "-c", code + "; print(open('/proc/self/maps').read())", cwd=folder)
    return {Path(path) for path in re.findall(r"/\S*/libnvrtc\.so\S*", maps)}


def test_it_needs_only_the_libraries_of_any_linux():
    assert PACKAGE.is_relative_to(sys.prefix) and len(BINARIES) == 2
    for binary in BINARIES:
        for name, path in re.findall(r"(\S+) => (\S+)", run("ldd", binary)):
            assert re.match(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so", name) or path.startswith(sys.prefix), name


def test_it_keeps_no_path_of_the_builder():
    for binary in BINARIES:
        assert bytes(ROOT) not in binary.read_bytes()


def test_it_has_the_licences_of_what_it_holds():
    (notices,) = PACKAGE.parent.glob("wefft-*.dist-info/licenses/**/THIRD_PARTY")
    for holder in ("Zverovich", "Lohmann", "Borgerding", "Boost Software License", "Schreiner", "Jakob", "NVIDIA"):
        assert holder in notices.read_text()


def test_the_readme_gives_its_result(tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```$", (ROOT / "README.md").read_text(), re.MULTILINE | re.DOTALL)
    assert "True" in run(sys.executable, "-c", "\n".join(blocks), cwd=tmp_path)


def test_the_command_loads_the_extra_and_checks_a_transform(cuda_major):
    doctor = subprocess.run([COMMAND, "doctor"], capture_output=True, text=True, env={"LD_DEBUG": "libs"})
    assert re.search(rf"NVRTC +ok +NVRTC {cuda_major}\.", doctor.stdout), doctor.stdout
    for part in ("nvrtc", "cufft", "nccl"):
        assert re.search(rf"(?i){part} +ok", doctor.stdout), doctor.stdout
        assert re.search(rf"calling init: {re.escape(sys.prefix)}/\S*/lib{part}\.so", doctor.stderr)
    run(COMMAND, "check", "--shape", "6x8", "--kind", "r2c")


def test_python_loads_the_extra(tmp_path):
    (copy,) = copies_of_nvrtc(COMPILE, tmp_path)
    assert copy.is_relative_to(sys.prefix)


def test_a_copy_that_a_framework_has_loaded_comes_first(tmp_path):
    for library in PACKAGE.parent.glob("nvidia/*/lib/libnvrtc[.-]*so*"):
        shutil.copy(library, tmp_path)
    (theirs,) = tmp_path.glob("libnvrtc.so.??")
    assert copies_of_nvrtc(f"import ctypes; ctypes.CDLL({str(theirs)!r}); {COMPILE}", tmp_path) == {theirs}


def test_a_copy_that_cannot_find_its_own_builtins_works(tmp_path):
    run(sys.executable, "-m", "pip", "install", "--target", tmp_path / "site", "nvidia-cuda-nvrtc==13.0.88")
    (theirs,) = tmp_path.glob("site/**/libnvrtc.so.13")
    assert copies_of_nvrtc(f"import ctypes; ctypes.CDLL({str(theirs)!r}); {COMPILE}", tmp_path) == {theirs}


def test_a_copy_that_is_too_old_is_passed_over(tmp_path):
    run(sys.executable, "-m", "pip", "install", "--target", tmp_path / "old", "nvidia-cuda-nvrtc-cu12==12.1.105")
    (old,) = tmp_path.glob("old/**/libnvrtc.so.12")
    (ours,) = copies_of_nvrtc(f"import ctypes; ctypes.CDLL({str(old)!r}); {COMPILE}", tmp_path) - {old}
    assert ours.is_relative_to(sys.prefix)
