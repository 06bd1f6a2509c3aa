"""Runs a script or a module as `python` does, with wefft in the place of mpi4py-fft."""

import argparse
import os
import runpy
import sys

from . import install


def main() -> None:
    """Installs the stand-in, and runs the program that the command line names."""
    parser = argparse.ArgumentParser(
        "python -m wefft.mpi4py_fft", "%(prog)s (SCRIPT | -m MODULE) [ARGUMENT ...]", __doc__
    )
    parser.add_argument("-m", action="store_true", dest="is_module", help="run a module, and not a script")
    parser.add_argument("program", metavar="SCRIPT or MODULE", help="what follows it is its own arguments")
    # argparse would take some of the program's arguments, such as `--`.
    ours = 3 if sys.argv[1:2] == ["-m"] else 2
    options = parser.parse_args(sys.argv[1:ours])
    sys.argv = sys.argv[ours - 1 :]
    install()
    if options.is_module:
        runpy.run_module(options.program, run_name="__main__", alter_sys=True)
        return
    if not os.path.exists(options.program):
        parser.error(f"there is no script {options.program!r}")
    # A script imports from its own folder, where `-m` has put the current one.
    if sys.path[0] == os.getcwd():
        sys.path[0] = os.path.dirname(os.path.realpath(options.program))
    runpy.run_path(options.program, run_name="__main__")


if __name__ == "__main__":
    main()
