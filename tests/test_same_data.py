"""Every model sees the same data, and none sees the answers."""

import numpy as np
import pandas as pd
import pytest
from literal_cbcf import generated
from sklearn.base import clone
from test_contract import COLD, WARM, lists

import roughlib as rl

COMPUTED = """
average_rating ratings_count avgRating numVotes vote_average vote_count Rating mean_score n_ratings
AVGRATING usersrated bayesaverage review_count average_stars stars popularity Rank members scored_by
ratings_5 work_text_reviews_count rating_std mean count n play_count likes imdb_rating rating:float
Bewertung is_popular No._of_Ratings #ratings total_views user_bias like_ratio click_rate
"""
OTHER = """
age year price page_count num_pages episodes age_rating credit_score mean_income operating_cost
start_year hourly_rate weight runtime height_max aspect_ratio
"""


def outcome(model, data):
    """The model's lists, or its refusal of such data."""
    try:
        return lists(clone(model).fit(data), data).to_csv()
    except ValueError as error:
        return str(error)


@pytest.fixture(scope="module")
def pairs_of_data():
    """Data with counts of 0 or with summaries of the ratings, each beside the same without."""
    data = generated(3, users=20, items=12)
    random = np.random.default_rng(3)
    ratings = data.ratings.assign(timestamp=random.permutation(len(data.values)))
    plays = ratings.drop(columns="rating").assign(plays=random.integers(0, 4, len(ratings)))
    summed = {
        side: ratings.groupby(side).rating.agg(average_rating="mean", ratings_count="size")
        for side in ("user", "item")
    }
    sides = data.items, data.users
    leaking = data.items.join(summed["item"]), data.users.join(summed["user"])
    return [
        (rl.Dataset(plays, *sides), rl.Dataset(plays[plays.plays > 0], *sides)),
        (rl.Dataset(ratings, *leaking), rl.Dataset(ratings, *sides)),
    ]


@pytest.mark.parametrize("model", WARM + COLD, ids=lambda model: type(model).__name__)
def test_no_model_sees_a_count_of_0_or_a_summary_of_the_ratings(model, pairs_of_data):
    outcomes = [[outcome(model, data) for data in pair] for pair in pairs_of_data]
    assert all(given == clean for given, clean in outcomes)
    assert outcomes[1][0].count("\n") > 1


def test_a_count_of_0_is_no_click_by_any_route_and_its_ids_stay_known(tmp_path):
    table = pd.DataFrame({"user": [1, 1, 2, 3], "item": [7, 8, 7, 9], "plays": [2, 0, 5, 0]})
    table.to_csv(tmp_path / "plays.csv", index=False)
    data = rl.Dataset(table)
    ratings = rl.Dataset(table.rename(columns={"plays": "rating"}))
    arrays = ratings.rows, ratings.columns, ratings.values
    for made in [
        data,
        rl.Dataset(ratings.ratings, counts=True),
        rl.read_dataset(tmp_path / "plays.csv"),
        ratings.replace(counts=True),
        rl.Dataset.from_arrays(*arrays, ratings.users, ratings.items, counts=True),
        data.with_user(3, {8: 0}),
    ]:
        assert (made.ratings.to_numpy().tolist(), made.shape) == ([[1, 7, 2], [2, 7, 5]], (3, 3))
    assert ratings.values.tolist() == [2, 0, 5, 0]
    with pytest.raises(rl.Refusal, match="every count is 0"):
        rl.Dataset(table.assign(plays=0))


@pytest.mark.parametrize("side", ["item", "user"])
def test_what_is_computed_from_the_ratings_is_no_attribute_unless_asked_for(side):
    ratings = pd.DataFrame({"user": [1, 2], "item": [1, 2], "rating": [4, 5]})
    table = pd.DataFrame(dict.fromkeys(COMPUTED.split() + OTHER.split(), (3.5, 7)), [1, 2])
    table["rated"] = ["PG-13", "R"]
    data = rl.Dataset(ratings, **{f"{side}s": table})
    assert list(getattr(data, f"{side}s")) == [*OTHER.split(), "rated"]
    asked = rl.Dataset(ratings, **{f"{side}s": table, f"{side}_columns": {"numVotes": "number"}})
    assert "numVotes" in getattr(asked, f"{side}s")
