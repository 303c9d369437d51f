"""What evaluation asks of a model: its public methods, and no base class."""

import inspect
from collections.abc import Iterable
from copy import copy, deepcopy
from typing import Any

from roughlib.model import Model


def require(model: Any, *names: str) -> None:
    """Refuse a model that lacks `fit`, or that has none of these methods."""
    if isinstance(model, type):
        raise TypeError(f"Give a model, not its class: {model.__name__}().")
    for choices in (["fit"], names):
        if choices and not any(has(model, name) for name in choices):
            raise TypeError(
                f"{type(model).__name__} has no method {' or '.join(choices)}. "
                f"This evaluation calls fit(data){' and ' if names else ''}{' or '.join(names)}."
            )


def has(model: Any, name: str) -> bool:
    """Whether the model has this method."""
    return callable(getattr(model, name, None))


def shortcut(model: Any, name: str, instead_of: Iterable[str]) -> bool:
    """Whether the model has this method, and none that it stands for was overridden since."""
    owners = [getattr(owner, "__dict__", {}) for owner in (model, *type(model).__mro__)]
    for owner in owners:
        if name in owner:
            return has(model, name)
        if any(other in owner for other in instead_of):
            return False
    return False


def fresh(model: Any, **settings: Any) -> Any:
    """A copy to fit, which shares nothing with the model, with these settings changed."""
    if isinstance(model, Model):
        model = copy(model)
        model._forget()  # so that its data is not copied
    model = deepcopy(model)  # cloning would lose whatever is kept outside the settings
    if not settings or (isinstance(model, Model) and settings.keys() <= vars(model).keys()):
        for name, value in settings.items():
            setattr(model, name, value)
        return model
    if has(model, "set_params"):
        return model.set_params(**settings)
    # Built anew, in case the constructor derives something from a setting.
    names = list(inspect.signature(type(model)).parameters)
    if lost := [n for n in [*settings, *names] if n not in names or not hasattr(model, n)]:
        raise ValueError(
            f"To change its settings, {type(model).__name__}'s constructor must take {lost[0]!r} "
            f"and keep it as self.{lost[0]}."
        )
    return type(model)(**{name: getattr(model, name) for name in names} | settings)


def fitted(model: Any, data: Any, n_jobs: int | None = None) -> Any:
    """A fresh copy of the model, fitted. Its `fit` need return nothing."""
    model = fresh(model)
    if n_jobs is not None and isinstance(model, Model) and hasattr(model, "n_jobs"):
        model.n_jobs = n_jobs
    model.fit(data)
    return model
