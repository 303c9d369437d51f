"""The reader's rules, each on files that a guess would misread, and on some that must be read."""

import gzip
import json
import re
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from test_doubts import STARS, long, readings
from test_files import PLAIN, reader, triples, workbook, zipped

import roughlib as rl

pytestmark = pytest.mark.filterwarnings("error")
CELLS = {
    "user": lambda n: f"Person {n % 9}",
    "item": lambda n: f"Thing {n // 9}",
    "stars": lambda n: STARS[n * 7 % 10],
    "words": lambda n: ["like", "dislike", "like", "meh"][n % 4],
    "headline": lambda n: f"Great stuff no {n}",
    "quiz": lambda n: n * 5 % 11,
    "one": lambda n: 1,
    "serial": lambda n: 5000 + n,
    "date": lambda n: f"2020-01-{1 + n % 28:02}",
    "premiere": lambda n: f"19{90 + n // 9}-05-01",
}


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


def made(header):
    """63 rows under a header such as `Who=user,How?=stars`, whose kinds are those of `CELLS`."""
    names, kinds = zip(*(column.split("=") for column in header.split(",")))
    rows = [",".join(str(CELLS[kind](n)) for kind in kinds) for n in range(63)]
    return "\n".join([",".join(names), *rows])


RIGHT = [tuple(CELLS[kind](n) for kind in ("user", "item", "stars")) for n in range(63)]


@pytest.mark.parametrize(
    ("header", "option"),
    [
        ("Reviewer Name=user,Company=item,Title=headline,Rating=stars", 'item="Company"'),
        ("Reviewer=user,Brand=item,Title=headline,Rating=stars", 'item="Brand"'),
        ("user=user,Shop=item,Name=user,Rating=stars", 'item="Shop"'),
        ("user=user,Airline=item,Subject=headline,Rating=stars", 'item="Airline"'),
        ("user=user,Name=item,Title=headline,Rating=stars", 'item="Name"'),
        ("Sommelier=user,Name=headline,Wine=item,Rating=stars", 'user="Sommelier"'),
        ("Name=user,Film=item,Score=one,How many stars?=stars", 'rating="How many stars?"'),
        ("Name=user,Film=item,Score=quiz,How was it?=stars", 'rating="How was it?"'),
        ("user=user,item=item,rating=one,enjoyment=stars", 'rating="enjoyment"'),
        ("user=user,item=item,Rating (critics)=quiz,verdict=stars", 'rating="verdict"'),
        ("user=user,item=item,label=stars", 'rating="label"'),
        ("user=user,item=item,reaction_id=stars", 'rating="reaction_id"'),
    ],
)
def test_a_weak_name_gives_no_role_beside_an_unexplained_column(read, header, option):
    with pytest.raises(rl.Refusal) as refusal:
        read(made(header))
    assert option in str(refusal.value)
    assert triples(read(made(header), **eval(f"dict({option})"))) == RIGHT


@pytest.mark.parametrize(
    "header",
    [
        "Name=user,Title=item,Rating=stars",
        "Name=user,Title=item,Rating=stars,Date=date,Genre=words,Comments=headline,id=serial",
        "Timestamp=date,Name=user,Film=item,Score=stars,Any other comments?=headline,Age=serial",
        "user_id=user,item_id=item,rating=stars,mood=words,basket=serial,quiz=quiz",
        "Reviewer=user,Product Name=item,Title=headline,Rating=stars,Shop=words",
        "user=user,item=item,score=stars,seconds=serial,mood=words",
        "USER=user,CHEESE=item,RATING (1-5)=stars,DATE (UTC)=date",
        "Name (optional)=user,Film (title)=item,Rating (stars)=stars",
    ],
)
def test_spare_columns_need_no_option(read, header):
    assert triples(read(made(header))) == RIGHT


@pytest.mark.parametrize(
    "name", ["type", "event", "feedback", "genre", "status_id", "label", "tag"]
)
@pytest.mark.parametrize("rating", ["", ",value=one", ",rating=one"])
def test_rows_are_not_clicks_while_another_column_could_judge_them(read, name, rating):
    text = made(f"user_id=user,item_id=item,{name}=words{rating}")
    assert readings(read, text)["clicks=True"].clicks


