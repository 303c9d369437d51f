"""What the search page knows of the book: each section's prose, and the terms that it defines.

Sphinx's own search finds whole pages, and quotes their menus, folded code and TeX.
"""

import html.entities
import re
from collections.abc import Iterator

from docutils import nodes
from sphinx import addnodes

_UNREAD = (
    nodes.literal_block,
    nodes.math_block,
    nodes.raw,
    nodes.label,
    addnodes.download_reference,
)


def entries(page: nodes.document, name: str) -> Iterator[dict[str, str]]:
    """An entry for each section of a page, and for each term of the glossary."""
    sections = list(page.findall(nodes.section))
    for section in sections:
        title, *body = [part for part in section.children if not isinstance(part, nodes.section)]
        where = {"page": _prose(sections[0][0]), "url": f"{name}.html#{section['ids'][0]}"}
        stressed = [each for part in body for each in part.findall(nodes.emphasis)]
        # A method's own entry defines it.
        stressed += [each for part in body for each in part.findall(nodes.term)]
        code = [each for part in body for each in part.findall(nodes.literal_block)]
        terms = [t for part in body for t in part.findall(nodes.term) if t["ids"]]
        yield where | {
            "title": _prose(title),
            "text": "" if terms else " ".join(" ".join(map(_prose, body)).split()),
            "defines": "|".join(_prose(each).partition("(")[0] for each in stressed),
            "code": " ".join(block.astext() for block in code if not _folded(block.parent)),
        }
        for term in terms:
            words, text = _prose(term), " ".join(_prose(term.parent[1]).split())
            link = {"url": f"{name}.html#{term['ids'][0]}", "code": ""}
            yield where | link | {"title": words, "text": text, "defines": words}


def _prose(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    if isinstance(node, nodes.math):
        return _symbols(node.astext())
    if isinstance(node, _UNREAD) or _folded(node):
        return " "
    return ("" if isinstance(node, nodes.TextElement) else " ").join(map(_prose, node.children))


def _symbols(tex: str) -> str:
    """Simple maths as text, since HTML and TeX share the names of Greek letters. Else a gap."""
    text = re.sub(r"\\([a-zA-Z]+)", lambda name: html.entities.html5.get(f"{name[1]};", "\\"), tex)
    return "…" if re.search(r"[\\^{}_]", text) else text


def _folded(node: nodes.Node | None) -> bool:
    """Whether this is in code that a reader must open."""
    if not isinstance(node, nodes.Element):
        return False
    return "tag_hide-input" in node["classes"] or _folded(node.parent)
