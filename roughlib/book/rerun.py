"""Rerunning one chapter with a reader's parameters."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from roughlib.book import contents, parameters, results
from roughlib.book.contents import Notebook
from roughlib.book.execution import as_json, chapter_job, execute
from roughlib.book.page import page
from roughlib.paths import check_replaceable, output


def run(chapter: str | Path, out: str | Path, /, **settings: Any) -> Path:
    """Rerun a chapter with these parameters, save it as `out`, and return that path.

    `chapter` is a name, or the path of your own notebook. `out` is a notebook (.ipynb) or one
    self-contained page (.html). A bad parameter is refused before the chapter starts. If a cell
    fails, `out` is left as it was. It replaces an earlier output, but never one that was edited,
    nor any other file.

    >>> from roughlib.book import run
    >>> run("toy_covering", "mine.html", k=2).name
    'mine.html'
    """
    run_and_save(contents.locate(chapter), Path(out), settings)
    return Path(out)


def run_and_save(source: Path, out: Path, settings: Mapping[str, Any]) -> Notebook:
    """What `run` does, returning the executed notebook."""
    notebook = contents.read(source)
    given = {**contents.injected(notebook), **settings}  # an earlier run's copy keeps its values
    job = chapter_job(source, parameters.checked(contents.parameters(notebook), given))
    _prepare(out, source)
    environment = {results.OUTPUT: str(out.absolute())}
    executed = execute(job, Path.cwd(), environment, progress=sys.stderr.isatty()).notebook
    text = page(executed, job.settings) if out.suffix == ".html" else as_json(executed)
    with output(out) as draft:
        draft.write_bytes(text.encode(errors="replace"))
    return executed


def _prepare(out: Path, source: Path) -> None:
    """Make the output's folder. An output that is wrong, or cannot be written, is refused now."""
    if out.suffix not in (".html", ".ipynb") or out.is_dir():
        raise ValueError(f"The output must be a page or notebook, such as mine.html, not {out}.")
    if out.resolve() in [path.resolve() for path in (source, *contents.chapters().values())]:
        raise ValueError(
            f"{out} is the notebook to run, or one of the book's own chapters. "
            "Choose another output."
        )
    if any(folder.is_file() for folder in out.parents):
        raise ValueError(f"{out} is inside a file, not a folder. Choose another output.")
    out.parent.mkdir(parents=True, exist_ok=True)
    check_replaceable(out)
