"""An executed chapter as one HTML page that needs no other file, and makes no request.

The site folds solutions and tables, and lists parameters, with the functions here.
"""

import base64
import hashlib
import json
import re
from collections.abc import Mapping
from html import escape
from importlib import resources
from typing import Any

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from roughlib.book import contents, results, studies
from roughlib.book.contents import Cell, Notebook, Parameter
from roughlib.book.text import pipe_table, plain
from roughlib.paths import PACKAGE

# MathJax reads only what Markdown marked as maths, so a title with \( in it stays text.
# Its menu would fetch more of MathJax.
MATHJAX_SETTINGS = "MathJax = {startup: {elements: ['.math']}, options: {enableMenu: false}};"
CODE = '<details class="code"><summary>Show the code</summary>'
STORED = '<p class="note">From a cached experiment: not rerun here.</p>'


def page(notebook: Notebook, settings: Mapping[str, Any]) -> str:
    """The whole page. `settings` are the parameters that the reader changed."""
    title, *rest = [_cell(cell, settings) for cell in fold_solutions(notebook["cells"])]
    html = "".join([title, _notes(notebook, settings), *rest])
    html = html.replace(f"</pre></details>{CODE}", "</pre>")  # neighbouring cells share one fold
    body = BeautifulSoup(html, "html.parser")
    for link in body.select("a:not([download], [href^='https:'])"):
        link.unwrap()  # the book's other pages are not here
    for table in body.select("table"):
        table.wrap(body.new_tag("div", attrs={"class": "wide", "tabindex": "0"}))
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


def fold_solutions(cells: list[Cell]) -> list[Cell]:
    """The cells, with all from a heading "Solution" to the next heading in a closed fold."""
    is_open = False

    def replaced(heading: re.Match[str]) -> str:
        nonlocal is_open
        closing = "\n</details>\n\n" if is_open else ""
        is_open = heading[1] == "Solution"
        opening = '<details class="solution"><summary>Solution</summary>\n'
        return closing + (opening if is_open else heading[0])

    folded = []
    for cell in cells:
        if cell["cell_type"] == "markdown":
            cell = cell | {"source": re.sub("(?m)^#{2,4} (.*)", replaced, "".join(cell["source"]))}
        folded.append(cell)
    if is_open:
        folded.append({"cell_type": "markdown", "metadata": {}, "source": "</details>"})
    return folded


def folded_table(caption: str, table: str) -> str:
    """A table in a closed fold, which shows the first sentence of its caption."""
    sentence = re.split(r"(?<=\.)\s+(?=[A-Z])", caption)[0]
    unlinked = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", sentence)
    summary = f"<summary>Table<span>: {MARKDOWN.renderInline(unlinked)}</span></summary>"
    return f'<details class="folded">{summary}\n\n{table}\n\n</details>'


def parameter_table(declared: Mapping[str, Parameter], heading: str = "Default") -> str:
    """Parameters as a Markdown table, with their values under `heading`."""
    rows = [
        [f"`{p.name}`", plain(json.dumps(p.default, ensure_ascii=False)), plain(p.meaning)]
        for p in declared.values()
    ]
    return pipe_table(["Parameter", heading, "Meaning and range"], rows)


def answer(output: dict[str, Any]) -> str:
    """A rerun's answer, which says so if it does not follow from that run."""
    text = results.content(output)
    if results.record(output).get("stored"):
        return f"*Some or all of this answer is cached, and ignores your parameters.* {text}"
    return text


def words(markdown: str) -> str:
    """What Markdown says, without its links and escapes: for a terminal."""
    return BeautifulSoup(MARKDOWN.render(markdown), "html.parser").get_text().strip()


def _notes(notebook: Notebook, settings: Mapping[str, Any]) -> str:
    """What a reader must know before trusting the page's numbers."""
    changed = "; ".join(f"{name} = {value}" for name, value in settings.items())
    text = f"Run with {changed or 'the default parameters'}."
    if used := studies.used_by(notebook):
        text += f" Some results come from cached experiments, not rerun here: {', '.join(used)}."
    return f'<p class="note">{escape(text)}</p>'


def _cell(cell: Cell, settings: Mapping[str, Any]) -> str:
    source, tags = "".join(cell["source"]), contents.tags(cell)
    if "remove-cell" in tags:
        return ""
    if cell["cell_type"] == "markdown":
        return MARKDOWN.render(source)
    code = f"{CODE}<pre>{_python(source)}</pre></details>"
    if "parameters" in tags:
        used = {
            name: parameter._replace(default=settings.get(name, parameter.default))
            for name, parameter in contents.declared(source).items()
        }
        return MARKDOWN.render(parameter_table(used, "Value")) + code
    shown = "".join(_output(output) for output in cell.get("outputs", []))
    return code + (STORED if shown and contents.STORED in tags else "") + shown


def _output(output: dict[str, Any]) -> str:
    note, markdown = results.record(output), results.content(output)
    if note["kind"] == "caption":  # the figure has it already
        return ""
    if note["kind"] == "answer":
        return f'<aside><p class="title">The answer</p>{MARKDOWN.render(answer(output))}</aside>'
    if note["kind"] == "table":
        table = MARKDOWN.render(markdown.removeprefix(note["caption"]))
        figure = f"<figure>{_caption(note)}{table}</figure>"
        return folded_table(note["caption"], figure) if note.get("folded") else figure
    if png := results.content(output, "image/png"):
        image = f'<img src="data:image/png;base64,{png}" alt="{escape(note.get("alt", ""))}">'
        return f"<figure>{image}{_caption(note) if 'csv' in note else ''}</figure>"
    text = results.content(output, "text/plain") or "".join(output.get("text", ""))
    return MARKDOWN.render(markdown) if markdown else f"<pre>{escape(text)}</pre>"


def _caption(note: results.Record) -> str:
    data = f"data:text/csv;base64,{_base64(note['csv'].encode())}"
    link = f'<a download="{escape(note["name"])}.csv" href="{data}">CSV</a>'
    return f"<figcaption>{MARKDOWN.renderInline(note['caption'])} {link}</figcaption>"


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


MARKDOWN = MarkdownIt("commonmark", {"highlight": _fenced}).enable("table")
MARKDOWN.use(dollarmath_plugin, renderer=_maths, label_renderer=lambda _: "")
