"""The chapter on where the methods stand, against the library's own call."""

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


@pytest.mark.parametrize("study", ["standing-100k", "standing-1m", "standing-others"])
def test_every_rival_was_judged_on_the_same_ratings(study):
    errors, lists = stored(study, "errors"), stored(study, "lists")
    assert set(rl.tuned_rivals(rl.load_toy())) <= {*errors["Method"], *lists["Method"]}
    for table in (errors, lists):
        assert table.notna().all().all()
        assert (table.groupby("Data")["Ratings"].nunique() == 1).all()
