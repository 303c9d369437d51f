"""The chapters and their parameters, read from the notebooks. Quick enough for `--help`."""

import ast
import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from roughlib.paths import ROOT

Notebook = dict[str, Any]
Cell = dict[str, Any]
RUNS = "runs.json"  # left by a build in its copy of the book: each chapter's time and settings
ARTICLE = Path("chapters/article.pdf")  # as `--save` stored it, for builds that have no browser
STORED = "stored"  # the tag of a cell that uses the stored results of a cached experiment
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_ASSIGNMENT = re.compile(r"^(\w+)(?:: *([\w\[\]]+))? *= *(.+)$", re.MULTILINE)
_DECLARATION = re.compile(r"^(\w+): *([\w\[\]]+) *= *(.+?) +# *(.+)$", re.MULTILINE)


class Parameter(NamedTuple):
    """A line `name: kind = default  # meaning`. The meaning may end with a range in brackets."""

    name: str
    kind: str
    default: Any
    meaning: str

    @property
    def limits(self) -> tuple[float, float] | None:
        """The lowest and highest value, if the meaning ends with (1 to 5) or (at least 1)."""
        if both := re.search(rf"\(({_NUMBER}) to ({_NUMBER})\)$", self.meaning):
            return float(both[1]), float(both[2])
        if low := re.search(rf"\(at least ({_NUMBER})\)$", self.meaning):
            return float(low[1]), math.inf
        return None

    @property
    def choices(self) -> list[str] | None:
        """The allowed words, if the meaning ends with (one of: a, b)."""
        listed = re.search(r"\(one of: (.+)\)$", self.meaning)
        return listed[1].split(", ") if listed else None


def chapters(root: Path = ROOT) -> dict[str, Path]:
    """Each chapter's notebook, in the order of the table of contents."""
    found: dict[str, Path] = {}
    for path in _pages(read_yaml(root / "_toc.yml"), root):
        if path.exists():
            if path.parent != root / "chapters":
                raise ValueError(f"_toc.yml lists {path}. Move that notebook into chapters/.")
            found[path.stem] = path
    return found


def _pages(entry: Any, root: Path) -> Iterator[Path]:
    """The notebooks that a table of contents may mean, at any depth. It need not give suffixes."""
    if isinstance(entry, list):
        for part in entry:
            yield from _pages(part, root)
    elif isinstance(entry, dict):
        for key, value in entry.items():
            if key in ("root", "file"):
                yield root / f"{value.removesuffix('.ipynb')}.ipynb"
            elif key == "glob":
                yield from sorted(root.glob(f"{value.removesuffix('.ipynb')}.ipynb"))
            else:
                yield from _pages(value, root)


def locate(chapter: str | Path) -> Path:
    """The notebook at that path, or else that of the chapter with that name."""
    if Path(chapter).suffix == ".ipynb" and Path(chapter).is_file():
        return Path(chapter)
    known = chapters()
    if str(chapter) not in known:
        raise ValueError(
            f"There is no chapter {str(chapter)!r}, and no such notebook. "
            f"The chapters are {', '.join(known)}."
        )
    return known[str(chapter)]


def read(path: Path) -> Notebook:
    """A notebook as plain data."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON, as a notebook is: {error}") from None


def read_yaml(path: Path) -> Any:
    """A YAML file with every value as text, so that only its declared type says what it means."""
    try:
        return yaml.load(path.read_bytes(), _Loader)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None


class _Loader(yaml.BaseLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"{repeated[0]!r} appears twice. Merge the two entries.")
        return super().construct_mapping(node, deep)


def title(notebook: Notebook) -> str:
    """The notebook's first line, which is its heading."""
    return "".join(notebook["cells"][0]["source"]).partition("\n")[0].lstrip("# ")


def tags(cell: Cell) -> list[str]:
    """A cell's tags."""
    return cell["metadata"].get("tags", [])


def is_cached(cell: Cell) -> bool:
    """Whether a cell shows a cached experiment: it is tagged so, or it reads one itself."""
    reads = cell["cell_type"] == "code" and re.search(r"\bstored\(", "".join(cell["source"]))
    return STORED in tags(cell) or bool(reads)


def parameters(notebook: Notebook) -> dict[str, Parameter]:
    """What the notebook's parameters cell declares. A bare `k = 3` has the type of its value."""
    source, bare = _tagged(notebook, "parameters"), {}
    for name, kind, text in _ASSIGNMENT.findall(source):
        with suppress(ValueError, SyntaxError):  # a value that is worked out is no parameter
            default = ast.literal_eval(text)
            if kind := kind or _kind(default):
                bare[name] = Parameter(name, kind, default, "")
    return bare | declared(source)


def _kind(value: Any) -> str:
    """The type of a value that a command line can give, or else nothing."""
    if isinstance(value, list) and len(kinds := set(map(_kind, value))) == 1:
        return f"list[{kind}]" if (kind := kinds.pop()).isalpha() else ""
    return type(value).__name__ if isinstance(value, bool | int | float | str) else ""


def injected(notebook: Notebook) -> dict[str, Any]:
    """The values that papermill gave the run that made this notebook."""
    lines = re.findall(r"^(\w+) = (.+)$", _tagged(notebook, "injected-parameters"), re.MULTILINE)
    return {name: _literal(value) for name, value in lines}


def declared(source: str) -> dict[str, Parameter]:
    """The parameters that a cell's text declares."""
    return {
        name: Parameter(name, kind, _literal(default), meaning)
        for name, kind, default, meaning in _DECLARATION.findall(source)
    }


def _tagged(notebook: Notebook, tag: str) -> str:
    """The source of the first cell with this tag."""
    return next(("".join(cell["source"]) for cell in notebook["cells"] if tag in tags(cell)), "")


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):  # a reader's edit, such as list(range(5, 50, 5))
        return text
