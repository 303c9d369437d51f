"""Names decide what a column is. The layouts are those of real exports, with invented contents."""

import shlex

import numpy as np
import pandas as pd
import pytest
from test_doubts import STARS, long, readings
from test_files import reader, triples

import roughlib as rl
from roughlib.data import attributes

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


def filled(header):
    """Three rows under a header such as `who=u,Year=1999`, in which `u`, `i` and `r` vary."""
    names, kinds = zip(*(column.split("=") for column in header.split(",")))
    rows = [{"u": 1, "i": 10, "r": 1}, {"u": 1, "i": 20, "r": 5}, {"u": 2, "i": 10, "r": 3}]
    lines = [",".join(str(row.get(kind, kind)) for kind in kinds) for row in rows]
    return "\n".join([",".join(names), *lines])


@pytest.mark.parametrize(
    "header",
    [
        "student_id=u,course_id=i,rating=r",
        "player_id=u,game=i,score=r",
        "Cust_Id=u,Rating=r,Movie_Id=i",
        "critic=u,title=i,rating=r",
        "Name=u,Film=i,Stars=r",
        "guest=u,hotel=i,Rating out of 5=r,nights=3",
        "taster=u,cheese=i,Score (1-5)=r",
        "Email=u,city=i,rating=r",
        "patient_id=u,doctor_id=i,rating=r",
        "Benutzer=u,Buch=i,Bewertung=r,Datum=31.01.2020",
        "usuario=u,película=i,puntuación=r",
        "用户=u,电影=i,评分=r",
        "user=u,film=i,review=r",
        "user=u,film=i,note=r",
        "order_id=7,user=u,wine=i,rating=r,quantity=2",
        "User-ID=u,ISBN=i,Book-Rating=r",
        "User=u,Const=i,Your Rating=r,Date Rated=2020-01-01,Title=Heat,IMDb Rating=8.3,Year=1995",
        "user=u,Book Id=i,Title=Home,Author=Morrison,ISBN=123,My Rating=r,Average Rating=3.9",
        "User=u,Date=2020-01-01,Name=i,Year=1984,Letterboxd URI=x,Rating=r",
        "overall=r,vote=7,reviewerID=u,asin=i,reviewerName=Ann,unixReviewTime=1300000000",
        "rating=r,title=Great,text=Fine,asin=i,parent_asin=9,user_id=u,helpful_vote=2",
        "Id=1,ProductId=i,UserId=u,ProfileName=Ann,HelpfulnessNumerator=1,Score=r,Time=1303862400",
        "review_id=x,user_id=u,business_id=i,stars=r,useful=2,funny=0,text=Fine,date=2018-07-07",
        "user_id=u,item_id=i,fit=small,weight=137,rating=r,size=14,age=28",
        "userID=u,artistID=i,weight=r",
        "InvoiceNo=536365,StockCode=i,Description=Mug,Quantity=r,UnitPrice=2.5,CustomerID=u",
    ],
)
def test_names_settle_the_columns(read, header):
    assert triples(read(filled(header))) == [(1, 10, 1), (1, 20, 5), (2, 10, 3)]


@pytest.mark.parametrize(
    ("header", "offered"),
    [
        ("=r", ["unnamed 3"]),
        ("comment=r", ["comment"]),
        ("text=r", ["text"]),
        ("time=r", ["time"]),
        ("weight=70,height=r", ["weight", "height"]),
        ("critic_score=3.9,liking=r", ["critic_score", "liking"]),
        ("rating_given=r,quantity=2", ["rating_given", "quantity"]),
        ("fit_rating=r,weight=70", ["fit_rating", "weight"]),
        ("movie_rating=3.9,verdict=r", ["movie_rating", "verdict"]),
        ("taste=r,plays=9", ["taste", "plays"]),
        ("is_recommended=true,hours=r", ["is_recommended", "hours"]),
    ],
)
def test_numbers_that_could_be_the_rating_are_neither_dropped_nor_passed_over(
    read, header, offered
):
    found = readings(read, filled(f"user=u,item=i,{header}"))
    assert list(found) == [*(f'rating="{name}"' for name in offered), "clicks=True"]
    assert [1, 5, 3] in [data.values.tolist() for data in found.values()]


@pytest.mark.parametrize("name", ["index", "type", "rating_id", "num_stars", "score_code"])
def test_a_name_does_not_excuse_numbers_that_look_like_ratings(read, name):
    assert list(readings(read, long(STARS, f"user,item,{name}"))) == [
        f'rating="{name}"',
        "clicks=True",
    ]
    assert read(long(range(200), "user,item,index")).clicks


