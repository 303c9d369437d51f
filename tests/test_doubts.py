"""The reader's rule: one reasonable reading is read, and two are refused with an option for each.

The files have the layouts of well-known data sets and exports, with invented contents.
"""

import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from test_files import reader, triples

import roughlib as rl
from roughlib.data import attributes

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


def long(ratings, header="user,item,rating"):
    return header + "".join(f"\n{at % 7},{at},{rating}" for at, rating in enumerate(ratings))


def readings(read, *files, **options):
    """Each option that the refusal offers, and the data that pasting it gives."""
    with pytest.raises(ValueError, match=r"Its first rows, as read|quote|sheet|UTF") as refusal:
        read(*files, **options)
    offers = "  or  ".join(re.findall(r" Pass (.*)", str(refusal.value))).split("  or  ")
    return {offer: read(*files, **options | eval(f"dict({offer})")) for offer in offers}


STARS = [1, 2, 3, 4, 5, 3, 4, 4, 5, 2] * 20
REVIEWS = ['"Best ever, I said', "fine", "dull", 'only 7"', "good"]
REVIEWED = "user\titem\trating\treview" + "".join(
    f"\n{n}\t1\t4\t{r}" for n, r in enumerate(REVIEWS)
)


@pytest.mark.parametrize(
    ("text", "options", "sizes"),
    [
        (REVIEWED, {}, {'quotes={"ratings": "text"}': 5, 'quotes={"ratings": "doubled"}': 2}),
        ('a,"so,4\nb,1,4\n', {}, {'quotes={"ratings": "text"}': 2}),
        (  # Epinions: user, product, category, rating, helpfulness, time
            "1 101 3 5 2 1300000000\n1 102 4 1 3 1300000001\n",
            {},
            {f'user="column 1", item="column 2", rating="column {n}"': 2 for n in (3, 4, 5)}
            | {'user="column 1", item="column 2", clicks=True': 2},
        ),
        ("1,5,101\n1,4,102\n", {}, {"scale=(101, 102)": 2, "counts=True": 2}),
        (  # Steam: user, game, action, hours
            "7,Portal,play,1.5\n7,Doom,play,3\n",
            {},
            {'user="column 1", item="column 2", rating="column 4"': 2}
            | {'user="column 1", item="column 2", clicks=True': 2},
        ),
        (  # an ISBN, or a time?
            "1,1558604898,5\n1,1565924649,5\n2,1558604898,4\n",
            {},
            {'user="column 1", item="column 2", rating="column 3"': 3}
            | {'user="column 1", item="column 2", clicks=True': 3},
        ),
        (
            "user,item,rating,month,day\n1,7,2,1,30\n1,7,5,6,2\n",
            {},
            {f'duplicates="{rule}"': 1 for rule in ("first", "last", "mean")},
        ),
        (
            "Name,A,B,Seen" + "".join(f"\nu{n},{n},{6 - n},{7 + n}" for n in range(1, 6)),
            {"wide": True},
            {'ignore=["Seen"]': 10, "scale=(1, 12)": 15},
        ),
        (
            "brewery_id,review_time,review_overall,review_profilename,beer_name,beer_beerid\n"
            "1,1234817823,1.5,ann,Pale,47\n2,1235915097,3,ann,Stout,48\n",
            {"user": "review_profilename", "rating": "review_overall"},
            {'item="brewery_id"': 2, 'item="beer_beerid"': 2, 'item="beer_name"': 2},
        ),
        (
            "user_id,restaurant_id,dish_id,rating\na,1,10,4\nb,1,11,4\nc,1,10,4\n",
            {},
            {'item="dish_id"': 3, 'item="restaurant_id"': 3},
        ),
        (  # Letterboxd
            "User,Name,Year,Rating\na,Dune,1984,3\nb,Dune,2021,4\n",
            {},
            {'item=["Name", "Year"]': 2, 'item="Name"': 2},
        ),
        (
            "user,title,author,rating\na,Home,Morrison,4\na,Home,Robinson,4\n",
            {},
            {'item=["title", "author"]': 2, 'item="title"': 1},
        ),
        (
            "user,restaurant_id,dish,rating\na,1,soup,4\na,1,pie,4\nb,1,pie,4\n",
            {},
            {'item="dish"': 3, 'item="restaurant_id"': 2},
        ),
        ("user,item,rating,score\na,1,4,80\n", {}, {'rating="rating"': 1, 'rating="score"': 1}),
        ("user,item,taste\na,1,4\n", {}, {'rating="taste"': 1, "clicks=True": 1}),
        ("visitorid,event,itemid\n1,view,5\n1,buy,5\n", {}, {"clicks=True": 1}),
        (
            "Respondent,Age,Film A,Film B\na,27,4,5\nb,51,2,\nc,33,1,3\n",
            {"wide": True},
            {'ignore=["Age"]': 5, "scale=(1, 51)": 8},
        ),
        (
            "Respondent,Height,Film A,Film B\na,171,4,5\nb,165,2,\nc,190,1,3\n",
            {"wide": True},
            {'ignore=["Height"]': 5, "scale=(1, 190)": 8},
        ),
        ("user,x,y\na,0,0\nb,0,3\n", {"wide": True}, {"not_rated=0": 1, "scale=(0, 3)": 4}),
        (long([*STARS, 55]), {}, {"not_rated=55": 200, "scale=(1, 55)": 201, "counts=True": 201}),
        (long([4, 5, 99, 1]), {}, {"not_rated=99": 3, "scale=(1, 99)": 4, "counts=True": 4}),
        (long([8, -1, 10, 7]), {}, {"not_rated=-1": 3, "scale=(-1, 10)": 4}),
        (
            long([1, 2, 3, 4, 5, -7, -8, -9] * 5),
            {},
            {"not_rated=[-9, -8, -7]": 25, "scale=(-9, 5)": 40},
        ),
        (
            long([*STARS, -9, -8, -7, -1]),
            {},
            {"not_rated=[-9, -8, -7, -1]": 200, "scale=(-9, 5)": 204},
        ),
        (long([*STARS, -1, -2]), {}, {"not_rated=[-2, -1]": 200, "scale=(-2, 5)": 202}),
        (long([1, 3, 4, 5] * 3 + [9]), {}, {"not_rated=9": 12, "scale=(1, 9)": 13}),
        (long([*range(50, 100), -1]), {}, {"not_rated=-1": 50, "scale=(-1, 99)": 51}),
        (long([*STARS, 9]), {}, {"not_rated=9": 200, "scale=(1, 9)": 201}),
        (
            long(STARS + [99] * 300),
            {},
            {"not_rated=99": 200, "scale=(1, 99)": 500, "counts=True": 500},
        ),
        (long([-99, *STARS, 98, 99]), {}, {"not_rated=[-99, 98, 99]": 200, "scale=(-99, 99)": 203}),
        (long([*range(1, 11), -1, -1] * 9), {}, {"not_rated=-1": 90, "scale=(-1, 10)": 108}),
        (long([*range(11), -1] * 9), {}, {"not_rated=-1": 99, "scale=(-1, 10)": 108}),
        (long([*np.linspace(-10, 10, 81), 99]), {}, {"not_rated=99": 81, "scale=(-10, 99)": 82}),
        (long([*STARS, 7]), {"scale": (1, 5)}, {"not_rated=7": 200, "scale=(1, 7)": 201}),
        (
            long([*STARS, 0, 99]),
            {"not_rated": 0},
            {"not_rated=[0, 99]": 200, "scale=(1, 99)": 201, "counts=True": 201},
        ),
        (long([4, "x", "skip"]), {}, {'not_rated=["x", "skip"]': 1}),
    ],
    ids=lambda _: "",
)
def test_two_readings_are_refused_and_each_option_works(read, text, options, sizes):
    found = readings(read, text, **options)
    assert {offer: len(data.values) for offer, data in found.items()} == sizes


