"""`roughlib run`, `--help` and the table of contents."""

import base64
import random
import re
import shutil
import sys
from types import SimpleNamespace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from small_book import KERNEL, TITLE, Book

from roughlib import paths
from roughlib.book import contents, rerun, side_file, table_of
from roughlib.book.command import main
from roughlib.paths import replacing

LISTS = "with side_file('lists.csv') as draft: draft.write_text(str(factor))"


@pytest.fixture
def book(tmp_path):
    return Book(tmp_path / "book").create()


def test_run_checks_first_and_keeps_an_earlier_output(book):
    done = book("run", "small", "-p", "factor", "4", "-o", "out.ipynb")
    assert f"The value of {TITLE} is 444." in done.stdout
    before = sorted(book.root.iterdir())
    refused = book("run", "small", "-p", "factr", "5", "-o", "out.ipynb")
    assert refused.returncode == 2
    assert "The parameters are factor." in refused.stderr
    assert book("run", "small", "-o", "out.ipynb", early="1 / 0").returncode == 1
    full_disk = "from resource import *; setrlimit(RLIMIT_FSIZE, (10_000, 10_000))"
    done = book("run", "small", "-o", "out.ipynb", first=full_disk, PYTHONDONTWRITEBYTECODE="1")
    assert done.returncode == 1
    assert done.stderr.endswith("roughlib: Cannot write out.ipynb: File too large.\n")
    assert table_of(book.root / "out.ipynb", "values")["value"].tolist() == [444, 444]
    assert sorted(book.root.iterdir()) == before


def test_run_takes_the_notebook_in_front_of_the_user(book, tmp_path):
    """The library is another copy than the book, as after an install from git."""
    (book.root / "data/claims").mkdir(parents=True)
    installed = {"PYTHONPATH": str(Book(tmp_path / "installed").create().root)}
    book.add(new_code_cell("chapter.answer(f'Edited, with {factor}.')"))
    done = book("run", "small", "-p", "factor", "3", "-o", "mine.ipynb", **installed)
    assert "Edited, with 3." in done.stdout
    assert "Edited, with 3." in book("run", "mine.ipynb", "-o", "again.html").stdout


def test_run_never_replaces_a_chapter_or_its_own_source(tmp_path):
    own = contents.locate("toy_covering")
    copy = shutil.copy(own, tmp_path)
    for chapter, out in [("toy_covering", own), (copy, copy)]:
        with pytest.raises(ValueError, match="Choose another output"):
            rerun.run(chapter, out)


@pytest.fixture
def quick_run(monkeypatch, tmp_path):
    """`run` of any chapter, whose stored outputs stand in for its kernel's."""

    def execute(job, *_, **__):
        return SimpleNamespace(notebook=nbformat.from_dict(job.notebook))

    monkeypatch.setattr(rerun, "execute", execute)
    monkeypatch.setattr(paths, "WRITTEN", tmp_path / "written")
    return rerun.run


@pytest.mark.parametrize("suffix", [".ipynb", ".html"])
def test_only_an_untouched_output_is_replaced(quick_run, suffix, tmp_path, monkeypatch):
    out, rng, edits = tmp_path / f"notes{suffix}", random.Random(0), [b"Mine"]
    out.touch()  # an empty file is nobody's work
    for chapter in contents.chapters():  # each replaces the output of the one before
        written = quick_run(chapter, out).read_bytes()
        at = rng.randrange(len(written))
        edits += [written[:at] + b"\t" + written[at:], written[: at + 1][:-1] + b"\t"]
    monkeypatch.setattr(rerun, "execute", lambda *_, **__: pytest.fail("It ran."))
    for edited in edits:
        out.write_bytes(edited)
        with pytest.raises(ValueError, match="left alone"):
            quick_run("toy_covering", out)
        assert out.read_bytes() == edited


