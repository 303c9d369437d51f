"""Rerunning the chapters, and comparing every reported number with the released one."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from roughlib.book import contents, results
from roughlib.book.contents import Notebook
from roughlib.book.execution import execute_all

_NUMBER = re.compile(r"([-+−]?\d+(?:\.\d+)?)")


def verify(names: Sequence[str] = (), timeout: int | None = None) -> bool:
    """Print a line for each chapter. True if all of them ran and agree with the release."""
    notebooks = {path.stem: path for path in map(contents.locate, names)} or contents.chapters()
    rows, problems = [("Chapter", "Numbers", "Result")], []
    with tempfile.TemporaryDirectory() as folder:
        for name, outcome in execute_all(notebooks, Path(folder), {}, timeout).items():
            released = contents.read(notebooks[name])
            count = sum(len(_NUMBER.findall(line)) for _, line in _lines(released))
            if outcome.error:
                result, found = "NOT RUN", [str(outcome.error)]
            else:
                fresh = contents.read(Path(folder) / f"{name}.ipynb")
                found = [f"{name}, {difference}" for difference in differences(released, fresh)]
                result = f"DIFFERS on {len(found):,} lines" if found else "agrees"
            if tolerance := _tolerance(released):
                result += f" (tolerance {tolerance:g})"
            rows.append((name, f"{count:,}", result))
            problems += found[:3]
    print("", *("{:<22}{:>8}  {}".format(*row) for row in rows), "", *problems, sep="\n")
    print(
        "Words and whole numbers must be equal. A decimal may differ by one unit in its last "
        "printed place,\nwhich is 0.000001 for the data behind every table and figure."
    )
    return not problems


def differences(released: Notebook, fresh: Notebook) -> list[str]:
    """Each line of output on which two runs of a chapter disagree."""
    tolerance = _tolerance(released)
    pairs = zip_longest(_lines(released), _lines(fresh), fillvalue=("the end", "nothing"))
    return [
        f"{where}:\n  released  {old}\n  now       {new}"
        for (where, old), (_, new) in pairs
        if not _agree(old, new, tolerance)
    ]


def _lines(notebook: Notebook) -> Iterator[tuple[str, str]]:
    """Everything that a chapter reports, line by line, each with its result's name."""
    for output in results.outputs(notebook):
        record = results.record(output)
        shown = results.content(output) or results.content(output, "text/plain")
        text = "\n".join([shown, "".join(output.get("text", "")), record.get("csv", "")])
        yield from ((record.get("name", "text"), line) for line in text.splitlines() if line)


def _agree(old: str, new: str, tolerance: float) -> bool:
    old_parts, new_parts = (_NUMBER.split(line.replace("−", "-")) for line in (old, new))
    return old_parts[::2] == new_parts[::2] and all(
        abs(float(a) - float(b))
        <= (tolerance + 1.001 * 10.0 ** -len(a.split(".")[-1])) * ("." in a)
        for a, b in zip(old_parts[1::2], new_parts[1::2])
    )


def _tolerance(notebook: Notebook) -> float:
    return max(
        (results.record(o).get("tolerance", 0) for o in results.outputs(notebook)), default=0
    )