@pytest.mark.parametrize(
    "ratings",
    [
        [0, *STARS],
        [0.5, *[3, 3.5, 4, 4.5, 5] * 5],
        [1, *[4, 5] * 20],
        [20, *range(80, 101)],
        [0, *range(80, 101)],
        [0, *range(5, 11)] * 20,
        [0, 1, 1] * 20,
        [0, 6],
        [-1, 1] * 10,
        [-2, -1, 1, 2] * 5,
        [-1, 0, 0, 0, 1] * 9,
        [0, 25, 50, 75, 100] * 4,
        np.random.default_rng(0).normal(size=500).round(3).tolist(),
        [1e-10 * rating for rating in STARS],
        [1e40 * rating for rating in STARS],
    ],
    ids=lambda _: "",
)
def test_a_true_scale_is_read_unasked(read, ratings):
    data = read(long(ratings))
    assert (data.values.tolist(), data.counts, data.clicks) == (ratings, False, False)


@pytest.mark.parametrize("unit", [1e-60, 1e200])
def test_ratings_that_cannot_be_computed_with_are_refused(read, unit):
    with pytest.raises(ValueError, match="Rescale"):
        read(long([unit * rating for rating in STARS]))


def test_a_declared_scale_is_the_scale_of_every_part(read):
    data = read(long([3, 4]), scale=(1, 5))
    assert data.scale == data.select(users=[0]).scale == (1, 5)


