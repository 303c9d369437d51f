"""The one tuner: a model that chooses its own settings, with no look at the test ratings."""

from collections.abc import Callable, Collection
from functools import partial, wraps
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation import contract, measures
from roughlib.evaluation.cold_folds import Fold, cold_start_folds
from roughlib.evaluation.contract import Goal, fitted, fresh, has, require
from roughlib.evaluation.engine import score
from roughlib.evaluation.rivals.grids import STARTS, Grids, grids
from roughlib.evaluation.rivals.lists import Hybrid, ListModel
from roughlib.evaluation.splits import Split, check_reached, one_split, rating_folds
from roughlib.model import Model, Sweep, default_hit
from roughlib.parallel import parallel_map

FOLDS = 5  # one part in this many judges the trials
PANEL = 1000  # the most users on whom a stepwise search judges a trial
LEAST_GAIN = 0.001  # a stepwise search stops at a step that gains less than this share
OFFERED = (*contract.BY_IDS, *contract.BY_TABLES, "explain")
Settings = dict[str, Any]
Trials = list[tuple[Settings, float]]  # each with its loss: the lower, the better


class Tuned(Model):
    """A `model` whose `fit` chooses its settings inside the training data, and refits at the best.

    Trials learn from four fifths of the training ratings, drawn with `seed`, and are judged on the
    rest. For cold start, they are judged on a fifth of the users or items, unless you give a
    `split`, or an error as the `measure`. The earlier wins a tie.

    With a `grid`, such as `k=[20, 60]`, every combination is tried. With none, any of the library's
    models, or a subclass, gets the book's search, whose values `grids` gives. It takes the settings
    in turn, `search_rounds` times. A number starts at the model's own (`likes` at 0.5), and moves
    along its grid while a step gains 0.1%. Other settings try every value, as does the `k` of
    `UBCF` and `CBCF` for errors. At most 1,000 users judge; with none, the model stays as it is.

    - `measure`: "mae", "rmse", "pooled_mae", "pooled_rmse", "precision", "recall", "ndcg" or, for
      cold start, "auc". The default is that of the evaluation that fits it: "mae" if its predicted
      ratings are judged, and otherwise "ndcg", on lists as long as the evaluation's, or 10.
    - `hit`: the lowest rating that is a hit in a list. The default is the evaluation's, or else
      the middle of the scale. A rival for lists with no `threshold` of its own aims at it.
    - `split`: a function from the training data to a test mask, such as `rl.time_split`.

    Learns `best_`, a dict; `scores_`, a row per trial; `model_`, whose predictions, lists and
    explanations it offers; and `at_edge_`, the numbers whose best value is an end of their range.

    >>> data = rl.load_movielens()
    >>> rl.Tuned(rl.UBCF(), k=[20, 60, 400]).fit(data).best_
    {'k': 400}
    >>> list(rl.Tuned(rl.CBCF()).fit(data).best_)
    ['decision_class', 'threshold', 'reduct', 'k']
    """

    _judged_by = Goal()

    def __init__(
        self,
        model: Any,
        *,
        measure: str | None = None,
        hit: float | None = None,
        split: Callable[[Dataset], Any] | None = None,
        seed: int = 0,
        search_rounds: int = 1,
        n_jobs: int | None = None,
        **grid: Any,
    ) -> None:
        self.model = model
        self.measure = measure
        self.hit = hit
        self.split = split
        self.seed = seed
        self.search_rounds = search_rounds
        self.n_jobs = n_jobs
        self.grid = grid

    def grids(self, data: Dataset) -> Grids:
        """The values that each setting may take on this data."""
        return {name: list(values) for name, values in self.grid.items()} or grids(self.model, data)

    @property
    def fallback(self) -> str | None:
        """The chosen model's, by which `evaluate` knows whether to leave out skipped ratings."""
        return getattr(self.model_, "fallback", None)

    def judged_by(self, goal: Goal) -> Self:
        """How an evaluation says, before `fit`, by which measure and hit it will judge."""
        self._judged_by = goal
        return self

    def get_params(self, deep: bool = True) -> Settings:
        return super().get_params(deep) | self.grid

    def set_params(self, **settings: Any) -> Self:
        self.grid = self.grid | {name: settings.pop(name) for name in self.grid if name in settings}
        return super().set_params(**settings)

    def sweep(self, pairs: pd.DataFrame, ks: list) -> Sweep:
        """The chosen model's predictions, with its coverage and candidates if it has any."""
        return contract.sweep(self.model_, pairs, [contract.own_k(self.model_)])

    def _check(self) -> None:
        require(self.model)
        checks.whole("seed", self.seed, 0)
        checks.whole("search_rounds", self.search_rounds, 0)
        if self.hit is not None:
            checks.number("hit", self.hit)
        if self.measure is not None:
            checks.choice("measure", self.measure, (*measures.ERRORS, *measures.LISTS, "auc"))
        if self.measure in measures.ERRORS:
            require(self.model, "predict")
        if self.split and contract.takes_tables(self.model):
            raise ValueError("A model of attributes is tuned on new users or items: omit split.")
        if not self.grid and not isinstance(self.model, Model):
            raise ValueError(
                f"The book has no search for {type(self.model).__name__}. Give at least one "
                "setting to tune, as in k=[20, 60, 400]."
            )
        for name, values in self.grid.items():
            if isinstance(values, str) or not isinstance(values, Collection) or not len(values):
                raise ValueError(f"{name} must be a list of values to try, not {values!r}.")
            for value in values:
                require(fresh(self.model, **{name: value}))

    def _learn(self, data: Dataset) -> None:
        goal = self._goal(data)
        model = fresh(self.model)
        if isinstance(model, ListModel | Hybrid) and model.threshold is None:
            model.threshold = goal.hit
        grid = self.grids(data)
        trials = self._search(model, grid, data, goal)
        judged = [(settings, loss) for settings, loss in trials if loss < np.inf]
        if self.grid and not judged:
            raise ValueError(f"No trial has a {goal.measure}: no held-out rating is a hit.")

        best, _ = min(judged, key=lambda each: each[1], default=({}, None))
        self.measure_ = goal.measure
        self.best_ = {name: best[name] for name in grid if name in best}
        self.at_edge_ = [name for name in self.best_ if _at_edge(best[name], grid[name])]
        self.scores_ = pd.DataFrame([settings for settings, _ in judged], columns=list(grid))
        self.scores_[goal.measure] = [abs(loss) for _, loss in judged]
        self.model_ = fitted(fresh(model, **best), data, self.n_jobs, goal)

    def _goal(self, data: Dataset) -> Goal:
        """What the trials are judged on: first our own settings, then the evaluation's."""
        goal = self._judged_by
        if self.split or self.measure in measures.ERRORS:  # both are about held-out ratings
            goal = goal._replace(new=None)
        elif goal.new is None and contract.takes_tables(self.model):
            goal = goal._replace(new="item" if data.users.empty else "user")
        has_errors = data.graded and not goal.new and goal.errors and has(self.model, "predict")
        measure = self.measure or goal.measure or "mae"
        if measure in measures.ERRORS and not (has_errors or self.measure):
            measure = "ndcg"
        if measure == "auc" and not goal.new:
            raise ValueError('"auc" is a measure of cold start, with no split. Take "ndcg".')
        if measure not in measures.ERRORS:
            check_reached("hit", self.hit, data)
        hit = next(each for each in (self.hit, goal.hit, default_hit(data)) if each is not None)
        return goal._replace(measure=measure, hit=hit, n=goal.n or 10)

    def _search(self, model: Any, grid: Grids, data: Dataset, goal: Goal) -> Trials:
        """Every trial that was made, in order."""
        split = self._split(data, goal) if self.grid or (grid and self.search_rounds) else None
        if split is None:
            return []
        is_error = goal.measure in measures.ERRORS
        grid = dict(grid)
        ks = grid.pop("k", []) if is_error and contract.sweeps(model) else []  # tried in one pass

        def run(settings: Settings) -> Trials:
            scores = trial(fresh(model, **settings), split, goal, sorted(set(ks)))
            losses = (scores if is_error else -scores).fillna(np.inf)
            if not ks:
                return [(settings, losses.item())]
            return [(settings | {"k": k}, losses[k]) for k in ks]

        if self.grid:
            done = parallel_map(run, list(ParameterGrid(grid)), self.n_jobs, "Tuning")
        else:
            done = stepwise(run, grid, model.get_params() | STARTS, self.search_rounds)
        return [each for trials in done for each in trials]

    def _split(self, data: Dataset, goal: Goal) -> Split | Fold | None:
        """What the trials learn from and are judged on, or None if there is nothing to judge."""
        if goal.new:
            return cold_start_folds(data, goal.new, FOLDS, self.seed)[0]
        if not self.grid and len(data.values) < FOLDS:
            return None
        mask = self.split(data) if self.split else rating_folds(data, FOLDS, self.seed) == 0
        split = one_split(data, mask)
        if self.grid:
            return split
        # A user with no training rating says nothing about the settings.
        known = np.intersect1d(data.rows[split.judged], data.rows[~split.judged])
        panel = np.random.default_rng(self.seed).permutation(known)[:PANEL]
        return one_split(data, mask, data.users.index[panel]) if len(panel) else None

    def _is_stock(self, *names: str) -> bool:
        """`sweep` asks the inner model about `predict`. Any other shortcut must hold for both."""
        others = set(names) - {"fit", "predict"}
        return super()._is_stock(*names) and (not others or contract.is_stock(self.model, *others))

    def __getattr__(self, name: str) -> Any:
        if name not in OFFERED or not has(self.model, name):
            return super().__getattr__(name)

        @wraps(getattr(self.model, name))
        def offered(*given: Any, **named: Any) -> Any:
            return getattr(self.model_, name)(*given, **named)

        return offered

    def __repr__(self) -> str:
        grid = "".join(f", {name}={values!r}" for name, values in self.grid.items())
        return f"Tuned({self.model!r}{grid})"


