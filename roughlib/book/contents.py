"""The chapters and their parameters, read from the notebooks. Quick enough for `--help`."""

import ast
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from roughlib.paths import ROOT

Notebook = dict[str, Any]
RUNS = "runs.json"  # left by a build in its copy of the book: each chapter's time and settings
_DECLARATION = re.compile(r"^(\w+): *([\w\[\]]+) *= *(.+?) +# *(.+)$", re.MULTILINE)


class Parameter(NamedTuple):
    """A line `name: kind = default  # meaning`. The meaning may end with a range in brackets."""

    name: str
    kind: str
    default: Any
    meaning: str


def chapters(root: Path = ROOT) -> dict[str, Path]:
    """Each chapter's notebook, in the order of the table of contents."""
    names = re.findall(r"file: chapters/(\w+)", (root / "_toc.yml").read_text(encoding="utf-8"))
    paths = {name: root / "chapters" / f"{name}.ipynb" for name in names}
    return {name: path for name, path in paths.items() if path.exists()}


def locate(chapter: str) -> Path:
    """The notebook of the chapter with that name."""
    known = chapters()
    if (name := Path(chapter).stem) not in known:
        raise ValueError(f"There is no chapter {chapter!r}. The chapters are {', '.join(known)}.")
    if chapter != name and Path(chapter).resolve() != known[name]:
        raise ValueError(f"{chapter} is not the book's own {name}. Run a copy with papermill.")
    return known[name]


def read(path: Path) -> Notebook:
    """A notebook as plain data."""
    notebook: Notebook = json.loads(path.read_bytes())
    return notebook


def title(notebook: Notebook) -> str:
    """The notebook's first heading."""
    return "".join(notebook["cells"][0]["source"]).splitlines()[0].lstrip("# ")


def parameters(notebook: Notebook) -> dict[str, Parameter]:
    """What the notebook's parameters cell declares."""
    tagged = [
        cell for cell in notebook["cells"] if "parameters" in cell["metadata"].get("tags", [])
    ]
    return declared("".join(tagged[0]["source"]) if tagged else "")


def declared(source: str) -> dict[str, Parameter]:
    """The parameters that a cell's text declares."""
    return {
        name: Parameter(name, kind, _literal(default), meaning)
        for name, kind, default, meaning in _DECLARATION.findall(source)
    }


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):  # a reader's edit, such as list(range(5, 50, 5))
        return text