@pytest.mark.parametrize("names", [("movie_rating", "my_vote"), ("rating_given", "score")])
def test_two_names_for_a_rating_are_refused(read, names):
    found = readings(read, filled("user=u,item=i,{}=3.9,{}=r".format(*names)))
    assert list(found)[:2] == [f'rating="{name}"' for name in names]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Name,Year,Letterboxd URI,Rating\n2020-01-01,Dune,1984,x,3\n",
        "Const,Your Rating,Date Rated,Title\ntt1,8,2020-01-01,Heat\n",
        "Book Id,Title,Author,My Rating,Average Rating\n1,Home,Morrison,4,3.9\n",
        "Film,Cinema,Stars\nHeat,Rex,4\n",
    ],
)
def test_one_persons_export_has_no_user(read, text):
    with pytest.raises(ValueError, match="no column's name says"):
        read(text)


def test_returns_among_quantities_can_be_skipped(read):
    assert readings(read, long([1, 3, -1], "user,item,quantity"))["not_rated=-1"].counts


def test_a_users_name_for_the_id_beats_a_first_column_of_row_numbers(read):
    assert read(users="No,Member,age\n1,2,30\n2,1,40\n").users["age"].to_dict() == {1: 40, 2: 30}


@pytest.mark.parametrize("comment", ["# item user rating", "# Films\n% columns: item user rating"])
@pytest.mark.parametrize("mark", [" ", "\t", ","])
def test_a_comment_that_names_the_columns_is_the_header(read, comment, mark):
    text = f"{comment}\n" + "10 1 4\n20 2 5\n".replace(" ", mark)
    assert triples(read(text)) == [(1, 10, 4), (2, 20, 5)]
    assert triples(read(text, header=False)) == [(10, 1, 4), (20, 2, 5)]


def test_a_comment_that_only_mentions_users_and_items_is_skipped(read):
    assert triples(read("# each movie that a user saw\n1 10 4\n")) == [(1, 10, 4)]


def test_two_kinds_of_people_are_refused_and_two_names_for_one_are_not(read):
    found = readings(read, filled("employee_id=r,customer=u,product=i,rating=4"))
    assert list(found) == ['user="customer"', 'user="employee_id"']
    assert read(filled("customer_id=u,customer_name=Ann,product=i,rating=r")).shape == (2, 2)


def test_a_film_called_driver_is_not_the_user(read):
    rows = ",Driver,Up\nann,4,5\nbob,3,\n"
    rated = [("ann", "Driver", 4), ("ann", "Up", 5), ("bob", "Driver", 3)]
    assert triples(read("Name" + rows, wide=True)) == rated
    assert triples(readings(read, rows, wide=True)['user="unnamed 1"']) == rated


def test_the_statistics_of_a_wide_table_are_neither_items_nor_users(read):
    found = readings(read, "user,A,B,N,Max\nann,4,2,2,4\nbob,,5,1,5\n", wide=True)
    assert found['ignore=["N", "Max"]'].shape == (2, 2)
    data = read("user,A,B\nMin,4,2\nMean,4,2\nMax,4,2\n", wide=True)
    assert data.users.index.tolist() == ["Min"]


@pytest.mark.parametrize("header", ["user,A,B,C\n", ""])
def test_a_wide_file_is_offered_wide_and_a_dataframe_is_not(read, header):
    text = header + "ann,4,,4\nbob,3,5,\n"
    with pytest.raises(rl.Refusal) as refusal:
        read(text)
    assert len(read(text, **refusal.value.readings[0]).values) == 4
    with pytest.raises(rl.Refusal, match="melt") as refusal:
        rl.Dataset(pd.DataFrame({"user": [1, 2], "A": [4, 3], "B": [1, 5]}))
    assert {"wide": True} not in refusal.value.readings


def test_a_user_called_guest_is_no_header(read):
    assert triples(read("guest,10\nann,20\n")) == [("guest", 10, 1), ("ann", 20, 1)]


def test_two_films_of_one_title_are_two_films(read):
    text = "User,Const,Your Rating,Title,Year\na,tt1,8,Heat,1995\na,tt2,4,Heat,1986\n"
    assert triples(read(text)) == [("a", "tt1", 8), ("a", "tt2", 4)]


