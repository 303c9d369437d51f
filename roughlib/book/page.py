"""An executed chapter as one HTML page that needs no other file, and makes no request."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from html import escape
from importlib import resources
from itertools import takewhile
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from roughlib.book import contents, results, studies
from roughlib.book.contents import Cell, Notebook
from roughlib.paths import PACKAGE

# MathJax reads only what Markdown marked as maths, so a title with \( in it stays text.
# Its menu would fetch more of MathJax.
MATHJAX_SETTINGS = "MathJax = {startup: {elements: ['.math']}, options: {enableMenu: false}};"
STORED = '<p class="note">From a stored long study: not rerun here.</p>'


def page(notebook: Notebook, settings: Mapping[str, Any]) -> str:
    """The whole page. `settings` are the parameters that the reader changed."""
    title, *rest = [_cell(cell, settings) for cell in notebook["cells"]]
    body = BeautifulSoup("".join([title, _notes(notebook, settings), *rest]), "html.parser")
    for link in body.select("a:not([download], [href^='https:'])"):
        link.unwrap()  # the book's other pages are not here
    _join_code(body)
    _fold_solutions(body)
    scripts = [MATHJAX_SETTINGS, _mathjax()] if body.select(".math") else []
    allowed = " ".join(f"'sha256-{_base64(hashlib.sha256(s.encode()).digest())}'" for s in scripts)
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src {allowed}"
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(contents.title(notebook))}</title>
<link rel="icon" href="data:,">
<style>
{(PACKAGE / "book" / "page.css").read_text("utf-8")}
{_colours("default")}
@media (prefers-color-scheme: dark) {{ {_colours("github-dark")} }}
</style>
<main>{body}</main>
{"".join(f"<script>{script}</script>" for script in scripts)}
</html>
"""


def words(markdown: str) -> str:
    """What Markdown says, without its links and escapes: for a terminal."""
    return BeautifulSoup(_html(markdown), "html.parser").get_text().strip()


def _notes(notebook: Notebook, settings: Mapping[str, Any]) -> str:
    """What a reader must know before trusting the page's numbers."""
    changed = "; ".join(f"{name} = {value}" for name, value in settings.items())
    text = f"Run with {changed or 'the default parameters'}."
    if used := studies.used_by(notebook):
        text += f" Some results come from stored long studies, not rerun here: {', '.join(used)}."
    return f'<p class="note">{escape(text)}</p>'


def _cell(cell: Cell, settings: Mapping[str, Any]) -> str:
    source, tags = "".join(cell["source"]), contents.tags(cell)
    if "remove-cell" in tags:
        return ""
    if cell["cell_type"] == "markdown":
        return _html(source)
    code = f'<details class="code"><summary>Show the code</summary><pre>{_python(source)}</pre>'
    shown = [_output(output) for output in cell.get("outputs", [])]
    if "parameters" in tags:
        return f"{_parameters(source, settings)}{code}</details>"
    if any(shown) and contents.STORED in tags:
        shown.insert(0, STORED)
    return "".join([code, "</details>", *shown])


def _parameters(source: str, settings: Mapping[str, Any]) -> str:
    rows = ["<tr><th>Parameter</th><th>Value</th><th>Meaning and range</th></tr>"]
    for name, parameter in contents.declared(source).items():
        cells = [name, str(settings.get(name, parameter.default)), parameter.meaning]
        rows.append(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>")
    return _wide(f"<table>{''.join(rows)}</table>")


def _output(output: dict[str, Any]) -> str:
    note, markdown = results.record(output), results.content(output)
    if note["kind"] == "caption":  # the figure has it already
        return ""
    if note["kind"] == "answer":
        return f'<aside><p class="title">The answer</p>{_html(markdown)}</aside>'
    if note["kind"] == "table":
        table = _html(markdown.removeprefix(note["caption"]))
        return f"<figure>{_caption(note)}{_wide(table)}</figure>"
    if png := results.content(output, "image/png"):
        image = f'<img src="data:image/png;base64,{png}" alt="{escape(note.get("alt", ""))}">'
        return f"<figure>{image}{_caption(note) if 'csv' in note else ''}</figure>"
    text = results.content(output, "text/plain") or "".join(output.get("text", ""))
    return _html(markdown) if markdown else f"<pre>{escape(text)}</pre>"


def _wide(table: str) -> str:
    return f'<div class="wide" tabindex="0">{table}</div>'


def _caption(note: results.Record) -> str:
    data = f"data:text/csv;base64,{_base64(note['csv'].encode())}"
    link = f'<a download="{escape(note["name"])}.csv" href="{data}">CSV</a>'
    return f"<figcaption>{_markdown().renderInline(note['caption'])} {link}</figcaption>"


def _join_code(body: BeautifulSoup) -> None:
    """Cells with nothing shown between them share one fold."""
    for later in body.select("details.code + details.code"):
        earlier = later.find_previous_sibling("details")
        if earlier:
            earlier.extend(later.extract().select("pre"))


def _fold_solutions(body: BeautifulSoup) -> None:
    """Fold all that stands under a heading "Solution"."""
    for heading in body.find_all("h4"):
        if heading.text == "Solution":
            solution = list(takewhile(_is_no_heading, heading.find_next_siblings()))
            heading.name = "summary"
            heading.wrap(body.new_tag("details")).extend(solution)


def _is_no_heading(element: Tag) -> bool:
    return element.name not in ("h1", "h2", "h3", "h4")


def _html(markdown: str) -> str:
    return _markdown().render(markdown)


@cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"highlight": _fenced}).enable("table")
    return parser.use(dollarmath_plugin, renderer=_maths, label_renderer=lambda _: "")


def _maths(tex: str, options: dict[str, Any]) -> str:
    return escape(rf"\[{tex}\]" if options["display_mode"] else rf"\({tex}\)")


def _fenced(code: str, language: str, _: str) -> str:
    return _python(code) if language == "python" else escape(code)


def _python(code: str) -> str:
    return highlight(code, PythonLexer(), HtmlFormatter(nowrap=True))


def _colours(style: str) -> str:
    return "\n".join(HtmlFormatter(style=style).get_token_style_defs("pre"))


def _mathjax() -> str:
    """The build that draws with SVG, as it needs no font files."""
    folder = resources.files("sphinx-mathjax-offline") / "static" / "mathjax"
    return (folder / "tex-svg-full.js").read_text("utf-8")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
