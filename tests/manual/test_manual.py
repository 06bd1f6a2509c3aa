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
from blocks import PAGES, ROOT, all_blocks_of, blocks_of, missing_hardware, pages_with, smaller
from shell_lines import RUN_ELSEWHERE, command_in, lines_of, quicker, reason_not_to_run

BUILD = Path(os.environ["WEFFT_BUILD_DIR"])
LAUNCH = ROOT / "tests/launch"
CPP_TUTORIAL = ROOT / "docs/tutorial-cpp.md"
WITH_WEFFT = [f"-I{ROOT}/include", f"-L{BUILD}/lib", "-lwefft", f"-Wl,-rpath,{BUILD}/lib"]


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
    return outcome.stdout


def check_printed(code, output):
    """A comment such as "prints 42" promises a line of output."""
    assert set(re.findall(r"(?:#|//) prints (\S+)$", code, re.MULTILINE)) <= set(output.splitlines())


def words_of(code):
    return re.findall(r"\w+|\S", code)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "wefft"
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=[str(page.relative_to(ROOT)) for page in pages])


#: The tests below run every block in these languages.
LANGUAGES = {"python", "cpp", "c", "cuda", "fortran", "cmake", "json", "jsonc", "sh"}


@each(PAGES)
def test_blocks_are_run_or_say_what_they_need(page):
    blocks = all_blocks_of(page)
    assert len(re.findall(r"```+|~~~+", page.read_text())) == 2 * len(blocks), "a fence is not of the usual form"
    for language, code in blocks:
        # Text is output or a formula, and braces hold a directive of Sphinx.
        is_code = language != "text" and not language.startswith("{")
        assert not is_code or language in LANGUAGES or missing_hardware(code), f"no test runs ```{language}\n{code}"


def test_blocks_of_the_tutorials_are_their_examples():
    """The examples have one line more, which names the page."""
    first, *steps = blocks_of(CPP_TUTORIAL, "cpp")
    programs = {
        "tutorial.cpp": first.rstrip().removesuffix("}") + "".join(steps) + "}",
        "tutorial.py": "".join(blocks_of(ROOT / "docs/tutorial-python.md", "python")),
    }
    for name, program in programs.items():
        assert words_of(program) == words_of((ROOT / "examples" / name).read_text().split("\n", 1)[1])


@each(pages_with("python"))
def test_python(page):
    code = "\n".join(map(smaller, blocks_of(page, "python")))
    Path("page.py").write_text(code)
    python = BUILD / "frameworks/bin/python" if "import torch" in code else Path(sys.executable)
    if not python.exists():
        pytest.skip("scripts/frameworks has not installed PyTorch and JAX")
    check_printed(code, run(*([LAUNCH, "4"] if "mpi4py" in code else []), python, "page.py"))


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


def is_fragment(code):
    return "int main" not in code and '#include "' not in code


def test_cpp():
    """A block sees the names above, and those of its page's earlier blocks. The tutorial's commands run its blocks."""
    pages = []
    for page in pages_with("cpp"):
        blocks = [code for code in blocks_of(page, "cpp") if is_fragment(code) and page != CPP_TUTORIAL]
        blocks = [re.sub(r"#include.*", "", smaller(code)).replace("seconds(60)", "seconds(1)") for code in blocks]
        pages.append("".join("{\n" + code for code in blocks) + "}" * len(blocks))
    code = re.sub(r"Context::local\(\{[\d, ]*\}\)", "Context::cpu(4)", "\n".join(pages))
    Path("pages.cpp").write_text(CPP_AROUND_PAGES.format(ranks=8, pages=code))
    with_mpi = ["-DWEFFT_WITH_MPI", os.environ["WEFFT_MPI_LIBRARY"]]
    run(os.environ["WEFFT_MPICXX"], "-std=c++20", "pages.cpp", *with_mpi, *WITH_WEFFT, "-o", "pages")
    run(LAUNCH, "1", "./pages")


