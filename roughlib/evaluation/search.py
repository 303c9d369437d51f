"""The book's search: one setting at a time, along its grid."""

from collections.abc import Callable, Collection
from functools import partial
from numbers import Real
from typing import Any

LEAST_GAIN = 0.001  # a stepwise search stops at a step that gains less than this share
Settings = dict[str, Any]
Trials = list[tuple[Settings, float]]  # each with its loss: the lower, the better


def stepwise(
    run: Callable[[Settings], Trials],
    grid: dict[str, list],
    start: Settings,
    rounds: int,
    whole: Collection,
) -> list[Trials]:
    """Improve one setting at a time from `start`. Those named in `whole` try every value."""
    best = {name: _nearest(values, start.get(name)) for name, values in grid.items()}
    done = {tuple(best.values()): run({name: grid[name][at] for name, at in best.items()})}

    def loss(name: str, place: int) -> float:
        places = best | {name: place}  # a value may be a list, so a trial is known by its places
        key = tuple(places.values())
        if key not in done:
            done[key] = run({name: grid[name][at] for name, at in places.items()})
        return min(each for _, each in done[key])

    for name, values in list(grid.items()) * rounds:
        places = list(range(len(values)))
        # A score of 0, as from no rules at all, has no slope to climb.
        if _are_numbers(values) and name not in whole and loss(name, best[name]) != 0:
            best[name] = climb(partial(loss, name), places, best[name])
        else:
            best[name] = min(places, key=partial(loss, name))
    return list(done.values())


def climb(loss: Callable[[Any], float], values: list, best: Any) -> Any:
    """Step to the better neighbour among the `values`, until that gains too little."""
    while True:
        at = values.index(best)
        step = min(values[max(at - 1, 0) : at + 2], key=loss)
        if not loss(best) - loss(step) > LEAST_GAIN * abs(loss(step)):
            return best
        best = step


def _nearest(values: list, own: Any) -> int:
    """The place at which a setting starts. A number with no default starts in the middle."""
    if not _are_numbers(values):
        return values.index(own) if own in values else 0
    if not _are_numbers([own]):
        return len(values) // 2
    return min(range(len(values)), key=lambda at: abs(values[at] - own))


def at_edge(best: Any, values: list) -> bool:
    """Whether the best of several numbers is the lowest or the highest."""
    return _are_numbers(values) and len(values) > 1 and best in (min(values), max(values))


def _are_numbers(values: list) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
