"""A download as LaTeX beside every table of the site."""

import re
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from roughlib.book import latex

_STYLES = {nodes.strong: "textbf", nodes.emphasis: "emph", nodes.literal: "texttt"}


def offer_latex(app: Sphinx, page: nodes.document, name: str) -> None:
    """Give each table a download as LaTeX."""
    for number, table in enumerate(list(page.findall(nodes.table)), 1):
        caption = table[0] if isinstance(table[0], nodes.title) else None
        if name == app.config.root_doc and not caption:  # the front page's list of links
            continue
        label = table["names"][0] if table["names"] else f"{Path(name).name}-{number}"
        header, *rows = [row.children for row in table.findall(nodes.row)]
        right = ["text-right" in cell["classes"] for cell in header]
        names, *cells = [[_latex(cell).strip() for cell in row] for row in [header, *rows]]
        text = latex.table(names, cells, right, _latex(caption).strip() if caption else "", label)
        file = Path(app.outdir, "_downloads", f"{label}.tex")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n", encoding="utf-8")
        words = nodes.literal("", "LaTeX", classes=["xref", "download"])
        link = addnodes.download_reference("", "", words, filename=file.name)
        if caption:
            caption += [nodes.Text(" "), link]
        else:
            below = nodes.paragraph("", "", link, classes=["table-download"])
            table.parent.insert(table.parent.index(table) + 1, below)


def _latex(node: nodes.Node) -> str:
    """A cell or a caption as LaTeX."""
    if isinstance(node, nodes.Text):
        return latex.escape(node.astext())
    if isinstance(node, nodes.math):
        return f"${node.astext()}$"
    if isinstance(node, nodes.raw):
        return " " if re.match("</?(br|details|summary)", node.astext()) else ""
    if isinstance(node, addnodes.download_reference):
        return ""
    inside = "".join(map(_latex, node.children))
    return f"\\{_STYLES[type(node)]}{{{inside}}}" if type(node) in _STYLES else inside