@pytest.mark.parametrize("margin", ["Grand Total", "Avg", "All", "Row mean", "Gesamtergebnis"])
def test_the_margins_of_a_pivot_table_are_left_out_with_a_note(read, margin):
    table = f"Row Labels,A,B,{margin}\nann,4,2,3\nbob,,5,5\n{margin},4,3.5,3.7\n"
    for text in (table, "Average of rating,Column Labels,,\n" + table):
        data = read(text, wide=True)
        assert triples(data) == [("ann", "A", 4), ("ann", "B", 2), ("bob", "B", 5)]
        assert repr(margin) in data.notes[0]


def test_a_margin_of_any_name_is_known_by_its_cells(read):
    text = "user,A,B,C,Blend\nann,4,2,3,3\nbob,,5,4,4.5\ncy,1,2,2,1.67\n"
    assert next(iter(readings(read, text, wide=True))) == 'ignore=["Blend"]'


@pytest.mark.parametrize("cell", ["0", ""])
def test_a_wide_table_filled_with_zeros_is_refused_even_with_an_empty_cell(read, cell):
    found = readings(read, f"user,A,B,C\nann,4,0,0\nbob,0,{cell},5\n", wide=True)
    assert len(found["not_rated=0"].values) == 2


@pytest.mark.parametrize(
    ("ratings", "marker"),
    [
        ([0] * 9 + [*range(5, 11)], 0),
        ([0] * 17 + [*range(1, 11)], 0),
        ([5, 99], 99),
        ([1, 999], 999),
    ],
)
def test_a_common_marker_is_refused(read, ratings, marker):
    found = readings(read, long(ratings * 10))
    assert marker not in found[f"not_rated={marker}"].values


def test_a_row_per_item_is_turned_round_on_request(read):
    found = readings(read, "movie,ann,bob\nHeat,4,\nUp,2,5\n", wide=True)
    assert triples(found['item="movie"']) == [
        ("ann", "Heat", 4),
        ("ann", "Up", 2),
        ("bob", "Up", 5),
    ]


@pytest.mark.parametrize("text", ["1,1500000000,7", "1500000000,1,7", "1,2020-01-31,7"])
def test_with_no_header_times_are_never_ids(read, text):
    with pytest.raises(ValueError, match="no header"):
        read(text)


@pytest.mark.parametrize("time", ["1500000000", "1500000000123", "2020-01-31"])
def test_with_no_header_user_item_and_time_are_clicks(read, time):
    data = read(f"1,10,{time}\n2,20,{time}\n")
    assert (triples(data), data.clicks, len(data.times)) == ([(1, 10, 1), (2, 20, 1)], True, 2)


@pytest.mark.parametrize("header", ["user,A,B\n", ""])
@pytest.mark.parametrize(("yes", "no"), [("True", "False"), ("yes", "no")])
def test_a_wide_table_of_true_and_false_is_refused(read, header, yes, no):
    with pytest.raises(rl.Refusal, match="plain number"):
        read(f"{header}ann,{yes},{no}\nbob,{no},{no}\ncy,{yes},{yes}\n", wide=True)


@pytest.mark.parametrize(
    ("older", "later"),
    [
        ("31012020", "01022020"),
        ("31122019", "15012020"),
        ("12312019", "01152020"),
        ("20191231", "20200115"),
        ("31012020", "1022020"),
        ("12.2015", "11.2016"),
        ("2015.9", "2015.10"),
        ("2020-01-31 10:00:00 UTC", "2020-01-31 11:00:00 UTC"),
        ("31-Jan-20", "01-Feb-20"),
        ("31/01/2020 10:00", "01/02/2020 09:00"),
        ('"January 31, 2020"', '"February 1, 2020"'),
        ('"12 31, 2019"', '"01 5, 2020"'),
        ("Tue Nov 17 11:37:35 -0800 2009", "Mon Jan 04 09:00:00 -0800 2010"),
    ],
)
@pytest.mark.parametrize(("name", "options"), [("date", {}), ("t", {"timestamp": "t"})])
def test_dates_are_in_order_of_time(read, older, later, name, options):
    data = read(f"user,item,rating,{name}\n1,1,5,{later}\n1,2,2,{older}\n", **options)
    assert data.times[0] > data.times[1]


def test_a_counter_of_six_digits_is_no_date(read):
    data = read("user,item,rating,timestamp\n1,1,5,100001\n1,2,2,123456\n")
    assert data.times.tolist() == [100001, 123456]


def test_unreadable_times_that_were_named_are_refused_with_the_option(read):
    text = "user,item,rating,t\n1,1,5,2020w05d1\n"
    with pytest.raises(ValueError, match="time_format"):
        read(text, timestamp="t")
    assert read(text, timestamp="t", time_format="%Yw%Wd%w").times is not None


