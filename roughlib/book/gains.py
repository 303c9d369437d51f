"""The table in which the cold-start chapters compare accuracies."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from roughlib.book.chapter import Chapter
from roughlib.book.text import listed


def gains_table(
    chapter: Chapter,
    name: str,
    rows: Mapping[Any, Any],
    header: str,
    what: str,
    beside: Mapping[str, Sequence[float]] | None = None,
    folded: bool = False,
) -> dict[Any, list[int | None]]:
    """Show a row for each result of `rl.accuracy_gains`, and then the columns `beside` them.

    `what` opens the caption. It returns each row's three signs, for a sentence's condition: 1 or
    -1 for an interval above or below zero, 0 for one that includes zero, and None for no interval.
    """
    gains = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=header))
    caption = f"{what}, in percentage points, with 95% intervals."
    fewer = [f"“{row}” ({each.folds})" for row, each in rows.items() if 0 < each.folds < each.of]
    if fewer:
        caption += f" Fewer folds have an accuracy for {listed(fewer)}."
    formats = dict.fromkeys(gains, ".1f") | {header: "g"}
    formats |= {column: ".0%" if column == "Users served" else ",.0f" for column in beside or {}}
    chapter.table(name, gains.assign(**beside or {}), caption, formats, folded=folded)
    return {
        row: [None if pd.isna(gain.low) else gain.sign for gain in each.values()]
        for row, each in rows.items()
    }
