"""The cached experiments: chapters rerun with other parameters, and the tables of those runs."""

import io
import re
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from roughlib import checks
from roughlib.book import contents, parameters
from roughlib.book.contents import Notebook
from roughlib.paths import ROOT

FOLDER = ROOT / "data" / "full"
REGISTER = FOLDER / "studies.yml"


class Study(NamedTuple):
    """An entry of the register, whose first lines say what each field means."""

    chapter: str
    parameters: parameters.Settings
    tolerance: float
    unchecked: list[str]

    def notebook(self) -> Notebook:
        """The chapter without the cells that show stored results, which may not exist yet."""
        notebook = contents.read(contents.locate(self.chapter))
        cells = [cell for cell in notebook["cells"] if not contents.is_cached(cell)]
        return notebook | {"cells": cells}


def register(*names: str) -> dict[str, Study]:
    """The studies with these names, or all of them, with their parameters checked."""
    entries = (REGISTER.exists() and contents.read_yaml(REGISTER)) or {}
    for name in names:
        checks.choice("A study", name, entries)
    return {name: _study(name, entries[name]) for name in names or entries}


def path_of(name: str) -> Path:
    """Where a study's results are stored."""
    return FOLDER / f"{name}.json"


def load(name: str) -> dict[str, Any]:
    """A study's stored `tables`, and how they were made.

    That is its `chapter`, `settings`, `date`, `commit`, `versions`, `data` and `seconds`.
    """
    if not path_of(name).exists():
        raise ValueError(f"Nothing is stored for the study {name!r}. Run `roughlib full {name}`.")
    return contents.read(path_of(name))


def stored(study: str, table: str) -> pd.DataFrame:
    """The numbers behind a table or figure of a cached experiment, as `make full` stored them.

    Tag the cell `stored`, and every cell that uses the result.
    """
    tables = load(study)["tables"]
    if table not in tables:
        raise ValueError(f"{study} has no result {table!r}. Its results are {', '.join(tables)}.")
    return pd.read_csv(io.StringIO("".join(tables[table])))


def _study(name: str, entry: Any) -> Study:
    try:
        if not re.fullmatch(r"\w[\w.-]*", name):  # it names a file
            raise ValueError("A study's name has letters, digits and hyphens.")
        if not isinstance(entry, dict) or "chapter" not in entry:
            raise ValueError("Give the study as {chapter: ..., parameters: {name: value}}.")
        for field in entry.keys() - Study._fields:
            raise ValueError(f"Unknown field {field!r}.")
        declared = contents.parameters(contents.read(contents.locate(entry["chapter"])))
        return Study(
            entry["chapter"],
            parameters.checked(declared, entry.get("parameters", {})),
            float(entry.get("tolerance", 0)),
            entry.get("unchecked", []),
        )
    except ValueError as error:
        raise ValueError(f"{REGISTER.name}, {name}: {error}") from None