def test_clicks_true_makes_no_click_of_a_count_of_0(read):
    [data] = readings(read, long([1, 0, 1], "user,item,clicks"), clicks=True).values()
    assert (len(data.values), data.clicks) == (2, True)


def test_labels_and_times_leave_rows_clicks(read):
    labels = "id=serial,title=item,user_name=user,session_id=serial,order_id=serial,date=date"
    data = read(made(f"user_id=user,item_id=item,{labels},Remarks=headline"))
    assert (data.clicks, len(data.times)) == (True, 63)


@pytest.mark.parametrize(
    "ratings",
    [
        [0] * 30 + [1, 2, 3, 4, 5] * 14,
        [0] * 9 + [1, 1, 2, 2] + [3, 4, 5] * 6,
        [0] * 12 + [0.5] + [3, 3.5, 4, 4.5, 5] * 30,
        [0] * 40 + [1] * 10,
    ],
    ids=lambda _: "",
)
def test_a_0_far_commoner_than_the_next_value_is_refused(read, ratings):
    skipped, kept = readings(read, long(ratings, "user,item,My Rating")).values()
    assert skipped.values.tolist() == [rating for rating in ratings if rating]
    assert kept.values.tolist() == ratings


@pytest.mark.parametrize("header", ["", "user,item,score", "user,item,value"])
@pytest.mark.parametrize("chance", [0.05, 0.2, 0.5])
def test_a_scale_whose_middle_few_values_reach_is_refused(read, header, chance):
    plays = np.random.default_rng(1).geometric(chance, 217)
    found = readings(read, long(plays, header).lstrip())
    assert found["counts=True"].counts
    assert found[f"scale=(1, {plays.max()})"].graded


@pytest.mark.parametrize("name", ["date (release)", "Date (of birth)", "release date", "date"])
def test_another_date_is_not_the_time_of_the_rating(read, name):
    assert read(made(f"user=user,movie=item,rating=stars,{name}=premiere")).times is None
    both = read(made(f"user=user,movie=item,rating=stars,{name} =premiere,Date (watched)=date"))
    assert both.times is None or "timestamp='Date (watched)'" in str(both)


def test_the_line_names_the_items_at_both_ends_of_a_wide_table(read):
    films = [f"Film {letter}" for letter in "ABCDEFGHIJ"]
    heads = ["Status", "Finished", *films, "How many films a week?"]
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (9, 13)), columns=heads)
    assert str(read(table.to_csv(index_label="Respondent"), wide=True)).endswith(
        "wide=True, user='Respondent', and the items 'Status', 'Finished', 'Film A', 'Film B', "
        "..., 'Film H', 'Film I', 'Film J', 'How many films a week?'"
    )


def test_a_wide_table_of_counts_has_no_zeros(read):
    data = read("user,A,B,C\nann,0,0,70\nbob,2,0,90\n", wide=True, counts=True)
    assert (data.values.tolist(), data.shape) == ([70, 2, 90], (2, 3))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_text_with_zero_bytes_is_refused_until_its_encoding_is_named(read, encoding):
    content = "user,item,rating\n1,Léon€,4\n".encode(encoding)
    with pytest.raises(rl.Refusal, match="encoding="):
        read(content)
    assert triples(read(content, encoding=encoding)) == [(1, "Léon€", 4)]


def test_the_line_names_an_encoding_other_than_utf_8(read):
    titles = "item,title\n10,Брат\n"
    assert "encoding" not in str(read(PLAIN.encode("utf-8-sig"), titles))
    assert str(read(items=titles.encode("cp1251"))).endswith("={'items': 'windows-1252'}")
    with pytest.raises(rl.Refusal, match="not utf-8 text"):
        read(items=titles.encode("cp1251"), encoding="utf-8")


@pytest.mark.parametrize(
    "above",
    [
        "# Exported from the club\n# on a Monday\n",
        "# By Ann, Bob, Cy\n# columns: user, item, rating\n",
        "% user item rating\n%\n#\n",
        "Ratings of the film club\nMade by the secretary\n\n",
        "Report,Film club,\nDate,January,\n,,\n",
    ],
)
@pytest.mark.parametrize("mark", [",", ";", "\t"])
def test_lines_above_a_table_whose_cells_hold_spaces(read, above, mark):
    text = made("User Name=user,Film Title=item,My Rating=stars")
    assert triples(read((above + text).replace(",", mark))) == RIGHT


