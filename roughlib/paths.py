"""Where the book's own files are, and the one way in which any file is written."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent
PACKAGED = PACKAGE / "book" / "source"  # a wheel carries the book inside it
WRITTEN = user_cache_path("roughlib") / "written"  # an empty file for each output's checksum
BOOK_VARIABLE = "ROUGHLIB_BOOK"  # tells a kernel which copy of the book its command found


def _book() -> Path:
    """The copy of the book that the user is in, or else the one that came with the library."""
    if BOOK_VARIABLE in os.environ:
        return Path(os.environ[BOOK_VARIABLE])
    for folder in (Path.cwd(), *Path.cwd().parents):
        if os.path.isfile(folder / "_toc.yml") and os.path.isdir(folder / "data" / "claims"):
            return folder
    return PACKAGED if PACKAGED.exists() else PACKAGE.parent


ROOT = _book()
IN_CHECKOUT = ROOT != PACKAGED


def check_writable(path: str | Path) -> None:
    """Refuse a file that `replacing` could not write, before any long work is done."""
    target = Path(path).resolve()
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise OSError(f"Cannot write {path}: it is read-only, or not a file.")
    with _naming(path):
        tempfile.TemporaryFile(dir=target.parent).close()


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A draft to write, which then takes the place of `path`: whole, or not at all."""
    check_writable(path)
    target = Path(path).resolve()  # a link keeps pointing at the file
    with _naming(path), tempfile.TemporaryDirectory(prefix=".writing-", dir=target.parent) as near:
        draft = Path(near) / Path(path).name
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())  # some disks only now say that they are full
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def check_replaceable(path: str | Path) -> None:
    """Refuse also a file that holds anything but an earlier `output`, just as it was written."""
    check_writable(path)
    if os.path.exists(path) and os.path.getsize(path) and not _receipt(path).exists():
        raise ValueError(
            f"{path} was edited, or roughlib has no record of writing it, so it is left alone. "
            "Choose another output, or delete that file."
        )


@contextmanager
def output(path: str | Path) -> Iterator[Path]:
    """As `replacing`, for what a command writes: it replaces only its own untouched outputs."""
    with replacing(path) as draft:
        yield draft
        check_replaceable(path)  # it may have been edited during the run
        with suppress(OSError):  # without a receipt, the next run refuses to replace it
            WRITTEN.mkdir(parents=True, exist_ok=True)
            _receipt(draft).touch()


def _receipt(path: str | Path) -> Path:
    return WRITTEN / hashlib.sha256(Path(path).read_bytes()).hexdigest()


@contextmanager
def _naming(path: str | Path) -> Iterator[None]:
    """The system's errors name a temporary file, or none. Name the user's."""
    try:
        yield
    except OSError as error:
        raise OSError(f"Cannot write {path}: {error.strerror or error}.") from error
