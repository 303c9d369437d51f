"""One library on one job, in a process of its own: `libraries.py LIBRARY JOB SPLIT JOBS`.

It runs in the peers' environment too, so each library is imported only where it is used.
Every job starts from a DataFrame of ratings and ends with predictions or top-10 lists.
The last line that it prints has the figures.
"""

import json
import resource
import sys
import time

import numpy as np
import pandas as pd

K, N = 60, 10
SURPRISE_USERS = 25  # its lists take a minute for all users, so it is timed on these and scaled


class Roughlib:
    def __init__(self, method, items, n_jobs):
        import roughlib as rl

        self.dataset, self.items = rl.Dataset, items if "CBCF" in method else items[[]]
        self.model = {
            "UBCF per item": rl.UBCF(K, per_item=True, n_jobs=n_jobs),
            "UBCF per item, both cores": rl.UBCF(K, per_item=True, n_jobs=-1),
            "UBCF": rl.UBCF(K, n_jobs=n_jobs),
            "CBCF": rl.CBCF(K, threshold=3, n_jobs=n_jobs),
            "CBCF at 5": rl.CBCF(K, threshold=5, n_jobs=n_jobs),
            "KernelCF": rl.KernelCF(),
        }[method]

    def fit(self, train, test):
        # Ids that occur only in the test set must be declared.
        users = pd.DataFrame(index=pd.Index(test["user"].unique(), name="user"))
        self.model.fit(self.dataset(train, self.items, users))

    def predict(self, test):
        return self.model.predict(test)

    def recommend(self, users):
        return self.model.recommend(users, N)


class Surprise:
    def __init__(self):
        import surprise

        self.surprise = surprise

    def fit(self, train, test):
        reader = self.surprise.Reader(rating_scale=(train["rating"].min(), train["rating"].max()))
        self.data = self.surprise.Dataset.load_from_df(train, reader).build_full_trainset()
        self.model = self.surprise.KNNWithMeans(K, sim_options={"name": "pearson"}, verbose=False)
        self.model.fit(self.data)

    def predict(self, test):
        return np.array([self.model.predict(*pair).est for pair in zip(test["user"], test["item"])])

    def recommend(self, users):
        lists = []
        for user in map(self.data.to_inner_uid, users):
            unrated = set(self.data.all_items()) - {item for item, _ in self.data.ur[user]}
            scores = {item: self.model.estimate(user, item)[0] for item in unrated}
            lists.append(sorted(scores, key=scores.get, reverse=True)[:N])
        return lists


class Cornac:
    def __init__(self):
        import cornac

        self.cornac = cornac

    def fit(self, train, test):
        self.data = self.cornac.data.Dataset.from_uir(list(train.itertuples(False, None)))
        self.model = self.cornac.models.UserKNN(k=K, similarity="pearson", verbose=False)
        self.model.fit(self.data)

    def predict(self, test):
        users, items = self.data.uid_map, self.data.iid_map
        pairs = zip(test["user"], test["item"])
        return np.array([self.model.rate(users.get(u, -1), items.get(i, -1)) for u, i in pairs])

    def recommend(self, users):
        return [self.model.recommend(user, N, True, self.data) for user in users]


class LensKit:
    def __init__(self):
        import lenskit.batch
        import lenskit.knn

        self.lenskit = lenskit

    def fit(self, train, test):
        kit = self.lenskit
        self.model = kit.topn_pipeline(kit.knn.UserKNNScorer(max_nbrs=K), predicts_ratings=True)
        self.model.train(kit.data.from_interactions_df(self.named(train)))

    def named(self, ratings):
        return ratings.rename(columns={"user": "user_id", "item": "item_id"})

    def predict(self, test):
        # One process: a second gains nothing on MovieLens 1M, and slows the smaller jobs.
        pairs = self.named(test[["user", "item"]])
        lists = self.lenskit.data.ItemListCollection.from_df(pairs, "user_id")
        scores = self.lenskit.batch.predict(self.model, lists, n_jobs=1).to_df()
        return pairs.merge(scores, how="left")["score"].to_numpy()

    def recommend(self, users):
        return self.lenskit.batch.recommend(self.model, list(users), N, n_jobs=1)


def peak():
    """The process's largest resident size so far, in MiB."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def run(library, job, train, test):
    """The seconds that one run takes, and its predictions."""
    start = time.perf_counter()
    library.fit(train, test)
    if job == "predict":
        predictions = library.predict(test)
        return time.perf_counter() - start, predictions
    users = train["user"].unique()
    some = users[:: len(users) // SURPRISE_USERS] if isinstance(library, Surprise) else users
    fitted = time.perf_counter()
    library.recommend(some)
    return fitted - start + (time.perf_counter() - fitted) * len(users) / len(some), None


def load(split):
    """The training ratings, the test ratings, and the catalogue with any genres."""
    arrays = np.load(split)
    ratings = pd.DataFrame({column: arrays[column] for column in ("user", "item", "rating")})
    items = pd.Index(np.sort(ratings["item"].unique()), name="item")
    items = pd.DataFrame(arrays["genres"] if arrays["genres"].size else None, items)
    return ratings[~arrays["test"]], ratings[arrays["test"]], items.add_prefix("genre ")


def main(name, job, split, n_jobs):
    train, test, items = load(split)
    peers = {"Surprise": Surprise, "Cornac": Cornac, "LensKit": LensKit}
    library = peers[name]() if name in peers else Roughlib(name, items, int(n_jobs))
    few = train[train["user"].isin(train["user"].unique()[:SURPRISE_USERS])]
    run(library, job, few, few[:100])  # lazy imports and thread pools are not the job
    before = peak()
    seconds, predictions = run(library, job, train, test)
    times, memory = [seconds], peak()
    while len(times) < 7 and sum(times) < 2:
        times.append(run(library, job, train, test)[0])
    figures = {"Seconds": min(times), "Peak MiB": memory, "Added MiB": memory - before}
    if job == "predict":
        errors = np.clip(predictions, train["rating"].min(), train["rating"].max()) - test["rating"]
        figures["RMSE"] = f"{np.sqrt(np.mean(errors**2)):.3f}"
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
