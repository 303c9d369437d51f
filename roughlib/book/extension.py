"""The Sphinx extension: chapters' results become numbered figures, and pages get their tables."""

import json
import os
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from roughlib.book import api, citations, contents, pages, provenance, results, scorecard
from roughlib.book.site import Site, box
from roughlib.book.text import listed, plain

# What a page asks for with a line such as `{{ figure cbcf_fair_test protocols }}`.
GENERATED: dict[str, Any] = {
    "answer": Site.answer,
    "figure": Site.figure,
    "parameters": Site.parameter_list,
    "findings": scorecard.brief,
    "scorecard": scorecard.full,
    "build": provenance.build,
    "runs": provenance.runs,
    "packages": provenance.packages,
    "sources": provenance.sources,
    "citation": provenance.citation,
    "references": citations.references,
    "api": lambda _, *modules: api.reference(*modules),
}


def setup(app: Sphinx) -> dict[str, bool]:
    """Hook into the build."""
    site = Site(Path(app.srcdir))

    def rewrite(app: Sphinx, page: str, source: list[str]) -> None:
        app.env.note_reread()  # a page depends on other chapters' results
        if (name := Path(page).name) in site.notebooks:
            source[0] = json.dumps(_chapter(site, name, _repository(app.config)))
        else:
            source[0] = re.sub(
                r"\{\{ (\w+)([\w .-]*) \}\}",
                lambda line: GENERATED[line[1]](site, *line[2].split()),
                source[0],
            )

    app.connect("config-inited", lambda _, config: _theme(site, config), priority=1)
    app.connect("source-read", rewrite)
    for change in (pages.fold_solutions, pages.add_anchors):
        app.connect("doctree-read", change, priority=400)  # before headings are collected
    return {"parallel_read_safe": True}


def _repository(config: Config) -> str:
    configured = config.html_theme_options.get("repository_url", "")
    return (os.environ.get("ROUGHLIB_REPOSITORY") or configured).rstrip("/")


def _theme(site: Site, config: Config) -> None:
    """Mark a variant on every page, and add the buttons that need the repository's address."""
    options = config.html_theme_options
    if any(run["settings"] for run in site.runs.values()):
        options["announcement"] = "A variant of the book, built with other parameters."
    if address := _repository(config):
        options.update(repository_url=address, use_repository_button=True, use_issues_button=True)
        options["launch_buttons"].update(
            binderhub_url="https://mybinder.org",
            colab_url="https://colab.research.google.com",
            notebook_interface="jupyterlab",
        )


def _chapter(site: Site, name: str, repository: str) -> contents.Notebook:
    """The notebook with each reported result moved out of its code cell, into the page."""
    first, *rest = site.notebooks[name]["cells"]
    cells: list[Any] = [first, *_notices(site, name)]
    for cell in rest:
        reported = [o for o in cell.get("outputs", []) if results.KEY in o.get("metadata", {})]
        if reported:
            cell = cell | {"outputs": [o for o in cell["outputs"] if o not in reported]}
        shown = [site.markdown(name, output) for output in reported]
        is_answer = any(results.record(output)["kind"] == "answer" for output in reported)
        cells += [box("The answer", shown[0], "tip"), cell] if is_answer else [cell, *shown]
    if repository:
        cells.append(f"On Colab, first run `%pip install git+{repository}` in a new cell.")
    for number, cell in enumerate(cells):
        if isinstance(cell, str):
            cells[number] = {"cell_type": "markdown", "id": f"shown-{number}", "metadata": {}}
            cells[number]["source"] = cell
    return site.notebooks[name] | {"cells": cells}


def _notices(site: Site, name: str) -> list[str]:
    """What a reader must know before trusting this page's numbers."""
    run = site.runs.get(name)
    if run and run["seconds"] is None:
        words = (
            "This build could not get the chapter's data, so the page shows the released outputs, "
            "made with the default parameters. See [how to get the data](data.md)."
        )
        return [box("Not rerun", words, "warning")]
    if run and run["settings"]:
        changes = listed(plain(f"{key} = {value}") for key, value in run["settings"].items())
        return [box("A variant", f"This chapter was run with {changes}.", "attention")]
    return []
