"""Starts the `wefft` command that the package brings."""

import os
import signal
import sys
from pathlib import Path

from ._nvidia import library_folders


def main() -> None:
    program = Path(__file__).with_name("bin") / "wefft"
    if not program.exists():
        sys.exit("wefft: this package was built without the command, which needs CLI11")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ["_WEFFT_LIBRARY_FOLDERS"] = os.pathsep.join(library_folders())
    os.execv(program, ["wefft", *sys.argv[1:]])
