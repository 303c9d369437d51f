"""roughlib on its own. `run.py` calls each function here in a fresh process."""

import contextlib
import tempfile
import time
from functools import partial
from pathlib import Path

import inputs
import libraries
import numpy as np
import pandas as pd

import roughlib as rl

# Users, items and ratings.
TINY, SMALL, LARGE = (60, 80, 1500), (400, 700, 30_000), (4000, 3000, 300_000)


def seconds(call, patience=0.1):
    """The quickest of up to 20 runs. It stops repeating after `patience` seconds."""
    times = []
    while not times or (len(times) < 20 and sum(times) < patience):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def public_calls(data, file):
    """Name -> call, in an order in which each model is fitted before it is used."""
    ratings, users, items = data.ratings, data.users, data.items
    ratings.to_csv(file, index=False)
    test, user, some = rl.rating_folds(data) == 0, users.index[0], users.index[:100]
    ubcf, cbcf, rules, ranker = rl.UBCF(), rl.CBCF(), rl.NRSTU(confidence=0.3), rl.KernelRanker()
    models = [rl.UserMean(), rl.Baseline(), rl.RandomCandidates(), rl.HeaviestRaters()]
    models += [rl.ItemRatings()]
    timed, saved = rl.Dataset(ratings.assign(timestamp=ratings.index)), file.with_suffix(".json")
    rivals = [rl.RandomItems(), rl.MostPopular(), rl.UserNeighbours(), rl.ItemNeighbours()]
    rivals += [rl.RP3beta(), rl.EASE(), rl.Votes(rl.CBCF())]
    item, kernel = items.index[0], rl.KernelCF()
    folds, granules, likes = rl.cold_start_folds(data), rl.Granules(users), rl.mapping(data)
    sets, result = rl.CBCF().fit(data).covering(user), rl.evaluate_random(folds)
    rows, new = rl.evaluate(rl.UserMean(), data, per_user=True), users.loc[some].rename(str)
    ks, dramas = range(20, 61, 5), items["genre 1"].to_numpy()
    return {
        "Dataset": lambda: rl.Dataset(ratings, items, users),
        "Dataset.select": lambda: data.select(test),
        "read_dataset": lambda: rl.read_dataset(file),
        **{f"reduct, Definition {n}": partial(rl.reduct, sets, n) for n in (3, 4, 5)},
        "UBCF.fit": lambda: ubcf.fit(data),
        "UBCF.predict, a fifth of the ratings": lambda: ubcf.predict(ratings[test]),
        "UBCF.recommend, everyone": lambda: ubcf.recommend(users.index),
        "UBCF.neighbours": lambda: ubcf.neighbours(user),
        "UBCF.similarities": lambda: ubcf.similarities(user),
        "UBCF.explain": lambda: ubcf.explain(user, item),
        "UBCF.neighbour_matrix, 100 users": lambda: ubcf.neighbour_matrix(some),
        **{f"CBCF.fit, Definition {n}": partial(rl.CBCF(reduct=n).fit, data) for n in (3, 5)},
        "CBCF.fit, TopRated": lambda: rl.CBCF(decision_class=rl.TopRated()).fit(data),
        "CBCF.fit, TopAttributes": lambda: cbcf.fit(data),
        "CBCF.recommend, everyone": lambda: cbcf.recommend(users.index),
        "CBCF.candidates": lambda: cbcf.candidates(user),
        "CBCF.class_of": lambda: cbcf.class_of(user),
        "CBCF.covering": lambda: cbcf.covering(user),
        **{
            f"{type(model).__name__}, fit and predict": lambda model=model: model.fit(data).predict(
                ratings[test]
            )
            for model in models
        },
        **{
            f"{type(model).__name__}, fit and top 10": partial(_fit_and_list, model, data)
            for model in rivals
        },
        "evaluate, five folds, nine k": lambda: rl.evaluate(ubcf, data, k=ks),
        "evaluate, leave one out, 100 users": lambda: rl.evaluate(
            cbcf, data, "leave_one_out", ks, some
        ),
        "evaluate_split": lambda: rl.evaluate_split(cbcf, data, test),
        "evaluate_lists": lambda: rl.evaluate_lists(ubcf, data, test),
        "compare, two models, one fold": lambda: rl.compare({"U": ubcf, "C": cbcf}, data, test),
        "Tuned.fit, nine k": lambda: rl.Tuned(ubcf, k=ks).fit(data),
        "time_split": lambda: rl.time_split(timed),
        "save_folds": lambda: rl.save_folds(saved, data, test),
        "load_folds": lambda: rl.load_folds(saved, data),
        "rating_folds": lambda: rl.rating_folds(data),
        "hide_all_but": lambda: rl.hide_all_but(data, 5),
        "summarise": lambda: rl.summarise(rows),
        "paired": lambda: rl.paired(rows["mae"], rows["rmse"]),
        "mapping": lambda: rl.mapping(data),
        "Granules, with their sizes": lambda: rl.Granules(users).sizes,
        "approximations": lambda: rl.approximations(granules, likes, dramas),
        "RSTU.fit": lambda: rl.RSTU().fit(data),
        "NRSTU.fit": lambda: rules.fit(data),
        "NRSTU.sentences, 100 rules": lambda: rules.sentences(rules.rules_[:100]),
        "NRSTU.recommend, 100 users": lambda: rules.recommend(new, items),
        "cold_start_folds": lambda: rl.cold_start_folds(data),
        "evaluate_rules, ten folds": lambda: rl.evaluate_rules(rules, folds),
        "evaluate_random, ten folds": lambda: rl.evaluate_random(folds),
        "accuracy_gains": lambda: rl.accuracy_gains(result),
        "KernelCF.fit": lambda: kernel.fit(data),
        "KernelCF.predict, a fifth of the ratings": lambda: kernel.predict(ratings[test]),
        "KernelCF.recommend, everyone": lambda: kernel.recommend(users.index),
        "KernelCF.explain": lambda: kernel.explain(user, item),
        "RidgeRanker.fit": lambda: rl.RidgeRanker().fit(data),
        "KernelRanker.fit": lambda: ranker.fit(data),
        "KernelRanker.recommend, 100 users": lambda: ranker.recommend(new, items),
        "KernelRanker.explain, 100 users": lambda: ranker.explain(new, items),
        "evaluate_ranking, one fold": lambda: rl.evaluate_ranking(ranker, folds[:1]),
    }


