"""Figures that a reader of the site can play with.

A chapter adds one to a figure or table, which stands in for it wherever no script runs:

    chapter.figure(..., explorer=explorers.covering(data, threshold, l, k))

`cases`, `lookups` and `new_user` pack what the chapter hands over. Each module in `views` turns
that, and the state of the controls, into a picture. `extension` puts both into the page, where
Brython runs the view.
"""

from roughlib.book.explorers.cases import covering, granules
from roughlib.book.explorers.lookups import headline, readings
from roughlib.book.explorers.new_user import rules, top_ten

__all__ = ["covering", "granules", "headline", "readings", "rules", "top_ten"]
