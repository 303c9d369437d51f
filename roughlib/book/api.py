"""The API reference, from the docstrings. They are Markdown, with `>>>` examples."""

import inspect
import re
from functools import cached_property
from typing import Any

import roughlib


def reference(*modules: str) -> str:
    """An entry for every public name that these modules of roughlib define."""
    public = [getattr(roughlib, name) for name in dir(roughlib)]
    return "\n\n".join(
        _entry(thing)
        for module in modules
        for thing in public
        if getattr(thing, "__module__", None) == f"roughlib.{module}"
    )


def _entry(thing: Any) -> str:
    call = f"rl.{thing.__name__}{_signature(thing)}"
    parts = [f"### {thing.__name__}", f"{{.signature}}\n```python\n{call}\n```", _text(thing)]
    for name, member in inspect.getmembers(thing) if inspect.isclass(thing) else []:
        is_method = inspect.isfunction(member)
        is_ours = is_method or isinstance(member, property | cached_property)
        if is_ours and not name.startswith("_") and inspect.getdoc(member):
            term = f"`.{name}{_signature(member) if is_method else ''}`"
            parts.append(f"{term}\n: " + _text(member).replace("\n", "\n  "))
    return "\n\n".join(parts)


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
    return examples.sub("```pycon\n\\g<0>\n```", inspect.getdoc(thing) or "")
