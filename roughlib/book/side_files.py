"""Files that a chapter writes beside its results, such as recommendations."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from IPython.display import display

from roughlib.book import results
from roughlib.book.text import plain
from roughlib.paths import check_replaceable as check_replaceable  # for use before the work
from roughlib.paths import output


@contextmanager
def side_file(name: str, chosen: str = "") -> Iterator[Path]:
    """A draft to write. It is then saved whole, and the chapter says where.

    It goes to `chosen`, if the reader chose a path, and replaces only an untouched earlier output.
    Otherwise `name`, say lists.csv, becomes mine-lists.csv beside the output mine.html, or
    mine-lists-2.csv if that is taken.
    """
    path = Path(chosen).expanduser() if chosen else _claim(name)
    try:
        with output(path) as draft:
            yield draft
    except BaseException:
        if not chosen:
            path.unlink()
        raise
    note = {"kind": "file", "file": chosen or path.name, "chosen": bool(chosen)}
    display({"text/markdown": f"Saved {plain(path.name)}."}, raw=True, metadata={results.KEY: note})


def _claim(name: str) -> Path:
    """Create the first free name, empty, so that no other run can take it."""
    first = Path(name)
    if page := os.environ.get(results.OUTPUT):
        first = Path(page).with_name(f"{Path(page).stem}-{name}")
    for number in count(1):
        path = first.with_stem(f"{first.stem}-{number}") if number > 1 else first
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path
