"""A chapter as the site shows it: each reported result moves out of its code cell."""

import re
from typing import Any

from _ext import explorers
from _ext.site import NOT_RERUN, Site, box
from roughlib.book import contents, results, studies
from roughlib.book.page import fold_solutions, folded_table
from roughlib.book.text import listed, plain


def as_page(site: Site, name: str) -> contents.Notebook:
    """The notebook that Sphinx reads in place of the chapter's own."""
    title, *rest = fold_solutions(site.notebooks[name]["cells"])
    parts: list[contents.Cell | str] = [title, *_notices(site, name)]
    for cell in rest:
        outputs = cell.get("outputs", [])
        reported = [output for output in outputs if results.KEY in output.get("metadata", {})]
        shown = [_markdown(site, name, output) for output in reported]
        if reported:
            cell = cell | {"outputs": [output for output in outputs if output not in reported]}
        if any(map(results.is_answer, reported)):
            parts += [*shown, cell]
        elif re.fullmatch(r"chapter\.source\([^()]*\)", "".join(cell["source"])):
            parts += shown  # "Show the code" above printed code would mislead
        else:
            parts += [cell, *shown]
    cells = [_cell(part) | {"id": f"cell-{number}"} for number, part in enumerate(parts)]
    return site.notebooks[name] | {"cells": cells}


def _cell(part: contents.Cell | str) -> contents.Cell:
    if isinstance(part, str):
        return {"cell_type": "markdown", "metadata": {}, "source": part}
    return part


def _markdown(site: Site, chapter: str, output: dict[str, Any]) -> str:
    note, text = results.record(output), results.content(output)
    if note["kind"] == "answer":
        return box("The answer", site.answer(chapter), "tip")
    if note["kind"] == "source":
        return f"{{.definition}}\n{text}"
    if note["kind"] == "caption":  # the figure has it already
        return ""
    if "csv" not in note:
        return f"{text}\n\n{NOT_RERUN}" if note.get("stored") else text
    shown = site.result(chapter, note["name"], f"{chapter}-{note['name']}")
    if note.get("folded"):
        shown = folded_table(note["caption"], shown)
    return explorers.around(shown, note) if "explorer" in note else shown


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
        notices.append(
            '<span class="stored">Results marked as from a '
            "[cached experiment](provenance.md#cached-experiments) do not follow this page's "
            "parameters. `make full` reruns them.</span>"
        )
    return notices
