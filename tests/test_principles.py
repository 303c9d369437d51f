"""What is set is what runs, and every table agrees with itself: for every model and call."""

from functools import partial

import literal_nrstu
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from literal_cbcf import generated
from test_contract import COLD, WARM

import roughlib as rl
from roughlib.evaluation.contract import fresh

SEEDS = st.integers(0, 10**6)
few = settings(max_examples=2)
PLAIN = [m for m in WARM if not isinstance(m, rl.Tuned | rl.BayesianFM)]  # that one is slow
RATING = [m for m in PLAIN if hasattr(m, "predict")]


def every(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)


def uneven(seed):
    """Dated ratings, by users of whom some have fewer than there are folds."""
    data = generated(seed, users=24, items=14)
    return data.replace(times=np.random.default_rng(seed).permutation(len(data.values)) * 1.0)


def setting(model, name):
    for part in name.split("__"):
        model = getattr(model, part)
    return model


def spied(model, **options):
    """A tuned model, and the list to which each of its fitted copies is added."""
    fits = []

    class Spy(rl.Tuned):
        def fit(self, data):
            fits.append(super().fit(data))

    return Spy(model, **options), fits


# What a person sets is what runs


SEARCHED = [rl.UBCF(), rl.CBCF(), rl.HeaviestRaters(), rl.Baseline(), rl.ItemRatings(), rl.SVDpp()]
SEARCHED += [rl.MostPopular(), rl.UserNeighbours(), rl.ItemNeighbours(), rl.RP3beta(), rl.EASE()]
SEARCHED += [rl.Votes(rl.CBCF()), rl.Hybrid(rl.EASE(), rl.Baseline()), rl.NRSTU(), rl.RSTU()]
SEARCHED += [rl.Trending(rl.MostPopular())]


@every(SEARCHED)
@few
@given(SEEDS)
def test_a_setting_that_was_given_stays_through_the_search(model, seed):
    data, rng = uneven(seed), np.random.default_rng(seed)
    for name, values in rl.Tuned(model).grids(data).items():
        others = [value for value in values if value != setting(model, name)]
        value = others[rng.integers(len(others))]
        assert name not in rl.Tuned(fresh(model, **{name: value})).grids(data)
    tuned = rl.Tuned(fresh(model, **{name: value})).fit(data)
    assert setting(tuned.model_, name) == value


def test_the_default_of_a_subclass_stays_too():
    class Third(rl.CBCF):
        def __init__(self):
            super().__init__(reduct=3)

    assert rl.Tuned(Third()).fit(uneven(0)).model_.reduct == 3


def test_what_a_subclass_derives_from_its_own_setting_follows_it():
    class Shrunk(rl.UBCF):
        def __init__(self, shrink=1, **rest):
            super().__init__(significance=2 * shrink, **rest)
            self.shrink = shrink

    chosen = rl.Tuned(Shrunk(k=7), shrink=[5]).fit(uneven(0)).model_
    assert (chosen.significance, chosen.k) == (10, 7)


def test_inner_models_that_are_tried_keep_their_own_settings():
    tuned = rl.Tuned(rl.Votes(rl.UBCF()), also={"model": [rl.UBCF(3), rl.CBCF(7)]}).fit(uneven(0))
    assert tuned.model_.model.k == tuned.best_["model"].k


def test_a_trend_is_searched_even_where_dates_are_coarse():
    data = uneven(0)
    coarse = data.replace(times=np.floor(3 * data.times / len(data.times)))
    assert len(rl.Tuned(rl.Trending(rl.EASE())).fit(coarse).scores_) > 3


def test_an_override_of_the_listed_rules_is_not_ignored():
    class Fewer(rl.NRSTU):
        rules_ = property(lambda self: super().rules_[:5])

    with pytest.raises(TypeError, match="pass reading="):
        Fewer().fit(uneven(0))


def test_the_readmes_variant_is_not_its_rival(movielens):
    tuned, fits = spied(rl.CBCF(reduct=3))
    both = {"CBCF": rl.Tuned(rl.CBCF()), "Mine": tuned}
    table = rl.compare(both, movielens, rl.official_folds(movielens) == 0, n=None)
    assert fits[0].model_.reduct == 3
    assert table.at["Mine", "mae_gap"].mean != 0


