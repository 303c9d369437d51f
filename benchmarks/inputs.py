"""What the benchmarks run on."""

import numpy as np
import pandas as pd
import pooch

import roughlib as rl
from roughlib.data import sources

COLUMNS = ["user", "item", "rating"]
MOVIETWEETINGS = (  # the address of its 100K snapshot, and the checksum
    "https://raw.githubusercontent.com/sidooms/MovieTweetings/"
    "4d8280a3f1ea83e3e23f13d1710d19f43564274f/snapshots/100K/ratings.dat",
    "c0dd868c2632d10002ebc928ddc5345f33adeaa59eca52c2941c26a2c5e36fd6",
)


def synthetic(users, items, ratings, seed=0):
    """Long-tailed ratings from 1 to 5: a few heavy users, and a few items that half have rated."""
    rng = np.random.default_rng(seed)
    activity, appeal = rng.lognormal(0, 1, users), (np.arange(items) + items / 40) ** -1.7
    cells = np.empty(0, np.int64)
    while len(cells) < ratings:
        user = rng.choice(users, ratings, p=activity / activity.sum())
        item = rng.choice(items, ratings, p=appeal / appeal.sum())
        cells = pd.unique(np.concatenate([cells, user * items + item]))
    user, item = np.divmod(np.sort(cells[:ratings]), items)
    taste = rng.normal(0, 0.7, users)[user] * rng.normal(0, 0.7, items)[item]
    bias = rng.normal(0, 0.4, users)[user] + rng.normal(0, 0.5, items)[item]
    rating = rng.normal(3.5 + bias + taste, 0.7).round().clip(1, 5)
    return pd.DataFrame({"user": user, "item": rng.permutation(items)[item], "rating": rating})


def attributed(users, items, ratings, seed=0):
    """A synthetic Dataset whose users and items have attributes like those of MovieLens."""
    rng = np.random.default_rng(seed)
    people = {
        "age": rng.gamma(8, 4.2, users).round(),
        "gender": rng.choice(["F", "M"], users, p=[0.3, 0.7]),
        "occupation": [f"job {n}" for n in rng.geometric(0.2, users).clip(1, 21)],
    }
    films = {f"genre {n}": rng.random(items) < 0.45 / n for n in range(1, 19)}
    films["year"] = 2000 - rng.exponential(11, items).round()
    return rl.Dataset(
        synthetic(users, items, ratings, seed),
        pd.DataFrame(films).rename_axis("item"),
        pd.DataFrame(people).rename_axis("user"),
    )


def save_ratings(source, path):
    """Write ratings as someone's own file, and count them.

    `source` is "movietweetings", "ml-1m", or the three sizes of a synthetic set.
    """
    if source == "movietweetings":
        file = pooch.retrieve(*MOVIETWEETINGS, "ratings.dat", sources.folder(source))
        data = rl.read_dataset(file)
        ratings = data.ratings.assign(timestamp=data.times.astype(int))
    elif source == "ml-1m":
        ratings = rl.load_movielens("1m").ratings
    else:
        ratings = synthetic(*source, seed=3)
        ratings["timestamp"] = 10**9 + np.random.default_rng(0).permutation(len(ratings))
    ratings.to_csv(path, index=False)
    sizes = len(ratings), ratings["user"].nunique(), ratings["item"].nunique()
    return {name: f"{size:,}" for name, size in zip(["Ratings", "Users", "Items"], sizes)}


def save_split(source, path):
    """Write a training and a test set as plain arrays, which any environment can read.

    `source` is "u1", "ml-1m", "jester", or the three sizes of a synthetic set.
    """
    genres = np.zeros((0, 0), bool)
    if source == "u1":
        data = rl.load_movielens()
        ratings, genres = data.ratings, data.items.select_dtypes(bool).to_numpy()
        test = np.arange(len(ratings)) < 20_000
    else:
        loaders = {"ml-1m": lambda: rl.load_movielens("1m"), "jester": rl.load_jester}
        ratings = loaders[source]().ratings if source in loaders else synthetic(*source)
        test = np.random.default_rng(0).permutation(len(ratings)) < len(ratings) // 5
    np.savez(path, test=test, genres=genres, **{name: ratings[name].to_numpy() for name in COLUMNS})
