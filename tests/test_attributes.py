import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import roughlib as rl
from roughlib.data import attributes


def dataset(asked=None, **columns):
    table = pd.DataFrame(columns)
    ratings = pd.DataFrame({"user": table.index, "item": 1, "rating": 1})
    return rl.Dataset(ratings, users=table, user_columns=asked)


def plain(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "2.5", "", "NA", "?"], "number", [1, 2.5, None, None, None]),
        (["1,5", "1.234,5", "−2"], "number", [1.5, 1234.5, -2]),
        (["1,234.5", "2,000"], "number", [1234.5, 2000]),
        (["90 min", "120 min", None], "number", [90, 120, None]),
        (["4,5", "3.5", "2,5"], "number", [4.5, 3.5, 2.5]),
        (["8 GB", "16 GB"], "number", [8, 16]),
        (["750ml", "330ml"], "number", [750, 330]),
        (["80s", "00s"], "category", ["80s", "00s"]),
        (["4G", "5G"], "category", ["4G", "5G"]),
        (["01", "02", "10"], "category", ["01", "02", "10"]),
        (["$5", "$7.50"], "number", [5, 7.5]),
        (["Yes", "no", None], "flag", [True, False, None]),
        ([0, 1], "flag", [False, True]),
        ([False, False], "flag", [False, False]),
        (["none", "NA", "x", None], "category", ["none", "NA", "x", None]),
        (["nurse", "Nurse", " nurse. "], "category", ["nurse"] * 3),
        (["<18", "25-34", "56+"], "category", ["<18", "25-34", "56+"]),
        (pd.Categorical([3, 5]), "category", ["3", "5"]),
        (["Bath, UK", "Lyon, FR"], "category", ["Bath, UK", "Lyon, FR"]),
        (["01-Jan-1995", "2001-02-03", "3/2/2004", ""], "year", [1995, 2001, 2004, None]),
        (pd.to_datetime(["1995-05-01", None]), "year", [1995, None]),
    ],
)
def test_a_columns_kind_follows_from_its_cells(cells, kind, values):
    data = dataset(x=cells)
    assert data.columns_read["read as"].iloc[-1] == kind
    assert plain(data.users) == {"x": values}


@pytest.mark.parametrize(
    "genres",
    [
        ["Action|Comedy", "comedy", "(no genres listed)"],
        ["Action, Comedy", "Comedy", None],
        ["Action;Comedy", "Comedy", "NA"],
        ["['Action', 'Comedy']", "['Comedy']", "[]"],
        [["Action", "Comedy"], ["Comedy"], []],
    ],
)
def test_a_list_becomes_flags(genres):
    flags = dataset(genres=[*genres, "Comedy"]).users[:3]
    assert plain(flags) == {"Action": [True, False, False], "Comedy": [True, True, False]}
    assert (flags.dtypes == np.dtype(bool)).all()


def test_a_list_entry_never_replaces_a_column():
    users = dataset(age=[5, 6], likes=["age|tea", "tea"], hates=["tea|jam", "jam"]).users
    assert users.columns.tolist() == ["age", "likes: age", "tea", "jam", "hates: tea"]


def test_postcodes_and_near_unique_text_are_not_used_unasked():
    columns = {
        "zip_code": [10001, 10002] * 150,
        "motto": [f"motto {n}" for n in range(300)],
        "friends": [f"a{n}|b{n}" for n in range(300)],
        "empty": None,
        "income": np.arange(300) + 20_000,
    }
    assert dataset(**columns).users.columns.tolist() == ["income"]
    asked = dataset({"Zip code": "category", "income": "ignore"}, **columns)
    assert plain(asked.users[:2]) == {"zip_code": ["10001", "10002"]}
    with pytest.raises(ValueError, match="over 200 different"):
        dataset({"friends": "list"}, **columns)


def test_a_mean_called_note_and_a_count_of_installs_are_not_used_unasked():
    users = dataset(Note=[3.5, 4.1], installs=[900, 50], age=[7, 8]).users
    assert users.columns.tolist() == ["age"]


