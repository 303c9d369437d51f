"""Checks on settings, so that every model refuses a bad one in the same words."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> None:
    """Refuse anything but a finite number from `low` to `high`."""
    _within(name, value, Real, "a number", low, high)


def whole(name: str, value: object, low: float = 1, high: float = math.inf) -> None:
    """Refuse anything but a whole number from `low` to `high`."""
    _within(name, value, Integral, "a whole number", low, high)


def flag(name: str, value: object) -> None:
    """Refuse anything but True or False: the string "false" would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")


def choice(name: str, value: object, options: Collection[str]) -> None:
    """Refuse anything but one of `options`."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(options)}, not {value!r}.")


def _within(name: str, value: object, kind: type, words: str, low: float, high: float) -> None:
    is_kind = isinstance(value, kind) and not isinstance(value, bool)
    if is_kind and low <= value <= high and abs(value) < math.inf:  # type: ignore[operator, arg-type]
        return
    if high < math.inf:
        words += f" from {low:,.12g} to {high:,.12g}"
    elif low > -math.inf:
        words += f" of at least {low:,.12g}"
    raise ValueError(f"{name} must be {words}, not {value!r}.")
