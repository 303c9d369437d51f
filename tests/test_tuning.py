"""The tuner, with a grid and with the book's search, and the book's rivals."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from test_principles import spied
from test_rivals import dataset, table

import roughlib as rl
from roughlib.evaluation.rivals import lists
from roughlib.evaluation.search import climb


@pytest.fixture(scope="module")
def data():
    return dataset(table(30, 20))


@pytest.fixture(scope="module")
def u1(movielens):
    return rl.official_folds(movielens) == 0


class Fixed:
    """The same list for everyone."""

    def __init__(self, items):
        self.items = items

    def fit(self, data):
        pass

    def recommend(self, user_ids, n):
        pairs = [(user, item) for user in user_ids for item in self.items[:n]]
        return pd.DataFrame(pairs, columns=["user", "item"])


class Choosy:
    """An item's mean rating, or nothing for one with under `least` ratings."""

    def __init__(self, least=1):
        self.least = least

    def fit(self, data):
        by_item = data.ratings.groupby("item")["rating"]
        self.means = by_item.mean()[by_item.size() >= self.least]

    def predict(self, pairs):
        return pairs["item"].map(self.means).to_numpy(float)


def test_a_grid_is_tried_whole_and_the_best_is_refitted(data):
    tuned = rl.Tuned(rl.UBCF(), k=[9, 1, 3], per_item=[False, True]).fit(data)
    test = rl.rating_folds(data) == 0
    assert len(tuned.scores_) == 6
    for k, per_item, mae in tuned.scores_.itertuples(index=False):
        assert rl.evaluate_split(rl.UBCF(k, per_item), data, test)["mae"][0] == pytest.approx(mae)
    assert tuned.best_ == tuned.scores_.loc[tuned.scores_["mae"].idxmin()].drop("mae").to_dict()
    assert tuned.at_edge_ == ([] if tuned.best_["k"] == 3 else ["k"])
    best = rl.UBCF(**tuned.best_).fit(data)
    np.testing.assert_array_equal(tuned.predict(data.ratings), best.predict(data.ratings))


@pytest.mark.parametrize("grid", [{"k": [1, 2, 3, 4]}, {}])
def test_tuning_makes_one_similarity_pass_and_sees_no_test_rating(data, grid):
    seen, test = [], rl.rating_folds(data, seed=5) == 0

    def spy(given, rows):
        seen.append(given.ratings)
        return (given.matrix[rows] @ given.matrix.T).toarray()

    found = rl.evaluate_split(rl.Tuned(rl.UBCF(similarity=spy), **grid), data, test)
    assert len(seen) == 2  # one to choose, and one to predict
    assert all(ratings.merge(data.ratings[test]).empty for ratings in seen)
    assert found["coverage"].notna().all()


def test_a_list_model_is_tuned_on_its_lists(data):
    tuned = rl.Tuned(Fixed([]), items=[[], [0, 1, 2, 3]]).fit(data)
    assert tuned.best_ == {"items": [0, 1, 2, 3]}
    assert not hasattr(tuned, "predict")


@pytest.mark.parametrize(
    ("tuned", "message"),
    [
        (rl.Tuned(Choosy()), "at least one setting"),
        (rl.Tuned(rl.UBCF(), k=20), "list of values"),
        (rl.Tuned(rl.UBCF(), kk=[20]), "kk"),
        (rl.Tuned(rl.UBCF(), k=[20, -1]), "k must be"),
        (rl.Tuned(Choosy(), most=[1]), "most"),
        (rl.Tuned(Fixed([]), items=[[1]], measure="mae"), "no method predict"),
        (rl.Tuned(rl.NRSTU(), split=rl.time_split), "omit split"),
    ],
)
def test_a_bad_search_is_refused_before_any_work(data, tuned, message):
    first, fits = spied(rl.UBCF())
    with pytest.raises((TypeError, ValueError), match=message):
        rl.compare({"First": first, "Last": tuned}, data)
    assert not fits


def test_a_climb_stops_where_a_step_gains_too_little():
    values = [1, 2, 5, 10, 20, 50]
    assert climb(lambda x: 1 + abs(x - 11), values, 2) == 10
    assert climb(lambda x: -x, values, 10) == 50
    assert climb(lambda x: 1 - x / 1e6, values, 5) == 5
    assert climb(lambda x: np.inf, values, 5) == 5


def test_the_books_search_scores_its_choice_as_evaluation_does(data):
    tuned = rl.Tuned(rl.CBCF()).fit(data)
    found = rl.evaluate_split(rl.CBCF(**tuned.best_), data, rl.rating_folds(data) == 0)
    assert found["mae"].item() == pytest.approx(tuned.scores_["mae"].min())
    assert tuned.scores_[["decision_class", "threshold", "reduct", "k"]].nunique().min() >= 3
    shuffled = rl.Dataset(data.ratings.sample(frac=1, random_state=0))
    assert clone(tuned).fit(shuffled).best_ == tuned.best_


