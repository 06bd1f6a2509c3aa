"""Runs the manual's code on the CPU back end, and follows its links."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from blocks import PAGES, ROOT, blocks_of, pages_with, smaller
from shell_lines import NOT_RUN, lines_of, quicker, reason_not_to_run

BUILD = Path(os.environ["WEFFT_BUILD_DIR"])
LAUNCH = ROOT / "tests/launch"


@pytest.fixture(autouse=True)
def alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("WEFFT_CACHE_DIR", str(BUILD / "test-cache"))
    monkeypatch.setenv("WEFFT_TUNING_DIR", str(tmp_path / "tunings"))
    monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)


def run(*words):
    outcome = subprocess.run(words, capture_output=True, text=True, timeout=280)
    assert outcome.returncode == 0, f"{shlex.join(map(str, words))}\n{outcome.stdout}{outcome.stderr}"


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "wefft"
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@each(pages_with("python"))
def test_python(page):
    code = "\n".join(smaller(block) for block in blocks_of(page, "python") if not block.startswith("# On a GPU"))
    Path("page.py").write_text(code)
    python = BUILD / "frameworks/bin/python" if "import torch" in code else Path(sys.executable)
    if not python.exists():
        pytest.skip("scripts/frameworks has not installed PyTorch and JAX")
    run(*([LAUNCH, "4"] if "mpi4py" in code else []), python, "page.py")


CPP_AROUND_PAGES = """
#include <iostream>
#include <wefft/wefft.hpp>
int main() {{
  MPI_Init(nullptr, nullptr);
  const wefft::Stream stream = nullptr;
  const auto context = wefft::Context::cpu({ranks});
  const wefft::Problem problem{{.shape = {{16, 16, 16}}, .kind = wefft::r2c}};
  {pages}
  MPI_Finalize();
}}
"""


def test_cpp():
    """A block sees the names above, and those of its page's earlier blocks."""
    pages = []
    for page in pages_with("cpp"):
        blocks = [code for code in blocks_of(page, "cpp") if "int main" not in code and '#include "' not in code]
        blocks = [re.sub(r"#include.*", "", smaller(code)).replace("seconds(60)", "seconds(1)") for code in blocks]
        pages.append("".join("{\n" + code for code in blocks) + "}" * len(blocks))
    code = re.sub(r"Context::local\(\{[\d, ]*\}\)", "Context::cpu(4)", "\n".join(pages))
    Path("pages.cpp").write_text(CPP_AROUND_PAGES.format(ranks=8, pages=code))
    headers = [f"-I{ROOT}/include"]
    libraries = [os.environ["WEFFT_MPI_LIBRARY"], f"-L{BUILD}/lib", "-lwefft", f"-Wl,-rpath,{BUILD}/lib"]
    run(os.environ["WEFFT_MPICXX"], "-std=c++20", "-DWEFFT_WITH_MPI", *headers, "pages.cpp", *libraries, "-o", "pages")
    run(LAUNCH, "1", "./pages")


def test_programs_of_their_own(prefix):
    Path("first.c").write_text(blocks_of(ROOT / "docs/c-and-fortran.md", "c")[0])
    run("cc", "first.c", f"-I{prefix}/include", f"-L{BUILD}/lib", "-lwefft", f"-Wl,-rpath,{BUILD}/lib", "-o", "first")
    run("./first")
    if not (BUILD / "bin/wefft-extract").exists():
        pytest.skip("operators in C++ need Clang")
    page = ROOT / "docs/operators.md"
    Path("heat.cpp").write_text(blocks_of(page, "cpp")[0])
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(heat CXX)\n" + blocks_of(page, "cmake")[0]
    )
    run("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    run("build/heat")


@each(pages_with("fortran"))
def test_programs_in_fortran_are_the_examples(page):
    lines = {
        line.strip() for path in (ROOT / "examples/fortran").glob("*.f90") for line in path.read_text().split("\n")
    }
    assert set("".join(blocks_of(page, "fortran")).split("\n")) <= lines


def small_sweep(text):
    """Keeps every key, and one case."""
    sweep = json.loads(re.sub(r"//.*", "", smaller(text)))
    first = {key: value[:1] if isinstance(value, list) else value for key, value in sweep.items()}
    return json.dumps({**first, "budget": 1})


@each(pages_with("json", "jsonc"))
def test_problem_and_machine_files(page):
    for block in blocks_of(page, "json", "jsonc"):
        Path("block.json").write_text(small_sweep(block) if '"shapes"' in block else block)
        if '"shapes"' in block:
            run("wefft", "tune", "--sweep", "block.json", "-o", "swept")
        elif '"shape"' in block:
            run("wefft", "plan", "--problem", "block.json")
        elif '"factors"' in block:
            run("wefft", "plan", "--shape", "512x512x512", "--choices", "block.json")
        else:
            run("wefft", "plan", "--shape", "64x64x64", "--machine", "block.json")


@pytest.fixture(scope="session")
def tunings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tunings")
    settings = f"WEFFT_TUNING_DIR={folder}", f"WEFFT_CACHE_DIR={BUILD}/test-cache"
    run("env", *settings, BUILD / "bin/wefft", "tune", "--shape", "4", "--kind", "none", "--device", "cpu")
    return folder


@pytest.fixture
def checkout(prefix, tunings, monkeypatch):
    """Makes the current folder a checkout with a build, an installation and the files that the manual names."""
    for name, target in {"build": BUILD, "scripts": ROOT / "scripts", "tests": ROOT / "tests"}.items():
        Path(name).symlink_to(target)
    shutil.copytree(ROOT / "examples", "examples")
    Path("examples/sweep.json").write_text(small_sweep((ROOT / "examples/sweep.json").read_text()))
    Path("docs/figures").mkdir(parents=True)
    for folder in ("cluster-a", "cluster-b", "their-folder"):
        shutil.copytree(tunings, folder)
    shutil.copy(next(tunings.glob("*.json")), "ours.json")
    np.save("u.npy", np.ones((16, 16, 16)))
    np.save("mask.npy", np.ones((16, 16, 9)))
    Path("p.json").write_text('{"shape": [16, 16, 16]}')
    Path("cluster.json").write_text('{"arch": "sm_90", "ranks_per_node": 4}')
    Path("filter.json").write_text(smaller(blocks_of(ROOT / "docs/pipelines.md", "jsonc")[0]))
    Path("tools").mkdir()
    Path("tools/mpirun").write_text(f'#!/bin/sh\nshift\nexec "{LAUNCH}" "$@"\n')
    Path("tools/mpirun").chmod(0o755)
    Path("tools/python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    Path("tools/python3").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("tools").resolve()), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(prefix.parent))
    (library,) = prefix.glob("lib*/**/libwefft.so")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(library.parent / "pkgconfig"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent), prepend=os.pathsep)


@each(pages_with("sh"))
def test_commands(page, request):
    """A page's lines run in one shell, in their order."""
    lines = [quicker(line) for line in lines_of(page) if not reason_not_to_run(line)]
    if not lines:
        pytest.skip("; ".join(dict.fromkeys(map(reason_not_to_run, lines_of(page)))))
    request.getfixturevalue("checkout")
    run("bash", "-euxo", "pipefail", "-c", "\n".join(lines))


@pytest.mark.parametrize("pattern", NOT_RUN)
def test_commands_need_every_reason_not_to_run(pattern):
    assert any(re.search(pattern, line) for page in PAGES for line in lines_of(page))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each(PAGES)
def test_links(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors_of(path), f"{target}#{anchor}"
