"""A comparison is right by default: nothing gains from ids, order, skipping or the call used."""

import pickle
from itertools import permutations
from pathlib import Path

import literal_nrstu
import numpy as np
import pandas as pd
import pytest
from literal_cbcf import dataset, generated
from sklearn.base import clone

import roughlib as rl
from roughlib.evaluation import rankings

MEASURES = ["mae", "precision", "recall", "ndcg", "popularity", "catalogue"]


class ItemMean:
    """Rounded, so that it ties many items. It skips those with under `least` ratings."""

    def __init__(self, least=1):
        self.least = least

    def fit(self, data):
        by_item = data.ratings.groupby("item")["rating"]
        self.means = by_item.mean().round()[by_item.size() >= self.least]

    def predict(self, pairs):
        return pairs["item"].map(self.means)


class Coarse:
    """Lists of its own, with few different scores and ties to the lower id."""

    def fit(self, data):
        raters = np.bincount(data.columns, minlength=data.shape[1])
        self.score = pd.Series(raters // 8, data.items.index).sort_values(
            ascending=False, kind="stable"
        )

    def recommend(self, user_ids, n):
        lists = [(u, *best) for u in user_ids for best in self.score[:n].items()]
        return pd.DataFrame(lists, columns=["user", "item", "score"])


class NeverFitted:
    def fit(self, data):
        raise AssertionError("The work began before the checks ended.")

    def predict(self, pairs): ...


def models():
    return {
        "Mean": rl.UserMean(),
        "UBCF": rl.UBCF(3),
        "Popular": rl.MostPopular(),
        "Predicts": ItemMean(),
        "Lists": Coarse(),
    }


@pytest.fixture(scope="module", params=[0, 1])
def data(request):
    return generated(request.param, users=30, items=30)


@pytest.fixture
def test(data):
    return rl.rating_folds(data) == 0


def test_no_model_gains_from_how_the_items_are_numbered(data, test, monkeypatch):
    usual = rl.compare(models(), data, test, n=3)
    monkeypatch.setattr(rankings, "SPARE", 1)  # so that ties outrun several lengths of list
    monkeypatch.setattr(rankings, "LONGER", 2)
    new_id = pd.Series(np.random.default_rng(0).permutation(data.shape[1]), data.items.index)
    ratings = data.ratings.assign(item=data.ratings["item"].map(new_id))
    renumbered = rl.compare(models(), rl.Dataset(ratings, data.items.rename(new_id)), test, n=3)
    np.testing.assert_allclose(renumbered[MEASURES], usual[MEASURES])


def test_tied_lists_score_the_mean_over_every_order():
    data = dataset({"a": {1: 5, 2: 5, 3: 1, 4: 5, 5: 5}, "b": {1: 3, 2: 3}})
    test, scores = np.array([0, 1, 1, 1, 0, 0, 0], bool), {3: 2, 2: 1, 4: 1, 5: 1, 1: 0}

    def judged(order, **score):
        model = Coarse()
        lists = pd.DataFrame({"user": "a", "item": order, **score})
        model.recommend = lambda user_ids, n: lists[:n]
        return rl.compare({"": model}, data, test, n=3)[MEASURES[1:]].to_numpy()

    every = [judged([3, *tied, 1]) for tied in permutations([2, 4, 5])]
    tied = judged(list(scores), score=scores.values())
    np.testing.assert_allclose(tied, np.mean(every, axis=0))
    assert np.ptp(every, axis=0).max() > 0  # a list with no scores stands as it is


def test_a_model_that_ties_every_item_is_at_chance(data, test):
    rows = rl.evaluate_lists(rl.UserMean(), data, test, 3, per_user=True).set_index("user")
    known = data.ratings[~test].groupby("user").size().reindex(rows.index, fill_value=0)
    np.testing.assert_allclose(rows["precision"], rows["hits"] / (data.shape[1] - known))


