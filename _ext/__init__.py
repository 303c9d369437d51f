"""The Sphinx extension: chapters' results become numbered figures, and pages get their tables."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config

from _ext import api, buttons, citations, pages, provenance, scorecard, search
from _ext.built import Site, box
from roughlib.book import contents, origin, results, studies
from roughlib.book.text import listed, plain

# What a page asks for with a line such as `{{ figure cbcf_fair_test protocols }}`.
GENERATED: dict[str, Callable[..., str]] = {
    "answer": Site.answer,
    "figure": Site.result,
    "table": Site.result,
    "parameters": Site.parameter_list,
    "findings": scorecard.brief,
    "scorecard": scorecard.full,
    "build": provenance.build,
    "runs": provenance.runs,
    "files_read": provenance.files_read,
    "long_studies": provenance.long_studies,
    "packages": provenance.packages,
    "sources": provenance.sources,
    "citation": citations.citation,
    "references": citations.references,
    "api": lambda _, *folders: api.reference(*folders),
    "book_api": lambda _, *names: api.book_reference(*names),
}


def setup(app: Sphinx) -> dict[str, bool]:
    """Hook into the build."""
    site, address = Site(Path(app.srcdir)), origin.address(Path(app.srcdir))
    sections: list[dict[str, str]] = []

    def rewrite(app: Sphinx, page: str, source: list[str]) -> None:
        app.env.note_reread()  # a page depends on other chapters' results
        if (name := Path(page).name) in site.notebooks:
            source[0] = json.dumps(_chapter(site, name))
        else:
            source[0] = _filled(site, source[0])

    def index(app: Sphinx, tree: nodes.document, page: str) -> None:
        sections.extend(search.entries(tree, page))

    def decorate(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
        context["sections"] = sections  # the search page is written last
        if address.startswith("http"):
            branch = app.config.html_theme_options.get("repository_branch") or "main"
            if Path(page).name in site.notebooks:
                context["header_buttons"].append(buttons.launch(address, branch, f"{page}.ipynb"))
            context["header_buttons"].append(buttons.source(address))

    def fill_downloads(app: Sphinx, failure: Exception | None) -> None:
        for path in [] if failure else Path(app.outdir, "_sources").rglob("*.md"):
            path.write_text(_portable(_filled(site, path.read_text("utf-8"))), "utf-8")

    app.connect("config-inited", lambda _, config: _theme(site, config), priority=1)
    app.connect("source-read", rewrite)
    for change in (pages.fold_solutions, pages.add_anchors):
        app.connect("doctree-read", change, priority=400)  # before headings are collected
    app.connect("doctree-resolved", pages.offer_latex)
    app.connect("doctree-resolved", index)
    app.connect("html-page-context", decorate)
    app.connect("build-finished", fill_downloads)
    return {"parallel_read_safe": True}


def _theme(site: Site, config: Config) -> None:
    """Mark a variant on every page, and set what _config.yml cannot."""
    options = config.html_theme_options
    if any(run["settings"] for run in site.runs.values()):
        options["announcement"] = "A variant of the book, built with other parameters."
    options.update(repository_url="", use_repository_button=False, use_issues_button=False)
    options.update(launch_buttons={}, show_toc_level=2)
    config.templates_path.append(str(Path(__file__).with_name("templates")))


def _filled(site: Site, markdown: str) -> str:
    return re.sub(
        r"\{\{ (\w+)([\w .-]*) \}\}",
        lambda line: GENERATED[line[1]](site, *line[2].split()),
        markdown,
    )


def _portable(myst: str) -> str:
    """A page without the MyST that was generated for it, for any reader of Markdown."""
    figure = r'~~~~\{figure\} /_build/results/(.*)\n:alt: "(.*)"\n.*\n'
    myst = re.sub(figure, r"![\2](../_images/\1)\n", myst)
    myst = re.sub(r" \{download\}`\w+ </_build/.*?>`|\{\w+\}(?=`\w)", "", myst)
    myst = re.sub(r"\[([^\[\]]+)\]\(#\w+-[\w-]+\)", r"\1", myst)  # to a result on another page
    return re.sub(r"(?m)^(\{[.#].*\}\n|~~~~(\{\w+\} )?)", "", myst)


def _chapter(site: Site, name: str) -> contents.Notebook:
    """The notebook with each reported result moved out of its code cell, into the page."""
    first, *rest = site.notebooks[name]["cells"]
    cells: list[Any] = [first, *_notices(site, name)]
    for cell in rest:
        reported = [o for o in cell.get("outputs", []) if results.KEY in o.get("metadata", {})]
        if reported:
            cell = cell | {"outputs": [o for o in cell["outputs"] if o not in reported]}
        shown = [site.markdown(name, output) for output in reported]
        is_answer = any(results.record(output)["kind"] == "answer" for output in reported)
        if is_answer:
            cells += [box("The answer", shown[0], "tip"), cell]
        elif re.fullmatch(r"chapter\.source\([^()]*\)", "".join(cell["source"])):
            cells += shown  # "Show the code" above printed code would mislead
        elif _is_folded(cells[-1]) and _is_folded(cell):  # they share one "Show the code"
            source = "\n\n".join("".join(each["source"]) for each in (cells[-1], cell))
            cells[-1:] = [cell | {"source": source}, *shown]
        else:
            cells += [cell, *shown]
    for number, cell in enumerate(cells):
        if isinstance(cell, str):
            cells[number] = {"cell_type": "markdown", "id": f"shown-{number}", "metadata": {}}
            cells[number]["source"] = cell
    return site.notebooks[name] | {"cells": cells}


def _is_folded(cell: contents.Cell | str) -> bool:
    """Whether a cell shows nothing but the line that opens its code."""
    return (
        isinstance(cell, dict) and "hide-input" in contents.tags(cell) and not cell.get("outputs")
    )


def _notices(site: Site, name: str) -> list[str]:
    """What a reader must know before trusting this page's numbers."""
    run, notices = site.runs.get(name), []
    if run and run["seconds"] is None:
        words = (
            "This build could not get the chapter's data, so the page shows the released outputs, "
            "made with the default parameters. See [how to get the data](data.md)."
        )
        notices.append(box("Not rerun", words, "warning"))
    elif run and run["settings"]:
        changes = listed(plain(f"{key} = {value}") for key, value in run["settings"].items())
        notices.append(box("A variant", f"This chapter was run with {changes}.", "attention"))
    if studies.used_by(site.notebooks[name]):
        words = (
            "Some results here come from [stored long studies](provenance.md#long-studies). They "
            "are marked, were not rerun in this build, and do not follow the parameters below. "
            "`make full` reruns them."
        )
        notices.append(box("Stored results", words, "note"))
    return notices
