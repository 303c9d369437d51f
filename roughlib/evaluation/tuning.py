"""The one tuner: a model that chooses its own settings, with no look at the test ratings."""

from collections.abc import Callable, Collection, Mapping
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid
from sklearn.utils.metaestimators import available_if

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation import contract, measures
from roughlib.evaluation.cold_folds import Fold, cold_start_folds
from roughlib.evaluation.contract import Goal, Wrapper, fitted, fresh, has, require
from roughlib.evaluation.engine import score
from roughlib.evaluation.rankings import lists_of
from roughlib.evaluation.rivals.grids import STARTS, Grids, can_go_on, grids
from roughlib.evaluation.rivals.lists import Hybrid, ListModel
from roughlib.evaluation.rivals.trending import Trending
from roughlib.evaluation.search import Settings, Trials, at_edge, stepwise
from roughlib.evaluation.splits import (
    Split,
    check_reached,
    one_split,
    rating_folds,
    time_split,
    times_of,
)
from roughlib.model import Model, default_hit
from roughlib.own_functions import remembering
from roughlib.parallel import parallel_map

FOLDS = 5  # one part in this many judges the trials
PANEL = 1000  # the most users on whom a stepwise search judges a trial


def _if_the_model_has(name: str) -> Callable:
    return available_if(lambda tuned: has(tuned.model, name))


