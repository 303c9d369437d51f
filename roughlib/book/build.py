"""Building the site: run the chapters in a copy of the book, render it, then swap it in."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from roughlib import paths
from roughlib.book import contents, execution, verify
from roughlib.book.execution import ChapterFailed, DataMissing, Run
from roughlib.book.parameters import Settings
from roughlib.paths import BOOK_VARIABLE, IN_CHECKOUT, ROOT

FILES = ["_config.yml", "_toc.yml", "index.md", "CITATION.cff"]
FOLDERS = ["_ext", "_static", "chapters", "data"]
MARK = "_static/roughlib.css"  # only a site that has this file may be replaced


class BuildFailed(RuntimeError):
    """A chapter failed, or Sphinx warned. Nothing was replaced."""


def build(
    out: Path,
    settings: Mapping[str, Settings],
    *,
    strict: bool = False,
    save: bool = False,
    pdf: bool = False,
    check: bool = False,
    timeout: int | None = None,
) -> bool:
    """Make `out`/html, and the PDFs beside it if asked. On any failure, earlier outputs stay.

    With `check`, the result is whether the chapters that ran agree with the release.
    """
    site, notebooks = out / "html", contents.chapters()
    if save and (settings or not IN_CHECKOUT):
        raise ValueError("--save needs a checkout of the book, and its own parameters.")
    if (site.is_file() or any(site.glob("*"))) and not (site / MARK).exists():
        raise ValueError(f"{site} holds something other than this book. Choose another --out.")
    before = {name: contents.read(path) for name, path in notebooks.items()}
    out.mkdir(parents=True, exist_ok=True)
    if check and settings:
        raise ValueError("--verify needs the book's own parameters.")
    if pdf and not find_spec("playwright"):
        raise ModuleNotFoundError("--pdf needs the pdf extra: pip install '.[pdf]'.")
    pdfs = [out / "book.pdf", out / contents.ARTICLE.name] if pdf else []
    for path in pdfs:
        paths.check_replaceable(path)
    for path in notebooks.values() if save else []:
        paths.check_writable(path)
    with tempfile.TemporaryDirectory(prefix=".building-", dir=out) as scratch:
        book = copy_book(Path(scratch).resolve() / "book")
        runs, missing = _run_chapters(book, settings, strict, timeout)
        rendered = render(book)
        if pdf:
            _python(book, "Printing", "-m", "_ext.pdf", rendered, rendered / "book.pdf")
        for path in pdfs:
            with paths.output(path) as draft:
                shutil.copyfile(rendered / path.name, draft)
        if save and (printed := rendered.parent / contents.ARTICLE.name).exists():
            with paths.replacing(ROOT / contents.ARTICLE) as draft:
                shutil.copyfile(printed, draft)
        _swap(rendered, site)
    for name, run in runs.items() if save else []:
        if contents.read(notebooks[name]) == before[name]:
            execution.write(run.notebook, notebooks[name])
        else:
            print(f"{name} was edited during the build, so its outputs were not saved.")
    print(f"\nRan {len(runs)} of {len(notebooks)} chapters.")
    for name, error in missing.items():
        print(f"{name} was not rerun, and shows its released outputs. {error}")
    print(f"The site is at {site / 'index.html'}")
    if pdf:
        print(f"The PDFs are {' and '.join(map(str, pdfs))}")
    released = {name: verify.of_chapter(before[name]) for name in before if name in runs}
    return not (check and verify.report("Chapter", released, runs))


def _run_chapters(
    book: Path, settings: Mapping[str, Settings], strict: bool, timeout: int | None
) -> tuple[dict[str, Run], dict[str, ChapterFailed]]:
    """Rerun a copy's chapters in place. Returns those that ran, and those that lack their data."""
    chapters = contents.chapters(book)
    outcomes = dict(execution.execute_all(execution.chapter_jobs(chapters, settings), timeout))
    runs = {name: run for name, run in outcomes.items() if isinstance(run, Run)}
    errors = {name: error for name, error in outcomes.items() if isinstance(error, ChapterFailed)}
    if fatal := [str(e) for e in errors.values() if strict or not isinstance(e, DataMissing)]:
        raise BuildFailed("\n".join(["The build failed, and nothing was replaced.", *fatal]))
    log: dict[str, dict[str, object]] = {
        name: {"seconds": None, "data": {}, "settings": settings.get(name, {})} for name in chapters
    }
    for name, run in runs.items():
        execution.write(run.notebook, chapters[name])
        log[name] |= {"seconds": run.seconds, "data": run.data}
    (book / contents.RUNS).write_text(json.dumps(log), encoding="utf-8")
    return runs, errors


def _swap(new: Path, site: Path) -> None:
    """No one call replaces a folder, so the old one goes back if the new one does not arrive."""
    old = new.with_name("replaced")
    try:
        if site.exists():
            site.rename(old)
        new.rename(site)
    finally:
        if old.exists() and not site.exists():
            old.rename(site)


def copy_book(folder: Path) -> Path:
    """A writable copy of the book's sources, even where the package is read-only."""
    for part in [*FILES, *FOLDERS]:
        for path in [ROOT / part, *(ROOT / part).rglob("*")]:
            if path.is_file():
                target = folder / path.relative_to(ROOT)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
    return folder


def render(book: Path) -> Path:
    """Run Jupyter Book on a copy of the book, with every warning an error."""
    command = ["-c", "from jupyter_book.cli.main import main; main()", "build", str(book)]
    _python(book, "Rendering", *command, "--warningiserror", "--nitpick", "--keep-going", "--quiet")
    return book / "_build" / "html"


def _python(book: Path, step: str, *arguments: str | Path) -> None:
    """A step in a process of its own, which loads this copy's `_ext`."""
    print(step, flush=True)
    command = [sys.executable, *arguments]
    environment = os.environ | {BOOK_VARIABLE: str(ROOT)}  # or it would take the copy for the book
    done = subprocess.run(command, cwd=book, env=environment, capture_output=True, errors="replace")
    if done.returncode:
        raise BuildFailed(f"{step} failed, and nothing was replaced.\n{done.stderr}")
    print(done.stderr, end="")