@pytest.mark.parametrize("scale", [5, "15", (5, 1), (1, None), (1, 2, 3)])
def test_a_bad_scale_is_refused(read, scale):
    with pytest.raises(ValueError, match="scale must be"):
        read(scale=scale)


@pytest.mark.parametrize("markers", [[0, -1], (0, "-1"), {0, -1}, np.array([0, -1])])
def test_every_marker_in_a_list_is_skipped(read, markers):
    assert read(long([0, 4, -1, 5]), not_rated=markers).values.tolist() == [4, 5]
    assert read("user,x,y,z\na,0,4,-1\n", wide=True, not_rated=markers).values.tolist() == [4]


@pytest.mark.parametrize(
    "cells", [["4 stars", "1 star"], ["4/5", "1/5"], ["4.0 out of 5 stars", "1.0 out of 5 stars"]]
)
def test_ratings_with_a_unit_are_read(read, cells):
    assert read(long(cells)).values.tolist() == [4, 1]


@pytest.mark.parametrize(
    "cells", [["4/5", "7/10"], [3, "4 stars"], ["like", "dislike"], ["yes", "maybe"], [1, "★★"]]
)
def test_no_advice_would_discard_ratings(read, cells):
    with pytest.raises(ValueError, match="plain number") as refusal:
        read(long(cells))
    assert "not_rated" not in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "user,item\n1,10\n2,20\n1,10\n",
        "1\t10\n2\t20\n",
        "user_id,item_id,title,timestamp\n1,10,Up,5\n2,20,Heat,6\n",
        "user,item,rating\n1,10,1\n2,20,1\n",
    ],
)
def test_rows_with_no_rating_or_one_value_are_clicks(read, text):
    data = read(text)
    assert triples(data) == [(1, 10, 1), (2, 20, 1)]
    assert data.select(users=[1]).clicks


@pytest.mark.parametrize("seed", range(3))
def test_values_are_counts_only_by_their_name_or_on_request(read, seed):
    plays = np.random.default_rng(seed).zipf(1.8, 400)
    assert readings(read, long(plays))["counts=True"].counts
    data = read(long(plays, "user,item,plays"))
    assert data.counts
    assert data.values.tolist() == plays.tolist()
    assert data.as_clicks().values.tolist() == [1] * 400


def test_ratings_of_yes_and_no_are_1_and_0(read):
    assert read(long(["Yes", "no", ""]), not_rated="").values.tolist() == [1, 0]


