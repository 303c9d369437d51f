import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import roughlib as rl


def table(*rows, columns=("user", "item", "rating")):
    return pd.DataFrame(rows, columns=list(columns))


def timed(*rows):
    return table(*rows, columns=("user", "item", "rating", "timestamp"))


def triples(data):
    return list(data.ratings.itertuples(index=False, name=None))


TWO = table((1, 10, 4), (2, 20, 5))


def test_the_same_rating_twice_is_one_rating():
    data = rl.Dataset(table(("u1", "i1", 4), ("u1", "i1", 4)))
    assert triples(data) == [("u1", "i1", 4)]
    assert data.matrix.sum() == 4
    assert data.notes == ["Repeated ratings merged (earliest): 1."]


def test_two_ratings_of_a_pair_without_timestamps_name_the_pair_and_the_option():
    with pytest.raises(ValueError, match=r"'u1' rated item 'i1' both 4 .* and 5 .*duplicates="):
        rl.Dataset(table(("u1", "i1", 4), ("u1", "i1", 5)))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (9, 10),
        ("9", "10"),
        ("2020-01-02", "2020-02-01 09:00"),
        ("2020-01-01T12:00+05:00", "2020-01-01T10:00Z"),
        ("02/03/2020", "20/03/2020"),
        ("31 Jan 2020", "1 Feb 2020"),
        (pd.Timestamp("2020-01-02"), pd.Timestamp("2020-02-01")),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_two_ratings_of_a_pair_with_timestamps_keep_the_later(earlier, later, order):
    rows = [("u1", "i1", 5, earlier), ("u1", "i1", 4, later)][::order]
    assert triples(rl.Dataset(timed(*rows))) == [("u1", "i1", 4)]


@pytest.mark.parametrize("times", [(1, 1), (1, None), ("01/02/2020", "02/01/2020"), ("a", "b")])
def test_times_that_do_not_settle_a_pair_are_refused(times):
    with pytest.raises(ValueError, match="equal, missing or ambiguous"):
        rl.Dataset(timed((1, 1, 4, times[0]), (1, 1, 5, times[1])))


@given(
    st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1),
    st.sampled_from(["first", "last", "mean", "latest"]),
)
def test_each_rule_for_duplicates_matches_its_literal_definition(rows, rule):
    seen = {}
    for user, item, rating in rows:
        seen.setdefault((user, item), []).append(rating)
    pick = {"mean": np.mean, "last": lambda r: r[-1]}.get(rule, lambda r: r[0])
    data = rl.Dataset(timed(*[(*row, -at) for at, row in enumerate(rows)]), duplicates=rule)
    assert len(data.values) == len(seen)
    assert {(u, i): r for u, i, r in triples(data)} == {p: pick(r) for p, r in seen.items()}


def test_ids_are_kept_apart_and_as_written():
    ids = ["007", "7", "NA", "null"]
    data = rl.Dataset(table(*[(id_, 10**12 + at, 1) for at, id_ in enumerate(ids)]))
    assert data.ratings["user"].tolist() == ids
    assert data.items.index[0] == 10**12
    assert data.matrix.shape == (4, 4)


@pytest.mark.parametrize(
    ("ids", "ordered"),
    [
        ([10, 9], [9, 10]),
        (["10", "9"], ["9", "10"]),
        (["9", "10", "a"], ["10", "9", "a"]),
        (pd.Categorical(["b", "a"], ["z", "b", "a"]), ["a", "b"]),
        ([10**30, 1], [1, 10**30]),
    ],
)
def test_ids_are_in_order_by_value_if_all_are_integers_else_as_text(ids, ordered):
    data = rl.Dataset(pd.DataFrame({"user": ids, "item": 1, "rating": 1}))
    assert data.users.index.tolist() == ordered


