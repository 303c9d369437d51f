"""The executed chapters of one build, and their results as MyST Markdown."""

import base64
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from roughlib.book import contents, page, results
from roughlib.book.images import unpack
from roughlib.paths import ROOT


class Site:
    """The book in the folder `root`, with that folder's outputs or with the `released` ones.

    `runs` has each chapter's time, data and settings. It is empty if none was run just now.
    """

    def __init__(self, root: Path, released: bool = False) -> None:
        self.root = root
        self.released = released
        paths = contents.chapters(ROOT if released else root)
        self.notebooks = {name: contents.read(path) for name, path in paths.items()}
        log = root / contents.RUNS
        self.runs: dict[str, Any] = json.loads(log.read_bytes()) if log.exists() else {}

    @property
    def is_variant(self) -> bool:
        """Whether any chapter was given other parameters."""
        return any(run["settings"] for run in self.runs.values())

    def link(self, chapter: str, words: str = "") -> str:
        """A link to a chapter, from any page."""
        return f"[{words or contents.title(self.notebooks[chapter])}](/chapters/{chapter}.ipynb)"

    def output(self, chapter: str, name: str) -> dict[str, Any]:
        """A chapter's output with that name."""
        return results.find(self.notebooks[chapter], name)

    def value(self, chapter: str, name: str, row: object, column: str) -> Any:
        """One cell of a result's CSV. `row` is its first column's value, or {column: value}."""
        note = results.record(self.output(chapter, name))
        table = pd.read_csv(io.StringIO(note["csv"]))
        wanted = row if isinstance(row, dict) else {table.columns[0]: row}
        for missing in {column, *wanted} - set(table):
            raise ValueError(f"{chapter}'s {name} has no column {missing!r}, only {list(table)}.")
        for key, value in wanted.items():
            table = table[table[key] == value]
        if len(table) != 1 or table[column].isna().any():
            count = table[column].count()
            raise ValueError(f"{chapter}'s {name} has {count} values of {column!r} for {wanted}.")
        return table[column].item()

    def answer(self, chapter: str) -> str:
        """A chapter's answer, for any page."""
        return _from_any_page(page.text_of(self.output(chapter, "answer")))

    def result(
        self, chapter: str, name: str, label: str, caption: str = "", columns: Sequence[str] = ()
    ) -> str:
        """A numbered figure or table with its downloads. Links to `label` lead to it."""
        output = self.output(chapter, name)
        note = results.record(output)
        stem = f"{'released-' if self.released else ''}{chapter}-{name}"
        words = _from_any_page(page.text_of(output, caption))
        title = " ".join([*words.split(), *self._downloads(stem, note)])
        if note["kind"] == "table":
            table = results.pipe_table(output)
            return f"~~~~{{table}} {title}\n:name: {label}\n\n{_only(columns, table)}\n~~~~"
        image = self._file(f"{stem}.png", base64.b64decode(results.content(output, "image/png")))
        alt = json.dumps(note["alt"], ensure_ascii=False)
        options = f":alt: {alt}\n:width: 640px\n:name: {label}"
        return f"~~~~{{figure}} {image}\n{options}\n\n{title}\n~~~~"

    def _downloads(self, stem: str, note: results.Record) -> list[str]:
        files = {"csv": note["csv"].encode()}
        files |= {kind: unpack(packed) for kind, packed in note.get("vectors", {}).items()}
        return [
            f"{{download}}`{kind.upper()} <{self._file(f'{stem}.{kind}', content)}>`"
            for kind, content in files.items()
        ]

    def _file(self, name: str, content: bytes) -> str:
        path = self.root / "_build" / "results" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return f"/{path.relative_to(self.root).as_posix()}"


def _from_any_page(markdown: str) -> str:
    """A chapter's text, with its links to other pages starting from the book's root."""
    return re.sub(r"\]\((?=[\w-]+\.(md|ipynb))", "](/chapters/", markdown)


def _only(columns: Sequence[str], table: str) -> str:
    """A Markdown table with these columns alone, or with all if none is named."""
    if not columns:
        return table
    rows = [re.split(r"\s*(?<!\\)\|\s*", line) for line in table.splitlines()]
    places = [rows[0].index(column, 1) for column in columns]
    return "\n".join(f"| {' | '.join(row[place] for place in places)} |" for row in rows)