def _fit_and_list(model, data):
    return model.fit(data).recommend(data.users.index)


def every_call():
    """Milliseconds for each public call, on a small and on a large input."""
    table = {}
    with tempfile.TemporaryDirectory() as folder:
        for call in public_calls(inputs.attributed(*TINY), Path(folder, "ratings.csv")).values():
            call()  # imports and compiling are timed apart
        for size, shape in {"Small (ms)": SMALL, "Large (ms)": LARGE}.items():
            calls = public_calls(inputs.attributed(*shape, seed=1), Path(folder, "ratings.csv"))
            table[size] = {name: 1000 * seconds(call) for name, call in calls.items()}
    table["Small (ms)"]["load_toy"] = 1000 * seconds(rl.load_toy)
    for load in (rl.load_movielens, rl.load_jester):
        with contextlib.suppress(rl.DataUnavailable):
            table["Large (ms)"][load.__name__] = 1000 * seconds(load)
    with contextlib.suppress(rl.DataUnavailable):
        official = partial(rl.official_folds, rl.load_movielens())
        table["Large (ms)"]["official_folds"] = 1000 * seconds(official)
    return pd.DataFrame(table).rename_axis("Call").reset_index()


def rule_grid(shape=None):
    """Seconds for NRSTU's full grid on ten folds of MovieLens or synthetic data."""
    data = inputs.attributed(*shape) if shape else rl.load_movielens()
    supports, confidences = np.arange(1, 7) * 0.02, np.arange(1, 21) / 20

    def grid():
        rl.evaluate_rules(rl.NRSTU(), rl.cold_start_folds(data), supports, confidences, n_jobs=-1)

    return seconds(grid, 0)


def one_list(split):
    """The median seconds for one user's top 10, with each method fitted beforehand."""
    train, test, items = libraries.load(split)
    users, result = train["user"].drop_duplicates().sample(50, random_state=0), {}
    for method in ("UBCF", "CBCF", "UBCF per item"):
        library = libraries.Roughlib(method, items, 1)
        library.fit(train, test)
        result[method] = np.median([seconds(partial(library.recommend, [u]), 0) for u in users])
    return result


def against_cornac(split, theirs):
    """How Cornac's predictions differ from those of `per_item=True`, by cause."""
    train, test, items = libraries.load(split)
    library = libraries.Roughlib("UBCF per item", items, 1)
    library.fit(train, test)
    model, gap = library.model, abs(library.predict(test) - theirs)
    data, by_item = model.data_, model.profiles_.deviations_by_item
    rows, columns = data.user_rows(test["user"]), data.item_columns(test["item"])
    similarities = model.profiles_.similarities(np.arange(data.shape[0])).round(9)
    at_mean = np.isin(np.arange(data.shape[0]), by_item.indices[by_item.data == 0])

    def cause(row, column):
        raters = by_item.indices[by_item.indptr[column] : by_item.indptr[column + 1]]
        ranked = np.sort(similarities[row, raters])[::-1]
        if not len(raters):
            return "Nobody rated the item in training"
        if len(raters) > model.k and ranked[model.k - 1] == ranked[model.k]:
            return "A tie at the k-th neighbour"
        if len(raters) > model.k and 0 in ranked[: model.k]:
            return "A neighbour with similarity 0"
        if at_mean[row] or at_mean[raters].any():
            return "The user or a rater has a rating equal to their mean"
        return "All other pairs"

    groups = pd.Series(gap).groupby(np.array(list(map(cause, rows, columns))))
    return pd.DataFrame(
        {
            "Pairs": groups.size(),
            "Differ by over 0.0001": groups.agg(lambda gaps: (gaps > 1e-4).sum()),
            "Largest difference": groups.max().map("{:.1e}".format),
        }
    ).reset_index(names="Case")


def ratings_file(path, shape):
    """Write synthetic ratings as someone's own file."""
    inputs.synthetic(*shape, seed=3).to_csv(path, index=False)
