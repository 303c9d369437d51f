"""How the reader refuses: it names the place, gives an option per reading, and shows the rows."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

Options = dict[str, Any]
LAYOUTS = (
    "Two layouts are read: a row per rating, as user, item, rating and time; "
    "and with wide=True, a row per user and a column per item."
)


class Refusal(ValueError):
    """A table that cannot be read as it is. `readings` has the options for each way to read it.

    >>> print(rl.Refusal("Two ratings differ.", [{"duplicates": "last"}]))
    Two ratings differ. Pass duplicates="last"
    """

    def __init__(self, problem: str, readings: Iterable[Options] = (), rows: str = "") -> None:
        self.problem, self.readings, self.rows = problem, list(readings)[:12], rows

    def __str__(self) -> str:
        return self._offering([_written(reading) for reading in self.readings])

    def for_command(self, given: Options) -> str:
        """The message with options for `roughlib run`, which include those already `given`."""
        offers = [shlex.quote(_written(given | reading)) for reading in self.readings]
        return self._offering([f"-p options {offer}" for offer in offers])

    def _offering(self, offers: list[str]) -> str:
        message = f"{self.problem} Pass {'  or  '.join(offers)}" if offers else self.problem
        return f"{message}\n\nIts first rows, as read:\n{self.rows}" if self.rows else message


@contextmanager
def about(source: object, table: pd.DataFrame | None = None) -> Iterator[None]:
    """Put a table's name before any complaint about it, and its first rows after."""
    try:
        if table is not None and table.columns.has_duplicates:
            twice = table.columns[table.columns.duplicated()][0]
            raise Refusal(f"two columns are called {twice!r}. Rename one.")
        yield
    except ValueError as error:
        refusal = error if isinstance(error, Refusal) else Refusal(str(error))
        if table is not None:
            top = table.iloc[:4, :10].astype(object).map(shown)
            refusal.rows = top.rename(columns=shown).to_string(index_names=False)
        raise Refusal(f"{source}: {refusal.problem}", refusal.readings, refusal.rows) from None


def refuse(column: pd.Series, bad: Any, problem: str, readings: Iterable[Options] = ()) -> None:
    """Raise for the first `bad` cell, if there is one, with its place and its content."""
    if np.any(bad):
        at = int(np.argmax(bad))
        place = f"{column.index.name or 'row'} {column.index[at]}, column {column.name!r}"
        cell = shown(column.iloc[at])
        raise Refusal(f"{place}: {repr(cell) if cell else 'an empty cell'} {problem}", readings)


def listed(names: Iterable[Any]) -> str:
    """A few names, for a message."""
    words = [repr(name)[:40] for name in names]
    return ", ".join(words[:12]) + (", ..." if len(words) > 12 else "")


def shown(cell: Any, length: int = 30) -> str:
    """The start of a cell, safe to print."""
    word = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return (
        ""
        if pd.isna(cell) is True
        else "".join(c if c.isprintable() else " " for c in word[:length])
    )


def _written(options: Options) -> str:
    written = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return written if '"' in written else written.replace("'", '"')
