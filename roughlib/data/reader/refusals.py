"""How the reader refuses: it names the place, gives an option per reading, and shows the rows."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

Reading = dict[str, Any]  # the options that read a table in one way
LAYOUTS = (
    "Two layouts are read: a row per rating, as user, item, rating and time; "
    "and a row per user and a column per item, with wide=True, or melt() for a DataFrame."
)
_LOADS = {  # by the file's suffix
    r"\.(xls.?|ods)$": "read_excel({file!r}, {sheet!r}, engine='calamine', dtype=str)",
    r"\.(nd)?json": "read_json({file!r}, lines=True, dtype=False)",
    r"\.parquet$": "read_parquet({file!r})",
    "": "read_csv({file!r}, sep={separator!r}, encoding={encoding!r}, dtype=str)",
}


class Refusal(ValueError):
    """A table that cannot be read as it is. `readings` has the options for each way to read it.

    >>> print(rl.Refusal("Two ratings differ.", [{"duplicates": "last"}]))
    Two ratings differ. Pass duplicates="last"
    """

    def __init__(self, problem: str, readings: Iterable[Reading] = (), details: str = "") -> None:
        self.problem, self.readings, self.details = problem, list(readings)[:12], details

    def __str__(self) -> str:
        return self._offering([_written(reading) for reading in self.readings])

    def for_command(self, given: Reading) -> str:
        """The message with options for `roughlib run`, which include those already `given`."""
        offers = [shlex.quote(_written(given | reading)) for reading in self.readings]
        return self._offering([f"-p options {offer}" for offer in offers])

    def _offering(self, offers: list[str]) -> str:
        message = f"{self.problem} Pass {'  or  '.join(offers)}" if offers else self.problem
        return message + self.details


@contextmanager
def about(table: str, frame: pd.DataFrame) -> Iterator[None]:
    """Put a table's name before any complaint about it, and after it its rows and a way out."""
    try:
        if twice := frame.columns[frame.columns.duplicated()].tolist():
            raise Refusal(f"two columns are called {twice[0]!r}. Give each one name of its own.")
        yield
    except ValueError as error:
        refusal = error if isinstance(error, Refusal) else Refusal(str(error))
        refusal.problem = f"{frame.attrs.get('file', f'The {table}')}: {refusal.problem}"
        if not frame.empty:
            top = frame.iloc[:4, :10].astype(object).map(shown).rename(columns=shown)
            refusal.details += f"\n\nIts first rows, as read:\n{top.to_string(index_names=False)}"
        if "file" in frame.attrs:
            refusal.details += _cleaning(table, frame.attrs)
        raise refusal from None


def _cleaning(table: str, file: Mapping[Any, Any]) -> str:
    """The two lines that pass a cleaned DataFrame in place of a file."""
    load = next(call for suffix, call in _LOADS.items() if re.search(suffix, file["file"].lower()))
    load = load.format_map({"separator": ",", "encoding": "utf-8", "sheet": 0, **file})
    passed = "table" if table == "ratings" else f"ratings, {table}=table"
    return (
        "\n\nIf no option fits, clean it in pandas. Then pass it, or save it as a CSV file:\n"
        f"    table = pd.{load}  # and clean it\n"
        f"    data = rl.Dataset({passed})"
    )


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


def shown(cell: Any) -> str:
    """The start of a cell, safe to print."""
    if pd.isna(cell) is True:
        return ""
    word = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return "".join(letter if letter.isprintable() else " " for letter in word[:30])


def _written(options: Reading) -> str:
    written = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return written if '"' in written else written.replace("'", '"')
