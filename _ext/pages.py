"""Changes to a page once Sphinx has parsed it."""

import re
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from roughlib.book import latex

_STYLES = {nodes.strong: "textbf", nodes.emphasis: "emph", nodes.literal: "texttt"}


def fold_solutions(app: Sphinx, page: nodes.document) -> None:
    """Fold all that stands under a heading "Solution"."""
    for section in list(page.findall(nodes.section)):
        title, *body = section.children
        if title.astext() == "Solution":
            opening = _html('<details class="solution"><summary>Solution</summary>')
            folded = [opening, *body, _html("</details>")]
            section.replace_self(nodes.container("", *folded, classes=["folded-solution"]))


def add_anchors(app: Sphinx, page: nodes.document) -> None:
    """Let links such as `glossary.md#decision-class` reach a term or a reference.

    By itself MyST follows such a link only to a heading.
    """
    anchors = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    for term in page.findall(nodes.term) if app.env.docname == "chapters/glossary" else []:
        name = nodes.make_id(term.astext())
        term["ids"].append(f"term-{name}")
        anchors[name] = (term.line, f"term-{name}", term.astext())
    for paragraph in page.findall(nodes.paragraph):
        for name in paragraph["ids"]:
            anchors[name] = (paragraph.line, name, name)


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


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")