def test_a_variant_gets_the_same_search_and_keeps_its_own_idea(data):
    class Mine(rl.CBCF):
        pass

    def everyone(given, rows):
        return np.ones((len(rows), given.shape[0]), bool)

    def everything(given, rows):
        return np.ones((len(rows), given.shape[1]), bool)

    plain = rl.Tuned(rl.CBCF()).fit(data)
    for variant in (Mine(), rl.CBCF(prune=everyone)):
        assert rl.Tuned(variant).fit(data).scores_.equals(plain.scores_)
    own_class = rl.Tuned(rl.CBCF(decision_class=everything)).fit(data)
    assert own_class.model_.decision_class is everything


def test_it_is_tuned_for_the_hit_by_which_it_is_judged(movielens, u1):
    tuned, fits = spied(rl.EASE(), likes=[0, 0.75])
    told = rl.Tuned(rl.EASE(threshold=5), hit=5, likes=[0, 0.75])
    found = rl.compare({"Tuned": tuned, "Told": told}, movielens, u1, threshold=5)
    assert fits[0].best_ == {"likes": 0.75}
    assert found.at["Tuned", "ndcg"] == found.at["Told", "ndcg"]


def test_it_is_tuned_for_the_measure_and_length_by_which_it_is_judged(data):
    test = rl.rating_folds(data, seed=1) == 0
    tuned, fits = spied(rl.UBCF(), k=[3])
    rl.evaluate_split(tuned, data, test)
    rl.evaluate_lists(tuned, data, test, n=2)
    assert [fit.scores_.columns[-1] for fit in fits] == ["mae", "precision"]
    train = data.select(~test)
    inner = rl.evaluate_lists(rl.UBCF(3), train, rl.rating_folds(train) == 0, n=2)
    assert fits[1].scores_["precision"].item() == pytest.approx(inner["precision"].item())


def test_skipping_earns_nothing(movielens):
    assert rl.Tuned(Choosy(), least=[1, 50, 300]).fit(movielens).best_ == {"least": 1}


def test_a_tuned_model_that_skips_is_scored_as_the_model_is(data):
    model = rl.UBCF(2, fallback="skip")
    plain = rl.evaluate(model, data)
    assert plain["skipped"].item() > 0
    for tuned in (rl.Tuned(model, k=[2]), rl.Tuned(rl.UBCF(2), fallback=["skip"])):
        assert rl.evaluate(tuned, data)["mae"].item() == plain["mae"].item()


def test_a_hit_that_no_rating_reaches_is_refused(data):
    with pytest.raises(ValueError, match="No rating reaches hit=6"):
        rl.Tuned(rl.EASE(), hit=6).fit(data)


@pytest.mark.parametrize("options", [{"measure": "mae"}, {"split": rl.time_split}])
def test_an_error_or_a_split_of_your_own_is_obeyed_on_cold_folds(movielens, options):
    tuned, fits = spied(rl.Baseline(), regularization=[1, 50], **options)
    (fold,) = folds = rl.cold_start_folds(movielens)[:1]
    rl.evaluate_ranking(tuned, folds)
    warm = rl.Tuned(rl.Baseline(), regularization=[1, 50], **{"measure": "ndcg"} | options)
    assert fits[0].scores_.equals(warm.fit(fold.declared).scores_)


def test_a_cold_start_model_is_tuned_on_new_users(movielens):
    folds = rl.cold_start_folds(movielens)[:1]
    tuned, fits = spied(rl.NRSTU(), confidence=[1, 0.3])  # no rule is certain
    found = rl.evaluate_ranking({"Tuned": tuned, "Best": rl.NRSTU(confidence=0.3)}, folds)
    by_ranker = found.groupby("ranker")["ndcg"].mean()
    assert by_ranker["Tuned"] == by_ranker["Best"] > 0
    assert fits[0].data_.shape == folds[0].train.shape
    assert "confidence" in rl.Tuned(rl.RSTU()).fit(movielens).best_


def test_a_tuned_model_can_be_cloned_and_pickled(data):
    tuned = rl.Tuned(rl.RP3beta(), seed=1).fit(data)
    expected = tuned.recommend([0])
    assert not hasattr(clone(tuned), "best_")
    assert clone(tuned).fit(data).recommend([0]).equals(expected)
    assert pickle.loads(pickle.dumps(tuned)).recommend([0]).equals(expected)


@pytest.mark.parametrize("kind", ["ratings", "clicks", "counts", "tiny"])
def test_the_rivals_run_on_any_data(data, kind):
    pairs = data.ratings[["user", "item"]]
    data = {
        "ratings": data,
        "clicks": rl.Dataset(pairs),
        "counts": rl.Dataset(pairs.assign(plays=4**data.values)),
        "tiny": dataset(np.array([[1.0, 5, 0], [2, 0, 4], [0, 3, 0]])),
    }[kind]
    found = rl.compare(rl.tuned_rivals(data), data, rl.rating_folds(data, 2) == 0, n=2)
    assert found["precision"].between(0, 1).all()
    assert ("CBCF" in found.index) == (kind in ("ratings", "tiny"))


def test_the_rivals_leave_out_ease_where_it_would_not_fit(data, monkeypatch):
    monkeypatch.setattr(lists, "MAX_SIDE", 5)
    assert not [name for name in rl.tuned_rivals(data) if "EASE" in name]
