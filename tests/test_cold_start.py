from collections import Counter
from dataclasses import replace

import literal_nrstu as literal
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import roughlib as rl

NEW = ["user", "item", "both"]


@pytest.fixture(scope="module")
def new_users(movielens):
    return rl.cold_start_folds(movielens)


@pytest.mark.parametrize("new", NEW)
def test_each_id_is_new_in_one_fold_and_absent_from_its_training_data(new):
    data = literal.dataset(0, 12, 10)
    folds = rl.cold_start_folds(data, new, folds=3)
    for side, is_new in {"users": new != "item", "items": new != "user"}.items():
        everyone = getattr(data, side).index.tolist()
        tested = [getattr(fold, side).index.tolist() for fold in folds]
        trained = [getattr(fold.train, side).index.tolist() for fold in folds]
        if is_new:
            assert sorted(np.concatenate(tested)) == everyone
            assert all(sorted(a + b) == everyone for a, b in zip(tested, trained))
        else:
            assert tested == trained == [everyone] * 3


def test_folds_depend_on_the_seed_and_not_on_row_order():
    data = literal.dataset(0, 30, 10)
    shuffled = rl.Dataset(data.ratings[::-1], data.items, data.users[::-1])
    first, same, other = (
        rl.cold_start_folds(each, seed=seed)[0].users.index.tolist()
        for each, seed in [(data, 0), (shuffled, 0), (data, 1)]
    )
    assert first == same != other


@pytest.mark.parametrize("regularization", [0.5, 5])
@pytest.mark.parametrize("new", NEW)
def test_training_labels_give_whatever_is_new_no_bias(new, regularization):
    data = literal.dataset(0, 12, 10)
    for fold in rl.cold_start_folds(data, new, 3, 0, regularization, "training"):
        train = fold.train
        b_u, b_i = literal.biases(train, regularization)
        b_u, b_i = dict(zip(train.users.index, b_u)), dict(zip(train.items.index, b_i))
        expected = {
            (user, item)
            for (user, item), rating in literal.rated(data).items()
            if user in fold.users.index and item in fold.items.index
            if rating > train.values.mean() + b_u.get(user, 0) + b_i.get(item, 0) + literal.EPS
        }
        rows, columns = fold.liked.nonzero()
        assert set(zip(fold.users.index[rows], fold.items.index[columns])) == expected
        assert fold.liked.nnz == len(expected)


def test_a_generous_new_user_likes_everything_only_by_training_labels():
    ratings = pd.DataFrame({"user": [1, 1, 2, 2], "item": [1, 2, 1, 2], "rating": [2, 2, 4, 5]})
    for labels, expected in {"training": [[0, 0], [1, 1]], "all": [[1, 0], [0, 1]]}.items():
        folds = rl.cold_start_folds(rl.Dataset(ratings), folds=2, regularization=0, labels=labels)
        liked = {fold.users.index[0]: fold.liked.toarray()[0].tolist() for fold in folds}
        assert [liked[1], liked[2]] == expected


def test_every_click_is_a_like_by_training_labels():
    for fold in rl.cold_start_folds(literal.dataset(0).as_clicks(), folds=2, labels="training"):
        assert fold.liked.nnz == fold.rated.nnz > 0


@pytest.mark.parametrize("new", NEW)
@pytest.mark.parametrize("model", [rl.NRSTU(confidence=0.45), rl.RSTU()], ids=["NRSTU", "RSTU"])
def test_held_out_ratings_never_change_the_recommendations(movielens, model, new):
    def run(changed):
        """Reverse half of the chosen ratings, and delete the others."""
        ratings = movielens.ratings.assign(
            rating=np.where(changed, 6 - movielens.values, movielens.values)
        )
        data = rl.Dataset(
            ratings[~changed | (ratings.index % 2 == 0)], movielens.items, movielens.users
        )
        fold = rl.cold_start_folds(data, new)[0]
        return model.fit(fold.train).recommend(fold.users, fold.items)

    fold = rl.cold_start_folds(movielens, new)[0]
    held_out = fold.new_users[movielens.rows] | fold.new_items[movielens.columns]
    before = run(np.zeros_like(held_out))
    assert len(before)
    assert run(held_out).equals(before)
    assert not run(~held_out).equals(before)


