"""The executed chapters of one build, and their results as MyST Markdown."""

import base64
import json
import re
from pathlib import Path
from typing import Any

from roughlib.book import contents, results
from roughlib.book.images import unpack
from roughlib.book.text import pipe_table, plain

NOT_RERUN = (
    '<span class="stored">From a [stored long study](/chapters/provenance.md#long-studies): '
    "not rerun in this build.</span>"
)


class Site:
    """The book in the folder `root`. `runs` is empty if its chapters were not run just now."""

    def __init__(self, root: Path) -> None:
        self.root, runs = root, root / contents.RUNS
        self.notebooks = {name: contents.read(p) for name, p in contents.chapters(root).items()}
        self.runs: dict[str, Any] = json.loads(runs.read_bytes()) if runs.exists() else {}

    def link(self, chapter: str, words: str = "") -> str:
        """A link to a chapter, from any page."""
        return f"[{words or contents.title(self.notebooks[chapter])}](/chapters/{chapter}.ipynb)"

    def answer(self, chapter: str) -> str:
        """A chapter's answer, for another page."""
        return self.result(chapter, "answer")

    def result(self, chapter: str, name: str) -> str:
        """A chapter's figure, table or answer, for another page."""
        shown = self.markdown(chapter, results.find(self.notebooks[chapter], name), labelled=False)
        return re.sub(r"\]\((?=[\w-]+\.(md|ipynb))", "](/chapters/", shown)  # its relative links

    def markdown(self, chapter: str, output: dict[str, Any], labelled: bool = True) -> str:
        """An output as a paragraph, or as a numbered table or figure with its downloads."""
        record, text = results.record(output), results.content(output)
        mark = NOT_RERUN if record.get("stored") else ""
        if record["kind"] == "answer" and self._answers_from_studies(chapter):
            mark = NOT_RERUN.replace("From", "In part from")
        if record["kind"] == "source":
            return f"{{.definition}}\n{text}"
        if record["kind"] == "caption":
            return ""
        if "csv" not in record:
            return f"{text}\n\n{mark}" if mark else text
        stem = f"{chapter}-{record['name']}"
        files = {"csv": record["csv"].encode()}
        files |= {kind: unpack(packed) for kind, packed in record.get("vectors", {}).items()}
        caption = " ".join([*record["caption"].split(), mark])
        for kind, content in files.items():
            caption += f" {{download}}`{kind.upper()} <{self._file(f'{stem}.{kind}', content)}>`"
        options = f":name: {stem}\n" if labelled else ""
        if record["kind"] == "table":
            table = text.removeprefix(record["caption"])
            return f"~~~~{{table}} {caption}\n{options}{table}\n~~~~"
        image = self._file(f"{stem}.png", base64.b64decode(results.content(output, "image/png")))
        options += f":alt: {json.dumps(record['alt'], ensure_ascii=False)}\n:width: 640px\n"
        return f"~~~~{{figure}} {image}\n{options}\n{caption}\n~~~~"

    def parameter_list(self) -> str:
        """A table of parameters for every chapter."""
        parts = []
        for name, notebook in self.notebooks.items():
            rows = [
                [f"`{p.name}`", f"`{json.dumps(p.default)}`", plain(p.meaning)]
                for p in contents.parameters(notebook).values()
            ]
            parts += [f"### {name}", self.link(name)]
            parts.append(pipe_table(["Parameter", "Default", "Meaning and range"], rows))
        return "\n\n".join(parts)

    def _answers_from_studies(self, chapter: str) -> bool:
        """The answer stands at the top, far from the cell that gives it and has the tag."""
        return any(
            contents.STORED in contents.tags(cell) and "chapter.answer(" in "".join(cell["source"])
            for cell in self.notebooks[chapter]["cells"]
        )

    def _file(self, name: str, content: bytes) -> str:
        path = self.root / "_build" / "results" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return f"/{path.relative_to(self.root).as_posix()}"


def box(title: str, text: str, kind: str) -> str:
    """A coloured box."""
    return f"~~~~{{admonition}} {title}\n:class: {kind}\n\n{text}\n~~~~"
