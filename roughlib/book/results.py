"""Reading back what an executed chapter reported."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from roughlib.book import contents
from roughlib.book.contents import Notebook

KEY = "roughlib"  # the entry, in an output's metadata, that says what the output is
OUTPUT = "ROUGHLIB_OUTPUT"  # the environment variable that tells a kernel where its run is saved
Record = dict[str, Any]


def outputs(notebook: Notebook) -> Iterator[dict[str, Any]]:
    """Every output of the notebook, in order."""
    for cell in notebook["cells"]:
        yield from cell.get("outputs", [])


def record(output: dict[str, Any]) -> Record:
    """What `Chapter` noted about an output: its `kind`, and for a result its `name` and `csv`."""
    return dict(output.get("metadata", {}).get(KEY, {"kind": "text"}))


def is_answer(output: dict[str, Any]) -> bool:
    """Whether this is the chapter's answer."""
    return record(output)["kind"] == "answer"


def content(output: dict[str, Any], kind: str = "text/markdown") -> str:
    """One form of an output's data, or nothing if it has no such form."""
    return "".join(output.get("data", {}).get(kind, ""))


def pipe_table(output: dict[str, Any]) -> str:
    """A table's Markdown, without its caption."""
    return content(output).removeprefix(record(output)["caption"]).strip()


def find(notebook: Notebook, name: str) -> dict[str, Any]:
    """The output with that name: a table, a figure or "answer"."""
    named = {record(output).get("name"): output for output in outputs(notebook)}
    if name not in named:
        raise ValueError(f"No result {name!r}. The results are {', '.join(filter(None, named))}.")
    return named[name]


def tables(notebook: Notebook) -> dict[str, str]:
    """The CSV text behind every table and figure, by name."""
    return {note["name"]: note["csv"] for note in map(record, outputs(notebook)) if "csv" in note}


def unmet(notebook: Notebook) -> list[str]:
    """The sentences whose conditions failed, and which therefore gave way to plain numbers."""
    return [note["unmet"] for note in map(record, outputs(notebook)) if "unmet" in note]


def side_files(notebook: Notebook, folder: Path) -> list[Path]:
    """The side files of a run that was saved in `folder`."""
    notes = [n for n in map(record, outputs(notebook)) if n["kind"] == "file"]
    return [Path(note["file"]) if note["chosen"] else folder / note["file"] for note in notes]


def table_of(notebook: str | Path, name: str, cached: bool = False) -> pd.DataFrame:
    """The numbers behind a table or figure of an executed chapter.

    `name` is that of the result's CSV download, such as "errors". If the chapter ran with other
    parameters, a result of a cached experiment did not follow them, and is refused unless `cached`.

    >>> from roughlib.book import run, table_of
    >>> len(table_of(run("toy_covering", "mine.ipynb", k=2), "ratings"))
    6
    """
    executed = contents.read(Path(notebook))
    note = record(find(executed, name))
    if "csv" not in note:
        raise ValueError(f"{name!r} is no table. The tables are {', '.join(tables(executed))}.")
    fresh = tables({"cells": [cell for cell in executed["cells"] if not contents.is_cached(cell)]})
    if note.get("changed") and name not in fresh and not cached:
        twins = [each for each in fresh if each.startswith(f"{name}-")]
        raise ValueError(
            f"{name!r} uses a cached experiment, which ignores this run's "
            f"{', '.join(note['changed'])}. What did follow the parameters: "
            f"{', '.join(map(repr, twins or fresh)) or 'no table'}. cached=True gives it anyway."
        )
    return pd.read_csv(io.StringIO(note["csv"]))
