"""A model that chooses its own settings, and never sees the test ratings to do it."""

from collections.abc import Callable, Collection
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.calls import evaluate_split
from roughlib.evaluation.comparison import compare
from roughlib.evaluation.contract import fitted, fresh, has, own_k, require, sweep, sweeps
from roughlib.evaluation.splits import rating_folds
from roughlib.model import Model, Sweep
from roughlib.parallel import parallel_map

ERRORS = ("mae", "rmse", "pooled_mae", "pooled_rmse")
LISTS = ("precision", "recall", "ndcg")


class Tuned(Model):
    """A `model` that `fit` tries with every combination in the `grid`, and then refits at its best.

    The trials learn from four fifths of the training ratings, drawn with `seed`, and are judged on
    the rest. One pass of similarities serves the errors at every `k`. The earlier trial wins a tie.

    - `measure`: "mae", "rmse", "pooled_mae", "pooled_rmse" or, for a top 10, "precision", "recall"
      or "ndcg". The default is "mae", or "ndcg" on clicks and for a model with no `predict`.
    - `hit`: the lowest rating that is a hit in a list, by default the middle of the scale.
    - `split`: a function from the training data to a test mask, such as `rl.time_split`.

    Learns `best_`, a dict; `scores_`, a row per trial; `model_`, whose `predict`, `recommend` and
    `explain` it offers; and `at_edge_`, the numbers whose best value is an end of their range.

    >>> rl.Tuned(rl.UBCF(), k=[20, 60, 400]).fit(rl.load_movielens()).best_
    {'k': 400}
    """

    def __init__(
        self,
        model: Any,
        *,
        measure: str | None = None,
        hit: float | None = None,
        split: Callable[[Dataset], Any] | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
        **grid: Any,
    ) -> None:
        self.model, self.measure, self.hit, self.split = model, measure, hit, split
        self.seed, self.n_jobs, self.grid = seed, n_jobs, grid

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self.grid

    def set_params(self, **settings: Any) -> Self:
        self.grid = self.grid | {name: settings.pop(name) for name in self.grid if name in settings}
        return super().set_params(**settings)

    def sweep(self, pairs: pd.DataFrame, ks: list) -> Sweep:
        """The chosen model's predictions, with its coverage and candidates if it has any."""
        return sweep(self.model_, pairs, [own_k(self.model_)])

    def _check(self) -> None:
        require(self.model, "predict", "recommend")
        if self.measure is not None:
            checks.choice("measure", self.measure, ERRORS + LISTS)
        if not self.grid:
            raise ValueError("Give at least one setting to tune, as in k=[20, 60, 400].")
        for name, values in self.grid.items():
            if isinstance(values, str) or not isinstance(values, Collection) or not len(values):
                raise ValueError(f"{name} must be a list of values to try, not {values!r}.")

    def _learn(self, data: Dataset) -> None:
        graded = has(self.model, "predict") and not data.clicks
        measure = self.measure or ("mae" if graded else "ndcg")
        test = self.split(data) if self.split else rating_folds(data, 5, self.seed) == 0
        grid = {name: list(values) for name, values in self.grid.items()}
        at_once = measure in ERRORS and sweeps(self.model)
        ks = grid.pop("k") if at_once and "k" in grid else None

        def trials(settings: dict[str, Any]) -> list[tuple[dict[str, Any], float]]:
            model = fresh(self.model, **settings)
            if measure in LISTS:
                rows = compare({"": model}, data, test, threshold=self.hit, per_user=True)
                return [(settings, rows[measure].mean())]
            table = evaluate_split(model, data, test, ks)
            if ks is None:
                return [(settings, table[measure].item())]
            return [(settings | {"k": k}, table.set_index("k").at[k, measure]) for k in ks]

        done = parallel_map(trials, list(ParameterGrid(grid)), self.n_jobs, "Tuning")
        tried, scores = zip(*(trial for some in done for trial in some))
        if np.isnan(scores).all():
            raise ValueError(f"No trial has a {measure}: nothing was predicted, or is a hit.")
        best = tried[np.nanargmin(scores) if measure in ERRORS else np.nanargmax(scores)]
        self.best_ = {name: best[name] for name in self.grid}
        self.scores_ = pd.DataFrame(tried)[list(self.grid)].assign(**{measure: scores})
        self.at_edge_ = [name for name in self.grid if _at_edge(best[name], self.grid[name])]
        self.model_ = fitted(fresh(self.model, **best), data, self.n_jobs)

    def __getattr__(self, name: str) -> Any:
        if name in ("predict", "recommend", "explain") and has(self.model, name):
            return lambda *given, **named: getattr(self.model_, name)(*given, **named)
        return super().__getattr__(name)

    def __repr__(self) -> str:
        grid = "".join(f", {name}={values!r}" for name, values in self.grid.items())
        return f"Tuned({self.model!r}{grid})"


def _at_edge(best: Any, values: Collection) -> bool:
    numbers = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
    return numbers and len(values) > 1 and best in (min(values), max(values))
