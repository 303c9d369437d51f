"""The Markdown pages. Each is a Jinja template, which can call what `_calls` lists."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from _ext import api, citation, explorers, provenance, scorecard
from _ext.site import Site
from roughlib.book import contents, results
from roughlib.book.page import box, parameter_table
from roughlib.evaluation.intervals import formatted

# Their sentences were written for the default run, so in a variant they quote the released one.
SUMMARIES = ["index", "chapters/article"]
RELEASED = (
    "This build is a variant, but this page quotes the released outputs, made with the default "
    "parameters. The chapters and the scorecard show the variant's."
)


def fill(site: Site) -> dict[str, str]:
    """The MyST Markdown of each page, by its name."""
    templates = jinja2.Environment(
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        comment_start_string="{##",  # {#name} is an anchor in MyST
    )
    templates.filters["number"] = formatted
    filled = {}
    for path in [*site.root.glob("*.md"), *site.root.glob("chapters/*.md")]:
        page = path.relative_to(site.root).with_suffix("").as_posix()
        text, quoted = path.read_text("utf-8"), site
        if site.is_variant and page in SUMMARIES:
            quoted = Site(site.root, released=True)
            notice = box("Released outputs", RELEASED, "attention")
            text = re.sub(r"(?m)^# .*", rf"\g<0>\n\n{notice}\n", text, count=1)
        try:
            filled[page] = templates.from_string(text).render(_calls(quoted, Path(page)))
        except (jinja2.TemplateError, AttributeError, KeyError, ValueError) as error:
            raise ValueError(f"{page}.md: {error}") from error
    return filled


def _calls(site: Site, page: Path) -> dict[str, Callable[..., Any]]:
    def number(chapter: str, name: str, row: object, column: str, spec: str) -> str:
        return formatted(site.value(chapter, name, row, column), spec)

    def result(chapter: str, name: str, **changes: Any) -> str:
        return site.result(chapter, name, f"{page.name}-{name}", **changes)

    def explorer(chapter: str, name: str, **changes: Any) -> str:
        note = results.record(site.output(chapter, name))
        return explorers.around(result(chapter, name, **changes), note)

    def article_pdf(words: str) -> str:
        return f'<a href="{"../" * len(page.parent.parts)}{contents.ARTICLE.name}">{words}</a>'

    return {
        "partial": partial,
        "value": site.value,
        "number": number,
        "holds": _holds,
        "answer": site.answer,
        "figure": result,
        "table": result,
        "explorer": explorer,
        "parameters": partial(_parameters, site),
        "verdict": partial(scorecard.verdict, site),
        "scorecard": partial(scorecard.full, site),
        "build": provenance.build,
        "runs": partial(provenance.runs, site),
        "files_read": partial(provenance.files_read, site),
        "cached_experiments": partial(provenance.cached_experiments, site),
        "packages": provenance.packages,
        "sources": provenance.sources,
        "citation": partial(citation.citation, site),
        "article_pdf": article_pdf,
        "references": citation.references,
        "api": api.entry,
        "terms": api.terms,
    }


def _holds(condition: bool, claim: str = "A sentence") -> str:
    """Nothing, unless a sentence has become false."""
    if not condition:
        raise ValueError(f"{claim} no longer agrees with the chapters' results.")
    return ""


def _parameters(site: Site) -> str:
    """A table of parameters for every chapter."""
    parts = []
    for name, notebook in site.notebooks.items():
        parts += [f"### {name}", site.link(name), parameter_table(contents.parameters(notebook))]
    return "\n\n".join(parts)


def add_anchors(app: Sphinx, tree: nodes.document) -> None:
    """Let `glossary.md#decision-class` reach a term, and `bibliography.md#steck2019` a reference.

    By itself MyST follows such a link only to a heading.
    """
    anchors = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    if app.env.docname == "chapters/glossary":
        for term in tree.findall(nodes.term):
            name = nodes.make_id(term.astext())
            term["ids"].append(f"term-{name}")
            anchors[name] = (term.line, f"term-{name}", term.astext())
    if app.env.docname == "chapters/bibliography":
        for key in app.env.domaindata["cite"]["bibdata"].data.entries:
            anchors[key] = (1, key, key)


def number_by_page(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Outside the numbered chapters, count from Figure 1 on each page, so that it stands alone."""
    for kinds in env.toc_fignumbers.values():
        for numbers in kinds.values():
            for count, (name, number) in enumerate(numbers.items(), 1):
                if len(number) == 1:
                    numbers[name] = (count,)
    return []  # the pages to write again
