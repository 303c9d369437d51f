"""Someone's own model, similarity, pruning rule or class gets its own numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from literal_cbcf import all_pairs, dataset, generated, refitted
from sklearn.metrics.pairwise import cosine_similarity

import roughlib as rl

PROTOCOLS = ["kfold", "leave_one_out", "in_sample"]


@pytest.fixture(scope="module")
def data():
    return generated(0, users=20, items=12)


class Mean:
    """No base class, and a `fit` that returns nothing."""

    def fit(self, data):
        self.means, self.overall = data.ratings.groupby("user")["rating"].mean(), data.values.mean()

    def predict(self, pairs):
        assert list(pairs) == ["user", "item"]  # never the answers
        return pairs["user"].map(self.means).fillna(self.overall)


class Lists:
    def __init__(self, items):
        self.items = items

    def fit(self, data):
        return self

    def recommend(self, user_ids, n):
        return pd.DataFrame(
            [(u, i) for u in user_ids for i in self.items], columns=["user", "item"]
        )


class Hundred(rl.UBCF):
    def predict(self, pairs):
        return np.full(len(pairs), 100.0)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_any_object_is_judged_as_the_library_model_that_it_copies(data, protocol):
    ours, theirs = (rl.evaluate(model, data, protocol) for model in (rl.UserMean(), Mean()))
    pd.testing.assert_frame_equal(ours, theirs)


def test_lists_follow_predictions_where_there_is_no_recommend(data):
    test = rl.rating_folds(data) == 0
    assert rl.evaluate_lists(Mean(), data, test).equals(
        rl.evaluate_lists(rl.UserMean(), data, test)
    )


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_overridden_predict_is_obeyed(protocol):
    data, patched = rl.load_toy(), rl.UBCF()
    patched.predict = lambda pairs: np.full(len(pairs), 100.0)
    for model in (Hundred(), patched):
        table = rl.evaluate(model, data, protocol, k=[2, 3])
        assert table["pooled_mae"].tolist() == pytest.approx(
            [100 - data.values.mean()] * 2, abs=0.1
        )
        assert table["candidates"].tolist() == [5, 5]
    assert Hundred().fit(data).recommend(["active"])["score"].tolist() == [100, 100]


def test_an_overridden_fit_is_obeyed_when_leaving_one_out():
    class Doubled(rl.UBCF):
        def fit(self, data):
            return super().fit(rl.Dataset(data.ratings.assign(rating=2 * data.values)))

    data = rl.load_toy()
    rows = rl.evaluate(Doubled(3), data, "leave_one_out", per_rating=True)
    plain = rl.evaluate(rl.UBCF(3), data, "leave_one_out", per_rating=True)
    np.testing.assert_allclose(rows["prediction"], 2 * plain["prediction"])


def test_a_wrapper_that_forwards_the_rest_keeps_its_own_predict(data):
    class Wrapper:
        def __init__(self):
            self.inner = rl.UBCF()

        def predict(self, pairs):
            return self.inner.predict(pairs) + 100

        def __getattr__(self, name):
            if name.startswith("_") or name == "inner":
                raise AttributeError(name)
            return getattr(self.inner, name)

    assert rl.evaluate(Wrapper(), data)["mae"][0] > 90


@pytest.mark.parametrize(
    ("base", "name", "way"),
    [
        (rl.UBCF, "similarities", "similarity="),
        (rl.UBCF, "candidates", "prune="),
        (rl.CBCF, "neighbours", "prune="),
        (rl.CBCF, "class_of", "decision_class="),
        (rl.HeaviestRaters, "covering", "prune="),
    ],
)
def test_an_override_that_cannot_be_obeyed_is_refused_with_the_way(data, base, name, way):
    with pytest.raises(TypeError, match=way):
        rl.evaluate(type("Mine", (base,), {name: lambda self, user: None})(), data)


def test_a_model_of_ones_own_is_built_anew_for_each_k(data):
    class Shifted:
        def __init__(self, k=1):
            self.k, self.shift = k, 100 * k

        def fit(self, data):
            return self

        def predict(self, pairs):
            return np.full(len(pairs), self.shift)

    assert rl.evaluate(Shifted(), data, k=[2, 3])["pooled_mae"].diff()[1] == pytest.approx(100)


def cosine(data, rows):
    return cosine_similarity(data.matrix[rows], data.matrix)


def liberal(data, rows):
    """Only those who give more fives than the user: it changes when a rating is deleted."""
    fives = (data.matrix == 5).sum(axis=1)
    return fives > fives[rows, None]


def rated(data, rows):
    return data.matrix[rows].toarray() > 0


@pytest.mark.parametrize("kind", [rl.UBCF, rl.CBCF])
@pytest.mark.parametrize("significance", [None, 3])
def test_a_similarity_function_gives_what_the_named_one_does(data, kind, significance):
    own, named = (
        kind(3, similarity=s, significance=significance).fit(data).predict(all_pairs(data))
        for s in (cosine, "cosine")
    )
    np.testing.assert_allclose(own, named)
    assert not np.allclose(own, kind(3).fit(data).predict(all_pairs(data)))


def test_a_similarity_may_be_of_any_size_and_is_never_written_to(data):
    table = 1e12 * cosine(data, np.arange(data.shape[0]))
    table.flags.writeable = False
    large = rl.UBCF(50, similarity=lambda _, rows: table[rows]).fit(data)
    named = rl.UBCF(50, similarity="cosine").fit(data)
    np.testing.assert_allclose(large.predict(all_pairs(data)), named.predict(all_pairs(data)))


@pytest.mark.parametrize("per_item", [False, True])
def test_counts_and_coverage_are_the_pruning_rules_own(data, per_item):
    cbcf = rl.CBCF(3, per_item=per_item).fit(data)

    def copied(data, rows):
        return np.array([data.users.index.isin([*cbcf.candidates(u), u]) for u in rows])

    pruned = rl.UBCF(3, per_item, prune=copied)
    assert rl.evaluate(pruned, data, "in_sample").equals(rl.evaluate(cbcf, data, "in_sample"))
    assert pruned.fit(data).candidate_counts_.equals(cbcf.candidate_counts_)


def test_a_decision_class_of_ones_own(data):
    own, usual = (rl.CBCF(3, decision_class=c) for c in (rated, rl.TopRated(100)))
    assert rl.evaluate(own, data).equals(rl.evaluate(usual, data))
    assert own.fit(data).class_sizes_.equals(usual.fit(data).class_sizes_)


@pytest.mark.parametrize(
    "model",
    [
        rl.UBCF(2, similarity=cosine),
        rl.UBCF(2, similarity="cosine"),
        rl.UBCF(2, prune=liberal),
        rl.CBCF(2, decision_class=rated),
        rl.Baseline(epochs=2),
    ],
)
def test_leave_one_out_stays_exact_without_a_shortcut(model):
    data = generated(1, users=8)
    rows = rl.evaluate(model, data, "leave_one_out", per_rating=True)
    expected = [refitted(model, data, at) for at in range(len(data.values))]
    np.testing.assert_allclose(rows["prediction"], expected)


def broken(**methods):
    return type("Broken", (), {"fit": lambda self, data: self, **methods})()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (object(), "no method fit"),
        (broken(), "no method predict or recommend"),
        (broken(predict=lambda self, pairs: [1]), "for each of the"),
        (broken(recommend=lambda self, users, n: [1]), "columns user and item"),
        (rl.NRSTU(), "evaluate_ranking"),
        (Lists([1, 1]), "same item twice"),
        (Lists([999]), "Unknown item 999"),
        (rl.UBCF(similarity="jaccard"), "pearson, cosine"),
        (rl.UBCF(similarity=lambda data, rows: np.ones(3)), r"shape \(3,\)"),
        (rl.UBCF(similarity=lambda data, rows: cosine(data, rows) * np.nan), "NaN"),
        (rl.UBCF(prune=cosine), "type bool"),
    ],
)
def test_what_is_missing_or_malformed_is_named(data, model, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rl.compare({"Mine": model}, data)


def test_errors_need_predict(data):
    with pytest.raises(TypeError, match="Lists has no method predict"):
        rl.evaluate(Lists([1]), data)


def test_a_comparison_repeats_evaluate_and_paired(data):
    models = {"UBCF": rl.UBCF(3), "CBCF": rl.CBCF(3), "Lists": Lists([1, 2])}
    table = rl.compare(models, data, against="CBCF")
    rows = {name: rl.evaluate(models[name], data, per_user=True) for name in ("UBCF", "CBCF")}
    columns = ["mae", "pooled_rmse", "coverage"]
    assert (
        table.loc["UBCF", columns].tolist() == rl.summarise(rows["UBCF"]).loc[0, columns].tolist()
    )
    assert table.at["UBCF", "mae_gap"] == rl.paired(rows["UBCF"], rows["CBCF"])
    assert table.index.tolist() == list(models)
    assert table["mae"].isna().tolist() == [False, False, True]


def test_list_measures_by_hand():
    profiles = {"a": {1: 3, 2: 1, 3: 5, 4: 5, 5: 4}, "b": {1: 3, 2: 2}, "c": {2: 3, 3: 3}}
    data, test = dataset(profiles), np.array([0, 1, 1, 1, 1, 0, 1, 0, 0], bool)
    row = rl.compare({"Mine": Lists([2, 3, 4])}, data, test, n=2).iloc[0]
    second = 1 / np.log2(3)  # a's list is a miss and a hit, of three to find; b has none to find
    expected = [1 / 4, 1 / 3, second / (1 + second), 1, 2 / 5]
    assert row[
        ["precision", "recall", "ndcg", "popularity", "catalogue"]
    ].tolist() == pytest.approx(expected)


def test_single_predictions_are_those_of_each_fold(data):
    labels, model = rl.rating_folds(data), rl.CBCF(3)
    rows = rl.compare({"CBCF": model}, data, per_rating=True)
    assert len(rows.merge(data.ratings.assign(fold=labels))) == len(data.values)
    last = rows.query("fold == 4")
    np.testing.assert_allclose(
        model.fit(data.select(labels != 4)).predict(last), last["prediction"]
    )


def test_clicks_have_no_errors(data):
    clicks = rl.Dataset(data.ratings.assign(rating=1))
    assert rl.compare({"UBCF": rl.UBCF()}, clicks)["mae"].isna().all()


@pytest.mark.parametrize("factor", [1e-10, 1e30])
@pytest.mark.parametrize("model", [rl.UBCF(3), rl.CBCF(3, None, rl.TopRated(3)), rl.Baseline()])
def test_the_scale_of_the_ratings_changes_no_list_and_no_verdict(data, model, factor):
    scaled = rl.Dataset(data.ratings.assign(rating=factor * data.values), data.items, data.users)
    a, b = (replace(model).fit(d).recommend(data.users.index) for d in (data, scaled))
    assert a["item"].equals(b["item"])
    gap = rl.compare({"Model": model, "Mean": Mean()}, scaled, n=1)
    plain = rl.compare({"Model": model, "Mean": Mean()}, data, n=1)
    assert gap.at["Mean", "mae_gap"].low == pytest.approx(
        factor * plain.at["Mean", "mae_gap"].low, abs=0, rel=1e-6
    )
