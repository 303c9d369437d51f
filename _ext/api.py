"""The API reference, from the docstrings. They are Markdown, with `>>>` examples."""

import inspect
import re
from functools import cached_property
from typing import Any

from sklearn.base import BaseEstimator

import roughlib
import roughlib.book

IMPORTS = {"np": "import numpy as np", "pd": "import pandas as pd", "rl": "import roughlib as rl"}


def reference(*folders: str) -> str:
    """An entry for every public name that is defined in these folders of roughlib."""
    public = [getattr(roughlib, name) for name in sorted(dir(roughlib), key=str.lower)]
    chosen = [
        thing for thing in public if callable(thing) and thing.__module__.split(".")[1] in folders
    ]
    return "\n\n".join(_entry(thing, "rl") for thing in chosen)


def book_reference(*names: str) -> str:
    """An entry for each of these names in roughlib.book."""
    return "\n\n".join(_entry(getattr(roughlib.book, name), "roughlib.book") for name in names)


def _entry(thing: Any, package: str) -> str:
    call = f"{package}.{thing.__name__}{_signature(thing)}"
    parts = [f"### {thing.__name__}", f"{{.signature}}\n```python\n{call}\n```", _text(thing)]
    for name, member in _members(thing).items() if inspect.isclass(thing) else []:
        term = f"`.{name}{_signature(member) if inspect.isfunction(member) else ''}`"
        parts.append(f"{term}\n: " + _text(member).replace("\n", "\n  "))
    return "\n\n".join(parts)


def _members(cls: type) -> dict[str, Any]:
    """The documented methods and properties that roughlib wrote, and none of scikit-learn's."""
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("roughlib.")]
    members = {name: member for base in ours for name, member in vars(base).items()}
    return {
        name: member
        for name, member in sorted(members.items())
        if inspect.isfunction(member) or isinstance(member, property | cached_property)
        if not name.startswith("_") and not hasattr(BaseEstimator, name) and inspect.getdoc(member)
    }


def _signature(thing: Any) -> str:
    """The parameters and their defaults. The docstring says more than the annotations would."""
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return ""
    given = inspect.signature(thing).parameters.values()
    return str(
        inspect.Signature([p.replace(annotation=p.empty) for p in given if p.name != "self"])
    )


def _text(thing: Any) -> str:
    examples = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
    return examples.sub(lambda found: _example(found[0]), inspect.getdoc(thing) or "")


def _example(session: str) -> str:
    """An example with the imports that it needs, so that it runs as it is pasted."""
    needed = [f">>> {line}" for name, line in IMPORTS.items() if re.search(rf"\b{name}\.", session)]
    return "\n".join(["```pycon", *needed, session, "```"])
