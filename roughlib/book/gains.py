"""The table in which the cold-start chapters compare accuracies."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from roughlib.book.chapter import Chapter
from roughlib.book.text import listed
from roughlib.evaluation.accuracies import ACCURACIES, Gains


def gains_table(
    chapter: Chapter,
    name: str,
    rows: Mapping[Any, Gains],
    header: str,
    what: str,
    beside: Mapping[str, Sequence[float]] | None = None,
) -> None:
    """Show three intervals a row, and then the columns `beside` them. `what` opens the caption."""
    beside = beside or {}
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=header)).assign(**beside)
    caption = f"{what}, in percentage points, with paired 95% intervals over folds."
    fewer = [f"“{row}” on {g.folds} of {g.of}" for row, g in rows.items() if 0 < g.folds < g.of]
    if fewer:
        caption += f" Folds with no accuracy are left out, so these rest on fewer: {listed(fewer)}."
    formats = {column: ".0%" if column == "Users served" else ",.0f" for column in beside}
    chapter.table(name, table, caption, formats | dict.fromkeys(ACCURACIES, ".1f") | {header: "g"})