class Tuned(Wrapper):
    """A `model` whose `fit` chooses its settings inside the training data, and refits at the best.

    Trials learn from four fifths of the training ratings, drawn with `seed`, and are judged on the
    rest. For cold start, they are judged on a fifth of the users or items, unless you give a
    `split`, or an error as the `measure`. The earlier wins a tie.

    With a `grid`, such as `k=[20, 60]`, every combination is tried, and nothing else. With none,
    the model gets the book's search, whose values `grids` gives. A setting that differs from the
    model's default stays as you set it. The search takes the others in turn, `search_rounds` times.
    A number starts at its default (`likes` at 0.5), and moves along its grid while a step gains
    0.1%. Other settings try every value, as does the `k` of `UBCF` and `CBCF` for errors. At most
    1,000 users judge. With nothing to search, or too few ratings, the model stays as it is.

    - `also`: more settings for the book's search, each with all the values to try. A function's own
      parameter is named as in `{"reduct__share": [0.8, 0.9]}`. `{"reduct": [4]}` holds a default.
    - `measure`: "mae", "rmse", "pooled_mae", "pooled_rmse", "precision", "recall", "ndcg" or, for
      cold start, "auc". The default is that of the evaluation that fits it: "mae" for its predicted
      ratings, and "ndcg" for lists, which are as long as the evaluation's, or 10.
    - `hit`: the lowest rating that is a hit in a list. The default is the evaluation's, or else
      the middle of the scale. A rival for lists with no `threshold` of its own aims at it.
    - `split`: a function from the training data to a test mask, such as `rl.time_split`, which is
      the default for `Trending`.

    Learns `best_`, a dict; `scores_`, a row per trial; `model_`, whose predictions, lists and
    explanations it offers; and `at_edge_`, the numbers whose grid may have stopped too soon.

    >>> data = rl.load_movielens()
    >>> rl.Tuned(rl.UBCF(), k=[20, 60, 400]).fit(data).best_
    {'k': 400}
    >>> list(rl.Tuned(rl.CBCF(reduct=3), also={"clip": [True, False]}).fit(data).best_)
    ['decision_class', 'threshold', 'k', 'clip']
    """

    def __init__(
        self,
        model: Any,
        *,
        also: Mapping[str, Collection] | None = None,
        measure: str | None = None,
        hit: float | None = None,
        split: Callable[[Dataset], Any] | None = None,
        seed: int = 0,
        search_rounds: int = 1,
        n_jobs: int | None = None,
        **grid: Any,
    ) -> None:
        self.model = model
        self.also = also
        self.measure = measure
        self.hit = hit
        self.split = split
        self.seed = seed
        self.search_rounds = search_rounds
        self.n_jobs = n_jobs
        self.grid = grid

    @_if_the_model_has("predict")
    def predict(self, pairs: pd.DataFrame) -> Any:
        return self.model_.predict(pairs)

    @_if_the_model_has("recommend")
    def recommend(self, *given: Any, **named: Any) -> Any:
        return self.model_.recommend(*given, **named)

    @_if_the_model_has("scores")
    def scores(self, users: pd.DataFrame, items: pd.DataFrame) -> Any:
        return self.model_.scores(users, items)

    @_if_the_model_has("strength")
    def strength(self, *given: Any, **named: Any) -> Any:
        return self.model_.strength(*given, **named)

    @_if_the_model_has("explain")
    def explain(self, *given: Any, **named: Any) -> Any:
        return self.model_.explain(*given, **named)

    def chosen(self) -> Any:
        """The model that answers for this one."""
        return getattr(self, "model_", self.model)

    def suits(self, goal: Goal) -> bool:
        """Whether a search for this goal would be the one that was made."""
        is_open = self.best_ or (isinstance(self.model_, Tuned) and not self.model_.suits(goal))
        return not is_open or self._aim(self.data_, goal).measure == self.measure_

    def report(self) -> dict[str, Any]:
        """What a comparison says of the search."""
        edges = [f"{name}={self.best_[name]}" for name in self.at_edge_]
        measure = self.measure_ if self.best_ else None
        return {"settings": self.best_, "tuned_for": measure, "at_edge": edges}

    def grids(self, data: Dataset) -> Grids:
        """The values that each setting may take on this data."""
        own = {name: list(values) for name, values in self._own_grids().items()}
        if self.grid:
            return own
        # The settings of an inner model are not searched where other models may take its place.
        book = grids(self.model, data)
        return {name: book[name] for name in book if name.rpartition("__")[0] not in own} | own

    def get_params(self, deep: bool = True) -> Settings:
        return super().get_params(deep) | self.grid

    def set_params(self, **settings: Any) -> Self:
        self.grid = self.grid | {name: settings.pop(name) for name in self.grid if name in settings}
        return super().set_params(**settings)

    def _own_grids(self) -> Mapping[str, Collection]:
        return self.grid or self.also or {}

    def _check(self) -> None:
        require(self.model)
        checks.whole("seed", self.seed, 0)
        checks.whole("search_rounds", self.search_rounds, 0)
        if self.hit is not None:
            checks.number("hit", self.hit)
        if self.measure is not None:
            checks.choice("measure", self.measure, (*measures.ERRORS, *measures.COLD))
        if self.measure in measures.ERRORS:
            require(self.model, "predict")
        if self.split and contract.takes_tables(self.model):
            raise ValueError("A model of attributes is tuned on new users or items: omit split.")
        if not isinstance(self.also, Mapping | None):
            raise ValueError(f'also must be a dict, as in {{"k": [20, 60]}}, not {self.also!r}.')
        if self.also and self.grid:
            raise ValueError(
                "also adds to the book's search, which a grid turns off. Put every setting in also."
            )
        is_others = not isinstance(self.model, Model)
        if is_others and not self._own_grids() and signature(type(self.model)).parameters:
            raise ValueError(
                f"The book has no search for {type(self.model).__name__}. Give at least one "
                "setting to tune, as in k=[20, 60, 400]."
            )
        for name, values in self._own_grids().items():
            if isinstance(values, str) or not isinstance(values, Collection) or not len(values):
                raise ValueError(f"{name} must be a list of values to try, not {values!r}.")
            for value in values:
                require(fresh(self.model, **{name: value}))

    def _learn(self, data: Dataset) -> None:
        goal = self._aim(data, self._goal)
        model = fresh(self.model)
        if isinstance(model, ListModel | Hybrid) and model.threshold is None:
            model.threshold = goal.hit
        grid, own = self.grids(data), self._own_grids()
        with remembering():
            trials = self._search(model, grid, data, goal)
        judged = [(settings, loss) for settings, loss in trials if loss < np.inf]
        if self.grid and not judged:
            raise ValueError(f"No trial has a {goal.measure}: no held-out rating is a hit.")

        untried = {name: grid[name][0] for name in own}
        best, _ = min(judged, key=lambda each: each[1], default=(untried, None))
        self.measure_ = goal.measure
        self.best_ = {name: best[name] for name in grid if name in best}
        self.at_edge_ = [
            name
            for name, value in self.best_.items()
            if at_edge(value, grid[name]) and (name in own or can_go_on(name, value))
        ]
        self.scores_ = pd.DataFrame([settings for settings, _ in judged], columns=list(grid))
        self.scores_[goal.measure] = [abs(loss) for _, loss in judged]
        self.model_ = fitted(fresh(model, **best), data, self.n_jobs, goal)

    def _aim(self, data: Dataset, goal: Goal) -> Goal:
        """What the trials are judged on: first our own settings, then the evaluation's."""
        if self._rule() or self.measure in measures.ERRORS:  # both are about held-out ratings
            goal = goal._replace(new=None)
        elif goal.new is None and contract.takes_tables(self.model):
            goal = goal._replace(new="item" if data.users.empty else "user")
        if data.graded and not goal.new and goal.errors and has(self.model, "predict"):
            usual = goal.measure if goal.measure in measures.ERRORS else "mae"
        else:
            usual = goal.measure if goal.measure in measures.COLD else "ndcg"
        measure = self.measure or usual
        if measure == "auc" and not goal.new:
            raise ValueError('"auc" is a measure of cold start, with no split. Take "ndcg".')
        if measure not in measures.ERRORS:
            check_reached("hit", self.hit, data)
        hit = next(each for each in (self.hit, goal.hit, default_hit(data)) if each is not None)
        errors = measure in measures.ERRORS
        n = None if errors else goal.n or 10
        return goal._replace(measure=measure, hit=hit, n=n, errors=errors, may_skip=False)

    def _search(self, model: Any, grid: Grids, data: Dataset, goal: Goal) -> Trials:
        """Every trial that was made, in order."""
        split = self._split(data, goal) if self.grid or (grid and self.search_rounds) else None
        if split is None:
            return []
        if isinstance(model, Trending) and not any(name.startswith("model") for name in grid):
            model = fresh(model, model=_FittedOnce(model.model, split.train, goal))
        grid = dict(grid)
        ks = grid.pop("k", []) if goal.errors and contract.sweeps(model) else []  # in one pass

        def run(settings: Settings) -> Trials:
            rows = score(fresh(model, **settings), split, goal, sorted(set(ks)))
            if not goal.errors:
                return [(settings, np.nan_to_num(-rows[goal.measure].mean(), nan=np.inf))]
            errors = measures.summarise(rows.assign(fold=0)).set_index("k")[goal.measure]
            return [(settings | {"k": k}, errors[k]) for k in ks] or [(settings, errors.item())]

        if self.grid:
            done = parallel_map(run, list(ParameterGrid(grid)), self.n_jobs, "Tuning")
        else:
            start = (model.get_params() if has(model, "get_params") else vars(model)) | STARTS
            done = stepwise(run, grid, start, self.search_rounds, self._own_grids())
            if isinstance(model, Trending) and all(0 in grid.get(n, []) for n in ("mix", "power")):
                first, _ = done[0][0]  # the steps may stop short of the model alone
                done.append(run(first | {"mix": 0, "power": 0}))
        return [each for trials in done for each in trials]

    def _split(self, data: Dataset, goal: Goal) -> Split | Fold | None:
        """What the trials learn from and are judged on, or None if there is nothing to judge."""
        if goal.new:
            return cold_start_folds(data, goal.new, FOLDS, self.seed, labels=goal.labels)[0]
        rule = self._rule()
        is_one_date = rule is time_split and not np.ptp(times_of(data, "A search by time"))
        if not self.grid and (len(data.values) < FOLDS or is_one_date):
            return None
        mask = rule(data) if rule else rating_folds(data, FOLDS, self.seed) == 0
        split = one_split(data, mask)
        if self.grid:
            return split
        # A user with no training rating says less about the settings, so judges only if none has.
        users = np.unique(data.rows[split.judged])
        known = np.intersect1d(users, data.rows[~split.judged])
        panel = np.random.default_rng(self.seed).permutation(known if len(known) else users)
        return one_split(data, mask, data.users.index[panel[:PANEL]])

    def _rule(self) -> Callable[[Dataset], Any] | None:
        """What gives the trials' test mask, unless it is drawn. Only the future shows a trend."""
        return self.split or (time_split if isinstance(self.model, Trending) else None)

    def __repr__(self) -> str:
        usual = vars(Tuned(None))
        given = {name: getattr(self, name) for name in usual if name not in ("model", "grid")}
        given = {name: value for name, value in given.items() if value != usual[name]} | self.grid
        return f"Tuned({self.model!r}{''.join(f', {n}={v!r}' for n, v in given.items())})"


class _FittedOnce:
    """Stands for a model whose settings no trial changes, so that its lists are made only once."""

    def __init__(self, model: Any, train: Dataset, goal: Goal) -> None:
        self.model, self.train = fitted(model, train, goal=goal), train
        self.lists: dict[tuple, pd.DataFrame] = {}

    def fit(self, data: Dataset) -> None: ...

    def recommend(self, user_ids: Any, n: int) -> pd.DataFrame:
        if (key := (n, *user_ids)) not in self.lists:
            self.lists[key] = lists_of(self.model, self.train, user_ids, n)
        return self.lists[key]

    def __deepcopy__(self, memo: dict) -> Self:
        return self