@pytest.mark.parametrize("id_", ["7", 999])
def test_an_unknown_id_is_named(id_):
    with pytest.raises(ValueError, match=f"Unknown user {id_!r}"):
        rl.Dataset(table((7, 1, 3))).user_rows([id_])


@pytest.mark.parametrize("bad", [np.nan, np.inf, None, "good", "1_0"])
def test_a_rating_that_is_not_a_finite_number_is_refused_with_its_row(bad):
    with pytest.raises(ValueError, match=r"row 1, column 'rating'.*not a finite number"):
        rl.Dataset(table((1, 1, 4), (2, 1, bad)))


def test_marked_and_empty_ratings_are_skipped_on_request_and_never_clash():
    rows = table((1, 1, -1), (1, 1, 0), (2, 1, None))
    data = rl.Dataset(rows, not_rated=-1)
    assert triples(data) == [(1, 1, 0)]
    assert rows["rating"][0] == -1


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        (table(), {}, "0 ratings"),
        (table((None, 1, 1)), {}, "not an id"),
        (table((1, 1, 1), columns="abc"), {}, 'user="'),
        (TWO, {"rating": "stars"}, "no column 'stars'"),
        (TWO, {"user": "item", "item": "item"}, "two roles"),
        (TWO, {"duplicates": "sum"}, "latest, first, last, mean"),
        (table((1, 1, 1), columns=["user", "item", "item"]), {}, "two columns"),
        (table((1, 1, 1, 1), columns=["user", "item", "score", "stars"]), {}, "'score', 'stars'"),
        (TWO, {"items": pd.DataFrame({"item": ["10"]})}, "such as 10, 20. Column 'item' has '10'"),
        (TWO, {"users": pd.DataFrame({"age": [2, 1], "ref": [1, 2]})}, "which column holds"),
        (TWO, {"users": pd.DataFrame({"user": [1, 1], "age": [5, 6]})}, "already has a row"),
        (TWO, {"user_columns": {"age": "number"}}, "needs a table"),
    ],
)
def test_bad_tables_are_refused(ratings, options, message):
    with pytest.raises(ValueError, match=message):
        rl.Dataset(ratings, **options)


@pytest.mark.parametrize(
    "users",
    [
        pd.DataFrame({"age": [30, 20], "userId": [2, 1]}),
        pd.DataFrame({"age": [30, 20], "id": [2.0, 1.0]}, index=[1, 2]),
        pd.DataFrame({"age": [30, 20]}, index=[2, 1]),
    ],
)
def test_the_id_may_be_a_column_or_the_index(users):
    assert rl.Dataset(TWO, users=users).users.to_dict() == {"age": {1: 20, 2: 30}}


def test_titles_are_labels_and_the_id_stands_in_for_a_missing_one():
    items = pd.DataFrame({"item": [10, 30, 40], "Title": ["Ten", None, "1917"]})
    data = rl.Dataset(TWO, items)
    assert data.titles.to_dict() == {10: "Ten", 20: "20", 30: "30", 40: "1917"}
    assert data.items.columns.empty
    assert data.notes == ["Items with ratings but no attribute row: 1."]


def test_it_says_which_column_became_what_and_prints_names_as_text():
    ratings = table((4, 1, 10, 0), columns=["Stars", "Customer ID", "wine_id", "<script>"])
    data = rl.Dataset(ratings, pd.DataFrame({"wine_id": [10], "name": ["Red"], "year": [2001]}))
    assert data.columns_read["read as"].tolist() == [
        *("rating", "user", "item", "not used", "id", "title", "number")
    ]
    assert "1 clicks by 1 users" in data._repr_html_()
    assert "&lt;script&gt;" in data._repr_html_()


@pytest.mark.parametrize(
    "mask", [[1, 0], [True], True, [[True, False]], pd.Series([True, False], [1, 0])]
)
def test_select_refuses_a_bad_mask(mask):
    with pytest.raises(ValueError, match="mask"):
        rl.Dataset(TWO).select(mask)