def test_also_adds_to_the_books_search_and_tries_all_its_values():
    data = uneven(0)
    usual = rl.Tuned(rl.CBCF()).fit(data)
    more = rl.Tuned(rl.CBCF(), also={"significance": [None, 50, 1, 3]}).fit(data)
    assert more.scores_[: len(usual.scores_)].drop(columns="significance").equals(usual.scores_)
    assert set(more.scores_["significance"].fillna(0)) == {0, 50, 1, 3}
    assert rl.Tuned(rl.CBCF(), also={"k": [60]}).fit(data).model_.k == 60
    assert rl.Tuned(rl.CBCF(), also={"k": [7]}, search_rounds=0).fit(data).model_.k == 7


def heavy(data, rows, least=0):
    return np.tile(np.diff(data.matrix.indptr) >= least, (len(rows), 1))


class Heavy:
    def __init__(self, least=0):
        self.least = least

    def __call__(self, data, rows):
        return heavy(data, rows, self.least)


@pytest.mark.parametrize("rule", [heavy, partial(heavy, least=2), Heavy()])
def test_a_functions_own_parameter_is_tuned_beside_the_books_search(rule):
    data, values = uneven(0), [0, 4, 99]
    tuned = rl.Tuned(rl.UBCF(prune=rule), also={"prune__least": values}).fit(data)
    test = rl.rating_folds(data) == 0
    known = set(data.ratings["user"][test]) & set(data.ratings["user"][~test])
    assert set(tuned.scores_["prune__least"]) == set(values)
    for k, least, mae in tuned.scores_[::4].itertuples(index=False):
        alone = rl.UBCF(k, prune=partial(heavy, least=least))
        assert rl.evaluate_split(alone, data, test, users=known)["mae"][0] == pytest.approx(mae)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"also": {"kk": [1]}}, "kk"),
        ({"also": {"prune__most": [1]}}, "no parameter 'most'"),
        ({"also": {"k__share": [1]}}, "k is 60"),
        ({"also": {"k": 5}}, "list of values"),
        ({"also": ["k"]}, "also must be a dict"),
        ({"also": {"clip": [True]}, "k": [1]}, "a grid turns off"),
        ({"mesure": "mae"}, "mesure"),
    ],
)
def test_a_misnamed_setting_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rl.Tuned(rl.UBCF(prune=heavy), **options).fit(uneven(0))


def test_the_table_names_a_best_value_at_the_edge_of_its_grid(movielens):
    models = {
        "Narrow": rl.Tuned(rl.UBCF(), k=[60, 200]),
        "Wide": rl.Tuned(rl.UBCF(), k=[5, 400, 942]),
    }
    printed = str(rl.compare(models, movielens, rl.official_folds(movielens) == 0, n=None))
    assert "Narrow chose the edge of its grid: k=200." in printed
    assert "Wide chose" not in printed


def test_a_tuned_model_shows_all_that_was_set():
    tuned = rl.Tuned(rl.UserMean(), measure="ndcg", hit=4)
    assert repr(tuned) == "Tuned(UserMean(), measure='ndcg', hit=4)"


class Labelled:
    """A model whose predictions `arrange` labels and puts in some order."""

    def __init__(self, model, arrange):
        self.model, self.arrange = model, arrange

    def fit(self, data):
        self.model.fit(data)

    def predict(self, pairs):
        return self.arrange(pairs.assign(answer=self.model.predict(pairs)))


OBEYED = [
    lambda t: t.sample(frac=1, random_state=0)["answer"],
    lambda t: pd.concat(part["answer"] for _, part in t.groupby("item")),
    lambda t: pd.concat(dict(list(t.groupby("item")["answer"]))),
    lambda t: t.sort_values("item")[["answer"]],
    lambda t: t.set_index("item")["answer"],
    lambda t: t.set_index(["user", "item"])["answer"],
]
REFUSED = [
    lambda t: t.set_index("item")["answer"].sort_index(),
    lambda t: t.set_index(["item", "user"])["answer"].sort_index(),
]
ERROR_CALLS = [
    lambda m, d: rl.evaluate(m, d, folds=2, per_rating=True)["prediction"],
    lambda m, d: rl.evaluate_lists(m, d, rl.rating_folds(d) == 0, 3, per_user=True)["precision"],
    lambda m, d: rl.compare({"": m}, d, 2, n=3).loc["", ["mae", "ndcg"]].astype(float),
    lambda m, d: rl.evaluate_ranking(m, rl.cold_start_folds(d, folds=2)[:1], 3)["ndcg"],
    lambda m, d: rl.Hybrid(rl.MostPopular(), m).fit(d).recommend(d.users.index)["score"],
]