def test_a_top_n_that_is_not_the_start_of_a_longer_list_stands(data, test):
    class ByLength(Coarse):
        def recommend(self, user_ids, n):
            lists = [(u, n + place, -place) for u in user_ids for place in range(n)]
            return pd.DataFrame(lists, columns=["user", "item", "score"])

    rows = rl.evaluate_lists(ByLength(), data, test, 2, threshold=0)
    found = data.ratings[test]["item"].isin([2, 3]).sum()
    assert rows["precision"].item() == pytest.approx(found / 2 / rows["users"].item())


def test_no_result_depends_on_the_order_of_the_rows(data):
    shuffled = rl.Dataset(data.ratings.sample(frac=1, random_state=0), data.items, data.users)
    assert rl.compare(models(), data, 2).equals(rl.compare(models(), shuffled, 2))


def test_no_interval_depends_on_the_order_of_a_series():
    a, b = map(pd.Series, np.random.default_rng(0).random((2, 30)))
    assert rl.paired(a[::-1], b[::-1]) == rl.paired(a[::-1], b) == rl.paired(a, b)


def test_a_newcomer_with_a_name_is_compared_among_numbered_users(data):
    mixed = data.with_user("Ann", dict.fromkeys(data.items.index[:4], 5))
    table = rl.compare(models(), mixed, 2)
    assert table.at["UBCF", "users"] == data.ratings["user"].nunique() + 1
    assert table.at["UBCF", "mae_gap"].low < table.at["UBCF", "mae_gap"].high


def test_users_may_be_an_iterator(data, test):
    some, model = data.ratings["user"][test].unique()[:3], rl.UserMean()
    assert rl.evaluate_split(model, data, test, users=iter(some))["users"].item() == 3
    assert rl.compare({"": model}, data, test, users=iter(some))["users"].item() == 3


def test_a_series_in_another_order_is_never_taken_as_it_stands(data, test):
    mask, model = pd.Series(test), rl.UserMean()
    assert rl.evaluate_split(model, data, mask).equals(rl.evaluate_split(model, data, test))
    for folds in (mask, pd.Series(rl.rating_folds(data))):
        with pytest.raises(ValueError, match="order"):
            rl.compare({"": model}, data, folds.sort_values())
    with pytest.raises(ValueError, match="order"):
        rl.evaluate_lists(model, data, mask.sort_values())


@pytest.mark.parametrize("model", [rl.UBCF(3), ItemMean(least=8)], ids=["library", "skipping"])
def test_no_result_depends_on_which_call_was_used(data, test, model):
    line = rl.compare({"": model}, data, test, n=3, threshold=5).iloc[0]
    assert line["users_with_hits"] < line["users"]
    lists = rl.evaluate_lists(model, data, test, 3, threshold=5)
    for table in (
        lists,
        rl.evaluate_split(model, data, test),
        rl.evaluate(model, data, folds=test),
    ):
        shared = [name for name in table if name in line]
        assert {"users", "ratings"} < set(shared)
        np.testing.assert_allclose(table.loc[0, shared], line[shared].astype(float))


def test_every_table_says_how_many_users_and_ratings_it_judged(data):
    everything = [data.ratings["user"].nunique(), len(data.values)]
    for table in (rl.evaluate(rl.UBCF(), data, k=[2, 3]), rl.compare(models(), data, 2)):
        assert (table[["users", "ratings"]] == everything).all(axis=None)
    folds = rl.cold_start_folds(data, folds=2)
    for table in (rl.evaluate_rules(rl.MostPopular(), folds), rl.evaluate_random(folds)):
        assert table[["users", "ratings"]].sum().tolist() == [data.shape[0], len(data.values)]
    rows = rl.evaluate_ranking({}, folds)
    assert [len(rows), rows["ratings"].sum()] == [data.shape[0], len(data.values)]


