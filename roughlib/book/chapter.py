"""What a notebook reports through: sentences, tables, figures and verdicts.

Each output carries its own numbers in its metadata, so an executed notebook is all that the site
and `roughlib verify` need.

Markdown in a chapter stays plain, so that it reads well in JupyterLab too. The site folds what
stands under a heading "Solution". `bibliography.md#steck2019` links to that key of references.bib,
and `glossary.md#decision-class` to that term.
"""

import ast
import inspect
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure

from roughlib.book import images, parameters
from roughlib.book.claims import INCONCLUSIVE, claims, in_words, judge
from roughlib.book.results import KEY
from roughlib.book.text import Formats, cells, pipe_table, plain, to_csv


class Chapter:
    """A running chapter. Its answer will appear where it is created, above the parameters.

    `tolerance` is how far a rerun's numbers may be from these, beyond their rounding.

    >>> from roughlib.book import Chapter
    >>> chapter = Chapter("mine")
    {...}
    >>> chapter.say("Mine wins.", holds=0.71 < 0.70, otherwise="0.71 against 0.70.")
    {'text/markdown': '0.71 against 0.70.'}
    """

    def __init__(self, name: str, tolerance: float = 0) -> None:
        self.name, self.tolerance = name, tolerance
        self.settings: parameters.Settings = {}
        self._changed: dict[str, Any] = {}  # so that `table_of` knows what a cached table ignores
        self._judged: dict[str, dict[str, str]] = {}
        waiting = _markdown("*The answer appears here once the whole chapter has run.*")
        self._answer = display(waiting, raw=True, display_id=True)

    def check(self) -> None:
        """Refuse a bad parameter, and give the others their declared types."""
        namespace = get_ipython().user_ns  # type: ignore[union-attr]
        self.settings, changed = parameters.from_history(self.name, namespace["In"], namespace)
        self._changed = {"changed": changed} if changed else {}
        namespace.update(self.settings)

    def say(self, text: str, *, holds: bool = True, otherwise: str = "") -> None:
        """Show a paragraph of Markdown, with the run's numbers filled in.

        `holds` is the condition under which it is true. If that fails, the page shows `otherwise`,
        a plain statement of the numbers, and a build with the default parameters fails.
        """
        shown, note = _sentence(text, holds, otherwise)
        _show(_markdown(shown), kind="text", **note)

    def source(self, *things: Any) -> None:
        """Show functions or classes as they stand, after the import that lets them be pasted."""
        code = "\n\n".join(textwrap.dedent(inspect.getsource(thing)) for thing in things)
        module = things[0].__module__
        used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
        needed = (used & vars(sys.modules[module]).keys()) - {thing.__name__ for thing in things}
        if needed:
            code = f"from {module} import {', '.join(sorted(needed))}\n\n\n{code}"
        _show(_markdown(f"````python\n{code}````"), kind="source")

    def answer(self, text: str, *, holds: bool = True, otherwise: str = "") -> None:
        """Put the chapter's answer at its top. The arguments are those of `say`."""
        shown, note = _sentence(text, holds, otherwise)
        note |= {"kind": "answer", "name": "answer", "tolerance": self.tolerance}
        self._answer.update(_markdown(shown), raw=True, metadata={KEY: note})

    def table(
        self, name: str, frame: pd.DataFrame, caption: str, formats: Formats = ".3f", **note: Any
    ) -> None:
        """Show a table. `formats` is a format for all decimals, or one for each column.

        With `folded=True`, a page shows only the caption until the reader opens it.
        """
        table = pipe_table(*cells(frame, formats, plain))
        note |= {"name": name, "caption": caption, "csv": to_csv(frame)} | self._changed
        _show(_markdown(f"{caption}\n\n{table}"), kind="table", **note)

    def figure(
        self, name: str, figure: Figure, data: pd.DataFrame, caption: str, alt: str, **note: Any
    ) -> None:
        """Show a figure. `data` holds the numbers that it draws, and `alt` says what it shows."""
        images.fix_layout(figure)
        image = {"image/png": images.png(figure), "text/plain": alt}
        note |= {"name": name, "caption": caption, "alt": alt, "csv": to_csv(data)} | self._changed
        _show(image, kind="figure", vectors=images.vectors(figure), **note)
        _show(_markdown(caption), kind="caption")

    def claim(
        self,
        id_: str,
        ours: Mapping[str, float] | str,
        checks: Sequence[bool] = (),
        inconclusive: bool = False,
        verdict: str | None = None,
    ) -> None:
        """Judge a claim by our numbers, or by our words and their checks.

        It is `inconclusive` if it turns on an open choice, or if its interval allows both answers.
        A `verdict` stands in place of the one that the checks would give.
        """
        verdict = INCONCLUSIVE if inconclusive else verdict
        self._judged[id_] = judge(claims()[id_], ours, checks, self.settings, verdict)

    def verdicts(self) -> None:
        """Show this chapter's claims: the published value, ours, and the verdict."""
        own = {id_: claim for id_, claim in claims().items() if id_ in self._judged}
        rows = [
            [claim["claim"], in_words(claim, claim["published"]), *self._judged[id_].values()]
            for id_, claim in own.items()
        ]
        frame = pd.DataFrame(rows, columns=["Claim", "Published", "Ours", "Verdict"])
        caption = "The claims judged here. [The scorecard](scorecard.md) gives each one's test."
        self.table("verdicts", frame, caption, judged=self._judged)


def _sentence(text: str, holds: bool, otherwise: str) -> tuple[str, dict[str, Any]]:
    """What to show, and the note that tells a build of a sentence that did not hold."""
    if holds:
        return text, {}
    return otherwise, {"unmet": text}


def _show(data: dict[str, str], **note: Any) -> None:
    display(data, raw=True, metadata={KEY: note})


def _markdown(text: str) -> dict[str, str]:
    return {"text/markdown": text}
