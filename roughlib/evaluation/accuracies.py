"""The NRSTU paper's measures: counts of what rules recommend on cold folds, and accuracies."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, product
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
from roughlib.matrices import divided
from roughlib.model import TOLERANCE
from roughlib.parallel import blocks, parallel_map

THRESHOLDS = ["user_support", "item_support", "confidence"]
RULES = ["rules", "negative rules"]
COUNTS = ["recommended", "rated", "liked"]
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
    of `users served`, and hold the three accuracies. `rl.ACCURACIES` maps their names to the two
    counts that each divides. An accuracy of nothing is NaN, and so are the rules of a model without
    a method `confidences`. `users` and `ratings` say how many the fold holds out.

    Each accuracy has two chance levels. "chance ..." is that of all test users. "expected ..." is
    that of the users who were served, each weighing as much as in the accuracy itself. A model
    beats the first just by serving generous users, so judge it by the second.

    >>> folds = rl.cold_start_folds(rl.load_movielens(), labels="training")
    >>> result = rl.evaluate_rules(rl.NRSTU(confidence=0.45), folds)
    >>> result.filter(like="liked / rated").mean().round(3).to_dict()
    {'liked / rated': 0.482, 'chance liked / rated': 0.465, 'expected liked / rated': 0.479}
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

    def judge(alike: list[Fold]) -> list[pd.DataFrame]:
        fold, points = alike[0], list(product(grid, betas))
        answers = [fold.rated, *(each.liked for each in alike)]
        stands_for = "fit", "confidences", "strength", "recommend"
        if has(model, "strengths") and is_stock(model, *stands_for):
            loosest = fold.fit(at(min(grid), min(betas)))
            rules, counts = _count_grid(loosest, fold, answers, grid, betas)
        else:
            goal = Goal("precision", n, errors=False, new=fold.new)
            models = (fold.fit(at(*point), goal) for point in points)
            rules, counts = zip(*(_count_lists(each, fold, answers, n) for each in models))
        first = dict(zip(["support", "confidence", *RULES], [*zip(*points), *zip(*rules)]))
        recommended, rated, *likes = np.swapaxes(counts, 0, 1)
        return [_table(each, first, recommended, rated, liked) for each, liked in zip(alike, likes)]

    # Folds in a row that differ only in their labels share one fit.
    groups = groupby(folds, lambda f: (id(f.data), f.new_users.tobytes(), f.new_items.tobytes()))
    tables = parallel_map(judge, [list(alike) for _, alike in groups], n_jobs, "Folds")
    return _by_fold(chain(*tables))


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
        counts = np.zeros((len(COUNTS), 1, rated.shape[0]), int)
        for block in blocks(*rated.shape):
            given = rng.random(rated[block].shape) < share
            cells = [rated[block].nonzero(), liked[block].nonzero()]
            (counts[:, 0, block],) = _count(given, cells, [1])
        tables.append(_table(fold, {}, *counts))
    return _by_fold(tables)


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
    each measure to a `paired` interval over the folds where both have that accuracy. Chance is
    that of the users who were served: the columns "expected ...".

    >>> folds = rl.cold_start_folds(rl.load_movielens())
    >>> result = rl.evaluate_rules(rl.NRSTU(confidence=0.45), folds)
    >>> rl.accuracy_gains(result).in_words("chance")
    'indistinguishable from chance on liked/rated, and below it on rated/recommended and ...'
    """
    ours, theirs = (table.set_index("fold") for table in (result, result if over is None else over))
    if ours.index.has_duplicates or theirs.index.has_duplicates:
        raise ValueError("A result has several rows per fold: choose one support and confidence.")
    prefix = "expected " if over is None else ""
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


def _count_lists(model: Any, fold: Fold, answers: list[csr_array], n: int) -> tuple:
    """A fitted model's `RULES`, and how many items each user is given: in all, then per answer."""
    users, items = fold.rated.shape
    length = min(n, items) if is_ranked(model) else items
    counts = np.zeros((1 + len(answers), users))
    for block, table in score_tables(model, fold):
        ranking = best_of(table, length)
        given = np.zeros(table.shape)  # each item's chance of being recommended
        given[ranking.row, ranking.column], _ = places(ranking, length)
        parts = given, *(answer[block] * given for answer in answers)
        counts[:, block] = [part.sum(axis=1) for part in parts]
    if not has(model, "confidences"):
        return [np.nan, np.nan], counts
    return [(model.confidences(sign, 0) >= 0).sum() for sign in (True, False)], counts


def _count_grid(model: Any, fold: Fold, answers: list, supports: list, betas: list) -> tuple:
    """The same for each grid point in turn, from rules that were mined at the loosest."""
    users, items, rules = fold.users, fold.items, []
    for support in supports:
        signs = [model.confidences(sign, support) for sign in (True, False)]
        rules += [[np.sum(each >= beta - TOLERANCE) for each in signs] for beta in betas]
    counts = np.zeros((len(rules), 1 + len(answers), len(users)), np.int32)
    for block in blocks(len(users), fold.data.shape[1], 2**20):
        cells = [answer[block].nonzero() for answer in answers]
        strengths = model.strengths(users.iloc[block], items, supports)
        counts[..., block] = [point for each in strengths for point in _count(each, cells, betas)]
    return rules, counts


def _count(strength: np.ndarray, cells: list[tuple], betas: list) -> Iterator[list]:
    """How many items reach each beta, user by user: in all, then among each set of cells."""
    parts = [(rows, strength[rows, items]) for rows, items in cells]
    for least in np.subtract(betas, TOLERANCE):
        among = [np.bincount(rows[part >= least], minlength=len(strength)) for rows, part in parts]
        yield [np.sum(strength >= least, axis=1, dtype=np.int32), *among]


def _table(fold: Fold, first: dict[str, Any], *counts: np.ndarray) -> pd.DataFrame:
    """The columns `first` and the accuracies, from `COUNTS` of grid points by users."""
    users, items = fold.rated.shape
    given = dict(zip(COUNTS, counts))
    # Recommending everything scores what guessing does.
    in_all = np.full(users, items), fold.rated.sum(axis=1), fold.liked.sum(axis=1)
    everything = dict(zip(COUNTS, in_all))
    table = first | {name: given[name].sum(axis=1) for name in COUNTS}
    table["users served"] = (given["recommended"] > 0).mean(axis=1)
    for name, (part, whole) in ACCURACIES.items():
        total = np.where(table[whole], table[whole], np.nan)
        table[name] = table[part] / total
        table[f"chance {name}"] = everything[part].sum() / (everything[whole].sum() or np.nan)
        own_chance = divided(everything[part], everything[whole])
        table[f"expected {name}"] = given[whole] @ own_chance / total
    return pd.DataFrame(table | {"users": users, "ratings": fold.rated.nnz})


def _by_fold(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The folds' tables as one, with the fold's number as its first column."""
    return pd.concat(dict(enumerate(tables)), names=["fold"]).droplevel(1).reset_index()
