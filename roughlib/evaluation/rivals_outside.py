"""Three strong methods from other libraries, which the `rivals` extra installs."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from warnings import catch_warnings

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, csr_matrix, diags_array, eye_array, hstack

from roughlib import checks
from roughlib.cbcf.similarity import marks
from roughlib.data import attributes
from roughlib.data.dataset import Dataset
from roughlib.evaluation.rivals import ListModel
from roughlib.model import RatingModel, locate

BANDS = 10  # a factorisation machine takes a number as one of this many bands of equal size
MAX_LEVELS = 25  # an ordered probit learns a cut between each two values of the scale


class Standardised(RatingModel):
    """A model of ratings in standard deviations from the mean, so its settings suit any scale."""

    def predict(self, pairs: pd.DataFrame) -> np.ndarray:
        """The predicted rating, within the scale, for each row of `pairs`: user and item."""
        standard = self._predict(*locate(self.data_, pairs)) if len(pairs) else np.empty(0)
        return (self.mean_ + self.spread_ * standard).clip(*self.data_.scale)

    def _standardise(self, data: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, columns and standardised ratings, in an order that the file's does not change."""
        ratings = data.matrix.tocoo()
        self.mean_, self.spread_ = ratings.data.mean(), ratings.data.std() or 1.0
        return ratings.row, ratings.col, (ratings.data - self.mean_) / self.spread_


@dataclass(eq=False)
class SVDpp(Standardised):
    """Surprise's SVD++ (Koren, 2008): factors for users, for items, and for having rated an item.

    It makes `epochs` passes of gradient descent. Its time grows with the square of the number of
    ratings that a user has.

    >>> model = rl.SVDpp().fit(rl.load_toy())
    >>> model.predict(pd.DataFrame({"user": ["active"], "item": [7]})).shape
    (1,)
    """

    factors: int = 20
    regularization: float = 0.02
    step: float = 0.007
    epochs: int = 20
    seed: int = 0

    def _check(self) -> None:
        _check_sizes(self, "factors", "epochs")
        checks.number("regularization", self.regularization, 0)
        checks.number("step", self.step, 1e-6, 0.1)

    def _learn(self, data: Dataset) -> None:
        surprise = _library("surprise")
        ratings = pd.DataFrame(dict(enumerate(self._standardise(data))))
        train = surprise.Dataset.load_from_df(ratings, surprise.Reader()).build_full_trainset()
        self.model_ = surprise.SVDpp(
            n_factors=self.factors,
            n_epochs=self.epochs,
            lr_all=self.step,
            reg_all=self.regularization,
            random_state=self.seed,
            cache_ratings=True,
        ).fit(train)

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        pairs = zip(rows.tolist(), columns.tolist())
        return np.array([self.model_.predict(*pair, clip=False).est for pair in pairs])


@dataclass(eq=False)
class BayesianFM(Standardised):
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

    def _check(self) -> None:
        _check_sizes(self, "rank", "sweeps")
        checks.flag("attributes", self.attributes)
        checks.flag("ordinal", self.ordinal)

    def _learn(self, data: Dataset) -> None:
        myfm, rated = _library("myfm"), marks(data.matrix)
        sides = self._groups(rated, data.users), self._groups(rated.T.tocsr(), data.items)
        self.features_ = [csr_matrix(hstack(groups), dtype=float) for groups in sides]
        rows, columns, ratings = self._standardise(data)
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
            self._relations(rows, columns),
            n_iter=self.sweeps,
            group_shapes=[group.shape[1] for groups in sides for group in groups],
        )

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        relations = self._relations(rows, columns)
        if self.ordinal:
            return self.model_.predict_proba(None, relations) @ self.levels_
        return self.model_.predict(None, relations)

    def _groups(self, rated: csr_array, table: pd.DataFrame) -> list[csr_array]:
        """One side's groups of features, with a row for each user or item."""
        groups = [eye_array(len(table)), _unit_rows(rated)]
        if self.attributes:
            flags = attributes.flags(table)
            groups.append(_unit_rows(csr_array(flags.to_numpy(float, na_value=0))))
            for name, column in table.drop(columns=flags.columns).items():
                if name in attributes.numbers(table):
                    column = np.ceil(column.rank(pct=True) * BANDS)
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


def _check_sizes(model: SVDpp | BayesianFM | IALS, *names: str) -> None:
    for name in names:
        checks.whole(name, getattr(model, name))
    checks.whole("seed", model.seed, 0, 2**31 - 1)


def _unit_rows(marked: csr_array) -> csr_array:
    """A matrix of 0s and 1s, with each row scaled to the length 1."""
    return diags_array(np.maximum(marked.sum(axis=1), 1) ** -0.5) @ marked
