"""The NRSTU paper's definitions, written slowly with sets, and small inputs to try them on."""

import math
import tracemalloc

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import roughlib as rl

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


def distance(x, y, train):
    """Between two rows, given as dicts. `train` is the training table, as a dict of lists."""
    squares = 0
    for name, column in train.items():
        values = {value for value in column if not pd.isna(value)}
        if len(values) + any(pd.isna(value) for value in column) == 1:
            continue
        a, b = x[name], y[name]
        if pd.isna(a) or pd.isna(b):
            squares += pd.isna(a) != pd.isna(b)
        elif isinstance(a, bool | str):
            squares += a != b
        elif len(values) > 1:
            squares += ((a - b) / (max(values) - min(values))) ** 2
    return math.sqrt(squares)


def granules(train, radius, others=None):
    """For each training id x, the ids of `others` (by default the same table) that are in n(x)."""
    rows, columns = train.to_dict("index"), train.to_dict("list")
    others = rows if others is None else others.to_dict("index")
    return {
        x: {y for y in others if distance(rows[x], others[y], columns) <= radius + EPS}
        for x in rows
    }


def biases(data, penalty):
    """The users' and the items' biases, by dense least squares."""
    users, items = data.shape
    design = np.hstack([np.eye(users)[data.rows], np.eye(items)[data.columns]])
    stacked = np.vstack([design, math.sqrt(penalty) * np.eye(users + items)])
    target = np.concatenate([data.values - data.values.mean(), np.zeros(users + items)])
    return np.split(np.linalg.lstsq(stacked, target)[0], [users])


def mapped(data, kind, penalty=5):
    """R, as a set of items per user."""
    b_u, b_i = biases(data, penalty)
    sets = {user: set() for user in data.users.index}
    for row, column, rating in zip(data.rows, data.columns, data.values):
        above = rating > data.values.mean() + b_u[row] + b_i[column] + EPS
        if kind == "rated" or above == (kind == "like"):
            sets[data.users.index[row]].add(data.items.index[column])
    return sets


def rules(data, model):
    """{(positive, x, y): confidence}, with the first id standing for identical rows."""
    twins, item_twins = granules(data.users, 0), granules(data.items, 0)
    n_x, n_y = granules(data.users, model.radius), granules(data.items, model.radius)
    xs = [x for x in n_x if x == min(twins[x]) and len(n_x[x]) / len(n_x) >= model.user_support]
    ys = [
        y for y in n_y if y == min(item_twins[y]) and len(n_y[y]) / len(n_y) >= model.item_support
    ]

    def confidence(R, x, y):
        if model.reading == "union":
            return len(set().union(*(R[u] for u in n_x[x])) & n_y[y]) / len(n_y[y])
        members = n_x[x] if model.reading == "mean" else twins[x]
        return sum(len(R[u] & n_y[y]) for u in members) / len(members) / len(n_y[y])

    kinds = {True: "like", False: "dislike"} if model.mapping == "like" else {True: "rated"}
    relations = {sign: mapped(data, kind, model.regularization) for sign, kind in kinds.items()}
    every = {(s, x, y): confidence(R, x, y) for s, R in relations.items() for x in xs for y in ys}
    return {
        (positive, x, y): value
        for (positive, x, y), value in every.items()
        if value >= model.confidence - EPS
        and not (model.veto and positive and every.get((False, x, y), -1) >= value - EPS)
    }


def recommendations(data, model, users, items):
    """The set of (user, item) that the positive rules give."""
    near_x = granules(data.users, model.radius, users)
    near_y = granules(data.items, model.radius, items)
    return {
        (user, item)
        for positive, x, y in rules(data, model)
        if positive
        for user in near_x[x]
        for item in near_y[y]
    } - pairs(data.ratings)


def pairs(frame):
    return set(zip(frame["user"], frame["item"]))


def peak_megabytes(work):
    """The result of `work()`, and the most memory that it held."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