def test_columns_that_describe_the_item_are_not_rivals_for_it(read):
    text = "user,wine_id,wine_name,country,rating\na,1,Rioja,ES,4\nb,1,Rioja,ES,5\n"
    assert triples(read(text)) == [("a", 1, 4), ("b", 1, 5)]
    assert triples(read("User,Name,Year,Rating\na,Dune,1984,3\n")) == [("a", "Dune", 3)]


def test_a_loved_and_a_hated_item_are_on_one_scale(read):
    text = "user,A,B" + "".join(f"\n{n},{4 + n % 2},{1 + n % 2}" for n in range(9))
    assert read(text, wide=True).shape == (9, 2)


def test_a_frame_with_no_header_may_have_times():
    data = rl.Dataset(pd.DataFrame(np.array([[1, 10, 4, 881250949], [2, 20, 5, 891717742]])))
    assert (triples(data), data.times[0]) == ([(1, 10, 4), (2, 20, 5)], 881250949)


@pytest.mark.parametrize("item", ["asin", "product_title"])
def test_lists_and_dictionaries_from_json_are_not_used(item):
    ratings = pd.DataFrame({"reviewerID": ["a", "b"], item: "x", "overall": [4, 5]})
    data = rl.Dataset(ratings.assign(style=[None, {"Size": "M"}], image=[["a.jpg"], None]))
    assert triples(data) == [("a", "x", 4), ("b", "x", 5)]


def test_a_few_genres_between_commas_are_a_list(read):
    items = 'item,genre\n10,"Drama, War"\n20,"Drama, Magic"\n'
    assert read(items=items).items.columns.tolist() == ["Drama", "Magic", "War"]


def test_quotes_after_a_backslash(read):
    books = '"ISBN";"Book-Title"\n"000000001X";"The \\"Quiet\\" Pond"\n'
    data = read('"User-ID";"ISBN";"Book-Rating"\n"1";"000000001X";"5"\n', books)
    assert data.titles.tolist() == ['The "Quiet" Pond']


def test_a_review_of_several_lines_is_one_cell(read):
    text = 'user,item,rating,review\n1,10,4,"Well, I came, I saw, I left.\nSo, in all, fine, yes"\n'
    assert triples(read(text)) == [(1, 10, 4)]


@pytest.mark.parametrize(
    ("encoding", "named"),
    [("utf-8", None), ("cp1252", None), ("utf-16", None), ("utf-8-sig", "utf-8-sig")],
)
def test_titles_with_marks_are_as_written(read, encoding, named):
    titles = ["Call of Duty®", "The Sims™ 4", "Portal 2", "DARK SOULS™ III", "Half-Life"]
    text = "user,title,rating" + "".join(f"\n1,{title},4" for title in titles)
    assert read(text.encode(encoding), encoding=named).ratings["item"].tolist() == titles


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_not_a_second_reading(read, state):
    book = openpyxl.Workbook()
    book.active.append([1, 10, 4])
    book.create_sheet("lookup").append([2, 20, 5])
    book["lookup"].sheet_state = state
    book.save(out := io.BytesIO())
    assert triples(read(out.getvalue())) == [(1, 10, 4)]
    assert triples(read(out.getvalue(), sheet="lookup")) == [(2, 20, 5)]


@pytest.mark.parametrize(
    ("header", "older", "later"),
    [
        ("day,time", "2020-01-01,23:00:00", "2021-01-01,08:00:00"),
        ("Time (min),date", "90,2020-01-01", "5,2021-01-01"),
        ("date,release date", "1/31/2020 1:05 PM,2001-01-01", "2/1/2020 9:05 AM,2000-01-01"),
        ("date,note", "31 May 2020,", "1 Jun 2020,"),
        ("date,note", "12/31/99,", "1/15/00,"),
        ("date,note", "43831,", "43900,"),
    ],
)
def test_the_later_rating_wins(read, header, older, later):
    data = read(f"user,item,rating,{header}\n1,1,5,{later}\n1,1,2,{older}\n2,1,3,{older}\n")
    assert data.values.tolist() == [5, 3]
    assert data.times[0] > data.times[1]


