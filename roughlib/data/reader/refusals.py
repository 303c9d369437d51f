"""How the reader refuses: it names the place, gives an option per reading, and shows the rows."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

Readings = Iterable[dict[str, Any]]  # for each way to read the input, the options that choose it


@contextmanager
def about(source: object, table: pd.DataFrame | None = None) -> Iterator[None]:
    """Put a table's name before any complaint about it, and its first rows after."""
    try:
        yield
    except ValueError as error:
        if table is None:
            raise ValueError(f"{source}: {error}") from None
        top = table.iloc[:4, :10].astype(object).map(_shown).rename(columns=_shown).to_string()
        raise ValueError(f"{source}: {error}\n\nIts first rows, as read:\n{top}") from None


def doubt(problem: str, readings: Readings = ()) -> ValueError:
    """The error for a problem, with options that can be pasted into the call."""
    written = [", ".join(f"{name}={value!r}" for name, value in r.items()) for r in readings]
    options = "  or  ".join(w if '"' in w else w.replace("'", '"') for w in written[:12])
    return ValueError(f"{problem} Pass {options}" if options else problem)


def refuse(column: pd.Series, bad: Any, problem: str, readings: Readings = ()) -> None:
    """Raise for the first `bad` cell, if there is one, with its place and its content."""
    if np.any(bad):
        at = int(np.argmax(bad))
        place = f"{column.index.name or 'row'} {column.index[at]}, column {column.name!r}"
        cell = _shown(column.iloc[at])
        raise doubt(f"{place}: {repr(cell) if cell else 'an empty cell'} {problem}", readings)


def listed(names: Iterable[Any]) -> str:
    """A few names, for a message."""
    words = [repr(name)[:40] for name in names]
    return ", ".join(words[:12]) + (", ..." if len(words) > 12 else "")


def _shown(cell: Any) -> str:
    if pd.isna(cell) is True:
        return ""
    word = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return "".join(letter if letter.isprintable() else " " for letter in word[:30])