def test_numbers_that_are_codes_are_categories():
    users = dataset(occupation=[3, 7], teamId=[4, 5], paid=[4, 5]).users
    assert attributes.numbers(users).columns.tolist() == ["paid"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["20", "30", "about 40"], "row 2, column 'age': 'about 40' is not a number"),
        (["20", "30", "60+"], r"row 2, column 'age': '60\+' is not a number"),
        ([20, 30, np.inf], "row 2, column 'age': 'inf' is not a number"),
        (["1,234", "4,5", "3.5"], "'1,234' is ambiguous"),
        (["1,234", "5,678"], "'1,234' is ambiguous"),
    ],
)
def test_a_bad_number_is_refused_with_its_place_and_the_fix(cells, message):
    with pytest.raises(ValueError, match=f"{message}.*user_columns="):
        dataset(age=cells)


def test_an_id_with_no_attribute_row_has_gaps():
    ratings = pd.DataFrame({"user": [1, 2], "item": 1, "rating": 1})
    users = pd.DataFrame({"user": [1], "age": [9], "pro": [True], "job": ["x"], "tags": ["a"]})
    table = rl.Dataset(ratings, users=users).users
    assert plain(table[1:]) == {"age": [None], "pro": [None], "job": [None], "a": [False]}
    assert attributes.flags(table).columns.tolist() == ["pro", "a"]


RAW = {
    "age": ["20", "31"],
    "pro": ["yes", "no"],
    "occupation": [3, 7],
    "joined": ["2001-02-03", "2004-05-06"],
    "likes": ["tea|jam", "jam"],
}


def test_conform_reads_a_raw_table_as_the_dataset_did():
    data = dataset(**RAW)
    raw = pd.DataFrame(RAW).assign(userId=[0, 1], extra="x").rename(columns=str.upper)
    new = attributes.conform(raw.iloc[:, ::-1], data.select(users=[0]).users)
    assert_frame_equal(new, data.users, check_names=False, check_index_type=False)


def test_conform_hands_back_a_table_that_conforms():
    users = dataset(**RAW).users
    part = users[:1]
    assert attributes.conform(part, users) is part
    assert_frame_equal(attributes.conform(users.iloc[:, ::-1], users), users)


def test_conform_takes_gaps_and_unseen_values():
    like = dataset(age=[1, 2], job=["nurse", "cook"], likes=["tea|jam", "jam"]).users
    new = pd.DataFrame({"age": None, "job": ["Nurse", "pilot"], "likes": ["gin|tea", None]})
    assert plain(attributes.conform(new, like)) == {
        "age": [None, None],
        "job": ["nurse", "pilot"],
        "jam": [False, False],
        "tea": [True, False],
    }
    assert attributes.conform(new[["job"]], like[["job"]])["job"].tolist() == ["nurse", "pilot"]


def test_conform_takes_a_list_of_genres_for_ready_made_flags(movielens):
    new = pd.DataFrame({"title": ["New"], "year": [1999], "genres": ["Sci-Fi|War"]}, ["new"])
    film = attributes.flags(attributes.conform(new, movielens.items)).loc["new"]
    assert film[film].index.tolist() == ["Sci-Fi", "War"]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (pd.DataFrame({"age": [1.5]}), "no column 'pro'"),
        (pd.DataFrame({"age": ["old"], "pro": [True]}), "'old' is not a number"),
        (pd.DataFrame({"age": [np.inf], "pro": [True]}), "'inf' is not a number"),
        (pd.DataFrame({"age": [1.5], "pro": ["maybe"]}), "neither yes nor no"),
        (pd.DataFrame({"age": 1.5, "pro": True}, ["a", "a"]), "'a' has more than one row"),
    ],
)
def test_conform_refuses_clearly(new, message):
    with pytest.raises(ValueError, match=message):
        attributes.conform(new, dataset(age=[1.5, 2], pro=[True, False]).users)


def test_entries_may_end_in_digits_and_a_postcode_may_have_a_longer_name():
    users = dataset(owns=["PS4;PC", "PS4", "PC"], home_zipcode=[10001, 94110, 60601]).users
    assert plain(users) == {"PC": [True, False, True], "PS4": [True, True, False]}


def test_a_column_of_python_lists_does_not_trouble_the_search_for_the_id():
    assert dataset(likes=[["a", "b"], ["a"]], more=[{"x": 1}, {}]).users["b"].tolist() == [
        True,
        False,
    ]
