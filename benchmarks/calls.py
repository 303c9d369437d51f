"""roughlib on its own. `run.py` calls each function here in a fresh process."""

import tempfile
import time
from functools import partial
from pathlib import Path

import inputs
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
    models += [rl.ItemRatings(), rl.SVDpp()]
    timed, saved = rl.Dataset(ratings.assign(timestamp=ratings.index)), file.with_suffix(".json")
    rivals = [rl.RandomItems(), rl.MostPopular(), rl.UserNeighbours(), rl.ItemNeighbours()]
    rivals += [rl.RP3beta(), rl.EASE(), rl.Votes(rl.CBCF())]
    item, kernel, lately = items.index[0], rl.KernelCF(), rl.Trending(rl.MostPopular())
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
        **{f"{name(m)}, fit and predict": partial(_fit_and_predict, m, data, test) for m in models},
        **{f"{name(m)}, fit and top 10": partial(_fit_and_list, m, data) for m in rivals},
        "Trending(MostPopular), fit and top 10": partial(_fit_and_list, lately, timed),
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
        "KernelCF, fit and top 10": partial(_fit_and_list, kernel, data),
        "KernelCF.recommend, everyone": lambda: kernel.recommend(users.index),
        "KernelCF.explain": lambda: kernel.explain(user, item),
        "RidgeRanker.fit": lambda: rl.RidgeRanker().fit(data),
        "KernelRanker.fit": lambda: ranker.fit(data),
        "KernelRanker.recommend, 100 users": lambda: ranker.recommend(new, items),
        "KernelRanker.explain, 100 users": lambda: ranker.explain(new, items),
        "evaluate_ranking, one fold": lambda: rl.evaluate_ranking(ranker, folds[:1]),
    }


def name(model):
    return type(model).__name__


def _fit_and_predict(model, data, test):
    return model.fit(data).predict(data.ratings[test])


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
    for load in (rl.load_movielens, rl.load_jester):
        table["Large (ms)"][load.__name__] = 1000 * seconds(load)
    return pd.DataFrame(table).rename_axis("Call").reset_index()


def waits():
    """Seconds for the calls that people wait for."""
    data, rows = rl.load_movielens(), {}
    train = data.select(rl.official_folds(data) != 0)
    models = {"UBCF": rl.UBCF(), "CBCF": rl.CBCF(), "UBCF per item": rl.UBCF(per_item=True)}
    for method, model in models.items():
        model.fit(train)
        times = [seconds(partial(model.recommend, [user]), 0) for user in data.users.index[::19]]
        rows[f"One user's top 10, {method}, 100K"] = np.median(times)
    rl.evaluate(rl.UBCF(), rl.load_toy(), "leave_one_out")  # compiling is timed apart
    leave_one_out = partial(rl.evaluate, rl.UBCF(), data, "leave_one_out")
    rows["Leave one out, UBCF, 100K"] = seconds(leave_one_out, 3)

    kernel, million = rl.KernelCF(), rl.load_movielens("1m")
    rows["Fitting KernelCF, 1M"] = seconds(partial(kernel.fit, million), 0)
    ratings = dict.fromkeys(million.items.index[:200:10], 4)
    times = [seconds(lambda: kernel.with_user(0, ratings).recommend([0]), 0) for _ in range(22)]
    rows["Its first `with_user` or list, which fits its lists"] = times[0]
    rows["Each later `with_user` and top 10"] = np.median(times[1:])
    rl.KernelCF().fit(rl.load_toy()).explain("active", 7)
    kernel = rl.KernelCF().fit(inputs.attributed(4700, 7000, 420_000))
    rows["KernelCF's `explain`, 420,000 synthetic"] = seconds(partial(kernel.explain, 0, 0), 0)

    rows["NRSTU's grid, 100K"] = seconds(partial(_rule_grid, data), 0)
    crowd = inputs.attributed(100_000, 1700, 2 * 10**6)
    rows["NRSTU's grid, 100,000 synthetic users"] = seconds(partial(_rule_grid, crowd), 0)
    return rows


def _rule_grid(data):
    supports, confidences = np.arange(1, 7) * 0.02, np.arange(1, 21) / 20
    rl.evaluate_rules(rl.NRSTU(), rl.cold_start_folds(data), supports, confidences, n_jobs=-1)
