"""Explorers in a page: what a chapter packed, and the view that Brython runs on it."""

import ast
import json
from importlib import import_module, resources
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from roughlib.book import page, results

VIEWS = "_ext.explorers.views"
# Both modules are in Brython's core.
ENTRY = """
from browser import window
from javascript import JSON

def explorer(packed):
    data = JSON.parse(packed)["data"]
    return lambda state: JSON.stringify(view(data, JSON.parse(state)))

window.explorer = explorer
"""
# Python's math is not, but JavaScript's is at hand.
MATH = """
from browser import window

log2 = window.Math.log2
"""


def around(still: str, note: results.Record) -> str:
    """An explorer, around the figure or table that stands in for it wherever no script runs."""
    explorer = json.loads(note["explorer"])
    module = f"{VIEWS}.{explorer['view']}"
    # The first state is worked out here, so that it shows at once.
    explorer["first"] = import_module(module).view(explorer["data"], explorer["start"])
    explorer["program"] = program(module) + ENTRY
    explorer["note"] = page.words(page.CACHED) if note.get("stored") else ""
    packed = json.dumps(explorer, separators=(",", ":")).replace("<", r"\u003c")
    return (
        f'<div class="explorer" data-view="{explorer["view"]}">'
        f'<script type="application/json">{packed}</script><div class="still">'
        f"\n\n{still}\n\n</div></div>"
    )


def add_scripts(app: Sphinx, name: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Only a page with an explorer loads Brython."""
    if '<div class="explorer"' in context.get("body", ""):
        app.add_css_file("explorers/explorer.css")
        app.add_js_file("explorers/explorer.js")
        app.add_js_file("explorers/brython.js", loading_method="defer")


def copy_assets(folder: Path) -> None:
    """Our script and style, and Brython's core with its licence, which its package lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    ours = Path(__file__).with_name("static").iterdir()
    for source in [*ours, resources.files("brython") / "data" / "brython.js"]:
        (folder / source.name).write_bytes(source.read_bytes())


def program(module: str) -> str:
    """A module's source, with that of each module which it imports in the import's place."""
    source = Path(import_module(module).__file__ or "").read_text("utf-8")
    lines = source.splitlines()
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.ImportFrom) and node.module:
            inlined = MATH if node.module == "math" else program(node.module)
            lines[node.lineno - 1 : node.end_lineno] = [inlined]
    return "\n".join(lines)
