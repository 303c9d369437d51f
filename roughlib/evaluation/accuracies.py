"""The NRSTU paper's measures: counts of what rules recommend on cold folds, and accuracies."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.evaluation.cold_folds import Fold, check_folds
from roughlib.evaluation.contract import Goal, fresh, has, is_ranked, is_stock, require
from roughlib.evaluation.intervals import Interval, paired
from roughlib.evaluation.measures import places
from roughlib.evaluation.rankings import best_of, score_tables
from roughlib.model import TOLERANCE
from roughlib.parallel import blocks, parallel_map

THRESHOLDS = ["user_support", "item_support", "confidence"]
RULES = ["rules", "negative rules"]
COUNTS = ["recommended", "rated", "liked", "users served"]
ACCURACIES = {  # the three denominators that "accuracy" may have
    "liked / rated": ("liked", "rated"),
    "rated / recommended": ("rated", "recommended"),
    "liked / recommended": ("liked", "recommended"),
}


def evaluate_rules(
    model: Any,
    folds: list[Fold],
    supports: Iterable[float] | None = None,
    confidences: Iterable[float] | None = None,
    n_jobs: int | None = None,
    n: int = 10,
) -> pd.DataFrame:
    """Fit on each fold and count what is recommended: a row per fold and grid point.

    `model` is `NRSTU`, `RSTU`, or any object that `evaluate_ranking` takes. One that ranks
    recommends its best `n` items, and tied items share the last places.

    The grid is `supports` (for users and items alike) by `confidences`, or else the model's own
    settings. It sets the model's `user_support`, `item_support` and `confidence`. `NRSTU` and
    `RSTU` are mined once per fold, at its loosest corner, and other models at every point.

    The columns count `rules`, `negative rules`, `recommended`, `rated` and `liked`, give the share
    of `users served`, and hold the three accuracies, each with its chance level. `rl.ACCURACIES`
    maps their names to the two counts that each divides. An accuracy of nothing is NaN, and so are
    the rules of a model without a method `confidences`. `users` and `ratings` say how many the
    fold holds out.

    >>> folds = rl.cold_start_folds(rl.load_movielens())
    >>> result = rl.evaluate_rules(rl.NRSTU(confidence=0.45), folds)
    >>> result[["liked / rated", "chance liked / rated"]].mean().round(2).tolist()
    [0.53, 0.53]
    """
    require(model)
    check_folds(folds)
    checks.whole("n", n)
    own = {name: getattr(model, name, np.nan) for name in THRESHOLDS}
    grid = _grid("support", supports, min(own["user_support"], own["item_support"]))
    betas = _grid("confidence", confidences, own["confidence"])

    def at(support: float, beta: float) -> Any:
        settings = {} if confidences is None else {"confidence": beta}
        if supports is not None:
            settings |= {"user_support": support, "item_support": support}
        return fresh(model, **settings)

    def judge(fold: Fold) -> pd.DataFrame:
        stands_for = "fit", "confidences", "strength", "recommend"
        if has(model, "strengths") and is_stock(model, *stands_for):
            counts = _count_grid(fold.fit(at(min(grid), min(betas))), fold, grid, betas)
        else:
            goal = Goal("precision", n, errors=False, new=fold.new)
            models = (fold.fit(at(*point), goal) for point in product(grid, betas))
            counts = np.array([_count_lists(each, fold, n) for each in models])
        points = pd.MultiIndex.from_product([grid, betas], names=["support", "confidence"])
        return _with_accuracies(pd.DataFrame(counts, points, RULES + COUNTS), fold)

    tables = parallel_map(judge, folds, n_jobs, "Folds")
    return pd.concat(dict(enumerate(tables)), names=["fold"]).reset_index()


def evaluate_random(folds: list[Fold], share: float = 0.1, seed: int = 0) -> pd.DataFrame:
    """The random recommender: each test user gets each item with probability `share`.

    The result has a row per fold, with the counts and accuracies of `evaluate_rules`.

    >>> result = rl.evaluate_random(rl.cold_start_folds(rl.load_movielens()))
    >>> round(float(result["rated / recommended"].mean()), 2)
    0.06
    """
    check_folds(folds)
    checks.number("share", share, 0, 1)
    rng, tables = np.random.default_rng(seed), []
    for fold in folds:
        rated, liked = fold.rated, fold.liked
        counts = np.zeros((1, len(COUNTS)), int)
        for block in blocks(*rated.shape):
            given = rng.random(rated[block].shape) < share
            counts += _count(given, rated[block], liked[block], [1])
        tables.append(_with_accuracies(pd.DataFrame(counts, columns=COUNTS), fold))
    return pd.concat(tables, ignore_index=True).reset_index(names="fold")


class Gains(dict[str, Interval]):
    """A paired difference for each of the three accuracies."""

    folds: int  # the fewest that any of them rests on
    of: int  # how many folds there were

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
    pairs = {name: (100 * ours[name], 100 * theirs[prefix + name]) for name in ACCURACIES}
    gains = Gains({name: paired(a, b, seed) for name, (a, b) in pairs.items()})
    gains.folds, gains.of = min((a - b).count() for a, b in pairs.values()), len(ours)
    return gains


def _grid(name: str, values: Iterable[float] | None, own: float) -> list[float]:
    """The values to try for a threshold, or else the model's own."""
    if values is None:
        return [own]
    grid = list(values)
    if not grid:
        raise ValueError(f"Give at least one {name}.")
    for value in grid:
        checks.number(name, value, 0, 1)
    return grid


