"""Cold-start evaluation knows a model by its public methods, and obeys what it overrides."""

import literal_nrstu as literal
import numpy as np
import pandas as pd
import pytest

import roughlib as rl

DATA = literal.dataset(0, 24, 16)
COUNTS = ["recommended", "rated", "liked", "users served"]


class Predicts:
    """Prefers the higher item id, and notes what it was fitted on."""

    def fit(self, data):
        self.data = data

    def predict(self, pairs):
        self.data.user_rows(pairs["user"]), self.data.item_columns(pairs["item"])
        return pairs["item"].to_numpy(float)


class Recommends:
    def fit(self, data):
        self.best = data.items.index[::-1]

    def recommend(self, user_ids, n):
        lists = [(user, item) for item in self.best[:n] for user in user_ids]
        return pd.DataFrame(lists, columns=["user", "item"])


class RecommendsTables:
    def fit(self, data): ...

    def recommend(self, users, items, n=10):
        lists = [(user, item) for user in users.index for item in items.index[::-1][:n]]
        return pd.DataFrame(lists, columns=["user", "item"])


class Scores:
    def fit(self, data): ...

    def scores(self, users, items):
        return np.tile(items.index, (len(users), 1))


class ScoresAndRecommends(Scores):
    def recommend(self, users, items):
        return RecommendsTables().recommend(users, items, len(items))


class OverridesScores(rl.KernelRanker):
    scores = Scores.scores


class OverridesRecommend(rl.KernelRanker):
    recommend = RecommendsTables.recommend


class OverridesPredict(rl.Baseline):
    def predict(self, pairs):
        return pairs["item"].to_numpy(float)


@pytest.mark.parametrize("new", ["user", "item", "both"])
@pytest.mark.parametrize(
    "kind",
    [
        Predicts,
        Recommends,
        RecommendsTables,
        Scores,
        ScoresAndRecommends,
        OverridesScores,
        OverridesRecommend,
        OverridesPredict,
    ],
)
def test_any_model_is_judged_by_its_own_lists(kind, new):
    folds = rl.cold_start_folds(DATA, new, folds=2)[:1]
    liked, rated = (each.toarray()[:, -3:] for each in (folds[0].liked, folds[0].rated))
    ranked = rl.evaluate_ranking({"mine": kind()}, folds, n=3).query("ranker == 'mine'")
    assert ranked["precision"].tolist() == pytest.approx(liked.mean(axis=1))
    counts = rl.evaluate_rules(kind(), folds, n=3).loc[0, COUNTS]
    assert counts.tolist() == [liked.size, rated.sum(), liked.sum(), 1]


def test_a_pair_that_two_rules_recommend_counts_once():
    class Once(RecommendsTables):
        def recommend(self, users, items):
            return super().recommend(users, items, 3)

    class Twice(Once):
        def recommend(self, users, items):
            return pd.concat([super().recommend(users, items)] * 2)

    folds = rl.cold_start_folds(DATA, folds=2)
    assert rl.evaluate_rules(Twice(), folds).equals(rl.evaluate_rules(Once(), folds))


def test_a_model_that_is_asked_about_ids_knows_the_new_ones_but_not_their_ratings():
    fold = rl.cold_start_folds(DATA, "both", folds=2)[0]
    seen = fold.fit(Predicts()).data
    assert seen.users.equals(DATA.users)
    assert seen.items.equals(DATA.items)
    assert seen.ratings.equals(fold.train.ratings)


def test_a_function_may_give_models_of_both_kinds():
    def rankers(train):
        return {"ids": rl.Baseline().fit(train), "tables": rl.NRSTU().fit(train)}

    folds = rl.cold_start_folds(DATA, folds=2)
    by_name = rl.evaluate_ranking({"ids": rl.Baseline(), "tables": rl.NRSTU()}, folds)
    assert rl.evaluate_ranking(rankers, folds).equals(by_name)


