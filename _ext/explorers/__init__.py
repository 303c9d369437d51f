"""The Sphinx extension that puts each explorer beside its still, and its scripts on that page."""

import ast
import json
from importlib import import_module, resources
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from roughlib.book import contents, results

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
STORED = "From a stored long study, in whole or in part: not rerun in this build."


def setup(app: Sphinx) -> dict[str, bool]:
    """Hook into the build."""
    records = {
        f"{chapter}-{record['name']}.csv": record
        for chapter, path in contents.chapters(Path(app.srcdir)).items()
        for record in map(results.record, results.outputs(contents.read(path)))
        if "explorer" in record
    }
    pages = set()

    def embed(app: Sphinx, tree: nodes.document, page: str) -> None:
        """A figure or table is known, on any page, by the name of its CSV."""
        for link in list(tree.findall(addnodes.download_reference)):
            if record := records.get(Path(link.get("reftarget", "")).name):
                still = link.parent.parent
                siblings, at = still.parent, still.parent.index(still)
                siblings.insert(at, nodes.raw("", opening(record), format="html"))
                siblings.insert(at + 2, nodes.raw("", "</div></div>", format="html"))
                pages.add(page)

    def add_scripts(app: Sphinx, page: str, *_: Any) -> None:
        if page in pages:
            app.add_css_file("explorers/explorer.css")
            app.add_js_file("explorers/explorer.js")
            app.add_js_file("explorers/brython.js", loading_method="defer")

    app.connect("builder-inited", lambda app: copy_assets(Path(app.outdir, "_static", "explorers")))
    app.connect("doctree-resolved", embed)
    app.connect("html-page-context", add_scripts)
    return {"parallel_read_safe": True}


def copy_assets(folder: Path) -> None:
    """Our script and style, and Brython's core with its licence, which its package lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    ours = Path(__file__).with_name("static").iterdir()
    for source in [*ours, resources.files("brython") / "data" / "brython.js"]:
        (folder / source.name).write_bytes(source.read_bytes())


def opening(record: results.Record) -> str:
    """The HTML before the still. The first state is worked out here, so that it shows at once."""
    explorer = json.loads(record["explorer"])
    module = f"{VIEWS}.{explorer['view']}"
    explorer["first"] = import_module(module).view(explorer["data"], explorer["start"])
    explorer["program"] = program(module) + ENTRY
    explorer["note"] = STORED if record.get("stored") else ""
    packed = json.dumps(explorer, separators=(",", ":")).replace("<", r"\u003c")
    return (
        f'<div class="explorer" data-view="{explorer["view"]}">'
        f'<script type="application/json">{packed}</script><div class="still">'
    )


def program(module: str) -> str:
    """A module's source, with that of each module which it imports in the import's place."""
    source = Path(import_module(module).__file__ or "").read_text("utf-8")
    lines = source.splitlines()
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.ImportFrom) and node.module:
            inlined = MATH if node.module == "math" else program(node.module)
            lines[node.lineno - 1 : node.end_lineno] = [inlined]
    return "\n".join(lines)
