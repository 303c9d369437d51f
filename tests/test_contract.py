"""One contract, which every model keeps: the library's, its rivals and its wrappers."""

import inspect
import pickle
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from literal_cbcf import all_pairs, dataset, generated, refitted
from sklearn.base import clone

import roughlib as rl
from roughlib.model import Model

LEAVING_OUT = [  # these have a shortcut for leave-one-out
    rl.UBCF(4),
    rl.UBCF(4, per_item=True),
    rl.CBCF(4, threshold=3),
    rl.CBCF(4, decision_class=rl.TopRated(4)),
    rl.RandomCandidates(4),
    rl.HeaviestRaters(4),
    rl.UserMean(),
    rl.Baseline(),
]
OUTSIDE = {"myfm": rl.BayesianFM(sweeps=20), "implicit": rl.IALS(4)}
WARM = [
    *LEAVING_OUT,
    *(rl.KernelCF(), rl.ItemRatings(), rl.Tuned(rl.UBCF(), k=[2, 4]), rl.Votes(rl.CBCF(4))),
    *(rl.RandomItems(), rl.MostPopular(), rl.UserNeighbours(), rl.ItemNeighbours()),
    *(rl.RP3beta(), rl.EASE(), rl.SVDpp(), rl.Hybrid(rl.EASE(), rl.Baseline())),
    rl.Trending(rl.EASE(), 0.3, mix=0.25),
    *(model for library, model in OUTSIDE.items() if find_spec(library)),  # the rivals extra
]
COLD = [rl.NRSTU(radius=1, confidence=0.2), rl.RSTU(), rl.KernelRanker(), rl.RidgeRanker()]


def each_of(models):
    """A fixture with a new copy of each model in turn."""
    decorate = pytest.fixture(params=models, ids=lambda model: type(model).__name__)
    return decorate(lambda request: clone(request.param))


any_model, warm, model = each_of(WARM + COLD), each_of(WARM), each_of(LEAVING_OUT)
predictor = each_of([each for each in WARM if hasattr(each, "predict")])


@pytest.fixture(scope="module")
def data():
    return generated(0, users=20, items=12)


def lists(model, data, **options):
    if isinstance(model, tuple(map(type, COLD))):
        return model.recommend(data.users, data.items, **options)
    return model.recommend(data.users.index, **options)


def test_every_public_model_is_held_to_the_contract():
    public = [getattr(rl, name) for name in rl.__all__]
    kinds = {each for each in public if inspect.isclass(each) and issubclass(each, Model)}
    assert kinds == {type(each) for each in [*WARM, *COLD, *OUTSIDE.values()]}


def test_fit_returns_the_model_and_leaves_its_settings(any_model, data):
    settings = dict(vars(any_model))
    assert any_model.fit(data) is any_model
    public = {name: v for name, v in vars(any_model).items() if "_" not in (name[0], name[-1])}
    assert public == settings


def test_an_unfitted_model_says_so_and_so_does_a_clone(any_model, data):
    for unfitted in (clone(any_model), clone(any_model.fit(data))):
        assert repr(unfitted.get_params()) == repr(any_model.get_params())
        with pytest.raises(AttributeError, match="not fitted"):
            lists(unfitted, data)


def test_fit_takes_only_a_dataset(any_model, data):
    with pytest.raises(TypeError, match="Dataset"):
        any_model.fit(data.ratings)


def test_refitting_forgets_and_pickling_remembers(any_model, data):
    expected = lists(clone(any_model).fit(data), data)
    lists(any_model.fit(generated(1)), generated(1))
    copied = pickle.loads(pickle.dumps(any_model.fit(data)))
    pd.testing.assert_frame_equal(lists(copied, data), expected)


def test_no_list_holds_an_item_twice_or_one_that_the_user_rated(any_model, data):
    given = lists(any_model.fit(data), data)
    assert len(given)
    assert not given.duplicated(["user", "item"]).any()
    assert given.merge(data.ratings).empty


def test_shuffled_rows_give_identical_lists(any_model, data):
    dated = data.ratings.assign(timestamp=data.times)
    shuffled = rl.Dataset(dated.sample(frac=1, random_state=0), data.items, data.users)
    a, b = clone(any_model).fit(data), any_model.fit(shuffled)
    pd.testing.assert_frame_equal(lists(a, data), lists(b, data))


def test_lists_are_best_first_and_of_any_length(warm, data):
    given = warm.fit(data).recommend(data.users.index, 3)
    assert (given.groupby("user")["score"].diff().dropna() < 1e-8).all()
    assert given["user"].value_counts().max() == 3
    assert warm.recommend([]).shape == (0, 3)
    with pytest.raises(ValueError, match="n must be"):
        warm.recommend([0], 0)


def test_a_list_is_the_start_of_any_longer_one(warm):
    """Evaluation relies on it, when it asks for more to see the ties."""
    wide = generated(0, users=8, items=200)
    longest = warm.fit(wide).recommend(wide.users.index, 200)
    assert longest["user"].value_counts().max() > 110
    assert (longest.groupby("user")["score"].diff().dropna() < 1e-8).all()
    for n in (10, 110):
        start = longest.groupby("user").head(n).reset_index(drop=True)
        pd.testing.assert_frame_equal(warm.recommend(wide.users.index, n), start)


def test_among_leaves_the_order_of_those_items_and_no_others(any_model, data):
    some, everything = [1, 4, 5, 8], {} if hasattr(any_model, "strength") else {"n": 99}
    whole = lists(any_model.fit(data), data, **everything)
    part = lists(any_model, data, among=some, **everything)
    assert len(part)
    pd.testing.assert_frame_equal(part, whole[whole["item"].isin(some)].reset_index(drop=True))
    with pytest.raises(ValueError, match="999"):
        lists(any_model, data, among=[999])