@pytest.mark.parametrize(
    ("header", "first", "second", "winners"),
    [
        ("date", "01022020", "02012020", {'time_format="%d%m%Y"': 5, 'time_format="%m%d%Y"': 2}),
        (
            "date",
            "01/02/2020",
            "02/01/2020",
            {'time_format="%d/%m/%Y"': 5, 'time_format="%m/%d/%Y"': 2},
        ),
        (
            "created_at,last_edit",
            "2020-01-01,2022-01-01",
            "2021-01-01,2021-01-01",
            {'timestamp="created_at"': 2, 'timestamp="last_edit"': 5},
        ),
    ],
)
def test_doubtful_times_stop_only_a_file_that_needs_them(read, header, first, second, winners):
    text = f"user,item,rating,{header}\n1,1,5,{first}\n1,ITEM,2,{second}\n"
    data = read(text.replace("ITEM", "2"))
    assert data.times is None
    assert all(offer in data.notes[0] for offer in winners)
    found = {o: d.values[0] for o, d in readings(read, text.replace("ITEM", "1")).items()}
    rules = {'duplicates="first"': 5, 'duplicates="last"': 2, 'duplicates="mean"': 3.5}
    assert found == rules | winners


@pytest.mark.parametrize(
    "cells", [("23:00:00", "08:00:00"), ("2020-01-01", "soon"), (13e8, ""), (13e11, 14e8)]
)
def test_times_of_day_and_unreadable_or_missing_times_are_not_kept(read, cells):
    data = read("user,item,rating,time\n1,1,5,{}\n1,2,2,{}\n".format(*cells))
    assert data.times is None
    assert data.columns_read["read as"].iloc[-1] == "not used" or "No times" in data.notes[0]


def test_recbole_states_the_types(read):
    items = "item_id:token\tgenres:token_seq\tdirector_id:token\tbrand:token\tprice:float\n"
    table = read(items=items + "10\tAction Comedy\t7\t3\t0\n20\tComedy\t9\t4\t1\n").items
    assert attributes.flags(table).columns.tolist() == ["Action", "Comedy"]
    assert attributes.numbers(table).columns.tolist() == ["price:float"]
    assert table["director_id:token"].tolist() == ["7", "9"]


def test_whole_numbers_with_no_header_may_be_codes(read):
    found = readings(read, "1::1::5", None, "1::F::10\n2::M::16\n")
    assert {offer: data.users.iloc[0].tolist() for offer, data in found.items()} == {
        'user_columns={"column 3": "number"}': ["F", 10],
        'user_columns={"column 3": "category"}': ["F", "10"],
        'user_columns={"column 3": "ignore"}': ["F"],
    }


@pytest.mark.parametrize("item", ["item", "book_id"])
def test_two_columns_that_could_be_the_key(read, item):
    books = "book_id,id,title\n3,1,A\n1,2,B\n"
    found = readings(read, f"user,{item},rating\n1,1,4\n1,2,5\n", books)
    assert {data.titles[1] for data in found.values()} == {"A", "B"}


def test_the_key_is_the_named_column_that_holds_the_rated_ids(read):
    assert read(items="id,movie_id,title\n1,10,A\n2,20,B\n").titles.tolist() == ["A", "B"]
    [data] = readings(read, "1,20,4", "rank,ref,title,year\n1,10,A,1999\n2,20,B,2000\n").values()
    assert data.titles[20] == "B"


def test_a_header_stays_one_when_a_cell_repeats_one_of_its_names(read):
    assert triples(read("user,item,rating,type\n1,10,4,type\n")) == [(1, 10, 4)]


def test_a_first_row_of_unknown_words_may_be_a_header(read):
    found = readings(read, "1,b,4", "a,red\nb,white\n")
    assert [len(data.items) for data in found.values()] == [1, 2]
    assert len(read("1,a,4", ",colour,taste\na,red,dry\nb,white,sweet\n").items) == 2
    assert len(read("user,wine,rating\n1,b,4", "wine,colour\nb,white\n").items) == 1


