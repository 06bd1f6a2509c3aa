"""Sphinx's settings for scripts/docs. The source folder is the repository's root, so links work as they do there."""

import inspect
import re
import sys
from pathlib import Path
from typing import Any

import numpy.typing
from pygments.lexers import JsonLexer
from sphinx import addnodes
from sphinx.ext.autodoc.mock import undecorate
from sphinx.util.logging import getLogger

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

project = html_title = "wefft"
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**.md"]
exclude_patterns = ["build*", ".*"]
extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False
highlight_language = "none"
myst_heading_anchors = 4
toc_object_entries_show_parents = "hide"
maximum_signature_line_length = 100

default_role = "py:obj"
autodoc_default_options = {"members": True}
autodoc_member_order = "groupwise"
autodoc_mock_imports = ["jax", "torch", "wefft._core", "wefft.jax._operation"]
python_use_unqualified_type_names = True
python_display_short_literal_types = True
# These would be spelled out as long unions of NumPy's private types.
for alias in ("ArrayLike", "DTypeLike"):
    setattr(numpy.typing, alias, type(alias, (), {"__module__": "numpy.typing"}))

breathe_projects = {language: str(ROOT / "build/docs-work" / language) for language in ("c", "cpp")}
breathe_domain_by_extension = {"h": "c"}
breathe_default_members = ("members", "undoc-members")
breathe_show_include = False

warn = getLogger(__name__).warning


def add_navigation(app: Any, page: str, source: list[str]) -> None:
    """Makes the sidebar from the README's tables of pages, so Sphinx warns about a page that they leave out."""
    if page == root_doc:
        for caption, rows in re.findall(r"^\| (\w+) \| Has \|\n((?:\|.*\n)+)", source[0], re.MULTILINE):
            entries = "".join(f"{file}\n" for file in re.findall(r"\]\((\S+)\.md\)", rows))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"


def add_c_headers(app: Any, page: str, source: list[str]) -> None:
    """C has no namespace by which Breathe could find its symbols."""
    if page == "docs/reference/c":
        for header in sorted((ROOT / "include/wefft").glob("*.h")):
            source[0] += f"\n## wefft/{header.name}\n\n```{{doxygenfile}} {header.name}\n:project: c\n```\n"


def unlink_folders(app: Any, tree: Any) -> None:
    """A linked file becomes a download, but the site has nothing to show for a folder of the repository."""
    for link in list(tree.findall(addnodes.pending_xref)):
        if link["reftype"] == "myst" and ((ROOT / app.env.docname).parent / link["reftarget"]).is_dir():
            link.replace_self(link.children)


def require_comments(app: Any, tree: Any) -> None:
    for symbol in tree.findall(addnodes.desc):
        signature, content = symbol[0], symbol[-1]
        if not any(part.tagname == "paragraph" and part.astext() for part in content):
            warn(f"{signature.astext()} has no comment", location=symbol)


def require_docstrings(app: Any, kind: str, name: str, owner: Any, options: Any, lines: list[str]) -> None:
    """Finds the names that autodoc would leave out in silence."""
    missing = []
    if kind == "module":
        missing = [member for member in owner.__all__ if not undecorate(getattr(owner, member)).__doc__]
    elif kind == "class":
        missing = [member for member, value in vars(owner).items() if not value.__doc__ and value is not None]
        missing += [field for field in inspect.get_annotations(owner) if f".. attribute:: {field}" not in lines]
    for member in missing:
        if not member.startswith("_"):
            warn(f"{name}.{member} has no docstring")


def hide_native_constructors(app: Any, kind: str, name: str, owner: Any, options: Any, *signature: Any) -> Any:
    """Only wefft makes such objects, as a plan makes a layout."""
    return ("", None) if kind == "class" and "_core." in (signature[0] or "") else None


def setup(app: Any) -> None:
    app.add_lexer("jsonc", JsonLexer)
    app.connect("source-read", add_navigation)
    app.connect("source-read", add_c_headers)
    app.connect("doctree-read", unlink_folders)
    app.connect("doctree-read", require_comments)
    app.connect("autodoc-process-docstring", require_docstrings, priority=600)
    app.connect("autodoc-process-signature", hide_native_constructors)
