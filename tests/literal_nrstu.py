"""Small inputs, and what `definitions.nrstu` gives on them under a model's settings."""

import math
import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import roughlib as rl
from roughlib.definitions import nrstu as paper

seeds = st.integers(0, 10**6)
radii = st.sampled_from([0, 0.1, 0.25, 0.5, 1, 1.2, 1.5])  # several fall exactly on a distance
EPS = 1e-9


def table(rng, n, first_id=0):
    """Few values, so that there are twins, and gaps in a number and in a category."""
    return pd.DataFrame(
        {
            "age": rng.choice([20, 21, 22, 25, 30, np.nan], n),
            "job": rng.choice(["a", "a", "b", None], n).tolist(),
            "flag": rng.random(n) < 0.2,
            "constant": 7,
        },
        index=range(first_id, first_id + n),
    )


def dataset(seed, users=9, items=7):
    rng = np.random.default_rng(seed)
    rated = rng.random((users, items)) < 0.5
    rated[0, 0] = rated[1, 1] = True
    user, item = rated.nonzero()
    ratings = pd.DataFrame({"user": user, "item": item, "rating": rng.integers(1, 6, len(user))})
    return rl.Dataset(ratings, items=table(rng, items), users=table(rng, users))


def rows(frame):
    """A table as the definitions take it, with None for a gap."""
    return frame.astype(object).where(frame.notna(), None).to_dict("index")


def biases(data, penalty):
    """The users' and the items' biases, by dense least squares."""
    users, items = data.shape
    design = np.hstack([np.eye(users)[data.rows], np.eye(items)[data.columns]])
    stacked = np.vstack([design, math.sqrt(penalty) * np.eye(users + items)])
    target = np.concatenate([data.values - data.values.mean(), np.zeros(users + items)])
    return np.split(np.linalg.lstsq(stacked, target)[0], [users])


def rated(data):
    return {(user, item): rating for user, item, rating in data.ratings.itertuples(index=False)}


def mapped(data, kind, penalty=5):
    """R, as a set of items per user."""
    b_u, b_i = biases(data, penalty)
    b_u, b_i = dict(zip(data.users.index, b_u + EPS)), dict(zip(data.items.index, b_i))
    R = paper.mapping(rated(data), paper.baseline(rated(data), b_u, b_i), kind)
    return {user: R.get(user, set()) for user in data.users.index}


def rules(data, model):
    """{(positive, x, y): confidence}, with the first id standing for identical rows."""
    users = rows(data.users)
    n_x = paper.large_granules(users, model.radius, model.user_support)
    n_y = paper.large_granules(rows(data.items), model.radius, model.item_support)

    def confidences(kind):
        R = mapped(data, kind, model.regularization)
        if model.reading == "union":
            return paper.rules(n_x, n_y, R, model.confidence)
        if model.reading == "rate":
            seen = mapped(data, "rated")
            rates = {(x, y): paper.like_rate(n_x[x], n_y[y], R, seen) for x in n_x for y in n_y}
            return {pair: rate for pair, rate in rates.items() if rate >= model.confidence}
        twins = {x: paper.equivalence_class(users[x], users) for x in n_x}
        judges = n_x if model.reading == "mean" else twins
        means = {
            (x, y): np.mean([paper.confidence({u}, n_y[y], R) for u in judges[x]])
            for x in n_x
            for y in n_y
        }
        return {pair: mean for pair, mean in means.items() if mean >= model.confidence - EPS}

    negative = confidences("dislike") if model.mapping == "like" else {}
    return {(False, *pair): value for pair, value in negative.items()} | {
        (True, *pair): value
        for pair, value in confidences(model.mapping).items()
        if not (model.veto and negative.get(pair, -1) >= value - EPS)
    }


def partial_granules(frame, radius, support):
    """{(first id, attributes): granule}, for every row seen through some of its attributes."""
    table, found = rows(frame), {}
    varying = [name for name in frame if frame[name].nunique(dropna=False) > 1]
    for names in (c for size in range(len(varying)) for c in combinations(varying, size + 1)):
        for x, row in table.items():
            centre = {name: row[name] for name in names}
            stated = all(value is not None and value is not False for value in centre.values())
            if stated and x == min(paper.equivalence_class(centre, table)):
                found[x, ", ".join(names)] = paper.neighbourhood(centre, table, table, radius)
    return {x: n for x, n in found.items() if paper.support(n, table) >= support}


def recommendations(data, model, users, items):
    """The set of (user, item) that the positive rules give."""
    found = [(x, y) for positive, x, y in rules(data, model) if positive]
    tables = map(rows, (data.users, data.items, users, items))
    return paper.recommend(found, *tables, model.radius) - pairs(data.ratings)


def pairs(frame):
    return set(zip(frame["user"], frame["item"]))


def peak_megabytes(work):
    """The result of `work()`, and the most memory that it held."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
