"""Runs the manual's code on the CPU back end, and follows its links."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from blocks import PAGES, ROOT, blocks_of, pages_with, smaller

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


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@each(pages_with("python"))
def test_python(page):
    code = "\n".join(smaller(block) for block in blocks_of(page, "python") if not block.startswith("# On a GPU"))
    Path("page.py").write_text(code)
    run(*([LAUNCH, "4"] if "mpi4py" in code else []), sys.executable, "page.py")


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
    headers = [f"-I{ROOT / part}/include" for part in ("planner", "runtime")]
    libraries = [os.environ["WEFFT_MPI_LIBRARY"], f"-L{BUILD}/lib", "-lwefft", f"-Wl,-rpath,{BUILD}/lib"]
    run(os.environ["WEFFT_MPICXX"], "-std=c++20", "-DWEFFT_WITH_MPI", *headers, "pages.cpp", *libraries, "-o", "pages")
    run(LAUNCH, "1", "./pages")


def test_programs_of_their_own():
    prefix = Path("installed").resolve()
    run("cmake", "--install", BUILD, "--prefix", prefix)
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


@each(pages_with("json", "jsonc"))
def test_problem_and_machine_files(page):
    for block in blocks_of(page, "json", "jsonc"):
        Path("block.json").write_text(block)
        if '"shape"' in block:
            run("wefft", "plan", "--problem", "block.json")
        elif '"shapes"' not in block:  # a sweep, which takes minutes
            run("wefft", "plan", "--shape", "64x64x64", "--machine", "block.json")


@each(pages_with("sh"))
def test_commands(page):
    """Those that time things, or need a cluster's files, have tests of their own."""
    np.save("u.npy", np.ones((16, 16, 16)))
    np.save("mask.npy", np.ones((16, 16, 9)))
    Path("p.json").write_text('{"shape": [16, 16, 16]}')
    Path("tuned.json").write_text("{}")
    Path("cluster.json").write_text('{"arch": "sm_90", "ranks_per_node": 4}')
    Path("filter.json").write_text(smaller(blocks_of(ROOT / "docs/pipelines.md", "jsonc")[0]))
    for line in "".join(blocks_of(page, "sh")).splitlines():
        match = re.fullmatch(r"(mpirun -n \d+ )?(?:build/bin/)?(wefft (plan|emit|compile|run|check) [^#|>]*).*", line)
        if not match:
            continue
        launcher = [LAUNCH, match[1].split()[-1]] if match[1] else []
        run(*launcher, *shlex.split(match[2] if match[3] == "plan" else smaller(match[2])))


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