def programs_of(page):
    """Returns the page's C++ that is no fragment. A block that includes a generated header gets a `main`."""
    around = "#include <wefft/wefft.hpp>\n{}\nint main() {{ const auto context = wefft::Context::cpu(8);\n{}}}"
    blocks = [code for code in blocks_of(page, "cpp") if not is_fragment(code)]
    return [code if "int main" in code else around.format(*code.split("\n", 1)) for code in blocks]


@each(pages_with("c"))
def test_programs_in_c(page):
    for code in blocks_of(page, "c"):
        Path("main.c").write_text(code)
        run("cc", "main.c", *WITH_WEFFT, "-o", "main")
        check_printed(code, run("./main"))


@each([page for page in PAGES if programs_of(page) and page not in (CPP_TUTORIAL, *pages_with("cmake"))])
def test_programs_of_one_file(page):
    for code in programs_of(page):
        Path("main.cpp").write_text(code)
        run("c++", "-std=c++20", "main.cpp", *WITH_WEFFT, "-o", "main")
        check_printed(code, run("./main"))


@each(pages_with("cmake"))
def test_programs_with_cmake(page, prefix):
    """Each block builds the next of its page's programs, or the README's if the page has none."""
    projects = [block for block in blocks_of(page, "cmake") if "Fortran" not in block]
    programs = programs_of(page) or programs_of(ROOT / "README.md") * len(projects)
    for number, (project, code) in enumerate(zip(projects, programs, strict=True)):
        if "wefft_add_operators" in project and not (BUILD / "bin/wefft-extract").exists():
            pytest.skip("operators in C++ need Clang")
        if "add_executable" not in project:
            project = "add_executable(app app.cpp)\n" + project
        target, source = re.search(r"add_executable\((\w+) (\S+)\)", project).groups()
        Path(source).write_text(code)
        Path("velocity.json").write_text('{"shape": [16, 16]}')
        Path("CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.25)\nproject(page CXX)\n" + project)
        mpi = f"-DMPI_CXX_COMPILER={os.environ['WEFFT_MPICXX']}"
        run("cmake", "-S", ".", "-B", f"build{number}", f"-DCMAKE_PREFIX_PATH={prefix}", mpi)
        run("cmake", "--build", f"build{number}")
        check_printed(code, run(f"build{number}/{target}"))


@each(pages_with("fortran", "cmake"))
def test_programs_in_fortran_are_the_examples(page):
    """The tests of the installation build and run those."""
    lines = {line.strip() for path in (ROOT / "examples/fortran").iterdir() for line in path.read_text().split("\n")}
    blocks = blocks_of(page, "fortran") + [block for block in blocks_of(page, "cmake") if "Fortran" in block]
    assert {line.strip() for line in "".join(blocks).split("\n")} <= lines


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
    for name, target in {"build": BUILD, "include": ROOT / "include", "tests": ROOT / "tests"}.items():
        Path(name).symlink_to(target)
    Path("scripts").mkdir()
    for script in (ROOT / "scripts").iterdir():
        # The build is done, and other tests are using it.
        Path("scripts", script.name).symlink_to(shutil.which("true") if script.name == "build" else script)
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


@each(pages_with("sh", "cuda"))
def test_commands(page, request):
    """A page's lines run in one shell, in their order. Its CUDA must be from the kernels that they emit."""
    lines = [quicker(line) for line in lines_of(page) if not reason_not_to_run(line)]
    if not lines and not blocks_of(page, "cuda"):
        pytest.skip("; ".join(dict.fromkeys(map(reason_not_to_run, lines_of(page)))))
    request.getfixturevalue("checkout")
    run("bash", "-euxo", "pipefail", "-c", "\n".join(lines))
    kernels = " ".join(word for file in Path().glob("kernels/*.cu") for word in words_of(file.read_text()))
    for code in blocks_of(page, "cuda"):
        assert (
            " ".join(words_of(code)) in kernels
        ), f"wefft does not emit this, and it does not say 'needs a GPU':\n{code}"


@pytest.mark.parametrize("pattern", RUN_ELSEWHERE)
def test_commands_need_every_reason_not_to_run(pattern):
    assert any(re.search(pattern, command_in(line)) for page in PAGES for line in lines_of(page))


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
