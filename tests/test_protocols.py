from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from literal_cbcf import dataset, generated

import roughlib as rl


def test_errors_are_per_user_and_pooled_ones_are_named():
    data = dataset({"a": {1: 1, 2: 5}, "b": {1: 2, 2: 2, 3: 2, 4: 6}})
    row = rl.evaluate(rl.UserMean(), data, "in_sample").iloc[0]
    assert row[["mae", "rmse"]].tolist() == pytest.approx([(2 + 1.5) / 2, (2 + 3**0.5) / 2])
    assert row[["pooled_mae", "pooled_rmse"]].tolist() == pytest.approx([10 / 6, (20 / 6) ** 0.5])
    assert row[["k", "coverage", "candidates"]].isna().all()


def test_coverage_counts_unrated_catalogue_items_and_omits_users_who_have_none():
    profiles = {"a": {1: 1, 2: 5}, "b": {1: 2, 3: 4}}
    data = dataset(profiles, items=pd.DataFrame(index=[1, 2, 3, 4]))
    assert rl.evaluate(rl.UBCF(), data, "in_sample")["coverage"][0] == 50
    data = dataset({**profiles, "c": {1: 1, 2: 2, 3: 3}})
    rows = rl.evaluate(rl.UBCF(), data, "in_sample", per_user=True)
    assert rows["coverage"].isna().tolist() == [False, False, True]
    assert rl.summarise(rows)["coverage"][0] == 100


def test_the_papers_way_of_scoring_leaves_skipped_ratings_out_and_counts_them():
    data = dataset({"a": {1: 1, 2: 5, 3: 3}, "b": {1: 2, 2: 4}})
    row = rl.evaluate(rl.UBCF(fallback="skip"), data, "in_sample").iloc[0]
    assert row[["mae", "skipped"]].tolist() == pytest.approx([1, 20])


def test_the_default_is_five_folds_each_fitted_without_its_ratings():
    data, model = generated(0, users=30), rl.CBCF(3)
    labels, means = rl.rating_folds(data), []
    for fold in range(5):
        test = data.ratings[labels == fold]
        errors = replace(model).fit(data.select(labels != fold)).predict(test) - test["rating"]
        means.append(errors.abs().groupby(test["user"]).mean().mean())
        assert rl.evaluate_split(model, data, labels == fold)["mae"][0] == pytest.approx(means[-1])
    assert rl.evaluate(model, data)["mae"][0] == pytest.approx(np.mean(means))
    assert not hasattr(model, "data_")


@pytest.mark.parametrize("protocol", ["in_sample", "leave_one_out", "kfold"])
def test_choosing_users_picks_their_rows(protocol):
    data = generated(1, users=30)
    everyone = rl.evaluate(rl.CBCF(), data, protocol, [2, 4], per_user=True)
    some = rl.evaluate(rl.CBCF(), data, protocol, [2, 4], users=[1, 0])
    pd.testing.assert_frame_equal(some, rl.summarise(everyone.query("user < 2")))


def test_no_fold_holds_out_whole_users_of_a_sorted_file():
    data = dataset({user: dict.fromkeys(range(2 + user % 7), 3) for user in range(200)})
    labels = pd.Series(rl.rating_folds(data))
    assert labels.groupby(data.rows).nunique().min() == 2
    assert np.ptp(labels.value_counts()) <= 1


def test_folds_depend_on_the_seed_but_not_on_row_order():
    data = generated(2, users=30)
    order = np.random.default_rng(0).permutation(len(data.values))
    shuffled = rl.Dataset(data.ratings.iloc[order], data.items, data.users)
    assert (rl.rating_folds(data)[order] == rl.rating_folds(shuffled)).all()
    assert (rl.rating_folds(data) != rl.rating_folds(data, seed=1)).any()
    assert rl.evaluate(rl.UBCF(3), data).equals(rl.evaluate(rl.UBCF(3), shuffled))


def test_hiding_leaves_chosen_users_n_ratings_and_nests():
    data = dataset({user: dict.fromkeys(range(user), 3) for user in (2, 8, 9)})
    one, three = (rl.hide_all_but(data, n, [2, 9]) for n in (1, 3))
    assert np.bincount(data.rows[~three]).tolist() == [2, 8, 3]
    assert (one >= three).all()
    assert (three != rl.hide_all_but(data, 3, [2, 9], seed=1)).any()


def test_list_measures_on_a_hand_worked_case():
    # The user's mean ties all four unrated items, so each is in a list of two half of the time.
    data = dataset({"a": {1: 3, 2: 5, 3: 1}, "b": {2: 3, 4: 5}, "c": {1: 3, 2: 3, 5: 3}})
    test = np.array([0, 1, 1, 0, 1, 0, 0, 0], bool)
    rows = rl.evaluate_lists(rl.UserMean(), data, test, 2, per_user=True).set_index("user")
    catalogue = (0.5 + 0.5 + 3 * 0.75) / 5
    assert rows.loc["a"].tolist() == pytest.approx([0.25, 0.75, catalogue, 2, 1])
    assert rows.loc["b"].tolist() == pytest.approx([0.25, 0.75, catalogue, 1, 1])
    assert rl.evaluate_lists(rl.UserMean(), data, test, 2, threshold=1)["precision"][0] == 0.375


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: rl.evaluate(rl.UBCF(), d, "loo"), "one of kfold, leave_one_out, in_sample"),
        (lambda d: rl.evaluate(rl.UBCF(), d, k=[]), "at least one k"),
        (lambda d: rl.evaluate(rl.UBCF(), d, k=[5, 0]), "k must be"),
        (lambda d: rl.evaluate(rl.Baseline(), d, k=5), "no neighbours"),
        (lambda d: rl.evaluate(rl.UBCF, d), "not its class"),
        (lambda d: rl.evaluate(rl.UBCF(), d.ratings), "must be a Dataset"),
        (lambda d: rl.evaluate(rl.UBCF(), d, users=["U9"]), "U9"),
        (lambda d: rl.evaluate(rl.UBCF(), d, users=[]), "no ratings"),
        (lambda d: rl.evaluate(rl.UBCF(), d, folds=1), "from 2 to 46"),
        (lambda d: rl.evaluate(rl.UBCF(), d, folds=[0, 1]), "46 values"),
        (lambda d: rl.evaluate(rl.UBCF(), d, folds=[0] * 46), "two different"),
        (lambda d: rl.evaluate_split(rl.UBCF(), d, np.arange(46)), "True and False"),
        (lambda d: rl.evaluate_lists(rl.UBCF(), d, d.values > 9), "some to judge"),
        (lambda d: rl.summarise(rl.evaluate(rl.UBCF(), d)), "per_user=True"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(rl.load_toy())