def test_an_edit_during_the_run_is_kept(tmp_path):
    def write():
        with paths.output(tmp_path / "out.html") as draft:
            draft.write_text("The run's")
            (tmp_path / "out.html").write_text("Mine")

    with pytest.raises(ValueError, match="left alone"):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine"]


def test_printing_replaces_nobodys_article(tmp_path, capsys):
    (tmp_path / "article.pdf").write_text("Mine")
    assert main(["build", "--pdf", "--out", str(tmp_path)]) == 2
    assert "article.pdf was edited" in capsys.readouterr().err


def test_a_notebook_with_bare_parameters_runs_and_shows_its_progress(tmp_path, monkeypatch, capsys):
    cells = [
        new_code_cell(
            "k = 5\nnames = ['a']  # any\nhalf = k / 2", metadata={"tags": ["parameters"]}
        ),
        new_code_cell(
            "import sys; print('Terminal:', sys.stderr.isatty(), file=sys.stderr); k * names"
        ),
    ]
    nbformat.write(
        new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), mine := tmp_path / "mine.ipynb"
    )
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    page = rerun.run(mine, tmp_path / "out.html", k="2", names="x").read_text("utf-8")
    assert "['x', 'x']" in page
    assert "Terminal: True" in capsys.readouterr().err
    assert "Terminal: True" not in page
    with pytest.raises(ValueError, match=r"The parameters are k, names\..*`k: int = 3"):
        rerun.run(mine, tmp_path / "out.html", half=1)


def test_a_false_sentence_gives_way_to_the_numbers_and_fails_a_default_run(book):
    book.add(new_code_cell("chapter.answer('Odd.', holds=factor % 2, otherwise=f'Is {factor}.')"))
    assert book("run", "small", "-p", "factor", "4", "-o", "out.html").stdout.startswith("Is 4.")
    before = book.chapter.read_bytes()
    refused = book("build", "--save")
    assert (refused.returncode, book.chapter.read_bytes()) == (1, before)
    assert "these sentences do not hold:\n  Odd." in refused.stderr


def test_an_output_that_cannot_be_written_is_refused_before_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(rerun, "execute", lambda *_, **__: pytest.fail("It ran."))
    (out := tmp_path / "out.html").symlink_to(tmp_path / "unplugged/out.html")  # stops root too
    with pytest.raises(OSError, match=r"Cannot write .*out\.html: No such file"):
        rerun.run("toy_covering", out)
    with pytest.raises(ValueError, match="page or notebook"):
        rerun.run("toy_covering", tmp_path / "out.pdf")