@pytest.mark.parametrize("new", NEW)
@settings(max_examples=6)
@given(literal.seeds, literal.radii)
def test_the_grid_equals_refitting_at_each_point_and_counting(new, seed, radius):
    data, model = literal.dataset(seed, 12, 10), rl.NRSTU(radius, veto=bool(seed % 2))
    folds, likes = rl.cold_start_folds(data, new, folds=2), literal.mapped(data, "like")
    rated, liked = literal.pairs(data.ratings), {(u, i) for u in likes for i in likes[u]}
    result = rl.evaluate_rules(model, folds, [0.4, 0.1], [0.2, 0.5])
    assert len(result) == 8
    for row in result.to_dict("records"):
        fold, support = folds[row["fold"]], row["support"]
        point = replace(
            model, user_support=support, item_support=support, confidence=row["confidence"]
        )
        signs = [positive for positive, _, _ in literal.rules(fold.train, point)]
        given = literal.recommendations(fold.train, point, fold.users, fold.items)
        everything = {(u, i) for u in fold.users.index for i in fold.items.index}
        expected = {
            "rules": signs.count(True),
            "negative rules": signs.count(False),
            "recommended": len(given),
            "users served": len({user for user, _ in given}) / len(fold.users),
        }
        for prefix, chosen in {"": given, "chance ": everything}.items():
            n = {
                "recommended": len(chosen),
                "rated": len(chosen & rated),
                "liked": len(chosen & liked),
            }
            for name, (part, whole) in rl.ACCURACIES.items():
                expected[prefix + name] = n[part] / (n[whole] or np.nan)
        for name, (part, whole) in rl.ACCURACIES.items():
            pairs = {
                "recommended": everything,
                "rated": everything & rated,
                "liked": everything & liked,
            }
            size = {key: Counter(user for user, _ in each) for key, each in pairs.items()}
            odds = [size[part][user] / size[whole][user] for user, _ in given & pairs[whole]]
            expected[f"expected {name}"] = np.mean(odds) if odds else np.nan
        assert {name: row[name] for name in expected} == pytest.approx(expected, nan_ok=True)


def test_without_a_grid_the_model_keeps_its_two_supports():
    folds = rl.cold_start_folds(literal.dataset(1, 30, 20), folds=2)
    model = rl.NRSTU(1, user_support=0.5, item_support=0.1, confidence=0.1)
    expected = [len(replace(model).fit(f.train).recommend(f.users, f.items)) for f in folds]
    assert rl.evaluate_rules(model, folds)["recommended"].tolist() == expected
    assert min(expected) > 0


def test_when_no_rule_passes_accuracy_is_nan_and_chance_is_defined():
    folds = rl.cold_start_folds(literal.dataset(0), folds=2)
    result = rl.evaluate_rules(rl.NRSTU(user_support=1), folds)
    assert (result[["rules", "recommended", "users served"]] == 0).all(axis=None)
    assert result[list(rl.ACCURACIES)].isna().all(axis=None)
    assert result.filter(like="chance").notna().all(axis=None)


