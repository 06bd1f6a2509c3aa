"""The manual's shell lines: which of them cannot run here and why, and how the rest become quick."""

import re
import shutil

from blocks import blocks_of, missing_hardware, smaller

#: Every line is run, unless it matches one of these or its comment says that it needs a GPU or a cluster.
RUN_ELSEWHERE = {
    r"^(scripts/(setup|test|lint|docs)|\.ci/run)( +--\S+)*$": ".ci/run runs it",
    r"^scripts/build|^cmake (-S|--build)": "it builds wefft, as scripts/test has done before this test",
    r"(^|&& )pip install|^scripts/wheel": "tests/packages or tests/wheel runs it",
    r"^cpack |^tar -xf build/wefft|/wefft-demo": "Install.ArchiveRunsTheDemoElsewhere runs it",
}

#: The programs that some lines need, and that a machine or a build without Clang may lack.
_OPTIONAL_PROGRAMS = {r"^nvcc ": "nvcc", r"^mpifort |\./derivative": "gfortran", r"slice\.txt": "navier_stokes"}

_QUICKER = {
    r"--budget \d+": "--budget 1",
    r"--class A": "--class S",
    r"--points \d+ --steps \d+": "--points 32 --steps 1",
    r"--size \d+": "--size 4 --build-dir build",
    r"--suite transports": "--suite transports --shape 16x16x16",
    r"\| dot -Tsvg": "",
    r"build/venv/bin/python": "python3",
    r"kernels/NAME\.cu": '"$(ls kernels/*.cu | head -n 1)"',
}


def lines_of(page):
    text = "".join(blocks_of(page, "sh")).replace("\\\n", "")
    return [line for line in text.splitlines() if command_in(line)]


def command_in(line):
    return re.sub(r"(^|\s+)#.*", "", line)


def reason_not_to_run(line):
    for pattern, program in _OPTIONAL_PROGRAMS.items():
        if re.search(pattern, line) and not shutil.which(program):
            return f"there is no {program} here"
    elsewhere = (reason for pattern, reason in RUN_ELSEWHERE.items() if re.search(pattern, command_in(line)))
    return next(elsewhere, missing_hardware(line))


def quicker(line):
    line = command_in(line)
    for pattern, replacement in _QUICKER.items():
        line = re.sub(pattern, replacement, line)
    # Planning is quick at any size.
    return line if line.startswith("wefft plan") else smaller(line)