def test_predict_takes_only_a_table_of_pairs(predictor, data):
    with pytest.raises(ValueError, match="columns user and item"):
        predictor.fit(data).predict([(0, 0)])


def test_predictions_are_finite_and_come_in_the_order_asked(predictor, data):
    pairs = all_pairs(data)
    some, every = (
        pairs.sample(300, replace=True, random_state=0),
        predictor.fit(data).predict(pairs),
    )
    assert np.isfinite(every).all()
    np.testing.assert_allclose(predictor.predict(some), every[some.index])
    assert predictor.predict(pairs[:0]).shape == (0,)


def test_an_overridden_predict_is_what_is_judged(predictor, data):
    class Hundred(type(predictor)):
        def predict(self, pairs):
            return np.full(len(pairs), 100.0)

    predictor.__class__ = Hundred
    assert rl.evaluate(predictor, data, folds=2)["mae"][0] > 90


def test_an_overridden_recommend_is_what_is_judged(warm, data):
    class Silent(type(warm)):
        def recommend(self, user_ids, n=10):
            return data.ratings[:0]

    warm.__class__ = Silent
    assert rl.compare({"Silent": warm}, data, 2)["catalogue"].item() == 0


def test_lists_are_the_best_unrated_items(model, data):
    if hasattr(model, "clip"):
        model.clip = False
    pairs = all_pairs(data).merge(data.ratings, how="left").query("rating.isna()")
    pairs = pairs.assign(score=model.fit(data).predict(pairs).round(9))
    best = pairs.sort_values(["user", "score", "item"], ascending=[True, False, True])
    best = best.groupby("user").head(4)[["user", "item", "score"]]
    np.testing.assert_allclose(model.recommend(data.users.index, 4), best, atol=1e-8)


def test_shuffled_rows_give_identical_predictions(predictor, data):
    dated = data.ratings.assign(timestamp=data.times)
    shuffled = rl.Dataset(dated.sample(frac=1, random_state=0), data.items, data.users)
    a, b = clone(predictor).fit(data), predictor.fit(shuffled)
    np.testing.assert_allclose(a.predict(all_pairs(data)), b.predict(all_pairs(data)), atol=1e-11)


@pytest.mark.parametrize("unknown", ["7", 999])
def test_an_unknown_id_is_an_error_that_names_it(warm, data, unknown):
    with pytest.raises(ValueError, match=repr(unknown)):
        warm.fit(data).recommend([unknown])
    for pair in ({"user": [unknown], "item": [0]}, {"user": [7], "item": [unknown]}):
        if hasattr(warm, "predict"):
            with pytest.raises(ValueError, match=repr(unknown)):
                warm.predict(pd.DataFrame(pair))


@pytest.mark.parametrize("ids", [["007", "7", "NA", "null"], [1, 10**12, 10**12 + 1, 10**18]])
def test_awkward_ids_are_kept_apart_and_as_written(warm, ids):
    profiles = {
        u: {i: (a + 2 * b) % 5 for b, i in enumerate(ids) if i != u} for a, u in enumerate(ids)
    }
    given = warm.fit(dataset(profiles).replace(times=np.arange(12.0))).recommend(ids)
    assert given["user"].tolist() == given["item"].tolist() == ids


def test_a_single_user_can_be_fitted_and_judged(model):
    data = dataset({1: {1: 4, 2: 2}})
    assert model.fit(data).recommend([1]).empty
    assert rl.evaluate(model, data, "leave_one_out")["mae"][0] == pytest.approx(2)


def test_leave_one_out_errors_are_those_of_deleting_and_refitting(model):
    data = generated(5)
    assert (data.ratings["user"].value_counts() == 1).any()
    errors = [refitted(model, data, at) for at in range(len(data.values))] - data.ratings["rating"]
    rows = rl.evaluate(model, data, "leave_one_out", per_user=True)
    np.testing.assert_allclose(rows["mae"], errors.abs().groupby(data.rows).mean(), atol=1e-9)


def test_no_ratings_can_be_left_out(model, data):
    assert model.fit(data).predict_left_out(data.ratings[:0]).shape == (0,)


def test_a_sweep_has_a_column_for_each_pair_in_the_order_asked(data):
    model, pairs = rl.CBCF().fit(data), pd.DataFrame({"user": [9, 2, 9, 5], "item": [0, 1, 2, 3]})
    each = [model.sweep(pairs.iloc[[at]], [3, 1]) for at in range(4)]
    np.testing.assert_allclose(model.sweep(pairs, [3, 1]), np.concatenate(each, axis=-1))


def test_an_overridden_predict_is_asked_about_a_few_users_at_a_time(movielens):
    class Counting(rl.ItemRatings):
        def predict(self, pairs):
            assert pairs["user"].nunique() < 100
            return np.zeros(len(pairs))

    assert len(Counting().fit(movielens).recommend(movielens.users.index, 1)) == 943


def test_changing_a_held_out_rating_never_changes_its_own_prediction(model, data):
    for at in range(0, len(data.values), 9):
        held_out, seen = np.arange(len(data.values)) == at, []
        for value in (0, 1, 3, 5, 8):
            ratings = data.ratings.assign(rating=np.where(held_out, value, data.values))
            changed = rl.Dataset(ratings, data.items, data.users)
            seen.append(model.fit(changed).predict_left_out(ratings.iloc[[at]])[0])
            if value in (0, 8):  # so far out that the error's sign is known
                user = ratings["user"][[at]]
                rows = rl.evaluate(model, changed, users=user, folds=held_out, per_user=True)
                seen.append(value - np.sign(value - 3) * rows.query("fold")["mae"].item())
        assert seen == pytest.approx([seen[0]] * 7)