@pytest.mark.parametrize("call", ERROR_CALLS)
@few
@given(SEEDS, st.sampled_from(RATING))
def test_predictions_in_another_order_are_obeyed_or_refused(call, seed, model):
    data = uneven(seed)
    plain = call(Labelled(model, lambda t: t["answer"].to_numpy()), data)
    for arrange in OBEYED:
        np.testing.assert_allclose(call(Labelled(model, arrange), data), plain)
    for arrange in REFUSED:
        with pytest.raises(ValueError, match="another order"):
            call(Labelled(model, arrange), data)


def test_a_table_of_scores_is_read_by_its_labels():
    class Sorted(rl.KernelRanker):
        def scores(self, users, items):
            return pd.DataFrame(super().scores(users, items), users.index, items.index).iloc[
                ::-1, ::-1
            ]

    folds = rl.cold_start_folds(literal_nrstu.dataset(0, 24, 16), folds=2)
    ours, plain = (rl.evaluate_ranking({"": m}, folds, 3) for m in (Sorted(), rl.KernelRanker()))
    assert ours.equals(plain)


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_pairs_that_were_sorted_in_place_are_refused():
    class Sorting(rl.UserMean):
        def predict(self, pairs):
            pairs.sort_values("item", inplace=True)
            return super().predict(pairs)

    with pytest.raises(ValueError, match="sorted its pairs"):
        rl.evaluate(Sorting(), uneven(0))


def test_lists_whose_scores_contradict_their_order_are_refused():
    class ById(rl.Baseline):
        def recommend(self, user_ids, *, n=10):
            return super().recommend(user_ids, n).sort_values(["user", "item"])

    data = uneven(0)
    for folds in (2, rl.cold_start_folds(data, folds=2)):
        with pytest.raises(ValueError, match="rise and fall"):
            rl.compare({"": ById()}, data, folds)


def test_a_strength_of_true_or_false_is_obeyed():
    class Flags(rl.NRSTU):
        def strength(self, users, items):
            return np.tile(items.index % 2 == 0, (len(users), 1))

    fold = rl.cold_start_folds(literal_nrstu.dataset(0, 24, 16), folds=2)[0]
    assert rl.evaluate_rules(Flags(), [fold])["recommended"].item() == 12 * 8


def with_recommend(recommend):
    return type("Mine", (), {"fit": lambda self, data: None, "recommend": recommend})()


@pytest.mark.parametrize(
    "recommend",
    [
        lambda self, users, items, k=None: ...,
        lambda self, users, items, *, top=10: ...,
        lambda self, users, items, **options: ...,
        lambda self, users, films, n=10: ...,
        lambda self, users, films: ...,
        lambda self, users, exclude=True, n=10: ...,
        lambda self, *given: ...,
    ],
)
def test_a_recommend_whose_names_leave_a_doubt_is_refused(recommend):
    data, model = uneven(0), with_recommend(recommend)
    folds = rl.cold_start_folds(data, folds=2)
    for call in (
        lambda: rl.compare({"": model}, data, folds),
        lambda: rl.compare({"": rl.Tuned(model)}, data, folds),
        lambda: rl.evaluate_ranking(model, folds),
        lambda: rl.evaluate_rules(model, folds),
    ):
        with pytest.raises(TypeError, match=r"Name its parameters \(user_ids, n\)"):
            call()


def test_for_known_users_the_length_may_have_any_name_but_no_other_place():
    data = uneven(0)
    popular = rl.MostPopular().fit(data)
    both = {
        "n": with_recommend(lambda self, users, n: popular.recommend(users, n)),
        "k": with_recommend(lambda self, users, k=10: popular.recommend(users, k)),
    }
    assert rl.compare(both, data, 2, n=2).at["k", "ndcg_gap"] == (0, 0, 0)
    with pytest.raises(TypeError, match="Name its parameters"):
        rl.compare({"": with_recommend(lambda self, users, seen=True, n=10: ...)}, data)