def _count_lists(model: Any, fold: Fold, n: int) -> np.ndarray:
    """The `RULES` and `COUNTS` of any fitted model."""
    items = fold.rated.shape[1]
    length = min(n, items) if is_ranked(model) else items
    counts = np.zeros(len(COUNTS))
    for block, table in score_tables(model, fold):
        ranking = best_of(table, length)
        given = np.zeros(table.shape)  # each item's chance of being recommended
        given[ranking.row, ranking.column], _ = places(ranking, length)
        parts = given, fold.rated[block] * given, fold.liked[block] * given, given.any(axis=1)
        counts += [part.sum() for part in parts]
    rules = np.full(len(RULES), np.nan)
    if has(model, "confidences"):
        rules = np.array([(model.confidences(sign, 0) >= 0).sum() for sign in (True, False)])
    return np.append(rules, counts)


def _count_grid(model: Any, fold: Fold, supports: list[float], betas: list[float]) -> np.ndarray:
    """The same for each grid point in turn, from rules that were mined at the loosest."""
    users, items, rated, liked = fold.users, fold.items, fold.rated, fold.liked
    counts = np.zeros((len(supports), len(betas), len(COUNTS)), int)
    for block in blocks(len(users), fold.data.shape[1], 2**22):
        strengths = model.strengths(users.iloc[block], items, supports)
        counts += [_count(each, rated[block], liked[block], betas) for each in strengths]
    rules = [
        np.concatenate([_at_least(model.confidences(sign, each), betas) for each in supports])
        for sign in (True, False)
    ]
    return np.column_stack([*rules, counts.reshape(-1, len(COUNTS))])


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


def _with_accuracies(counts: pd.DataFrame, fold: Fold) -> pd.DataFrame:
    """Each accuracy beside its chance level, which is what recommending everything scores."""
    users, items = fold.rated.shape
    everything = {"recommended": users * items, "rated": fold.rated.nnz, "liked": fold.liked.nnz}
    table: dict = {name: column.to_numpy() for name, column in counts.items()}
    table["users served"] = table["users served"] / users
    for name, (part, whole) in ACCURACIES.items():
        table[name] = table[part] / np.where(table[whole], table[whole], np.nan)
        table[f"chance {name}"] = everything[part] / (everything[whole] or np.nan)
    return pd.DataFrame(table | {"users": users, "ratings": fold.rated.nnz}, counts.index)
