"""The manual's code, with arrays that the CPU back end can transform in a moment."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SMALLER = {"2048": "16", "1024": "16", "512": "16", "256": "16", "128": "8", "96": "16", "64": "16"}


def all_blocks_of(page):
    """Returns the language and the code of each block."""
    found = re.findall(r"^( *)```(.*)\n((?s:.*?))^\1```$", page.read_text(), re.MULTILINE)
    return [(language, textwrap.dedent(code)) for _, language, code in found]


def missing_hardware(code):
    """Returns the words, such as "needs a GPU", by which a comment says that the code cannot run here."""
    found = re.search(r"(?:#|//|!).*(needs a (?:GPU|cluster))", code, re.IGNORECASE)
    return found and found[1]


def blocks_of(page, *languages):
    """Leaves out the blocks that cannot run here. In a shell's block, each line speaks for itself."""
    blocks = [(language, code) for language, code in all_blocks_of(page) if language in languages]
    return [code for language, code in blocks if language == "sh" or not missing_hardware(code)]


def pages_with(*languages):
    return [page for page in PAGES if blocks_of(page, *languages)]


def smaller(code):
    lengths = re.compile(rf"(?<![\d._a-wyz])({'|'.join(SMALLER)})(?![\d.])")
    return lengths.sub(lambda match: SMALLER[match[0]], code).replace("<< 30", "<< 8")