def test_a_frame_with_no_header_is_user_item_rating():
    assert triples(rl.Dataset(pd.DataFrame([[1, 2, 3.5]]))) == [(1, 2, 3.5)]


def test_select_keeps_the_catalogue():
    data = rl.Dataset(TWO)
    part = data.select(data.ratings["rating"] > 4)
    assert (triples(part), part.shape) == ([(2, 20, 5)], (2, 2))
    assert data.select(users=[2]).shape == (1, 2)


def test_a_dataset_made_from_a_datasets_tables_is_the_same(movielens):
    again = rl.Dataset(movielens.ratings, movielens.items, movielens.users)
    for name in ("ratings", "items", "users"):
        assert_frame_equal(getattr(again, name), getattr(movielens, name))


def test_the_core_takes_numbered_ratings_as_they_are():
    users, items = pd.DataFrame(index=["b", "a"]), pd.DataFrame({"zip": [1.0, 0.0]}, [7, 9])
    arrays = np.array([0, 1, 1]), np.array([1, 0, 1]), np.array([1.0, 2, 99])
    data = rl.Dataset.from_arrays(*arrays, users, items)
    assert triples(data) == [("b", 9, 1), ("a", 7, 2), ("a", 9, 99)]
    assert data.items is items
    assert data.matrix.sum() == 102
    assert data.replace(values=np.ones(3)).matrix.sum() == 3


def test_a_new_user_gets_the_last_row_and_a_known_one_keeps_theirs():
    users = pd.DataFrame({"age": [30, 40], "job": ["cook", "nurse"], "pro": [True, False]}, [1, 2])
    data = rl.Dataset(TWO, users=users)
    more = data.with_user(0, {10: 5}, {"job": "Nurse"}).with_user(1, {10: 5, 20: 4}, {"age": 3.5})
    assert triples(more) == [(1, 10, 5), (2, 20, 5), (0, 10, 5), (1, 20, 4)]
    assert more.users["job"].to_dict() == {1: "cook", 2: "nurse", 0: "nurse"}
    assert more.users["age"].dropna().to_dict() == {1: 3.5, 2: 40}
    assert more.users["pro"].dtype == "boolean"
    assert (triples(data), data.users["age"].tolist()) == ([(1, 10, 4), (2, 20, 5)], [30, 40])


@pytest.mark.parametrize("user", [1, 2, "new"])
@pytest.mark.parametrize("ratings", [{}, {20: 0, 10: 3}])
def test_the_matrix_with_a_users_new_ratings_is_as_if_built_anew(user, ratings):
    data = rl.Dataset(TWO, scale=(0, 5))
    assert data.matrix.nnz == 2
    more = data.with_user(user, ratings)
    for part in ("data", "indices", "indptr"):
        spliced, built = getattr(more.matrix, part), getattr(more.replace().matrix, part)
        assert (spliced.tolist(), spliced.dtype) == (built.tolist(), built.dtype)


def test_a_new_zero_is_no_click_and_new_counts_have_no_top():
    clicks = rl.Dataset(TWO, clicks=True).with_user("Z", {10: 3, 20: 0})
    assert triples(clicks)[2:] == [("Z", 10, 1)]
    plays = rl.Dataset(TWO.rename(columns={"rating": "plays"}))
    plays = plays.with_user("Y", {10: 50}).with_user("Z", {10: 900}).with_user(1, {10: 1})
    assert plays.values.tolist() == [5, 5, 50, 900]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Z", {10: 6}), "from 4 to 5"),
        (("Z", {10: np.nan}), "must be a number"),
        (("Z", {30: 4}), "Unknown item 30"),
        (("Z", {}, {"age": 3}), "no attribute 'age'"),
        ((None,), "not an id"),
        (("1", {10: 4}), "known id"),
    ],
)
def test_a_bad_new_user_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        rl.Dataset(TWO).with_user(*arguments)