@pytest.mark.parametrize("isbn", ["9.78044E+12", "9,78044E+12", "4.39E+08", 9.78044e17])
def test_an_id_that_was_rounded_is_refused(read, isbn):
    with pytest.raises(ValueError, match=r"line 3, column 'isbn'.*rounded"):
        read(f"user;isbn;rating\n1;000000001X;4\n2;{isbn};5\n")
    with pytest.raises(ValueError, match="rounded"):
        rl.Dataset(pd.DataFrame({"user": [1], "item": [isbn], "rating": [4]}))


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_too_long_a_cell_is_refused_in_any_row(read, separator, quote):
    text = long(STARS * 2, "user,item,rating") + f"\n1,{quote}{'x' * 131_073}{quote},4"
    with pytest.raises(ValueError, match=r"row 402 .* too long a cell .*131072"):
        read(text.replace(",", separator))


def test_zeros_and_ones_are_flags_unless_declared_numbers():
    ratings = pd.DataFrame({"user": 1, "item": [1, 2, 3], "rating": 4})
    items = pd.DataFrame({"a": [0, 1], "b": pd.array([1, None]), "c": [0, 1]}, [1, 2])
    table = rl.Dataset(ratings, items, item_columns={"c": "number"}).items
    assert attributes.flags(table).columns.tolist() == ["a", "b"]


def _grid(**columns):
    """Eight users by six items, with these functions of both as further columns."""
    pairs = [(user, item) for user in range(8) for item in range(6)]
    table = pd.DataFrame(pairs, columns=["customer_id", "film"])
    return table.assign(**{name: [f(*pair) for pair in pairs] for name, f in columns.items()})


@pytest.mark.parametrize(
    ("columns", "doubt"),
    [
        ({"metascore": lambda u, i: 70 + i}, "never differs for one item"),
        ({"weight": lambda u, i: 60 + u}, "never differs for one user"),
        ({"review": lambda u, i: "★" * (1 + (u + i) % 5)}, "whether a rating"),
        ({"driver": lambda u, i: f"d{(u + i) % 3}"}, "is the user"),
    ],
)
def test_a_column_that_belies_its_role_is_refused_with_options_that_work(columns, doubt):
    with pytest.raises(rl.Refusal, match=doubt) as refusal:
        rl.Dataset(_grid(**columns))
    assert rl.Dataset(_grid(**columns), **refusal.value.readings[-1] | {"clicks": True}).clicks


