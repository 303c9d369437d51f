"""The API reference, from the docstrings. They are Markdown, with `>>>` examples.

Sphinx's autodoc would read them as reStructuredText.
"""

import inspect
import re
from collections import defaultdict
from functools import cache, cached_property
from typing import Any

from sklearn.base import BaseEstimator

import roughlib
import roughlib.book
from roughlib.model import RatingModel

IMPORTS = {"np": "import numpy as np", "pd": "import pandas as pd", "rl": "import roughlib as rl"}
EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


def reference(*folders: str) -> str:
    """An entry for every public call that is defined in these folders of roughlib."""
    chosen = [thing for thing in _public(roughlib) if thing.__module__.split(".")[1] in folders]
    return "\n\n".join(_entry(thing, "rl.") for thing in chosen)


def book_reference(*names: str) -> str:
    """An entry for each of these names in roughlib.book."""
    return "\n\n".join(_entry(getattr(roughlib.book, name), "roughlib.book.") for name in names)


def book_helpers(*names: str) -> str:
    """A line or two on each of these names in roughlib.book. A module gives all of its own."""
    terms = []
    for name in names:
        thing = getattr(roughlib.book, name)
        if inspect.ismodule(thing):
            terms += [_term(f"{name}.{each.__name__}", each) for each in _public(thing)]
        else:
            terms.append(_term(name, thing))
    return "\n\n".join(terms)


def shared_methods() -> str:
    """What the models have in common, which their own entries leave out."""
    return "\n\n".join(_term(f".{name}", each) for name, each in _members(RatingModel).items())


def _public(package: Any) -> list[Any]:
    things = [getattr(package, name) for name in sorted(package.__all__, key=str.lower)]
    return list(filter(callable, things))


def _entry(thing: Any, prefix: str) -> str:
    """The call and its summary, over a fold with the rest."""
    call = f"{prefix}{thing.__name__}{_signature(thing)}"
    summary, _, rest = _text(thing).partition("\n\n")
    if "outside" in thing.__module__:
        summary += " **It needs the `rivals` extra, as does its example.**"
    parts = [f"### {thing.__name__}", f"{{.signature}}\n```python\n{call}\n```", summary]
    if details := "\n\n".join([rest, *_methods(thing)]).strip():
        parts += ['<details class="entry"><summary>Details</summary>', details, "</details>"]
    return "\n\n".join(parts)


def _methods(thing: Any) -> list[str]:
    """A class's own methods, and links to those that it shares."""
    parts, shared = [], defaultdict(list)
    for name, member in _members(thing).items():
        home = _homes().get((name, member.__doc__), thing)
        if home is thing:
            parts.append(_term(f".{name}", member))
        elif home is not RatingModel:
            shared[home].append(name)
    for home, names in shared.items():
        which = "the methods" if issubclass(thing, home) else f"`{'`, `'.join(names)}`"
        parts.append(f"It has {which} of [{home.__name__}](#{home.__name__.lower()}).")
    return parts


@cache
def _homes() -> dict[tuple[str, str | None], type]:
    """The class under which each method is described: the most basic one that has it."""
    classes: list[type] = list(filter(inspect.isclass, _public(roughlib)))
    classes.sort(key=lambda cls: (len(cls.__mro__), len(_members(cls))))
    homes: dict[tuple[str, str | None], type] = {}
    for cls in [RatingModel, *classes]:
        for name, member in _members(cls).items():
            homes.setdefault((name, member.__doc__), cls)
    return homes


def _members(thing: Any) -> dict[str, Any]:
    """A class's documented methods and properties, without scikit-learn's."""
    bases = reversed(getattr(thing, "__mro__", []))
    ours = [base for base in bases if base.__module__.startswith("roughlib.")]
    return {
        name: member
        for base in ours
        for name, member in vars(base).items()
        if inspect.isfunction(member) or isinstance(member, property | cached_property)
        if not name.startswith("_") and not hasattr(BaseEstimator, name) and member.__doc__
    }


def _term(name: str, thing: Any) -> str:
    return f"`{name}{_signature(thing)}`\n: " + _text(thing).replace("\n", "\n  ")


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
