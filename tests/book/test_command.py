"""`roughlib build` and `verify` end to end, on a book of one small chapter."""

import re
import shutil
import signal
import time

import psutil
import pytest
from conftest import code_cells, once
from small_book import Book

from roughlib.book import contents

ADDRESS = "https://github.com/example/example"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    def build(folder):
        done = Book(folder).create()("build", "--save", repository=f"{ADDRESS}.git")
        assert done.returncode == 0, done.stderr

    return Book(once(tmp_path_factory, "released", build))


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
    (book.root / "roughlib/constant.py").write_text("VALUE = 1234")
    built = book("build", "--verify")
    assert (built.returncode, "DIFFERS" in built.stdout) == (1, True)
    assert "is 2468." in book.page()
    assert not re.search("mybinder.org|github.com", book.page())  # this build had no address
    checked = book("verify", "--skip-missing-data")  # the build must have kept the released numbers
    assert checked.returncode == 1
    assert "DIFFERS" in checked.stdout


def test_a_rerun_agrees_and_changes_no_byte(book):
    assert book("verify").returncode == 0
    assert book("run", "small", "-o", "again.ipynb", repository=ADDRESS).returncode == 0
    assert (book.root / "again.ipynb").read_bytes() == book.chapter.read_bytes()


@pytest.mark.parametrize(
    ("when", "trouble", "options", "message"),
    [
        ("late", "1 / 0", [], r"small, cell \d: ZeroDivisionError"),
        ("early", "time.sleep(99)", ["--timeout", "2"], "small: A cell timed out"),
        ("early", "raise rl.DataUnavailable('Get it there')", ["--strict"], "small.*Get it there"),
        ("late", "chapter.say('[broken](nowhere.md)')", [], "(?s)Rendering failed.*nowhere"),
    ],
)
def test_a_failure_is_named_and_leaves_the_last_good_outputs(book, when, trouble, options, message):
    before = book.page(), book.chapter.read_bytes()
    done = book("build", "--save", *options, **{when: trouble})
    assert done.returncode == 1
    assert re.search(message, done.stderr)
    assert (book.page(), book.chapter.read_bytes()) == before
    assert [path.name for path in (book.root / "_build").iterdir()] == ["html"]


def test_a_chapter_without_data_keeps_its_outputs_and_says_so(book):
    trouble = "raise rl.DataUnavailable('Get it there')"
    done = book("build", "--verify", early=trouble)
    assert done.returncode == 0
    assert re.search("small was not rerun.*Get it there", done.stdout)
    assert "Not rerun" in book.page()
    assert "is 222." in book.page()
    assert "no: released outputs" in book.page(name="index")
    checked = book("verify", early=trouble)
    assert (checked.returncode, "NOT RUN" in checked.stdout) == (1, True)
    excused = book("verify", "--skip-missing-data", early=trouble)
    assert (excused.returncode, "NOT RUN" in excused.stdout) == (0, True)


def test_a_variant_is_marked_and_leaves_the_book_alone(book):
    before = book.page(), book.chapter.read_bytes()
    (book.root / "my.yaml").write_text("small: {factor: 3}")
    assert book("build", "--parameters", "my.yaml", "--save").returncode == 2
    gone = "chapter.say('{numref}`small-gone` and [a link](#small-gone) lead to no result here.')"
    assert book("build", "--parameters", "my.yaml", late=gone).returncode == 0
    assert "is 333." in book.page("_build/variant")
    assert "A variant of the book" in book.page("_build/variant", "index")
    assert "A variant" not in before[0]
    assert (book.page(), book.chapter.read_bytes()) == before


def test_a_build_does_not_replace_someone_elses_folder(book):
    (book.root / "mine/html/_sources/chapters").mkdir(parents=True)
    (mine := book.root / "mine/html/index.html").write_text("mine")
    assert "something other than this book" in book("build", "--out", "mine").stderr
    assert mine.read_text() == "mine"


def test_buttons_appear_once_a_repository_is_configured(released):
    opened = code_cells(contents.read(released.chapter))  # what the Colab button opens
    assert ["install" in contents.tags(cell) for cell in opened].count(True) == 1
    assert f'repository = "{ADDRESS}"\n' in opened[0]["source"]
    assert "pip install" not in released.page()
    assert "mybinder.org/v2/gh/example/example/main" in released.page()
    assert "colab.research.google.com/github/example/example/blob/main/chapters" in released.page()


@pytest.mark.parametrize(
    ("command", "number"),
    [
        ("build --save", signal.SIGINT),
        ("build --save", signal.SIGTERM),
        ("verify", signal.SIGINT),
        ("run small -o chapters/out.html", signal.SIGTERM),
    ],
)
def test_a_signal_stops_the_kernels_with_one_line_and_leaves_nothing(book, command, number):
    def files():
        return [
            path for part in ("_build", "chapters", "tmp") for path in book.root.glob(f"{part}/*")
        ]

    (book.root / "tmp").mkdir()
    before, started = files(), book.root / "started"
    process = book.start(
        *command.split(),
        early=f"open({str(started)!r}, 'w'); time.sleep(600)",
        first="import signal; signal.signal(signal.SIGINT, signal.default_int_handler)",
        TMPDIR=str(book.root / "tmp"),
    )
    while not started.exists():
        assert process.poll() is None
        time.sleep(0.05)
    (kernel,) = psutil.Process(process.pid).children()
    process.send_signal(number)
    _, said = process.communicate(timeout=60)
    assert (process.returncode, len(said.splitlines())) == (128 + number, 1)
    assert not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE
    assert files() == before