@pytest.mark.parametrize("margin", ["first column", "last row", "both"])
def test_a_wide_tables_means_are_refused_under_any_name(tmp_path, margin):
    long = _grid(rating=lambda u, i: 1 + (u * i + u // 2) % 5)
    wide = long.pivot_table("rating", "customer_id", "film", margins=True, margins_name="Media")
    parts = {"first column": wide.iloc[:-1, ::-1], "last row": wide.iloc[:, :-1], "both": wide}
    parts[margin].round(1).to_csv(tmp_path / "wide.csv")
    with pytest.raises(rl.Refusal, match=r"means or sums|something other"):
        rl.read_dataset(tmp_path / "wide.csv", wide=True)


RATED = pd.DataFrame({"user": [1, 1, 2], "movieId": [1, 2, 3], "rating": [5, 3, 4]})
FILMS = pd.DataFrame({"ref": [1, 2, 3, 4], "title": ["Alien", "Brazil", "Cats", "Dune"]})


def test_numbers_of_rows_are_not_taken_for_ids_that_another_column_holds(read):
    found = readings(read, RATED.to_csv(index=False), FILMS.to_csv())
    assert found['item_columns={"ref": "id"}'].titles[1] == "Alien"
    for films in (FILMS, FILMS[::-1]):
        with pytest.raises(rl.Refusal, match='"ref": "id"'):
            rl.Dataset(RATED, films)


@pytest.mark.parametrize("other", [{"tmdbId": [862, 1, 15602, 31357]}, {"id": [4, 3, 2, 1]}])
def test_an_index_named_as_in_the_ratings_holds_the_ids(other):
    films = FILMS.set_index("ref").rename_axis("movieId").assign(**other)
    assert rl.Dataset(RATED, films).titles[1] == "Alien"


def test_an_id_is_not_doubted_without_cause():
    by_title = RATED.assign(movieId=FILMS["title"][:3])
    twins = FILMS[["title"]].assign(original=["Alien", "Brazil", "Cats", "Duna"])
    assert rl.Dataset(by_title, twins.astype("category")).shape == (2, 4)
    users = pd.DataFrame({"id": [1, 2], "username": ["a", "b"], "age": ["06", "07"]})
    assert rl.Dataset(RATED, users=users.set_index("username")).users["age"].tolist() == [6, 7]
    ranks = pd.DataFrame({"rank": [2, 3, 1]}, index=[1, 2, 3])
    with pytest.raises(rl.Refusal) as refusal:
        rl.Dataset(RATED, ranks)
    assert refusal.value.readings[0] == {"item_columns": {"(index)": "id"}}
    kinds = {"(index)": "id", "rank": "number"}
    assert rl.Dataset(RATED, ranks, item_columns=kinds).items.at[1, "rank"] == 2


def test_a_number_of_a_day_is_a_time_only_on_request():
    dated = RATED.assign(day=[100, 101, 99])
    assert rl.Dataset(dated).times is None
    assert rl.Dataset(dated, timestamp="day").times.argmin() == 2


def test_high_ratings_are_no_markers(read):
    for ratings in ([2, 4, 5, 9, 10, 10] * 2, [1, 3, 9] * 4):
        assert len(read(long(ratings)).values) == 12
    assert read("Name,A,B,C\na,9,3,4\nb,10,7,8\nc,9,5,5\n", wide=True).shape == (3, 3)


def test_column_2_is_a_title_only_if_it_is_text_that_varies(read):
    ratings = RATED.to_csv(index=False)
    assert read(ratings, "1,Action\n2,Drama\n3,Action\n").items.shape == (3, 1)
    assert read(ratings, "1,90 min\n2,95 min\n3,99 min\n").items.shape == (3, 1)
    assert read(ratings, "1,Alien\n2,Brazil\n3,Cats\n").titles[1] == "Alien"
    assert read(ratings, "item,title\n1,Cats | BBC\n2,Dogs | BBC\n").titles[1] == "Cats | BBC"


def test_words_in_a_wide_table_are_neither_ratings_nor_a_header(read):
    survey = read("Name,A,B,Student?\nAnn,5,3,yes\nBob,4,,no\n", wide=True)
    assert (survey.items.index.tolist(), survey.scale) == (["A", "B"], (3, 5))
    assert "Student?" in survey.notes[0]
    assert read("Ann,5,x,3\nBob,4,2,x\n", wide=True, not_rated="x").shape == (2, 3)


@pytest.mark.parametrize(
    "text",
    [
        "user,item,rating,time\n1,7,2,20230202\n2,7,3,20230130\n",
        "1,7,2,20230202\n2,7,3,20230130\n",
        "user;item;rating;date\n1;7;2;45000,5\n2;7;3;45000,25\n",
    ],
)
def test_times_written_as_numbers_are_kept(read, text):
    later, earlier = read(text).times
    assert later > earlier


def test_a_sheet_of_the_very_name_wins_and_an_offer_keeps_the_other_sheets(read):
    def workbook(**sheets):
        with pd.ExcelWriter(out := io.BytesIO()) as writer:
            for name, table in sheets.items():
                table.to_excel(writer, sheet_name=name, index=False)
        return out.getvalue()

    films = FILMS.rename(columns={"ref": "movieId"})
    book = workbook(Scores=films, Ratings=RATED, ITEMS=films)
    assert read(book, book).titles[1] == "Alien"
    book = workbook(Data=RATED, Catalogue=films)
    with pytest.raises(rl.Refusal) as refusal:
        read(book, book, sheet={"ratings": "Data"})
    assert read(book, book, **refusal.value.readings[-1]).titles[1] == "Alien"