def test_two_jobs_give_the_serial_result():
    folds = rl.cold_start_folds(literal.dataset(0, 30, 20), folds=3)
    serial, parallel = (rl.evaluate_rules(rl.NRSTU(), folds, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(serial, parallel)


def test_bad_settings_are_refused():
    data = literal.dataset(0)
    with pytest.raises(ValueError, match="user, item, both"):
        rl.cold_start_folds(data, "users")
    with pytest.raises(ValueError, match="all, training"):
        rl.cold_start_folds(data, labels="train")
    with pytest.raises(ValueError, match="folds must be a whole number from 2 to 7"):
        rl.cold_start_folds(data, "both", 8)
    with pytest.raises(ValueError, match="at least one support"):
        rl.evaluate_rules(rl.NRSTU(), rl.cold_start_folds(data, folds=2), supports=[])


def test_reference_figures_for_new_users(new_users):
    result = rl.evaluate_rules(rl.NRSTU(), new_users, confidences=[0.05, 0.45, 0.55])
    ours = result.groupby("confidence").mean()
    assert ours["recommended"].tolist() == pytest.approx([47_700, 18_800, 10_200], rel=0.05)
    assert ours["liked / rated"].tolist() == pytest.approx([0.53] * 3, abs=0.01)
    assert ours["rated / recommended"].tolist() == pytest.approx([0.045, 0.059, 0.064], abs=0.003)
    assert ours["liked / recommended"].tolist() == pytest.approx([0.024, 0.032, 0.034], abs=0.002)
    assert ours["users served"].tolist() == pytest.approx([0.63, 0.59, 0.47], abs=0.02)
    assert ours.filter(like="chance").iloc[0].round(3).tolist() == pytest.approx(
        [0.532, 0.063, 0.034], abs=0.0011
    )


def test_training_labels_give_the_published_accuracy_and_so_does_chance(movielens):
    folds = rl.cold_start_folds(movielens, labels="training")
    result = rl.evaluate_rules(rl.NRSTU(), folds, [0.02, 0.04, 0.06, 0.12], [0.05, 0.45, 0.5])
    ours = (100 * result.groupby(["support", "confidence"]).mean()).round(1)
    assert ours["liked / rated"].agg(["min", "max"]).tolist() == [45.5, 50.0]
    assert ours["expected liked / rated"].agg(["min", "max"]).tolist() == [46.8, 49.4]
    assert set(ours["chance liked / rated"]) == {46.5}


class ForTheOld:
    """Gives everything to users over 50, and nothing to others."""

    def fit(self, data):
        pass

    def strength(self, users, items):
        return np.outer(np.where(users["age"] > 50, 1, -1), np.ones(len(items)))


def test_choosing_whom_to_serve_is_no_gain_over_chance(movielens):
    folds = rl.cold_start_folds(movielens, folds=2, labels="training")
    result = rl.evaluate_rules(ForTheOld(), folds)
    assert (result["liked / rated"] > result["chance liked / rated"]).all()
    assert set(rl.accuracy_gains(result).values()) == {(0, 0, 0)}


@pytest.mark.parametrize("model", [rl.NRSTU(1, confidence=0.1), rl.MostPopular()])
def test_folds_that_share_a_fit_give_what_each_does_alone(model):
    data = literal.dataset(0, 30, 20)
    both = [rl.cold_start_folds(data, folds=2, labels=each) for each in ("training", "all")]
    folds = [fold for alike in zip(*both) for fold in alike]
    alone = pd.concat([rl.evaluate_rules(model, [fold]) for fold in folds], ignore_index=True)
    assert alone.at[0, "liked"] != alone.at[1, "liked"]
    pd.testing.assert_frame_equal(rl.evaluate_rules(model, folds), alone.assign(fold=range(4)))


def test_rstu_is_at_chance_among_rated_films(new_users):
    result = rl.evaluate_rules(rl.RSTU(), new_users, confidences=[0.05, 0.45, 0.55])
    assert result.groupby("confidence")["liked / rated"].mean().between(0.505, 0.545).all()


def test_the_random_recommender_is_seeded_and_scores_chance(new_users):
    result = rl.evaluate_random(new_users)
    assert result.equals(rl.evaluate_random(new_users))
    assert not result.equals(rl.evaluate_random(new_users, seed=1))
    assert result["recommended"].sum() == pytest.approx(0.1 * 943 * 1682, rel=0.01)
    for name in rl.ACCURACIES:
        assert result[name].mean() == pytest.approx(result[f"chance {name}"].mean(), rel=0.04)


def test_gains_are_paired_by_fold_and_put_in_words():
    result = pd.DataFrame({"fold": [0, 1, 2]})
    for name, values in zip(rl.ACCURACIES, ([0.6] * 3, [0.4] * 3, [0.4, 0.5, 0.6])):
        result[name], result[f"expected {name}"] = values, 0.5
    gains = rl.accuracy_gains(result)
    assert [gain.mean for gain in gains.values()] == pytest.approx([10, -10, 0])
    assert gains.in_words("chance") == (
        "above chance on liked/rated, and below it on rated/recommended, "
        "and indistinguishable from it on liked/recommended"
    )
    assert set(rl.accuracy_gains(result, result[::-1]).values()) == {(0, 0, 0)}
    assert (
        rl.accuracy_gains(result[:1]).in_words("x") == "not comparable with x on all three measures"
    )
    with pytest.raises(ValueError, match="several rows per fold"):
        rl.accuracy_gains(pd.concat([result, result]))


@pytest.mark.parametrize("model", [rl.NRSTU(confidence=0.3), rl.KernelRanker()])
def test_row_numbers_are_not_taken_for_known_users(model, movielens):
    model.fit(movielens)
    students = pd.DataFrame({"age": [22] * 3, "gender": "M", "occupation": "student"})
    lists = (
        model.recommend(students.loc[[2, 0, 1]], movielens.items).groupby("user")["item"].agg(list)
    )
    assert lists[0] == lists[1] == lists[2]

    numbered = movielens.users.loc[[1, 1, 2]].reset_index(drop=True)  # row 1 describes user 1
    given = model.recommend(numbered, movielens.items).query("user == 1")["item"]
    assert given.tolist() == model.recommend(movielens.users[:1], movielens.items)["item"].tolist()