def test_sets_with_scores_are_not_taken_for_unranked():
    def recommend(self, users, items):
        return pd.DataFrame({"user": users.index[0], "item": items.index[:2], "score": [2, 1]})

    with pytest.raises(TypeError, match="takes no n"):
        rl.evaluate_ranking(with_recommend(recommend), rl.cold_start_folds(uneven(0), folds=2))


@pytest.mark.parametrize(
    ("names", "shares"),
    [
        ((0, 1, 2), (0.8, 0.1, 0.1)),
        ((1, 2, 3), (0.6, 0.2, 0.2)),
        ((0, 1, 2, 3), (0.7, 0.1, 0.1, 0.1)),
        ((0, 1, 2, 3, 4), (0.8, 0.05, 0.05, 0.05, 0.05)),
        ((-1, 0, 1), (0.34, 0.33, 0.33)),
        (("past", "validation", "test"), (0.34, 0.33, 0.33)),
    ],
)
def test_the_parts_of_one_split_are_refused_as_folds(names, shares):
    data = uneven(0)
    part = np.searchsorted(np.cumsum(shares), data.times / len(data.values))
    with pytest.raises(ValueError, match="as a mask"):
        rl.evaluate(rl.UserMean(), data.replace(times=None), folds=np.array(names)[part])


