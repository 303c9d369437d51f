"""Rerunning the chapters, and comparing every reported number with the released one."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from roughlib.book import contents, results, studies
from roughlib.book.contents import Notebook
from roughlib.book.execution import ChapterFailed, DataMissing, Job, Run, chapter_jobs, execute_all

_NUMBER = re.compile(r"([-+−]?\d+(?:\.\d+)?)")
Lines = list[tuple[str, str]]  # each line that a run reports, after the name of its result


class Released(NamedTuple):
    """What a rerun is held to, and the function that finds the same lines in a rerun."""

    lines: Lines
    tolerance: float
    lines_of: Callable[[Notebook], Lines]

    def differences(self, fresh: Notebook) -> list[str]:
        """Each line on which the rerun disagrees."""
        pairs = zip_longest(self.lines, self.lines_of(fresh), fillvalue=("the end", "nothing"))
        return [
            f"{where}:\n  released  {old}\n  now       {new}"
            for (where, old), (_, new) in pairs
            if not _agree(old, new, self.tolerance)
        ]


def verify(
    names: Sequence[str] = (),
    full: bool = False,
    skip_missing_data: bool = False,
    timeout: int | None = None,
) -> bool:
    """Print a line for each chapter, or each cached experiment. True if all ran, and agree."""
    if full:
        chosen = studies.register(*names)
        jobs = [Job(name, study.notebook(), study.parameters) for name, study in chosen.items()]
        released = {name: of_study(name, study) for name, study in chosen.items()}
    else:
        paths = {path.stem: path for path in map(contents.locate, names)} or contents.chapters()
        jobs = chapter_jobs(paths, {})
        released = {name: of_chapter(contents.read(path)) for name, path in paths.items()}
    runs = dict(execute_all(jobs, timeout))
    problems = report("Experiment" if full else "Chapter", released, runs)
    return all(skip_missing_data and isinstance(runs[name], DataMissing) for name in problems)


def of_chapter(notebook: Notebook) -> Released:
    """All that an executed chapter reports."""
    notes = map(results.record, results.outputs(notebook))
    tolerance = max((note.get("tolerance", 0) for note in notes), default=0)
    return Released(_reported(notebook), tolerance, _reported)


def of_study(name: str, study: studies.Study) -> Released:
    """The stored tables of a study, but for those that its register leaves unchecked."""

    def lines(tables: Mapping[str, Iterable[str]]) -> Lines:
        return [
            (table, line)
            for table, csv in tables.items()
            if table not in study.unchecked
            for line in "".join(csv).splitlines()
        ]

    stored = lines(studies.load(name)["tables"])
    return Released(stored, study.tolerance, lambda fresh: lines(results.tables(fresh)))


def report(
    heading: str, released: Mapping[str, Released], runs: Mapping[str, Run | ChapterFailed]
) -> list[str]:
    """Print how each rerun went. Returns the names of those that failed or differ."""
    rows, problems = [(heading, "Numbers", "Result")], {}
    for name, expected in released.items():
        if isinstance(run := runs[name], Run):
            found = [f"{name}, {difference}" for difference in expected.differences(run.notebook)]
            result = f"DIFFERS on {len(found):,} lines" if found else "agrees"
        else:
            result, found = "NOT RUN", [str(run)]
        if expected.tolerance:
            result += f" (tolerance {expected.tolerance:g})"
        count = sum(len(_NUMBER.findall(line)) for _, line in expected.lines)
        rows.append((name, f"{count:,}", result))
        if found:
            problems[name] = "\n".join(found[:3])
    print("", *("{:<28}{:>8}  {}".format(*row) for row in rows), "", *problems.values(), sep="\n")
    print(
        "Words and whole numbers must be equal. A decimal may differ by one unit in its last "
        "printed place,\nwhich is 0.000001 for the data behind every table and figure."
    )
    return list(problems)


def _reported(notebook: Notebook) -> Lines:
    lines = []
    for output in results.outputs(notebook):
        record = results.record(output)
        if record["kind"] != "file":  # a side file's name depends on where the run was saved
            shown = results.content(output) or results.content(output, "text/plain")
            text = "\n".join([shown, "".join(output.get("text", "")), record.get("csv", "")])
            lines += [(record.get("name", "text"), line) for line in text.splitlines() if line]
    return lines


def _agree(old: str, new: str, tolerance: float) -> bool:
    """Whether two lines have the same words, and the same numbers but for rounding."""
    old_parts = _NUMBER.split(old.replace("−", "-"))
    new_parts = _NUMBER.split(new.replace("−", "-"))
    if old_parts[::2] != new_parts[::2]:
        return False
    numbers = zip(old_parts[1::2], new_parts[1::2])
    return all(abs(float(a) - float(b)) <= _margin(a, tolerance) for a, b in numbers)


def _margin(number: str, tolerance: float) -> float:
    """How far a rerun may be from this printed number."""
    if "." not in number:
        return 0
    decimals = len(number.partition(".")[2])
    return tolerance + 1.001 * 10.0**-decimals
