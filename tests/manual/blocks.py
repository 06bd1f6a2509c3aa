"""The manual's code, with arrays that the CPU back end can transform in a moment."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SMALLER = {"2048": "16", "1024": "16", "512": "16", "256": "16", "128": "8", "96": "16", "64": "16"}


def blocks_of(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [code for language, code in found if language in languages]


def pages_with(*languages):
    return [page for page in PAGES if blocks_of(page, *languages)]


def smaller(code):
    lengths = re.compile(rf"(?<![\d._a-wyz])({'|'.join(SMALLER)})(?![\d.])")
    return lengths.sub(lambda match: SMALLER[match[0]], code).replace("<< 30", "<< 8")
