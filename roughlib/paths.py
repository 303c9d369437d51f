"""Where the book's own files are: inside an installed wheel, or around a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
IN_CHECKOUT = not (_PACKAGE / "book" / "source").exists()
ROOT = _PACKAGE.parent if IN_CHECKOUT else _PACKAGE / "book" / "source"