def test_kernel_cf_beats_chance_for_new_users(movielens):
    some = movielens.select(users=range(1, 151), items=range(1, 601))
    result = rl.evaluate_ranking(rl.KernelCF(), rl.cold_start_folds(some, folds=3)[:1])
    precision = result.groupby("ranker")["precision"].mean()
    assert precision["KernelCF"] > 3 * precision["Random"]


def test_items_with_one_score_tie_so_that_ids_cannot_leak():
    result = rl.evaluate_ranking(rl.Baseline(), rl.cold_start_folds(DATA, "item", 2), n=3)
    ours, chance = (rows[["precision", "ndcg"]] for _, rows in result.groupby("ranker"))
    np.testing.assert_allclose(ours, chance)  # every new item has a bias of 0


def test_predictions_on_a_tiny_scale_do_not_tie():
    class Tiny(Predicts):
        def predict(self, pairs):
            return 1e-11 * super().predict(pairs)

    tiny = rl.Dataset(DATA.ratings.assign(rating=1e-10 * DATA.values), DATA.items, DATA.users)
    small, usual = (
        rl.evaluate_ranking({"mine": model}, rl.cold_start_folds(data, folds=2), n=3)
        for model, data in [(Tiny(), tiny), (Predicts(), DATA)]
    )
    assert small.equals(usual)


class EvenByRecommend(rl.NRSTU):
    def recommend(self, *args, **kwargs):
        return super().recommend(*args, **kwargs).query("item % 2 == 0")


class EvenByStrength(rl.NRSTU):
    def strength(self, users, items):
        return np.where(items.index % 2 == 0, super().strength(users, items), -1)


class BestRuleOnly(rl.NRSTU):
    def confidences(self, positive=True, support=0):
        every = super().confidences(positive, support)
        return np.where(every == every.max(), every, -1)


@pytest.mark.parametrize("kind", [EvenByRecommend, EvenByStrength, BestRuleOnly])
def test_what_a_rule_miner_overrides_is_obeyed_at_every_grid_point(kind):
    (fold,) = folds = rl.cold_start_folds(DATA, folds=2)[:1]
    ours, plain = (rl.evaluate_rules(m(1), folds, [0.1], [0.2, 0.9]) for m in (kind, rl.NRSTU))
    models = [kind(1, user_support=0.1, item_support=0.1, confidence=b) for b in (0.2, 0.9)]
    lists = [model.fit(fold.train).recommend(fold.users, fold.items) for model in models]
    assert ours["recommended"].tolist() == [len(each) for each in lists]
    assert ours["rules"].tolist() == [model.rules_["positive"].sum() for model in models]
    assert (
        ours.loc[0, "rules"] < plain.loc[0, "rules"] or len(lists[0]) < plain.loc[0, "recommended"]
    )
    catalogue = rl.evaluate_ranking(models[0], folds, n=16)["catalogue"][0]
    assert catalogue == lists[0]["item"].nunique() / 16


@pytest.mark.parametrize("evaluate", [rl.evaluate_rules, rl.evaluate_ranking])
def test_what_is_missing_or_misshapen_is_named(evaluate):
    def mine(**methods):
        return type("Mine", (), {"fit": lambda self, data: None} | methods)()

    stranger = pd.DataFrame({"user": [999], "item": [0]})
    for model, message in [
        (object(), "no method fit"),
        (mine(), "Mine has no method recommend or predict"),
        (mine(recommend=lambda self, user_ids, n: [1, 2]), "must give a DataFrame"),
        (mine(recommend=lambda self, user_ids, n: stranger), "user 999"),
        (mine(scores=lambda self, users, items: np.zeros(3)), r"not the shape \(3,\)"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            evaluate(model, rl.cold_start_folds(DATA, folds=2))


def test_a_grid_needs_a_model_with_those_settings():
    with pytest.raises(ValueError, match="confidence"):
        rl.evaluate_rules(Predicts(), rl.cold_start_folds(DATA, folds=2), confidences=[0.5])
