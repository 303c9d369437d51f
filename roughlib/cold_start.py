"""Judging recommendations for users and items that a model has never seen."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.baseline import mapping
from roughlib.dataset import Dataset
from roughlib.model import TOLERANCE
from roughlib.parallel import blocks, spread
from roughlib.rules import NRSTU, RSTU

MEASURES = {  # the three denominators that "accuracy" may have
    "liked / rated": ("liked", "rated"),
    "rated / recommended": ("rated", "recommended"),
    "liked / recommended": ("liked", "recommended"),
}


@dataclass(frozen=True, eq=False)
class Fold:
    """One cold-start test: fit on `train`, then recommend `items` to `users`.

    `liked` and `rated` are the answers, as boolean matrices of those users by those items.
    """

    data: Dataset
    likes: csr_array
    new_users: np.ndarray
    new_items: np.ndarray

    @property
    def train(self) -> Dataset:
        users, items = self.data.users.index, self.data.items.index
        return self.data.select(users=users[~self.new_users], items=items[~self.new_items])

    @property
    def users(self) -> pd.DataFrame:
        return self.data.users[_tested(self.new_users)]

    @property
    def items(self) -> pd.DataFrame:
        return self.data.items[_tested(self.new_items)]

    @property
    def liked(self) -> csr_array:
        return self.likes[_tested(self.new_users)][:, _tested(self.new_items)]

    @property
    def rated(self) -> csr_array:
        return mapping(self.data, "rated")[_tested(self.new_users)][:, _tested(self.new_items)]


def cold_start_folds(
    data: Dataset, new: str = "user", folds: int = 10, seed: int = 0, regularization: float = 5
) -> list[Fold]:
    """Folds in which the test users are `new` ("user"), the test items are ("item"), or "both".

    Each `Fold` has `train`, the attribute tables `users` and `items`, and the answers `liked`
    and `rated`. Likes are judged by a baseline fitted to all ratings, which no model sees.

    >>> fold = rl.cold_start_folds(rl.load_movielens(), new="both")[0]
    >>> fold.train.shape, fold.liked.shape
    ((848, 1513), (95, 169))
    """
    checks.choice("new", new, ("user", "item", "both"))
    split = [new != "item", new != "user"]
    checks.whole("folds", folds, 2, min(n for n, is_split in zip(data.shape, split) if is_split))
    rng, likes = np.random.default_rng(seed), mapping(data, "like", regularization)
    user_fold, item_fold = (rng.permutation(n) % folds for n in data.shape)
    return [
        Fold(data, likes, (user_fold == fold) & split[0], (item_fold == fold) & split[1])
        for fold in range(folds)
    ]


def evaluate_rules(
    model: NRSTU | RSTU,
    folds: list[Fold],
    supports: Iterable[float] | None = None,
    confidences: Iterable[float] | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Mine rules on each fold and count what they recommend: a row per fold and grid point.

    The grid is `supports` (for users and items alike) by `confidences`, or else the model's own
    settings. Rules are mined once per fold, at its loosest corner. The columns count `rules`,
    `negative rules`, `recommended`, `rated` and `liked`, give the share of `users served`, and
    hold the three accuracies, each with its chance level. An accuracy of nothing is NaN.

    >>> folds = rl.cold_start_folds(rl.load_movielens())
    >>> result = rl.evaluate_rules(rl.NRSTU(confidence=0.45), folds)
    >>> result[["liked / rated", "chance liked / rated"]].mean().round(2).tolist()
    [0.53, 0.53]
    """
    betas = np.array([model.confidence] if confidences is None else list(confidences), float)
    grid = [min(model.user_support, model.item_support)] if supports is None else list(supports)
    for name, values in {"support": grid, "confidence": betas.tolist()}.items():
        for value in values or [None]:
            checks.number(name, value, 0, 1)
    model = replace(model, confidence=betas.min())
    if supports is not None:
        model = replace(model, user_support=min(grid), item_support=min(grid))

    def at_least(confidences: np.ndarray) -> np.ndarray:
        return np.array([np.count_nonzero(confidences >= beta - TOLERANCE) for beta in betas])

    def judge(number: int) -> pd.DataFrame:
        fold = folds[number]
        fitted, users, items = replace(model).fit(fold.train), fold.users, fold.items
        liked, rated = fold.liked, fold.rated
        counts = np.zeros((len(grid), 6, len(betas)), int)
        for block in blocks(len(users), len(items) * len(grid), 2**24):
            answers = rated[block].nonzero(), liked[block].nonzero()
            for count, (best, rules) in zip(
                counts, fitted._strengths(users.iloc[block], items, grid)
            ):
                count[:2] = at_least(rules[True]), at_least(rules.get(False, np.empty(0)))
                count[2:] += [*map(at_least, (best, *(best[a] for a in answers), best.max(axis=1)))]
        table = pd.DataFrame(
            counts.transpose(0, 2, 1).reshape(-1, 6),
            pd.MultiIndex.from_product(
                [[number], grid, betas], names=["fold", "support", "confidence"]
            ),
            ["rules", "negative rules", "recommended", "rated", "liked", "users served"],
        )
        table["users served"] /= len(users)
        everything = {
            "recommended": len(users) * len(items),
            "rated": rated.nnz,
            "liked": liked.nnz,
        }
        for name, (part, whole) in MEASURES.items():
            table[name] = table[part] / table[whole]
            table[f"chance {name}"] = everything[part] / (everything[whole] or np.nan)
        return table

    return pd.concat(spread(judge, range(len(folds)), n_jobs, "Folds")).reset_index()


def _tested(new: np.ndarray) -> np.ndarray:
    """The new ones, or everyone on a side where none is new."""
    return new if new.any() else ~new
