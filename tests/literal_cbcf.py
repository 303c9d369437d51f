"""Whole models out of the CBCF paper's definitions, and small inputs to compare them on."""

from dataclasses import replace

import numpy as np
import pandas as pd

import roughlib as rl
from roughlib.definitions import cbcf as paper


def dataset(profiles, **tables):
    """A Dataset from user -> item -> rating."""
    rows = [(user, item, r) for user, own in profiles.items() for item, r in own.items()]
    return rl.Dataset(pd.DataFrame(rows, columns=["user", "item", "rating"]), **tables)


def generated(seed, users=12, items=10, values=(1, 2, 3, 4, 5)):
    """Long-tailed ratings with many ties, a user who rated nothing and an item that nobody did."""
    rng = np.random.default_rng(seed)
    chance = np.outer(rng.uniform(0.2, 1.3, users), np.geomspace(1, 1 / users, items))
    rated = rng.random(chance.shape) < chance
    rated[:2, :2] = True
    user, item = rated.nonzero()
    ratings = pd.DataFrame({"user": user, "item": item, "rating": rng.choice(values, len(user))})
    flags = pd.DataFrame(rng.random((items + 1, 4)) < 0.6, columns=list("abcd"))
    ratings["timestamp"] = 10**9 + rng.integers(0, 50, len(ratings))
    return rl.Dataset(ratings, flags, pd.DataFrame(index=range(users + 1)))


def all_pairs(data):
    pairs = pd.MultiIndex.from_product([data.users.index, data.items.index], names=["user", "item"])
    return pairs.to_frame(index=False)


def refitted(model, data, position):
    """One rating's prediction by a model that is fitted without it."""
    rest = data.select(np.arange(len(data.values)) != position)
    return replace(model).fit(rest).predict(data.ratings.iloc[[position]])[0]


class Literal:
    """A model's settings, applied through the definitions. It adds only what the paper has not."""

    def __init__(self, model, data):
        self.model, self.data = model, data
        self.r = {user: {} for user in data.users.index}
        for user, item, rating in data.ratings.itertuples(index=False):
            self.r[user][item] = rating
        self.threshold = getattr(model, "threshold", None)
        if self.threshold is None:
            self.threshold = (min(data.values) + max(data.values)) / 2

    def similarity(self, u, v):
        value = paper.similarity(self.r[u], self.r[v])
        if significance := self.model.significance:
            value *= min(len(self.r[u].keys() & self.r[v].keys()), significance) / significance
        return value if round(value, 9) else 0

    def decision_class(self, u):
        kind, items = self.model.decision_class or rl.TopAttributes(2), self.data.items
        if isinstance(kind, rl.TopRated):
            return paper.best_rated(self.r[u], kind.n)
        genres = {name: set(items.index[has]) for name, has in items.items()}
        top = paper.favourites(paper.relevant(self.r[u], self.threshold), genres, kind.l)
        barred = [genres[name] for name in genres if kind.exact and name not in top]
        return paper.decision_class(top, genres).difference(*barred)

    def covering(self, u):
        return paper.covering(self.r, u, self.decision_class(u), self.threshold)

    def candidates(self, u):
        if isinstance(self.model, rl.UBCF):
            return [v for v in self.r if v != u]
        sets = self.covering(u)
        kept = paper.candidates(sets, self.model.reduct)
        return [v for v in sets if v in kept or (self.model.keep_empty and not sets[v])]

    def pool(self, u):
        return {v: self.similarity(u, v) for v in self.candidates(u)}

    def voters(self, pool, i):
        if not self.model.per_item:
            pool = paper.neighbours(pool, self.model.k)
        return paper.neighbours({v: pool[v] for v in pool if i in self.r[v]}, self.model.k)

    def prediction(self, u, i, voters):
        mean = paper.mean(self.r[u]) if self.r[u] else self.data.values.mean()
        divisor = sum(voters.values() if self.model.signed else map(abs, voters.values()))
        if not round(divisor, 9):
            return mean if self.model.fallback == "mean" else np.nan
        offset = paper.prediction(self.r, u, i, voters) - mean
        return mean + offset * sum(map(abs, voters.values())) / divisor

    def predictions(self, u):
        pool = self.pool(u)
        result = [self.prediction(u, i, self.voters(pool, i)) for i in self.data.items.index]
        return np.clip(result, *self.data.scale) if self.model.clip else np.array(result)

    def coverage(self, u):
        pool, unrated = self.pool(u), set(self.data.items.index) - set(self.r[u])
        asked = pool if self.model.per_item else paper.neighbours(pool, self.model.k)
        return paper.coverage(self.r, unrated, list(asked))
