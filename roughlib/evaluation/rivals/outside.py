"""Two strong methods from other libraries, which the `rivals` extra installs."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from warnings import catch_warnings

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, csr_matrix, eye_array, hstack

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.dataset import Dataset
from roughlib.evaluation.rivals.lists import ListModel
from roughlib.evaluation.rivals.weights import unit_rows
from roughlib.matrices import marks
from roughlib.model import RatingModel, locate

BINS = 10  # a factorisation machine takes a number as one of this many bins of equal size
MAX_LEVELS = 25  # an ordered probit learns a cut between each two values of the scale


@dataclass(eq=False)
class BayesianFM(RatingModel):
    """myFM's Bayesian factorisation machine (Rendle, 2012), averaged over `sweeps` Gibbs samples.

    Users and items are each described by their id, by who rated what and, with `attributes`, by
    those. Each group of features learns its own penalty. With `ordinal` it is an ordered probit,
    which gives each of the scale's values, at most 25, a chance, and predicts their mean.

    >>> model = rl.BayesianFM(sweeps=20).fit(rl.load_toy())
    >>> model.predict(pd.DataFrame({"user": ["active"], "item": [7]})).shape
    (1,)
    """

    rank: int = 12
    sweeps: int = 300
    attributes: bool = True
    seed: int = 0
    ordinal: bool = False

    def predict(self, pairs: pd.DataFrame) -> np.ndarray:
        """The predicted rating, within the scale, for each row of `pairs`: user and item."""
        standard = self._standard(*locate(self.data_, pairs)) if len(pairs) else np.empty(0)
        return (self.mean_ + self.deviation_ * standard).clip(*self.data_.scale)

    def _check(self) -> None:
        _check_sizes(self, "rank", "sweeps")
        checks.flag("attributes", self.attributes)
        checks.flag("ordinal", self.ordinal)
        _library("myfm")

    def _learn(self, data: Dataset) -> None:
        myfm = _library("myfm")
        rated = marks(data.matrix)
        sides = self._groups(rated, data.users), self._groups(rated.T.tocsr(), data.items)
        self.features_ = [csr_matrix(hstack(groups), dtype=float) for groups in sides]
        cells = data.matrix.tocoo()  # in an order that the file's does not change
        self.mean_ = cells.data.mean()
        self.deviation_ = cells.data.std() or 1
        ratings = (cells.data - self.mean_) / self.deviation_
        self.levels_, level = np.unique(ratings, return_inverse=True)
        if self.ordinal and not 2 <= len(self.levels_) <= MAX_LEVELS:
            raise ValueError(
                f"ordinal=True needs 2 to {MAX_LEVELS} different ratings, and there are "
                f"{len(self.levels_):,}. Leave it out."
            )
        machine = myfm.MyFMOrderedProbit if self.ordinal else myfm.MyFMRegressor
        self.model_ = machine(self.rank, random_seed=self.seed)
        self.model_.fit(
            None,
            level if self.ordinal else ratings,
            self._relations(cells.row, cells.col),
            n_iter=self.sweeps,
            group_shapes=[group.shape[1] for groups in sides for group in groups],
        )

    def _standard(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Predictions in standard deviations from the mean, in which it suits any scale."""
        relations = self._relations(rows, columns)
        if self.ordinal:
            return self.model_.predict_proba(None, relations) @ self.levels_
        return self.model_.predict(None, relations)

    def _groups(self, rated: csr_array, table: pd.DataFrame) -> list[csr_array]:
        """One side's groups of features, with a row for each user or item."""
        groups = [eye_array(len(table)), unit_rows(rated)]
        if self.attributes:
            flags = attributes.flags(table)
            groups.append(unit_rows(csr_array(flags.to_numpy(float, na_value=0))))
            for name, column in table.drop(columns=flags.columns).items():
                if name in attributes.numbers(table):
                    column = np.ceil(column.rank(pct=True) * BINS)
                groups.append(csr_array(pd.get_dummies(column, dtype=float).to_numpy()))
        return [group for group in groups if group.shape[1]]

    def _relations(self, rows: np.ndarray, columns: np.ndarray) -> list:
        relation = _library("myfm").RelationBlock
        return [relation(ids, side) for ids, side in zip((rows, columns), self.features_)]


@dataclass(eq=False)
class IALS(ListModel):
    """implicit's alternating least squares, or iALS (Hu, Koren and Volinsky, 2008).

    It factorises who rated what. A rated cell weighs `1 + alpha` times as much as an empty one,
    and with `likes` a low rating's `alpha` shrinks by that share.

    >>> sorted(rl.IALS(factors=2).fit(rl.load_toy()).recommend(["active"])["item"])
    [7, 8]
    """

    factors: int = 32
    regularization: float = 20
    alpha: float = 2
    iterations: int = 15
    seed: int = 0

    def _check(self) -> None:
        super()._check()
        _check_sizes(self, "factors", "iterations")
        checks.number("regularization", self.regularization, 0)
        checks.number("alpha", self.alpha, 0)
        _library("implicit.cpu.als")

    def _learn(self, data: Dataset) -> None:
        super()._learn(data)
        model = _library("implicit.cpu.als").AlternatingLeastSquares(
            self.factors,
            self.regularization,
            iterations=self.iterations,
            num_threads=1,
            random_state=self.seed,
        )
        model.fit(csr_matrix(self.rated_ + self.alpha * self.target_), show_progress=False)
        self.user_factors_, self.item_factors_ = model.user_factors, model.item_factors

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return self.user_factors_[rows].astype(float) @ self.item_factors_.T


def _library(name: str) -> ModuleType:
    try:
        with catch_warnings(action="ignore"):  # myfm's, about the pkg_resources that it imports
            return import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This rival needs {error.name}, which comes with roughlib's `rivals` extra. In the "
            'book\'s folder, run: pip install -c constraints.txt -e ".[rivals]"',
            name=error.name,
        ) from None


def _check_sizes(model: BayesianFM | IALS, *names: str) -> None:
    for name in names:
        checks.whole(name, getattr(model, name))
    checks.whole("seed", model.seed, 0, 2**31 - 1)