def test_a_skipped_rating_costs_the_worst_error(data):
    skippers = {least: ItemMean(least) for least in (1, 5, 10, 99)}
    table = rl.compare(skippers, data, n=None)
    for measure in ("skipped", "mae", "rmse", "pooled_mae", "pooled_rmse"):
        assert table[measure].is_monotonic_increasing
    low, high = data.scale
    worst = np.maximum(data.values - low, high - data.values)
    assert table.at[99, "pooled_mae"] == pytest.approx(worst.mean(), abs=0.01)
    both = rl.compare({"mean": rl.UBCF(2), "skip": rl.UBCF(2, fallback="skip")}, data, n=None)
    assert both.at["skip", "mae_gap"].sign > 0


def test_skipping_earns_nothing_in_tuning(data):
    assert rl.Tuned(ItemMean(), least=[10, 5, 1]).fit(data).best_["least"] < 10


def test_counts_are_judged_as_clicks(data):
    plays = np.random.default_rng(0).zipf(1.5, len(data.values))
    counts = rl.Dataset(data.ratings[["user", "item"]].assign(plays=plays))
    rivals = {"Popular": rl.MostPopular(), "Mean": rl.UserMean()}
    table = rl.compare(rivals, counts)
    assert table.equals(rl.compare(rivals, counts.as_clicks()))
    assert (table["hits"] == len(plays)).all()


@pytest.mark.parametrize(
    "names",
    [("train", "test"), ("past", "future"), (0, 1), ("Training", "valid", "test")],
    ids=str,
)
def test_the_parts_of_one_split_are_not_folds(data, names):
    labels = np.array(names)[(rl.rating_folds(data) - 5 + len(names)).clip(0)]
    with pytest.raises(ValueError, match="as a mask"):
        rl.compare(models(), data, labels)


def test_a_mask_of_objects_is_still_one_split(data, test):
    rows = rl.evaluate(rl.UserMean(), data, folds=test.astype(object))
    assert rows["ratings"].item() == test.sum()


def test_models_that_only_make_lists_are_paired_by_ndcg(data, test):
    table = rl.compare({"Popular": rl.MostPopular(), "Lists": Coarse()}, data, test)
    own = dict(list(table.rows.groupby("model")))
    assert rl.paired(own["Lists"], own["Popular"]) == table.at["Lists", "ndcg_gap"]
    with pytest.raises(ValueError, match="no measure in common"):
        rl.paired(rl.evaluate(rl.UserMean(), data, per_user=True), own["Lists"])


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        (rl.UBCF(k=0), {}, "k must be"),
        (rl.Votes(rl.UBCF(k=0)), {}, "k must be"),
        (rl.UBCF(), {"seed": -1}, "seed must be"),
        (rl.UBCF(), {"measure": "ndcg", "n": None}, "measure"),
        (rl.UBCF(), {"threshold": 9}, "No rating reaches"),
        (rl.Tuned(rl.EASE()), {"n": None}, "Last has no method predict"),
        (rl.Tuned(rl.KernelRanker()), {}, "KernelRanker.recommend takes the users, items"),
    ],
)
def test_everything_is_checked_before_any_work(last, options, message):
    data = rl.load_toy()
    with pytest.raises((TypeError, ValueError), match=message):
        rl.compare({"First": NeverFitted(), "Last": last}, data, data.rows == 0, **options)


def test_a_comparison_that_could_judge_nothing_is_refused(data):
    with pytest.raises(ValueError, match="nothing to judge"):
        rl.compare(models(), data.as_clicks(), n=None)


def test_cold_models_are_checked_before_any_work(data):
    both = {"First": NeverFitted(), "Last": rl.NRSTU(confidence=2)}
    with pytest.raises(ValueError, match="confidence"):
        rl.evaluate_ranking(both, rl.cold_start_folds(data, folds=2))


def test_a_clone_keeps_all_but_what_was_learned():
    data = literal_nrstu.dataset(0, 24, 16)
    withheld = data.users.columns[0]
    ranker = clone(rl.KernelRanker().fit(data).without(withheld))
    assert not hasattr(ranker, "data_")
    assert withheld not in ranker.fit(data).weights_.query("side == 'user'")["attribute"].tolist()