def test_periods_of_time_are_refused_as_folds_whatever_their_sizes():
    data = uneven(0)
    with pytest.raises(ValueError, match="as a mask"):
        rl.evaluate(rl.UserMean(), data, folds=3 * data.times // len(data.times))


def test_a_few_users_share_of_the_official_folds_is_still_folds(movielens):
    keep = movielens.rows < 20
    table = rl.evaluate(
        rl.UserMean(), movielens.select(keep), folds=rl.official_folds(movielens)[keep]
    )
    assert table["users"].item() == 20


# A gap is the difference of the two scores beside it


def assert_gaps_agree(table):
    gaps = [name for name in table if name.endswith("_gap")]
    assert len(gaps) >= 3
    for name in gaps:
        scores = table[name.removesuffix("_gap")]
        means = [gap.mean for gap in table[name]]
        np.testing.assert_allclose(means, scores - scores[table.against], atol=1e-9)


@few
@given(SEEDS)
def test_every_gap_is_the_difference_of_its_scores(seed):
    data = uneven(seed)
    models = dict(enumerate([*PLAIN, rl.UBCF(2, fallback="skip")]))
    table = rl.compare(models, data, 3, n=3, threshold=5, seed=seed)
    assert_gaps_agree(table)
    assert_gaps_agree(rl.standings(table.rows.query("user > 9"), against=3))
    with pytest.raises(ValueError, match="same folds and users"):
        rl.standings(table.rows.query("user > 9 or model == 0"))


@pytest.mark.parametrize("new", ["user", "item", "both"])
@few
@given(SEEDS)
def test_so_is_every_gap_for_cold_start(new, seed):
    data = literal_nrstu.dataset(seed, 23, 16)
    models = dict(enumerate([*COLD, rl.Baseline(), rl.MostPopular()]))
    folds = rl.cold_start_folds(data, new, 3, seed)
    table = rl.compare(models, data, folds, n=3)
    assert_gaps_agree(table)
    view = rl.evaluate_ranking(models, folds, 3).groupby(["ranker", "fold"], sort=False)
    means = view[["precision", "ndcg", "auc"]].mean().groupby("ranker", sort=False).mean()
    np.testing.assert_allclose(means.drop("Random"), table[list(means)])


@few
@given(SEEDS)
def test_so_is_a_gap_between_two_calls_even_if_one_skips_users(seed):
    data = uneven(seed)
    a, b = (
        rl.evaluate(model, data, seed=seed, per_user=True)
        for model in (rl.UBCF(1, fallback="skip"), rl.Baseline())
    )
    assert a["mae"].isna().any()
    difference = rl.summarise(a)["mae"] - rl.summarise(b)["mae"]
    assert rl.paired(a, b).mean == pytest.approx(difference.item())


def test_intervals_over_uneven_folds_cover_the_true_gap():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        folds = rng.choice([1, 5], 60)  # how many folds each user has ratings in
        user = np.repeat(np.arange(60), folds)
        fold = np.concatenate([rng.permutation(5)[:count] for count in folds])
        gap = rng.normal(size=60)[user] + rng.normal(size=len(user))
        rows = pd.DataFrame({"fold": fold, "user": user, "mae": gap})
        covered.append(rl.paired(rows).sign == 0)
    assert 0.9 <= np.mean(covered) <= 0.98


def test_holm_leaves_out_the_reference_and_what_has_no_gap():
    models = {"A": rl.UserMean(), "B": rl.Baseline(), "Same": rl.UserMean(), "L": rl.MostPopular()}
    gaps = rl.compare(models, uneven(0), 2)["mae_gap"]
    tests = rl.holm(gaps, margin=0.01)
    assert tests.index.tolist() == ["B", "Same", "L"]
    assert tests[:2].equals(rl.holm({name: gaps[name] for name in ("B", "Same")}, margin=0.01))
    assert tests["verdict"][1:].tolist() == ["equal", "unclear"]


@pytest.mark.parametrize(
    "gaps",
    [{"a": 0.1, "b": 0.2, "c": 0.3}, [0.1, 0.2, 0.3], pd.Series([1, 2, 3]), rl.Interval(1, 0, 2)],
)
def test_plain_numbers_are_not_gaps(gaps):
    for call in (rl.holm, rl.plot_gaps):
        with pytest.raises(TypeError, match="Interval for each name"):
            call(gaps)


# Each column shows the model tuned for that column


@every([m for m in SEARCHED if hasattr(m, "predict")])
@settings(max_examples=1)
@given(SEEDS, st.sampled_from([None, "pooled_rmse", "precision"]))
def test_errors_and_lists_each_come_from_their_own_search(model, seed, measure):
    data = uneven(seed)
    test = rl.rating_folds(data, seed=seed) == 0
    for_errors = measure if measure == "pooled_rmse" else "mae"
    for_lists = measure if measure == "precision" else "ndcg"
    models = {name: rl.Tuned(model, measure=name) for name in (None, for_errors, for_lists)}
    table = rl.compare(
        dict(zip(["Both", "Errors", "Lists"], models.values())), data, test, n=3, measure=measure
    )
    errors, lists = ["mae", "pooled_rmse", "coverage"], ["precision", "ndcg", "catalogue"]
    assert table.loc["Both", errors].equals(table.loc["Errors", errors])
    assert table.loc["Both", lists].equals(table.loc["Lists", lists])


def test_the_baselines_lists_are_not_those_of_its_best_error(movielens):
    tuned, fits = spied(rl.Baseline())
    table = rl.compare({"": tuned}, movielens, rl.official_folds(movielens) == 0, threshold=4)
    assert table["ndcg"].item() > 0.2
    assert [fit.measure_ for fit in fits] == ["mae", "ndcg"]
    assert table.rows.loc[0, ["settings", "list_settings"]].tolist() == [f.best_ for f in fits]


def test_a_model_that_is_tuned_twice_over_still_searches_for_its_lists():
    once = rl.Tuned(rl.Baseline())
    table = rl.compare({"Once": once, "Twice": rl.Tuned(once)}, uneven(0), 2, n=3)
    assert table.at["Twice", "ndcg_gap"] == (0, 0, 0)


@pytest.mark.parametrize(("model", "measure"), [(rl.UserMean(), None), (rl.Baseline(), "mae")])
def test_one_fit_serves_where_a_second_search_would_be_the_same(model, measure):
    tuned, fits = spied(model, measure=measure)
    rl.compare({"": tuned}, uneven(0), rl.rating_folds(uneven(0)) == 0)
    assert len(fits) == 1


def test_a_cold_start_model_is_tuned_for_the_labels_that_judge_it():
    data = literal_nrstu.dataset(0, 24, 16)
    fold = rl.cold_start_folds(data, folds=2, labels="training")[0]
    tuned, fits = spied(rl.KernelRanker(), radius=[0.5])
    rl.compare({"": tuned}, data, fold)
    inner = rl.cold_start_folds(fold.train, folds=5, labels="training")[0]
    alone = rl.compare({"": rl.KernelRanker(radius=0.5)}, fold.train, inner)
    assert fits[0].scores_["ndcg"].item() == alone["ndcg"].item()


@pytest.mark.parametrize("around", [rl.Trending, lambda model: rl.Hybrid(model, rl.Baseline())])
def test_a_model_inside_another_is_tuned_for_the_lists_that_are_judged(around):
    tuned, fits = spied(rl.Baseline())
    data = uneven(0)
    rl.compare({"": around(tuned)}, data, rl.rating_folds(data) == 0, n=3, measure="recall")
    assert [fit.measure_ for fit in fits] == ["recall"]


# Every model sees the same data, and none sees the answers


class Spy:
    """Notes what it is fitted on, and what it is asked."""

    def __init__(self, seen):
        self.note = seen.append  # a copy of the model still writes to the same list

    def __deepcopy__(self, memo):
        return self

    def fit(self, data):
        self.note(data.ratings)

    def predict(self, pairs):
        assert list(pairs) == ["user", "item"]
        return np.zeros(len(pairs))


@few
@given(SEEDS)
def test_every_call_gives_a_model_the_training_ratings_and_no_more(seed):
    data, seen = uneven(seed), []
    test, cold = rl.rating_folds(data, seed=seed) == 0, rl.cold_start_folds(data, "both", 2, seed)
    rl.evaluate(Spy(seen), data, folds=test)
    rl.evaluate_split(Spy(seen), data, test)
    rl.evaluate_lists(Spy(seen), data, test)
    rl.compare({"": Spy(seen), "Inside": rl.Hybrid(rl.MostPopular(), Spy(seen))}, data, test)
    assert [each.equals(data.select(~test).ratings) for each in seen] == [True] * 5
    seen.clear()
    rl.compare({"": Spy(seen)}, data, cold[:1])
    rl.evaluate_ranking(Spy(seen), cold[:1])
    rl.evaluate_rules(Spy(seen), cold[:1])
    assert [each.equals(cold[0].train.ratings) for each in seen] == [True] * 3


@every([*PLAIN, rl.Tuned(rl.CBCF()), rl.Tuned(rl.EASE())])
@settings(max_examples=1)
@given(SEEDS)
def test_no_list_or_prediction_moves_with_the_held_out_ratings(model, seed):
    data = uneven(seed)
    test = rl.rating_folds(data, seed=seed) == 0
    flipped = data.replace(values=np.where(test, 6 - data.values, data.values))
    a, b = (rl.compare({"": model}, d, test, threshold=1, per_user=True) for d in (data, flipped))
    assert a[["ndcg", "popularity"]].equals(b[["ndcg", "popularity"]])
    a, b = (rl.compare({"": model}, d, test, per_rating=True) for d in (data, flipped))
    assert a["prediction"].equals(b["prediction"])


def test_a_model_that_spoils_its_data_spoils_nobody_elses():
    class Vandal(Spy):
        def fit(self, data):
            data.values[:] = 1
            data.items["a"] = True

    data = uneven(0)
    alone = rl.compare({"CBCF": rl.CBCF(3)}, data, 2)
    after = rl.compare({"Vandal": Vandal([]), "CBCF": rl.CBCF(3)}, data, 2, against="CBCF")
    assert after.loc["CBCF", ["mae", "ndcg"]].equals(alone.loc["CBCF", ["mae", "ndcg"]])


# Cold start has the same table


def test_a_cold_comparison_prints_and_plots_as_any_other(movielens):
    some = movielens.select(users=range(1, 121), items=range(1, 301))
    rivals = rl.tuned_rivals(some, new="user", search_rounds=0)
    table = rl.compare(rivals, some, rl.cold_start_folds(some, folds=3)[:1])
    assert f"{table.at['Ridge', 'ndcg_gap']}" in str(table)
    assert "nan" not in str(table).lower()
    assert table.plot_gaps().get_xlabel().startswith("nDCG minus that of NRSTU")
    assert rl.holm(table["ndcg_gap"]).at["Most liked", "verdict"] == "higher"


@pytest.mark.parametrize(
    "options",
    [{"threshold": 4}, {"users": [0]}, {"per_rating": True}, {"n": None}, {"measure": "mae"}],
)
def test_what_cold_folds_cannot_obey_is_refused(options):
    data = uneven(0)
    with pytest.raises(ValueError, match=next(iter(options))):
        rl.compare({"": rl.Baseline()}, data, rl.cold_start_folds(data, folds=2), **options)


def test_cold_folds_of_other_data_are_refused():
    with pytest.raises(ValueError, match="other data"):
        rl.compare({"": rl.Baseline()}, uneven(0), rl.cold_start_folds(uneven(1), folds=2))
