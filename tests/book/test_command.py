"""The command end to end, on a copy of the library with a book of one small chapter."""

import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from roughlib.book import table_of
from roughlib.paths import ROOT

CELLS = [
    """
import time
import pandas as pd
import roughlib as rl
from roughlib.book import Chapter, panels, plain
from roughlib.constant import VALUE
chapter = Chapter("small")
""",
    "factor: int = 2  # a factor (1 to 9)",
    "chapter.check()",
    """
if trouble := __import__("os").environ.get("TROUBLE"):
    exec(trouble)
title = "<script>alert(1)</script> $5 *off* $6"
frame = pd.DataFrame({"title": [title, "=1+1"], "value": VALUE * factor})
chapter.table("values", frame, "Values.")
figure, axes = panels()
axes.barh([r"$\\nonsense$", title], frame["value"])
chapter.figure("bars", figure, frame, "Bars.", 'Two bars: "equal"')
chapter.answer(f"The value of {plain(title)} is {VALUE * factor}.")
""",
]


class Book:
    def __init__(self, root):
        self.root, self.chapter = root, root / "chapters/small.ipynb"

    def __call__(self, *arguments, trouble="", repository=""):
        main = "import sys; from roughlib.book.command import main; sys.exit(main())"
        return subprocess.run(
            [sys.executable, "-c", main, *arguments],
            cwd=self.root,
            env=os.environ
            | {"PYTHONPATH": str(self.root), "TROUBLE": trouble, "ROUGHLIB_REPOSITORY": repository},
            capture_output=True,
            text=True,
        )

    def page(self, out="_build", name="chapters/small"):
        return (self.root / out / f"html/{name}.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    book = Book(root := tmp_path_factory.mktemp("released"))
    for folder in ("roughlib", "_static"):
        shutil.copytree(ROOT / folder, root / folder)
    shutil.copy(ROOT / "_config.yml", root)
    (root / "chapters").mkdir()
    files = {
        "roughlib/constant.py": "VALUE = 111",
        "_toc.yml": "format: jb-book\nroot: index\nchapters:\n"
        "- file: chapters/small\n- file: chapters/data",
        "index.md": "# Front\n\n{{ answer small }}\n\n{{ runs }}",
        "chapters/data.md": "# Data",
    }
    for name, text in files.items():
        (root / name).write_text(text)
    notebook = new_notebook(cells=[new_markdown_cell("# Small"), *map(new_code_cell, CELLS)])
    notebook.cells[2].metadata.tags = ["parameters"]
    notebook.metadata.kernelspec = {"name": "python3", "language": "python", "display_name": "3"}
    nbformat.write(notebook, book.chapter)
    done = book("build", "--save")
    assert done.returncode == 0, done.stderr
    return book


@pytest.fixture
def book(released, tmp_path):
    return Book(shutil.copytree(released.root, tmp_path / "book"))


def test_titles_stay_text_in_the_page_and_the_download(released):
    for page in (released.page(), released.page(name="index")):
        assert "&lt;script&gt;alert(1)&lt;/script&gt; <span>$</span>5 *off* <span>$</span>6" in page
        assert "<script>alert" not in page
    (csv,) = released.root.glob("_build/html/_downloads/*/small-values.csv")
    assert "'=1+1,222" in csv.read_text()


def test_a_library_change_shows_on_the_page_and_fails_verify(book):
    assert book("verify").returncode == 0
    (book.root / "roughlib/constant.py").write_text("VALUE = 1234")
    assert book("build").returncode == 0
    assert "is 2468." in book.page()
    checked = book("verify")  # the build must not have replaced the released numbers
    assert checked.returncode == 1
    assert "DIFFERS" in checked.stdout


def test_a_rerun_changes_no_byte(book):
    assert book("run", "small", "-o", "again.ipynb").returncode == 0
    assert (book.root / "again.ipynb").read_bytes() == book.chapter.read_bytes()


@pytest.mark.parametrize(
    ("trouble", "options", "message"),
    [
        ("1 / 0", [], "small, cell 4: ZeroDivisionError"),
        ("time.sleep(99)", ["--timeout", "12"], "small: A cell timed out"),
        ("raise rl.DataUnavailable('Get it there')", ["--strict"], "small.*Get it there"),
        ("chapter.say('[broken](nowhere.md)')", [], "Sphinx reported"),
    ],
)
def test_a_failure_is_named_and_leaves_the_last_good_outputs(book, trouble, options, message):
    before = book.page(), book.chapter.read_bytes()
    done = book("build", "--save", *options, trouble=trouble)
    assert done.returncode == 1
    assert re.search(message, done.stderr)
    assert (book.page(), book.chapter.read_bytes()) == before
    assert [path.name for path in (book.root / "_build").iterdir()] == ["html"]


def test_a_chapter_without_data_keeps_its_outputs_and_says_so(book):
    trouble = "raise rl.DataUnavailable('Get it there')"
    done = book("build", trouble=trouble)
    assert done.returncode == 0
    assert re.search("small was not rerun.*Get it there", done.stdout)
    assert "Not rerun" in book.page()
    assert "is 222." in book.page()
    assert "no: released outputs" in book.page(name="index")
    checked = book("verify", trouble=trouble)
    assert (checked.returncode, "NOT RUN" in checked.stdout) == (1, True)


def test_a_variant_is_marked_and_leaves_the_book_alone(book):
    before = book.page(), book.chapter.read_bytes()
    (book.root / "my.yaml").write_text("small: {factor: 3}")
    assert book("build", "--parameters", "my.yaml", "--save").returncode == 2
    assert book("build", "--parameters", "my.yaml").returncode == 0
    assert "is 333." in book.page("_build/variant")
    assert "A variant of the book" in book.page("_build/variant", "index")
    assert "A variant" not in before[0]
    assert (book.page(), book.chapter.read_bytes()) == before


def test_a_build_does_not_replace_someone_elses_folder(book):
    (book.root / "mine/html/_sources/chapters").mkdir(parents=True)
    (mine := book.root / "mine/html/index.html").write_text("mine")
    assert "something other than this book" in book("build", "--out", "mine").stderr
    assert mine.read_text() == "mine"


def test_run_checks_first_and_keeps_an_earlier_output(book):
    assert "is 444." in book("run", "small", "-p", "factor", "4", "-o", "out.ipynb").stdout
    refused = book("run", "small", "-p", "factr", "5", "-o", "out.ipynb")
    assert refused.returncode == 2
    assert "The parameters are factor." in refused.stderr
    assert book("run", "small", "-o", "out.ipynb", trouble="1 / 0").returncode == 1
    assert table_of(book.root / "out.ipynb", "values")["value"].tolist() == [444, 444]


def test_run_neither_ignores_nor_replaces_an_edited_notebook(book):
    shutil.copy(book.chapter, book.root / "small.ipynb")
    assert "Run a copy with papermill" in book("run", "small.ipynb", "-o", "small.ipynb").stderr
    assert "own chapters" in book("run", "small", "-o", "chapters/small.ipynb").stderr


def test_the_kernel_is_the_callers_even_if_the_user_has_another(book, monkeypatch):
    (rival := book.root / "jupyter/kernels/python3").mkdir(parents=True)
    (rival / "kernel.json").write_text('{"argv": ["false"], "display_name": "Rival"}')
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(book.root / "jupyter"))
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
    check = f"assert __import__('sys').prefix == {sys.prefix!r}"
    assert book("run", "small", "-o", "out.ipynb", trouble=check).returncode == 0


def test_help_lists_the_notebooks_parameters(released):
    assert re.search(r"small +factor", released("--help").stdout)
    assert "a factor (1 to 9)" in released("run", "--help").stdout


def test_buttons_appear_once_a_repository_is_configured(book):
    assert "mybinder.org" not in book.page()
    assert "github.com" not in book.page()
    assert book("build", repository="https://github.com/example/example").returncode == 0
    assert "mybinder.org/v2/gh/example/example/main" in book.page()
    assert "colab.research.google.com/github/example/example/blob/main/chapters" in book.page()
