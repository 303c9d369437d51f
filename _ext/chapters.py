"""A chapter as the site shows it: each reported result moves out of its code cell."""

from functools import partial

from _ext import explorers
from _ext.site import Site
from roughlib.book import contents, page, results
from roughlib.book.text import listed, plain


def as_page(site: Site, name: str) -> contents.Notebook:
    """The notebook that Sphinx reads in place of the chapter's own."""
    title, *rest = page.parts(site.notebooks[name], partial(_result, site, name))
    parts = [title, _notice(site, name), *rest]
    cells = [_cell(part) | {"id": f"cell-{number}"} for number, part in enumerate(parts)]
    return site.notebooks[name] | {"cells": cells}


def _cell(part: contents.Cell | str) -> contents.Cell:
    if isinstance(part, str):
        return {"cell_type": "markdown", "metadata": {}, "source": part}
    return part


def _result(site: Site, chapter: str, output: page.Output) -> str:
    note = results.record(output)
    shown = page.folded(note, site.result(chapter, note["name"], f"{chapter}-{note['name']}"))
    return explorers.around(shown, note) if "explorer" in note else shown


def _notice(site: Site, name: str) -> str:
    """What a reader must know before trusting this page's numbers."""
    run = site.runs.get(name)
    if run and run["seconds"] is None:
        words = (
            "This build could not get the chapter's data, so the page shows the released outputs, "
            "made with the default parameters. See [how to get the data](data.md)."
        )
        return page.box("Not rerun", words, "warning")
    if run and run["settings"]:
        changes = listed(plain(f"{key} = {value}") for key, value in run["settings"].items())
        return page.box("A variant", f"This chapter was run with {changes}.", "attention")
    return ""
