"""Changes to a page once Sphinx has parsed it."""

from docutils import nodes
from sphinx.application import Sphinx


def fold_solutions(app: Sphinx, page: nodes.document) -> None:
    """Fold all that stands under a heading "Solution"."""
    for section in list(page.findall(nodes.section)):
        title, *body = section.children
        if title.astext() == "Solution":
            opening = _html('<details class="solution"><summary>Solution</summary>')
            section.replace_self(nodes.container("", opening, *body, _html("</details>")))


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


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")
