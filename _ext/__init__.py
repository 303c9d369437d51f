"""The Sphinx extension that turns executed chapters into the website. `pdf.py` prints it."""

import gc
import json
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config

from _ext import buttons, chapters, citation, downloads, explorers, pages, search, tables
from _ext.site import Site
from roughlib.book import origin


def setup(app: Sphinx) -> dict[str, bool]:
    """Hook into the build."""
    gc.disable()  # Sphinx keeps nearly all that it makes, and searching it takes a third of a build
    site = Site(Path(app.srcdir))
    address = origin.address(site.root)
    filled = pages.fill(site)
    sections: list[dict[str, str]] = []

    def rewrite(app: Sphinx, page: str, source: list[str]) -> None:
        if page in filled:
            source[0] = filled[page]
        else:
            source[0] = json.dumps(chapters.as_page(site, Path(page).name))

    def index(app: Sphinx, tree: nodes.document, page: str) -> None:
        sections.extend(search.entries(tree, page))
        app.env.metadata[page]["nosearch"] = True  # so Sphinx need not index it

    def decorate(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
        context["sections"] = sections  # the search page is written last
        if address.startswith("http"):
            branch = app.config.html_theme_options.get("repository_branch") or "main"
            if Path(page).name in site.notebooks:
                context["header_buttons"].append(buttons.launch(address, branch, f"{page}.ipynb"))
            context["header_buttons"].append(buttons.source(address))

    def finish(app: Sphinx, failure: Exception | None) -> None:
        if failure:
            return
        out = Path(app.outdir)
        explorers.copy_assets(out / "_static" / "explorers")
        for page in filled.keys() & app.env.found_docs:
            text = downloads.markdown(out / f"{page}.html")
            (out / "_sources" / f"{page}.md").write_text(text, "utf-8")
        if "chapters/article" in app.env.found_docs:
            downloads.article(site.root, out)

    citation.register_style()
    app.connect("builder-inited", citation.complete_references)
    app.connect("config-inited", lambda _, config: _theme(site, config), priority=1)
    app.connect("env-get-outdated", lambda app, env, *_: env.found_docs)  # pages quote each other
    app.connect("source-read", rewrite)
    app.connect("doctree-read", pages.add_anchors)
    app.connect("env-get-updated", pages.number_by_page, priority=600)  # after Sphinx's numbering
    app.connect("doctree-resolved", tables.offer_latex)
    app.connect("doctree-resolved", index)
    app.connect("html-page-context", decorate)
    app.connect("html-page-context", explorers.add_scripts)
    app.connect("build-finished", finish)
    return {"parallel_read_safe": True}


def _theme(site: Site, config: Config) -> None:
    """Mark a variant on every page, and set what _config.yml cannot."""
    options = config.html_theme_options
    if site.is_variant:
        options["announcement"] = "A variant of the book, built with other parameters."
        # With those, a chapter may not give a result that another page links to.
        config.suppress_warnings = [*config.suppress_warnings, "ref", "myst.xref_missing"]
    options.update(repository_url="", use_repository_button=False, use_issues_button=False)
    options.update(launch_buttons={}, show_toc_level=2)
    config.templates_path.append(str(Path(__file__).with_name("templates")))
