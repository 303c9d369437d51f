"""From executed chapters to the website and the PDF. `extension.py` joins the parts."""

from roughlib.book.site.built import Site, box

__all__ = ["Site", "box"]
