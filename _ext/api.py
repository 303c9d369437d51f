"""The API reference: the docstrings of what api.md names. They are Markdown, with `>>>` examples.

Sphinx's autodoc would read them as reStructuredText.
"""

import inspect
import re
from pkgutil import resolve_name
from typing import Any

IMPORTS = {"np": "import numpy as np", "pd": "import pandas as pd", "rl": "import roughlib as rl"}
EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


def entry(name: str, *methods: str) -> str:
    """A call, such as "UBCF" or "book.run", over a fold with its example and these methods."""
    thing = resolve_name(f"roughlib.{name}")
    call = f"{'roughlib' if '.' in name else 'rl'}.{name}{_signature(thing)}"
    summary, _, rest = _text(thing).partition("\n\n")
    if "outside" in thing.__module__:
        summary += " **It needs the `rivals` extra, as does its example.**"
    parts = [f"### {thing.__name__}", f"{{.signature}}\n```python\n{call}\n```", summary]
    if details := f"{rest}\n\n{terms(name, *methods)}".strip():
        parts += ['<details class="entry"><summary>Details</summary>', details, "</details>"]
    return "\n\n".join(parts)


def terms(owner: str, *names: str) -> str:
    """A definition list of these members of a class or a module."""
    thing, parts = resolve_name(f"roughlib.{owner}"), []
    for name in names:
        member, dot = getattr(thing, name), "." if inspect.isclass(thing) else ""
        parts.append(f"`{dot}{name}{_signature(member)}`\n: " + _text(member).replace("\n", "\n  "))
    return "\n\n".join(parts)


def _signature(thing: Any) -> str:
    """The parameters and their defaults. The docstring says more than the annotations would."""
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return ""
    given = inspect.signature(thing).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return str(inspect.Signature(bare))


def _text(thing: Any) -> str:
    return EXAMPLE.sub(lambda found: _example(found[0]), inspect.getdoc(thing) or "")


def _example(session: str) -> str:
    """An example with the imports that it needs, so that it runs as it is pasted."""
    needed = [f">>> {line}" for name, line in IMPORTS.items() if re.search(rf"\b{name}\.", session)]
    return "\n".join(["```pycon", *needed, session, "```"])
