"""A researcher's own version of a definition. It is plain Python, so its answers are kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import joblib

_SEARCH: ContextVar[dict] = ContextVar("search")


@contextmanager
def remembering() -> Iterator[None]:
    """Let the fits of one search share answers. Later, a global may have changed the function."""
    token = _SEARCH.set({})
    try:
        yield
    finally:
        _SEARCH.reset(token)


def answers_of(function: Callable, *inputs: Any) -> dict:
    """Where to keep what the function says of these inputs. Outside a search, it is a new dict."""
    key: Any = function
    if isinstance(function, partial):  # each trial has a copy
        key = function.func, function.args, tuple(function.keywords.items())
    try:
        return _SEARCH.get({}).setdefault((key, joblib.hash(inputs)), {})
    except TypeError:  # it has no hash
        return {}


def check_unchanged(name: str, given: Any, original: Any) -> None:
    """Refuse a function that changed what its calls share, which is too large to copy for each."""
    if given != original:
        raise ValueError(f"{name} changed what it was given. Let it change a copy instead.")
