"""The chapter on where the methods stand, against the library's own call."""

import numpy as np
import pytest

import roughlib as rl
from roughlib.book import stored


def test_one_comparison_gives_the_books_numbers(movielens):
    rivals = rl.tuned_rivals(movielens)
    quick = {name: rivals[name] for name in ("Biases alone", "Most liked")}
    found = rl.compare(quick, movielens, rl.official_folds(movielens), threshold=4)
    errors, lists = (stored("standing-100k", t).set_index("Method") for t in ("errors", "lists"))
    assert found["mae"].iloc[0] == pytest.approx(errors.at["Biases alone", "MAE"], abs=1e-5)
    assert found["ndcg"].iloc[1] == pytest.approx(lists.at["Most liked", "nDCG"], abs=1e-5)


@pytest.mark.parametrize("study", ["100k", "1m", "others", "time", "tweets"])
def test_every_rival_was_judged_on_the_same_ratings(study):
    errors, lists = (stored(f"standing-{study}", table) for table in ("errors", "lists"))
    assert set(rl.tuned_rivals(rl.load_toy())) <= {*errors["Method"], *lists["Method"]}
    for table in (errors, lists):
        assert table.notna().all().all()
        assert (table.groupby("Data")["Ratings"].nunique() == 1).all()


def test_the_trend_keeps_what_a_rival_chose_alone(movielens):
    """The chapter saves a search in that way, and must get what the plain call gets."""
    alone = rl.Tuned(rl.MostPopular(), split=rl.time_split)
    later = rl.time_split(movielens).test
    known = movielens.users.index[np.unique(movielens.rows[~later])]
    known = known.intersection(movielens.ratings["user"][later])
    first = rl.compare({"Alone": alone}, movielens, later, users=known, threshold=4)
    chosen = rl.MostPopular(threshold=4, **first.rows["settings"].iloc[0])
    trending = {"Trend": rl.Tuned(rl.Trending(chosen))}
    second = rl.compare(trending, movielens, later, users=known, threshold=4)
    row = stored("standing-time", "trends").set_index("Method").loc["Most liked"]
    assert first["ndcg"].item() == pytest.approx(row["Alone"], abs=1e-5)
    assert second["ndcg"].item() == pytest.approx(row["With the trend"], abs=1e-5)
