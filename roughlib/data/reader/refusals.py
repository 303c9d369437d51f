"""How the reader refuses: it names the place, gives an option per reading, and shows the rows."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

Reading = dict[str, Any]  # the options that read a table in one way
LAYOUTS = (
    "Two layouts are read: a row per rating, as user, item, rating and time; "
    "and with wide=True, a row per user and a column per item."
)


class Refusal(ValueError):
    """A table that cannot be read as it is. `readings` has the options for each way to read it.

    >>> print(rl.Refusal("Two ratings differ.", [{"duplicates": "last"}]))
    Two ratings differ. Pass duplicates="last"
    """

    table = "ratings"  # or items, or users
    cleaning = ""  # how to pass a DataFrame in place of a file

    def __init__(self, problem: str, readings: Iterable[Reading] = (), rows: str = "") -> None:
        self.problem, self.readings, self.rows = problem, list(readings)[:12], rows

    def __str__(self) -> str:
        return self._offering([_written(reading) for reading in self.readings])

    def for_command(self, given: Reading) -> str:
        """The message with options for `roughlib run`, which include those already `given`."""
        offers = [shlex.quote(_written(given | reading)) for reading in self.readings]
        return self._offering([f"-p options {offer}" for offer in offers])

    def _offering(self, offers: list[str]) -> str:
        message = f"{self.problem} Pass {'  or  '.join(offers)}" if offers else self.problem
        rows = self.rows and f"Its first rows, as read:\n{self.rows}"
        return "\n\n".join(filter(None, [message, rows, self.cleaning]))


@contextmanager
def about(table: str, frame: pd.DataFrame | None = None, source: object = None) -> Iterator[None]:
    """Put a table's name, or its file's, before any complaint about it, and its rows after."""
    try:
        yield
    except ValueError as error:
        refusal = error if isinstance(error, Refusal) else Refusal(str(error))
        if frame is not None:
            source = frame.attrs.get("file", f"The {table}")
            top = frame.iloc[:4, :10].astype(object).map(shown)
            refusal.rows = top.rename(columns=shown).to_string(index_names=False)
        refusal.problem, refusal.table = f"{source}: {refusal.problem}", table
        raise refusal from None


def refuse(column: pd.Series, bad: Any, problem: str, readings: Iterable[Reading] = ()) -> None:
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
    if pd.isna(cell) is True:
        return ""
    word = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return "".join(letter if letter.isprintable() else " " for letter in word[:length])


def _written(options: Reading) -> str:
    written = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return written if '"' in written else written.replace("'", '"')
