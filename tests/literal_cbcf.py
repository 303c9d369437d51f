"""The CBCF paper's definitions, one dictionary at a time, and small inputs to compare them on."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

import roughlib as rl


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
    return rl.Dataset(ratings, flags, pd.DataFrame(index=range(users + 1)))


def all_pairs(data):
    pairs = pd.MultiIndex.from_product([data.users.index, data.items.index], names=["user", "item"])
    return pairs.to_frame(index=False)


def refitted(model, data, position):
    """One rating's prediction by a model that is fitted without it."""
    rest = data.select(np.arange(len(data.values)) != position)
    return replace(model).fit(rest).predict(data.ratings.iloc[[position]])[0]


class Literal:
    def __init__(self, model, data):
        self.model, self.data = model, data
        self.r = {user: {} for user in data.users.index}
        for user, item, rating in data.ratings.itertuples(index=False):
            self.r[user][item] = rating
        self.mean = {u: np.mean(list(own.values()) or data.values) for u, own in self.r.items()}

    def similarity(self, u, v):
        both = [i for i in self.r[u] if i in self.r[v]]
        x, y = ([self.r[w][i] - self.mean[w] for i in both] for w in (u, v))
        if min(math.hypot(*x), math.hypot(*y)) < 1e-9:
            return 0
        value = sum(a * b for a, b in zip(x, y)) / (math.hypot(*x) * math.hypot(*y))
        if self.model.significance:
            value *= min(len(both), self.model.significance) / self.model.significance
        return value if round(value, 9) else 0

    def relevant(self, u):
        threshold = self.model.threshold
        if threshold is None:
            threshold = (min(self.data.values) + max(self.data.values)) / 2
        return {i for i, rating in self.r[u].items() if rating >= threshold}

    def decision_class(self, u):
        kind, items = self.model.decision_class or rl.TopAttributes(2), self.data.items
        if isinstance(kind, rl.TopRated):
            return set(sorted(self.r[u], key=lambda i: (-self.r[u][i], i))[: kind.n])
        has = {i: {a for a in items if items.at[i, a]} for i in items.index}
        top = set(
            sorted(items, key=lambda a: -sum(a in has[i] for i in self.relevant(u)))[: kind.l]
        )
        return {i for i in has if (has[i] == top if kind.exact else has[i] >= top)}

    def covering(self, u):
        inside = self.decision_class(u)
        return {v: self.relevant(v) & inside for v in self.r if v != u}

    def candidates(self, u):
        if isinstance(self.model, rl.UBCF):
            return [v for v in self.r if v != u]
        sets = self.covering(u)
        return [
            v
            for v, own in sets.items()
            if (not any(own < other for other in sets.values()) if own else self.model.keep_empty)
        ]

    def ranking(self, u):
        pool = {v: self.similarity(u, v) for v in self.candidates(u)}
        return sorted(pool.items(), key=lambda each: (-round(each[1], 9), each[0]))

    def voters(self, ranking, i):
        pool = ranking if self.model.per_item else ranking[: self.model.k]
        return [(v, s) for v, s in pool if i in self.r[v]][: self.model.k]

    def predictions(self, u):
        ranking, result = self.ranking(u), []
        for i in self.data.items.index:
            voters = self.voters(ranking, i)
            above = sum(s * (self.r[v][i] - self.mean[v]) for v, s in voters)
            below = sum(s if self.model.signed else abs(s) for _, s in voters)
            if abs(below) > 5e-10:
                result.append(self.mean[u] + above / below)
            else:
                result.append(self.mean[u] if self.model.fallback == "mean" else np.nan)
        return np.clip(result, *self.data.scale) if self.model.clip else np.array(result)

    def coverage(self, u):
        ranking, unrated = self.ranking(u), set(self.data.items.index) - set(self.r[u])
        return 100 * np.mean([bool(self.voters(ranking, i)) for i in unrated])