def test_titles_above_two_columns_whose_cells_hold_spaces(read):
    text = "Our film club\nAll it saw\n" + made("user=user,film=item")
    assert triples(read(text)) == [(user, item, 1) for user, item, _ in RIGHT]


def test_a_full_row_with_a_known_name_is_no_header(read):
    assert read(",A,B,C\nann,4,,5\nguest,1,2,3\n", wide=True).shape == (2, 3)


def test_recbole_tokens(read):
    years = [1990 + n for n in range(9)] + ["unkonwn"]
    rows = [f"{n}\t{year}\t{20 + n}\tDrama, Slice of Life" for n, year in enumerate(years, 10)]
    header = "item_id:token\trelease_year:token\tage:token\tgenre:token_seq"
    kinds = read(items="\n".join([header, *rows])).columns_read["read as"].tolist()
    assert kinds[-3:] == ["category", "number", "list, as 2 flags"]


def squeezed(content):
    """A zip whose method of compression, Deflate64, Python lacks."""
    archive = bytearray(zipped(content))
    archive[8] = archive[archive.index(b"PK\x01\x02") + 10] = 9
    return bytes(archive)


GENRES = json.dumps([{"id": 18, "name": "Drama"}, {"id": 35, "name": "Comedy"}])
SURVEY = 'Name,Q1,Q2\nYour name,How was Up?,How was Heat?\n"{""Id"":1}",x,y\nann,4,5\nbob,3,2\n'


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"ratings": "Customer ID,StockCode,Quantity\n1,A,2\n,B,3\n"}, "empty cell is not an id"),
        ({"ratings": long(["1 - Hated it", "5 - Loved it"])}, "Hated it.*plain number"),
        ({"ratings": long(["1 - Hated it", 2, 3, 4, "5 - Loved it"])}, "plain number"),
        ({"ratings": long(["★★★", "★"])}, "★★★.*plain number"),
        ({"ratings": '{"user": 1, "item": 2}\n{"user": 2, "item": 2}'}, "JSON"),
        ({"ratings": gzip.compress(b'\xef\xbb\xbf{"user": 1}')}, "JSON"),
        ({"ratings": "user,item,rating\nWho,What,Stars given\n1,2,3\n1,3,4\n"}, "further header"),
        ({"ratings": SURVEY, "wide": True}, "further header"),
        ({"ratings": workbook(a=[["user", "A", "A"], ["a", 1, 2]])}, "two columns"),
        ({"ratings": squeezed(PLAIN)}, "cannot be unpacked"),
        ({"ratings": b"7z\xbc\xaf\x27\x1c\0\4"}, "7z"),
        ({"items": pd.DataFrame({"item": [10], "genres": GENRES}).to_csv(index=False)}, "JSON"),
    ],
    ids=lambda _: "",
)
def test_whatever_else_is_odd_gets_one_refusal_with_its_cause_and_a_way_out(read, files, cause):
    with pytest.raises(rl.Refusal, match=cause) as refusal:
        read(**files)
    assert re.search(r"table = pd\.read_\w+\(.*\n +data = rl\.Dataset\(.*table", str(refusal.value))
    assert refusal.value.readings in ([], [{"item_columns": {"genres": "ignore"}}])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "user;item;rating\n007;é;4\n;x;3\n".encode("cp1252")),
        ("a.jsonl", '{"user": "007", "item": "é", "rating": 4}\n'.encode()),
        ("a.xlsx", workbook(Ratings=[["user", "item", "rating"], ["007", "é", 4], [None, "x", 3]])),
    ],
    ids=lambda _: "",
)
def test_the_two_lines_run(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(rl.Refusal) as refusal:
        rl.read_dataset(tmp_path / name)
    load, use = map(str.strip, str(refusal.value).splitlines()[-2:])
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of merged cells
        exec(f"{load}\ntable = table.dropna()\n{use}", scope := {"pd": pd, "rl": rl})
    assert triples(scope["data"]) == [("007", "é", 4)]


def test_a_model_loads_none_of_the_reader():
    code = """
import sys, roughlib as rl
data = rl.load_toy()
rl.UBCF().fit(data.with_user("new", {1: 4})), rl.NRSTU, rl.KernelCF
print([name for name in sys.modules if ".reader" in name and "roughlib" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