def test_folds_saved_by_version_0_2_open():
    folds = rl.load_folds(Path(__file__).parent / "format_1/toy_folds.json", rl.load_toy())
    assert "".join(map(str, folds)) == "1001010220011011221102100221102210220022021102"


def test_a_comparison_prints_and_plots_its_gaps(data, test):
    table = pickle.loads(pickle.dumps(rl.compare(models(), data, test, against="UBCF")))
    for text in (repr(table), table._repr_html_(), repr(table.sort_values("ndcg"))):
        assert f"{table.at['Mean', 'ndcg_gap']}" in text
        assert f"{test.sum()} ratings" in text
        assert "nan" not in text.lower()
    assert f"{table.at['Mean', 'recall_gap']}" in repr(table[["recall_gap"]])

    ax = table.plot_gaps()
    others = table["ndcg_gap"].drop("UBCF")
    assert [label.get_text() for label in ax.get_yticklabels()] == others.index.tolist()
    assert ax.lines[-1].get_xdata().tolist() == [gap.mean for gap in others]
    ends = [line[:, 0].tolist() for line in ax.collections[0].get_segments()]
    assert ends == [[gap.low, gap.high] for gap in others]


def test_errors_on_a_tiny_scale_do_not_print_as_zero(data, test):
    table = rl.compare({"Mean": rl.UserMean()}, data.replace(values=data.values / 1e9), test)
    assert f"{table['mae'].item():.2g}".replace("-", "−") in repr(table)


def test_a_reshaped_comparison_prints_and_saves_as_any_table_does(data, test):
    table = rl.compare(models(), data, test)
    for changed in [
        pd.concat({0: table, 1: table}),
        pd.concat([table, table], axis=1),
        table.assign(seed=0).set_index("seed", append=True),
        table.astype(str),
        table.round(5),
        table.T,
    ]:
        for text in (repr(changed), changed._repr_html_()):
            assert "Mean" in text
            assert "Judged on" not in text
    assert repr(table[["mae"]]) == repr(pd.DataFrame(table)[["mae"]])
    assert repr(table.at["Mean", "ndcg_gap"].low) in table.to_csv()


def test_holm_by_hand():
    def gap(z):  # with a standard error of 1
        return rl.Interval(z, z - 1.959964, z + 1.959964)

    # Alone, these have p-values of 0.04, 0.01 and 0.03.
    gaps = {"a": gap(2.053749), "b": gap(-2.575829), "c": gap(2.170090)}
    table = rl.holm(gaps)
    assert table["p"].tolist() == pytest.approx([0.06, 0.03, 0.06], abs=1e-6)
    assert table["verdict"].tolist() == ["unclear", "lower", "unclear"]
    table = rl.holm(gaps | {"d": gap(0)}, margin=4.1)  # a is inside, but not once corrected
    assert table["verdict"].tolist() == ["unclear", "lower", "unclear", "equal"]


def test_an_interval_never_prints_a_negative_zero_or_nan():
    assert format(rl.Interval(-0.0001, -0.01, 0.01)) == "0.000 (−0.010 to +0.010)"
    assert format(rl.paired([np.nan])) == "undefined"


def test_a_split_by_time_as_a_sorted_series_never_leaks(movielens):
    frame = movielens.ratings.assign(timestamp=movielens.times)
    by_time = frame.sort_values("timestamp")
    late = by_time["timestamp"] > by_time["timestamp"].quantile(0.8)
    expected = rl.evaluate_split(rl.Baseline(), movielens, rl.time_split(movielens))
    found = rl.evaluate_split(rl.Baseline(), rl.Dataset(by_time), late)
    pd.testing.assert_frame_equal(found, expected)
    for data, mask in [(movielens, late), (rl.Dataset(by_time), late.sort_index())]:
        with pytest.raises(ValueError, match="order"):
            rl.evaluate_split(rl.Baseline(), data, mask)
