"""Judging recommendations for users and items that a model has never seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.intervals import Interval, paired
from roughlib.model import TOLERANCE
from roughlib.nrstu.baseline import mapping
from roughlib.nrstu.rules import NRSTU, RSTU
from roughlib.parallel import blocks, spread

COUNTS = ["recommended", "rated", "liked", "users served"]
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
    betas = _grid("confidence", confidences, model.confidence)
    grid = _grid("support", supports, min(model.user_support, model.item_support))
    model = replace(model, confidence=min(betas))
    if supports is not None:
        model = replace(model, user_support=min(grid), item_support=min(grid))

    def judge(fold: Fold) -> pd.DataFrame:
        fitted = replace(model).fit(fold.train)
        users, items, rated, liked = fold.users, fold.items, fold.rated, fold.liked
        counts = np.zeros((len(grid), len(betas), len(COUNTS)), int)
        for block in blocks(len(users), fold.data.shape[1], 2**22):
            strengths = fitted.strengths(users.iloc[block], items, grid)
            counts += [_count(each, rated[block], liked[block], betas) for each in strengths]
        points = pd.MultiIndex.from_product([grid, betas], names=["support", "confidence"])
        table = pd.DataFrame(np.vstack(list(counts)), points, COUNTS)
        for name, positive in {"negative rules": False, "rules": True}.items():
            rules = [_at_least(fitted.confidences(positive, support), betas) for support in grid]
            table.insert(0, name, np.concatenate(rules))
        return _with_accuracies(table, rated, liked)

    tables = spread(judge, folds, n_jobs, "Folds")
    return pd.concat(dict(enumerate(tables)), names=["fold"]).reset_index()


def evaluate_random(folds: list[Fold], share: float = 0.1, seed: int = 0) -> pd.DataFrame:
    """The random recommender: each test user gets each item with probability `share`.

    The result has a row per fold, with the counts and accuracies of `evaluate_rules`.

    >>> result = rl.evaluate_random(rl.cold_start_folds(rl.load_movielens()))
    >>> round(float(result["rated / recommended"].mean()), 2)
    0.06
    """
    checks.number("share", share, 0, 1)
    rng, tables = np.random.default_rng(seed), []
    for fold in folds:
        rated, liked = fold.rated, fold.liked
        counts = np.zeros((1, len(COUNTS)), int)
        for block in blocks(*rated.shape):
            given = rng.random(rated[block].shape) < share
            counts += _count(given, rated[block], liked[block], [1])
        tables.append(_with_accuracies(pd.DataFrame(counts, columns=COUNTS), rated, liked))
    return pd.concat(tables, ignore_index=True).reset_index(names="fold")


class Gains(dict[str, Interval]):
    """A paired difference for each of the three accuracies."""

    def in_words(self, rival: str) -> str:
        """The end of a sentence that begins "Accuracy is"."""
        words = {1: "above", -1: "below", 0: "indistinguishable from"}
        groups: dict[str, list[str]] = {}
        for name, gain in self.items():
            standing = "not comparable with" if np.isnan(gain.low) else words[gain.sign]
            groups.setdefault(standing, []).append(name.replace(" ", ""))
        if len(groups) == 1:
            return f"{next(iter(groups))} {rival} on all three measures"
        return ", and ".join(
            f"{standing} {'it' if i else rival} on {' and '.join(names)}"
            for i, (standing, names) in enumerate(groups.items())
        )


def accuracy_gains(result: pd.DataFrame, over: pd.DataFrame | None = None, seed: int = 0) -> Gains:
    """By how many percentage points each accuracy is above chance, or above the result `over`.

    Both come from `evaluate_rules` or `evaluate_random`, with one row per fold. The answer maps
    each measure to a `paired` interval over the folds where both have that accuracy.

    >>> result = rl.evaluate_rules(rl.NRSTU(), rl.cold_start_folds(rl.load_movielens()))
    >>> rl.accuracy_gains(result).in_words("chance")
    'indistinguishable from chance on all three measures'
    """
    ours, theirs = (table.set_index("fold") for table in (result, result if over is None else over))
    if ours.index.has_duplicates or theirs.index.has_duplicates:
        raise ValueError("A result has several rows per fold: choose one support and confidence.")
    prefix = "chance " if over is None else ""
    return Gains({m: paired(100 * ours[m], 100 * theirs[prefix + m], seed) for m in MEASURES})


def _grid(name: str, values: Iterable[float] | None, own: float) -> list[float]:
    """The values to try for a threshold, or else the model's own."""
    grid = [own] if values is None else list(values)
    if not grid:
        raise ValueError(f"Give at least one {name}.")
    for value in grid:
        checks.number(name, value, 0, 1)
    return grid


def _count(
    strength: np.ndarray, rated: csr_array, liked: csr_array, betas: Sequence[float]
) -> np.ndarray:
    """The `COUNTS` for a block of users, with a row per beta."""
    parts = strength, strength[rated.nonzero()], strength[liked.nonzero()], strength.max(axis=1)
    return np.column_stack([_at_least(part, betas) for part in parts])


def _at_least(confidences: np.ndarray, betas: Sequence[float]) -> list[int]:
    """How many of the confidences reach each beta."""
    confidences = confidences[confidences >= min(betas) - TOLERANCE]
    return [int(np.count_nonzero(confidences >= beta - TOLERANCE)) for beta in betas]


def _with_accuracies(counts: pd.DataFrame, rated: csr_array, liked: csr_array) -> pd.DataFrame:
    """Each accuracy beside its chance level, which is what recommending everything scores."""
    users, items = rated.shape
    everything = {"recommended": users * items, "rated": rated.nnz, "liked": liked.nnz}
    counts["users served"] /= users
    for name, (part, whole) in MEASURES.items():
        counts[name] = counts[part] / counts[whole]
        counts[f"chance {name}"] = everything[part] / (everything[whole] or np.nan)
    return counts


def _tested(new: np.ndarray) -> np.ndarray:
    """The new ones, or everyone on a side where none is new."""
    return new if new.any() else ~new
