"""One contract, which every rating model keeps."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from literal_cbcf import all_pairs, dataset, generated, refitted

import roughlib as rl


@pytest.fixture(
    params=[
        rl.UBCF(4),
        rl.UBCF(4, per_item=True),
        rl.CBCF(4, threshold=3),
        rl.CBCF(4, decision_class=rl.TopRated(4)),
        rl.RandomCandidates(4),
        rl.HeaviestRaters(4),
        rl.UserMean(),
        rl.Baseline(),
    ],
    ids=lambda model: type(model).__name__,
)
def model(request):
    return replace(request.param)


@pytest.fixture(scope="module")
def data():
    return generated(0, users=20, items=12)


def test_fit_returns_the_model_and_adds_only_learned_names(model, data):
    settings = dict(vars(model))
    assert model.fit(data) is model
    assert {name: v for name, v in vars(model).items() if not name.endswith("_")} == settings


def test_an_unfitted_model_says_so(model):
    with pytest.raises(AttributeError, match="not fitted"):
        model.recommend([1])


def test_bad_arguments_are_refused(model, data):
    with pytest.raises(TypeError, match="Dataset"):
        model.fit(data.ratings)
    with pytest.raises(ValueError, match="columns user and item"):
        model.fit(data).predict([(0, 0)])
    with pytest.raises(ValueError, match="n must be"):
        model.recommend([0], 0)


def test_refitting_forgets_and_pickling_remembers(model, data):
    expected = replace(model).fit(data).predict(all_pairs(data))
    copied = pickle.loads(pickle.dumps(model.fit(generated(1)).fit(data)))
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(copied.predict(all_pairs(data)), expected)


def test_predictions_come_in_the_order_asked(model, data):
    pairs = all_pairs(data)
    some = pairs.sample(300, replace=True, random_state=0)
    np.testing.assert_allclose(model.fit(data).predict(some), model.predict(pairs)[some.index])


def test_asking_for_nothing_gives_nothing(model, data):
    assert model.fit(data).predict(data.ratings[:0]).shape == (0,)
    assert model.recommend([]).shape == (0, 3)


def test_lists_are_the_best_unrated_items(model, data):
    if hasattr(model, "clip"):
        model.clip = False
    pairs = all_pairs(data).merge(data.ratings, how="left").query("rating.isna()")
    pairs = pairs.assign(score=model.fit(data).predict(pairs).round(9))
    best = pairs.sort_values(["user", "score", "item"], ascending=[True, False, True])
    best = best.groupby("user").head(4)[["user", "item", "score"]]
    np.testing.assert_allclose(model.recommend(data.users.index, 4), best, atol=1e-8)


def test_shuffled_rows_give_identical_predictions_and_lists(model, data):
    shuffled = rl.Dataset(data.ratings.sample(frac=1, random_state=0), data.items, data.users)
    a, b = replace(model).fit(data), model.fit(shuffled)
    np.testing.assert_allclose(a.predict(all_pairs(data)), b.predict(all_pairs(data)), atol=1e-11)
    pd.testing.assert_frame_equal(a.recommend(data.users.index), b.recommend(data.users.index))


@pytest.mark.parametrize("unknown", ["7", 999])
def test_an_unknown_id_is_an_error_that_names_it(model, data, unknown):
    model.fit(data)
    for pair in ({"user": [unknown], "item": [0]}, {"user": [7], "item": [unknown]}):
        with pytest.raises(ValueError, match=repr(unknown)):
            model.predict(pd.DataFrame(pair))
    with pytest.raises(ValueError, match=repr(unknown)):
        model.recommend([unknown])


@pytest.mark.parametrize("ids", [["007", "7", "NA", "null"], [1, 10**12, 10**12 + 1, 10**18]])
def test_awkward_ids_are_kept_apart_and_as_written(model, ids):
    profiles = {
        u: {i: (a + 2 * b) % 5 for b, i in enumerate(ids) if i != u} for a, u in enumerate(ids)
    }
    lists = model.fit(dataset(profiles)).recommend(ids)
    assert lists["user"].tolist() == lists["item"].tolist() == ids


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