def test_a_replaced_file_keeps_its_link_and_its_privacy(tmp_path):
    (real := tmp_path / "real.csv").touch(mode=0o600)
    (link := tmp_path / "link.csv").symlink_to(real)
    with replacing(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_the_kernel_is_the_callers_even_with_another_installed_and_a_long_tmpdir(book):
    (rival := book.root / "jupyter/kernels/python3").mkdir(parents=True)
    (rival / "kernel.json").write_text('{"argv": ["false"], "display_name": "Rival"}')
    (long := book.root / ("long" * 40)).mkdir()
    variables = {"JUPYTER_DATA_DIR": str(book.root / "jupyter"), "JUPYTER_PREFER_ENV_PATH": "0"}
    check = f"assert __import__('sys').prefix == {sys.prefix!r}"
    done = book("run", "small", "-o", "out.ipynb", early=check, TMPDIR=str(long), **variables)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_page_stands_alone_and_its_side_file_is_named(book, browser):
    book.add(
        new_markdown_cell("See [a term](glossary.md#a), $x < y$ and\n\n$$\n\\frac12\n$$ (eq-a)"),
        new_code_cell(r"chapter.say(plain(r'\(a\) ![b](https://example.org/b.png)'))"),
        new_markdown_cell("#### Solution\n\nFolded."),
        new_code_cell("print('<b>Folded too.')"),
        new_markdown_cell("## After"),
    )
    (book.root / "mine-lists.csv").write_text("earlier")
    done = book("run", "small", "-p", "factor", "3", "-o", "mine.html", late=LISTS)
    assert done.stdout.endswith("Saved mine.html\nSaved mine-lists-2.csv\n")
    assert [p.read_text() for p in sorted(book.root.glob("mine-*"))] == ["3", "earlier"]
    address, events = (book.root / "mine.html").as_uri(), []
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        for event in ("request", "console", "pageerror", "dialog"):
            page.on(event, lambda happened: events.append(getattr(happened, "url", happened)))
        page.goto(address)
        page.evaluate("MathJax.startup.promise.then(() => 0)")
        shown = page.inner_text("main")
        assert page.locator("mjx-container").count() == 2
        assert page.locator("img").evaluate("image => image.naturalWidth") > 0
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("a").all_inner_texts() == ["CSV", "CSV"]
        csv = base64.b64decode(page.locator("a").first.get_attribute("href").split(",")[1])
        page.get_by_text("Solution").click()
        assert re.search("Folded.*<b>Folded too", page.inner_text("main"), re.S)
    assert events == [address]
    assert b"'=1+1,333" in csv
    for words in (
        f"{TITLE} is 333.",
        r"\(a\) ![b](https",
        "factor = 3",
        "factor\t3\ta factor",
        "See a term",
        "After",
    ):
        assert words in shown
    assert not re.search("import|Folded", shown)


def test_a_side_file_takes_a_free_name_and_a_failure_leaves_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text, chosen in [("a", ""), ("b", ""), ("c", "own.csv"), ("d", "own.csv")]:
        with side_file("lists.csv", chosen) as draft:
            draft.write_text(text)
    for chosen in ("", "own.csv"):
        with pytest.raises(TypeError), side_file("lists.csv", chosen) as draft:
            draft.write_text(None)
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert written == {"lists.csv": "a", "lists-2.csv": "b", "own.csv": "d"}


def test_help_lists_the_parameters_in_any_encoding_and_imports_nothing_slow(book):
    book.chapter.write_text(book.chapter.read_text().replace("a factor", "a factor λ"), "utf-8")
    assert re.search(r"small +factor", book("--help").stdout)
    done = book("run", "--help", PYTHONIOENCODING="cp1252", PYTHONPROFILEIMPORTTIME="1")
    assert re.search(r"a factor \S+ \(1 to 9\)", done.stdout)
    assert "roughlib.book.contents" in done.stderr
    assert not re.search("numpy|papermill|nbformat", done.stderr)


def test_a_parameter_given_twice_is_refused(tmp_path, capsys):
    twice = ["-p", "l", "1", "-p", "l", "2"]
    assert main(["run", "toy_covering", *twice, "-o", str(tmp_path / "out.html")]) == 2
    assert "l is given twice" in capsys.readouterr().err


TOC = """
root: index
parts:
  - chapters:
      - file: chapters/my-chapter
      # - file: chapters/commented
      - file: "chapters/quoted"
        sections: [{file: chapters/v1.2}, {file: chapters/suffixed.ipynb}]
      - file: chapters/page
      - glob: chapters/more*
"""


def test_the_table_of_contents_is_read_as_yaml(tmp_path):
    names = ["my-chapter", "quoted", "v1.2", "suffixed", "more1", "more2"]
    (tmp_path / "chapters").mkdir()
    for name in [*names, "commented"]:
        (tmp_path / f"chapters/{name}.ipynb").touch()
    (tmp_path / "_toc.yml").write_text(TOC)
    assert list(contents.chapters(tmp_path)) == names
    (tmp_path / "index.ipynb").touch()
    with pytest.raises(ValueError, match="Move that notebook into chapters"):
        contents.chapters(tmp_path)
    (tmp_path / "_toc.yml").write_text("root: [")
    with pytest.raises(ValueError, match=r"_toc\.yml is not valid YAML"):
        contents.chapters(tmp_path)
