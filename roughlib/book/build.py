"""Building the site: run the chapters in a copy of the book, render it, then swap it in."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from roughlib.book import contents
from roughlib.book.execution import DataMissing, execute_all
from roughlib.book.parameters import Settings
from roughlib.paths import IN_CHECKOUT, ROOT

PARTS = ["_config.yml", "_toc.yml", "index.md", "CITATION.cff", "_static", "chapters", "data"]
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
    timeout: int | None = None,
) -> None:
    """Make `out`/html, and `out`/book.pdf if asked. On any failure, earlier outputs stay."""
    site, notebooks = out / "html", contents.chapters()
    if save and (settings or not IN_CHECKOUT):
        raise ValueError("--save needs a checkout of the book, and its own parameters.")
    if (site.is_file() or any(site.glob("*"))) and not (site / MARK).exists():
        raise ValueError(f"{site} holds something other than this book. Choose another --out.")
    before = {path: path.read_bytes() for path in notebooks.values()}
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".building-", dir=out) as scratch:
        book = copy_book(Path(scratch).resolve() / "book")
        outcomes = execute_all(notebooks, book / "chapters", settings, timeout)
        errors = {name: outcome.error for name, outcome in outcomes.items() if outcome.error}
        if fatal := [str(e) for e in errors.values() if strict or not isinstance(e, DataMissing)]:
            raise BuildFailed("\n".join(["The build failed, and nothing was replaced.", *fatal]))
        runs = {
            name: {"seconds": None if error else seconds, "settings": settings.get(name, {})}
            for name, (seconds, error) in outcomes.items()
        }
        (book / contents.RUNS).write_text(json.dumps(runs), encoding="utf-8")
        rendered = render(book, "html")
        if pdf:
            from roughlib.book.browser import print_pdf  # Playwright is an optional extra

            print_pdf(render(book, "singlehtml") / "index.html", out / "book.pdf")
        if site.exists():
            site.rename(book / "replaced")
        rendered.rename(site)
        for path in notebooks.values() if save else []:
            if path.read_bytes() != before[path]:
                print(f"{path.name} was edited during the build, so its outputs were not saved.")
            else:
                shutil.copyfile(book / "chapters" / path.name, path)
    print(f"\nRan {len(notebooks) - len(errors)} of {len(notebooks)} chapters.")
    for name, error in errors.items():
        print(f"{name} was not rerun, and shows its released outputs. {error}")
    print(f"The site is at {site / 'index.html'}" + f"\nThe PDF is at {out / 'book.pdf'}" * pdf)


def copy_book(folder: Path) -> Path:
    """A writable copy of the book's sources, even where the package is read-only."""
    for part in PARTS:
        for path in [ROOT / part, *(ROOT / part).rglob("*")]:
            if path.is_file():
                target = folder / path.relative_to(ROOT)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
    return folder


def render(book: Path, builder: str) -> Path:
    """Run Jupyter Book on a copy of the book, with every warning an error."""
    print(f"Rendering {builder}", flush=True)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--builder", builder, "--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    if subprocess.run([*command, book, *options], stdout=subprocess.DEVNULL).returncode:
        raise BuildFailed("Sphinx reported the problems above, and nothing was replaced.")
    return book / "_build" / builder
