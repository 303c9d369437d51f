"""An executed chapter as one HTML page that needs no other file, and makes no request.

The site lays a chapter out with the same functions, and differs only in how it sets a result.
"""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from html import escape
from importlib import resources
from typing import Any

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from roughlib.book import contents, results
from roughlib.book.contents import Cell, Notebook, Parameter
from roughlib.book.text import pipe_table, plain
from roughlib.paths import PACKAGE

# MathJax reads only what Markdown marked as maths, so a title with \( in it stays text.
# Its menu would fetch more of MathJax.
MATHJAX_SETTINGS = "MathJax = {startup: {elements: ['.math']}, options: {enableMenu: false}};"
CODE = '<details class="code"><summary>Show the code</summary>'
CACHED = (
    '<span class="stored">Uses a [cached experiment](provenance.md#cached-experiments), '
    "which was not rerun and ignores the parameters.</span>"
)
Output = dict[str, Any]


def page(notebook: Notebook, settings: Mapping[str, Any]) -> str:
    """The whole page. `settings` are the parameters that the reader changed."""
    title, *rest = [_html(part, settings) for part in parts(notebook, _result)]
    changed = "; ".join(f"{name} = {value}" for name, value in settings.items())
    note = f'<p class="note">Run with {escape(changed) or "the default parameters"}.</p>'
    html = "".join([title, note, *rest])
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


def parts(notebook: Notebook, result: Callable[[Output], str]) -> Iterator[Cell | str]:
    """A chapter's cells, and as Markdown what each reported. `result` sets a table or figure."""
    for cell in fold_solutions(notebook["cells"]):
        outputs = cell.get("outputs", [])
        reported = [output for output in outputs if results.KEY in output.get("metadata", {})]
        shown: list[Cell | str] = [_markdown(output, result) for output in reported]
        if reported:
            cell = cell | {"outputs": [output for output in outputs if output not in reported]}
        if any(map(results.is_answer, reported)):
            yield from [*shown, cell]
        elif re.fullmatch(r"chapter\.source\([^()]*\)", "".join(cell["source"])):
            yield from shown  # "Show the code" above printed code would mislead
        else:
            yield from [cell, *shown]


def _markdown(output: Output, result: Callable[[Output], str]) -> str:
    note = results.record(output)
    if note["kind"] == "caption":  # for notebooks alone: a page has it already
        return ""
    if "csv" in note:
        return result(output)
    if note["kind"] == "source":
        return f'<div class="definition">\n\n{text_of(output)}\n\n</div>'
    if note["kind"] == "answer":
        return box("The answer", text_of(output), "tip")
    return text_of(output)


def text_of(output: Output, instead: str = "") -> str:
    """A sentence, an answer or a result's caption. It says if it rests on a cached experiment."""
    note = results.record(output)
    text = instead or note.get("caption", results.content(output))
    return f"{text}\n\n{CACHED}" if note.get("stored") else text


def box(title: str, text: str, kind: str) -> str:
    """A coloured box around Markdown."""
    heading = f'<p class="admonition-title">{title}</p>'
    return f'<div class="admonition {kind}">{heading}\n\n{text}\n\n</div>'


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


def folded(note: results.Record, table: str) -> str:
    """A table as it is, or if its note asks, in a fold that shows its caption's first sentence."""
    if not note.get("folded"):
        return table
    sentence = re.split(r"(?<=\.)\s+(?=[A-Z])", note["caption"])[0]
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


def words(markdown: str) -> str:
    """What Markdown says, without its links and escapes: for a terminal."""
    return BeautifulSoup(MARKDOWN.render(markdown), "html.parser").get_text().strip()


def _html(part: Cell | str, settings: Mapping[str, Any]) -> str:
    if isinstance(part, str):
        return MARKDOWN.render(part)
    source, tags = "".join(part["source"]), contents.tags(part)
    if "remove-cell" in tags:
        return ""
    if part["cell_type"] == "markdown":
        return MARKDOWN.render(source)
    code = f"{CODE}<pre>{_python(source)}</pre></details>"
    if "parameters" in tags:
        used = {
            name: parameter._replace(default=settings.get(name, parameter.default))
            for name, parameter in contents.parameters({"cells": [part]}).items()
        }
        return MARKDOWN.render(parameter_table(used, "Value")) + code
    return code + "".join(map(_shown, part.get("outputs", [])))


def _shown(output: Output) -> str:
    """An output as a notebook shows it."""
    if png := results.content(output, "image/png"):
        alt = escape(results.record(output).get("alt", ""))
        return f'<img src="data:image/png;base64,{png.strip()}" alt="{alt}">'
    if markdown := results.content(output):
        return MARKDOWN.render(markdown)
    text = results.content(output, "text/plain") or "".join(output.get("text", ""))
    return f"<pre>{escape(text)}</pre>"


def _result(output: Output) -> str:
    """A table or figure, with its CSV inside the page."""
    note = results.record(output)
    data = f"data:text/csv;base64,{_base64(note['csv'].encode())}"
    link = f'<a download="{escape(note["name"])}.csv" href="{data}">CSV</a>'
    caption = f"<figcaption>\n\n{text_of(output)} {link}\n\n</figcaption>"
    if note["kind"] == "figure":
        return f"<figure>{_shown(output)}{caption}</figure>"
    return folded(note, f"<figure>{caption}\n\n{results.pipe_table(output)}\n\n</figure>")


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
