"""A copy of the library with a book of one small chapter, for trying the command end to end."""

import os
import shutil
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from roughlib.paths import ROOT

TITLE = r"<script>alert(1)</script> $5 *off* $6"
KERNEL = {"name": "python3", "language": "python", "display_name": "3"}
CELLS = [
    """
import os, time
import roughlib as rl
exec(os.environ["EARLY"])
import pandas as pd
from roughlib.book import Chapter, panels, plain, side_file, stored
from roughlib.constant import VALUE
chapter = Chapter("small")
""",
    "factor: int = 2  # a factor (1 to 9)",
    "chapter.check()",
    f"""
exec(os.environ["LATE"])
title = {TITLE!r}
frame = pd.DataFrame({{"title": [title, "=1+1"], "value": VALUE * factor}})
chapter.table("values", frame, "Values.")
figure, axes = panels()
axes.barh([r"$\\nonsense$", title], frame["value"])
chapter.figure("bars", figure, frame, "Bars.", 'Two bars: "equal"')
chapter.answer(f"The value of {{plain(title)}} is {{VALUE * factor}}.")
""",
]
FILES = {
    "roughlib/constant.py": "VALUE = 111",
    "_toc.yml": "format: jb-book\nroot: index\nchapters:\n"
    "- file: chapters/small\n- file: chapters/data\n- file: chapters/provenance",
    "index.md": "# Front\n\n{{ answer('small') }}\n\n{{ runs() }}",
    "chapters/data.md": "# Data",
    "chapters/provenance.md": "# Provenance\n\n## Cached experiments",
}


class Book:
    def __init__(self, root):
        self.root, self.chapter = root, root / "chapters/small.ipynb"

    def create(self):
        for folder in ("roughlib", "_ext", "_static"):
            shutil.copytree(ROOT / folder, self.root / folder)
        for file in ("_config.yml", "CITATION.cff"):
            shutil.copy(ROOT / file, self.root)
        self.chapter.parent.mkdir()
        shutil.copy(ROOT / "chapters/references.bib", self.chapter.parent)
        for name, text in FILES.items():
            (self.root / name).write_text(text)
        cells = [new_markdown_cell("# Small"), *map(new_code_cell, CELLS)]
        cells[2].metadata.tags = ["parameters"]
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), self.chapter)
        return self

    def add(self, *cells):
        notebook = nbformat.read(self.chapter, 4)
        notebook.cells += cells
        nbformat.write(notebook, self.chapter)

    def start(self, *arguments, early="", late="", repository="", first="", **variables):
        """The command as a process, which runs the code `first`.

        The chapter runs `early` before its slow imports, and `late` before its results.
        """
        main = f"{first}\nimport sys; from roughlib.book.command import main; sys.exit(main())"
        variables |= {"EARLY": early, "LATE": late, "ROUGHLIB_REPOSITORY": repository}
        return subprocess.Popen(
            [sys.executable, "-c", main, *arguments],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": str(self.root)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *arguments, **options):
        process = self.start(*arguments, **options)
        printed = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, *printed)

    def page(self, out="_build", name="chapters/small"):
        return (self.root / out / f"html/{name}.html").read_text(encoding="utf-8")