@pytest.mark.parametrize("mark", [";", "\t"])
def test_a_point_may_stand_between_thousands(read, mark):
    found = readings(read, "user;item;plays\n1;1;950\n1;2;1.200\n".replace(";", mark))
    assert {offer: data.values[1] for offer, data in found.items()} == {
        'decimal="."': 1.2,
        'decimal=","': 1200,
    }
    with pytest.raises(ValueError, match=r"'1\.200' is ambiguous"):
        read(items="item;price\n10;950\n20;1.200\n".replace(";", mark))


def test_a_column_of_floats_is_a_number():
    ratings = pd.DataFrame({"user": 1, "item": [1, 2], "rating": [4, 5]})
    columns = {"price_humid": [1.5, 2.5], "tiny": [1.0771e-05, 2e-05], "type": [0.0, 1.0]}
    items = rl.Dataset(ratings, pd.DataFrame(columns, [1, 2])).items
    assert attributes.numbers(items).to_dict("list") == columns


@pytest.mark.parametrize(
    "text",
    [
        "0 78 818 452 2384\n1 1587 15142 15143 15144 1285 15145\n",
        "0 78 818 452 2384 7\n1 1587 15142\n",
        "u1\ti1\ti2\ti3\nu2\ti2\ti3\ti4\n",
        "1\t10,20,30\n2\t10,40\n3\t20,50\n",
        "user,items\n1,10 20 30\n2,10\n",
        'user,item_id\n1,"[10, 20]"\n2,"[10, 30]"\n',
        "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 4\n2 2 5\n",
        "1:\n1488844,3,2005-09-06\n822109,5,2005-05-13\n",
    ],
)
def test_other_layouts_are_refused_with_those_that_are_read(read, text):
    with pytest.raises(rl.Refusal, match="Two layouts are read") as refusal:
        read(text)
    assert refusal.value.readings == []


def test_a_refusal_has_options_for_a_shell_that_keep_those_already_given(read):
    with pytest.raises(rl.Refusal) as refusal:
        read("user,item,Ann's $mark,size\n1,1,4,2\n", not_rated=0)
    offer = refusal.value.for_command({"not_rated": 0}).split("Pass ")[1].split("  or  ")[0]
    flag, name, options = shlex.split(offer)
    assert (flag, name) == ("-p", "options")
    assert eval(f"dict({options})") == {"not_rated": 0, "rating": "Ann's $mark"}


@pytest.mark.parametrize(
    ("header", "kind", "rating"),
    [
        ("Name=u,Film=i,Stars=r", "3 ratings from 1 to 5", ", rating='Stars'"),
        ("Name=u,Film=i,plays=r", "3 counts from 1 to 5", ", rating='plays'"),
        ("Name=u,Film=i", "3 clicks", ""),
    ],
)
def test_one_line_says_what_was_read(read, header, kind, rating):
    assert str(read(filled(header))) == (
        f"Dataset: {kind} by 2 users of 2 items (75% dense), "
        f"read with user='Name', item='Film'{rating}"
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_click_dates_from_its_first_time_and_counts_add_up_in_any_order(seed):
    rows = [("a", "x", 40, 1), ("a", "x", 1, 100), ("a", "y", 2, 2), ("b", "x", 3, 4)]
    table = pd.DataFrame([*rows, rows[-1]], columns=["user", "item", "plays", "timestamp"])
    table = table.sample(frac=1, random_state=seed)
    for clicks, values in {False: [41, 2, 6], True: [1, 1, 1]}.items():
        data = rl.Dataset(table, clicks=clicks)
        order = np.argsort(data.times)
        assert (data.times[order].tolist(), data.values[order].tolist()) == ([1, 2, 4], values)
        latest = rl.Dataset(table, clicks=clicks, duplicates="latest")
        assert sorted(latest.times) == [2, 4, 100]
        assert latest.values[latest.times.argmax()] == 1


def test_a_series_is_a_mask_only_if_its_order_is_beyond_doubt():
    table = pd.DataFrame({"user": 1, "item": range(10), "rating": STARS[:10]})
    by_rating = table.sort_values("rating")
    data, data_sorted = rl.Dataset(table), rl.Dataset(by_rating)
    for each, source in [
        (data, table),
        (data_sorted, by_rating),
        (data_sorted, data_sorted.ratings),
    ]:
        assert each.select(source["rating"] > 4).values.tolist() == [5, 5]
    for each, source in [(data, by_rating), (data_sorted, table)]:
        with pytest.raises(ValueError, match="not in the order of the ratings"):
            each.select(source["rating"] > 4)