def trial(model: Any, split: Split | Fold, goal: Goal, ks: list[int] | None = None) -> pd.Series:
    """The mean of the goal's measure: one number, or one for each of `ks`."""
    if goal.measure in measures.ERRORS:
        rows = score(model, split, goal._replace(n=None, errors=True, may_skip=False), ks)
        return measures.summarise(rows.assign(fold=0)).set_index("k")[goal.measure]
    rows = score(model, split, goal._replace(errors=False))
    return pd.Series([rows[goal.measure].mean()])


def stepwise(
    run: Callable[[Settings], Trials], grid: Grids, own: Settings, rounds: int
) -> list[Trials]:
    """Improve one setting at a time, from the values nearest the model's `own`."""
    best = {name: _nearest(values, own[name]) for name, values in grid.items()}
    done = {tuple(best.values()): run(dict(best))}

    def loss(name: str, value: Any) -> float:
        settings = best | {name: value}
        key = tuple(settings.values())
        if key not in done:
            done[key] = run(settings)
        return min(each for _, each in done[key])

    for name, values in list(grid.items()) * rounds:
        if _are_numbers(values):
            best[name] = climb(partial(loss, name), values, best[name])
        else:
            best[name] = min(values, key=partial(loss, name))
    return list(done.values())


def climb(loss: Callable[[Any], float], values: list, best: Any) -> Any:
    """Step to the better neighbour among the `values`, until that gains too little."""
    while True:
        at = values.index(best)
        step = min(values[max(at - 1, 0) : at + 2], key=loss)
        if not loss(best) - loss(step) > LEAST_GAIN * abs(loss(step)):
            return best
        best = step


def _nearest(values: list, own: Any) -> Any:
    """Where a setting starts. A number left to its default starts in the middle."""
    if not _are_numbers(values):
        return own if own in values else values[0]
    if own is None:
        return values[len(values) // 2]
    return min(values, key=lambda value: abs(value - own))


def _at_edge(best: Any, values: list) -> bool:
    return _are_numbers(values) and len(values) > 1 and best in (min(values), max(values))


def _are_numbers(values: list) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
