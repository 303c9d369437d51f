import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
from conftest import missing
from pandas.testing import assert_frame_equal

import roughlib as rl
from roughlib.data.reader import files

pytestmark = pytest.mark.filterwarnings("error")
PLAIN = "user,item,rating\n1,10,4.5\n2,20,-1\n"
BOTH = [(1, 10, 4.5), (2, 20, -1)]


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


def reader(tmp_path):
    def read(ratings=PLAIN, items=None, users=None, **options):
        for name, content in {"ratings": ratings, "items": items, "users": users}.items():
            if content is not None:
                options[name] = tmp_path / f"{name}.txt"
                options[name].write_bytes(content.encode() if isinstance(content, str) else content)
        return rl.read_dataset(**options)

    return read


def triples(data):
    return list(data.ratings.itertuples(index=False, name=None))


def zipped(content, names=("a/ratings.csv",)):
    with ZipFile(out := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, content)
    return out.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def real(*names):
    paths = [Path(os.environ.get("ROUGHLIB_DATA", "."), name) for name in names]
    if not all(path.exists() for path in paths):
        missing(f"ROUGHLIB_DATA does not hold {', '.join(names)}")
    return paths


@pytest.mark.parametrize("text", ["userId,movieId,rating\n1,10,4.5\n", "1,10,4.5"])
def test_one_rating_with_or_without_a_header(read, text):
    assert triples(read(text)) == [(1, 10, 4.5)]


@pytest.mark.parametrize("text", ["rating,user,item\n4.5,1,10", "User ID;Film;Rating\n1;10;4,5"])
def test_columns_are_read_by_their_names_with_the_decimal_comma(read, text):
    assert triples(read(text)) == [(1, 10, 4.5)]


@pytest.mark.parametrize(
    "text",
    [
        *(PLAIN.replace(",", mark) for mark in ("\t", ";", "|", "::", " ", "   ", ", ")),
        *(PLAIN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n", "\n  \n")),
        *(PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16")),
        *(pack(PLAIN.encode()) for pack in (gzip.compress, bz2.compress, lzma.compress, zipped)),
        "My ratings\nExported:,2024\n\n" + PLAIN,
        "sep=;\n" + PLAIN.replace(",", ";"),
        "# made today\n1\t10\t4.5\n2\t20\t-1\n",
        "# user item rating\n  1 10 4.5 \n\n  2 20 -1\n",
        ",user,item,rating\n0,1,10,4.5\n1,2,20,-1\n",
        '"user","item","rating","review"\n"1","10","4.5","a, ""b""\nc"\n"2","20","-1",""\n',
        "user_id:token\titem_id:token\trating:float\n1\t10\t4.5\n2\t20\t-1\n",
        "user,wine,Rating (1-5)\n1,10,4.5\n2,20,-1\n",
        "user,movie,movieId,rating\n1,A,10,4.5\n2,B,20,-1\n",
        "1.0e+00 1.0e+01 4.5e+00\n2.0e+00 2.0e+01 -1.0e+00\n",
        "1;10;4,5\n2;20;-1\n",
        workbook(
            notes=[["Read me"]],
            data=[[], [None, "user", "item", "rating"], *[(None, *r) for r in BOTH]],
        ),
    ],
    ids=lambda _: "",
)
def test_ordinary_forms_of_one_table(read, text):
    assert triples(read(text)) == BOTH


def test_ids_in_files_are_kept_apart_and_as_written(read):
    data = read("007,1000000000000,1\n7,1,2\nNA,1,3\nnull,1,4\n", users="id,age\n7,30\n007,40\n")
    assert data.ratings["user"].tolist() == ["007", "7", "NA", "null"]
    assert data.users["age"].dropna().to_dict() == {"007": 40, "7": 30}
    assert (data.items.index.tolist(), data.matrix.shape) == ([1, 10**12], (4, 2))


def test_ids_that_all_look_like_numbers_stay_as_written(read):
    data = read("user,item,rating\n007,1.1,1\n7,1.10,2\n", items="item,title\n1.10,Tenth\n")
    assert triples(data) == [("007", "1.1", 1), ("7", "1.10", 2)]
    assert data.titles["1.10"] == "Tenth"


def test_the_row_numbers_of_r_are_not_users(read):
    with pytest.raises(rl.Refusal, match="beyond the last column"):
        read('"user" "item" "rating"\n"1" 1 10 4.5\n"2" 2 20 -1\n')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,2\n1,10,4\n2,10,3\n", "may be a header or a row of data"),
        ("5,3,4,1,2\n4,1,2,3,5\n3,2,5,5,1\n5,1,1,2,3\n", "with wide=True"),
        ('[{"user": 1, "item": 2, "rating": 3}]', "JSON"),
    ],
)
def test_a_doubtful_layout_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_numbered_columns_are_settled_as_the_message_says(read):
    text = "0,1,2\n1,10,4\n"
    assert triples(read(text, header=False)) == [(0, 1, 2), (1, 10, 4)]
    assert triples(read(text, header=True, user="0", item="1", rating="2")) == [(1, 10, 4)]


def test_one_text_id_in_either_file_makes_all_of_them_text(read):
    data = read(items="item,title\n10,Ten\n20,Twenty\nx1,Other\n")
    assert data.titles.to_dict() == {"10": "Ten", "20": "Twenty", "x1": "Other"}
    assert data.notes == ["The item ids are kept as text because of 'x1'."]


def test_a_fourth_column_with_no_header_settles_duplicates(read):
    assert triples(read("1 10 4 881250950\n1 10 5 881250949\n")) == [(1, 10, 4)]


def test_latin_1_titles_are_read_under_any_locale(read, tmp_path):
    data = read("1,1,4", items=b"1|Caf\xe9 Nowhere (1990)|\n")
    assert data.titles[1] == "Café Nowhere (1990)"
    code = (
        "import roughlib as rl; print(ascii(rl.read_dataset('ratings.txt', 'items.txt').titles[1]))"
    )
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env)
    assert printed.strip() == rb"'Caf\xe9 Nowhere (1990)'"


@pytest.mark.parametrize("title", ["Kådisbellan", "Брат", "東京物語", "é", "“😀” ½ №5", "ÀÉÎ§¶"])
def test_utf_8_titles_stay_as_they_are(read, title):
    assert read(items=f"item,title\n10,{title}\n").titles[10] == title


def test_another_encoding_can_be_named(read):
    data = read(items="item,title\n10,Брат\n".encode("cp1251"), encoding={"items": "cp1251"})
    assert data.titles[10] == "Брат"


@pytest.mark.parametrize("title", ["Moon: Part Two (1999)", '"Moon" Two, The', '"Moon', "Moon:"])
def test_double_colons_give_three_fields_and_no_warning(read, title):
    data = read("1::5::4", items=f"5::{title}::Drama\n6::Sun::War|Drama\n")
    assert data.titles.tolist() == [title, "Sun"]
    assert data.items.to_dict("list") == {"Drama": [True, True], "War": [False, True]}


@pytest.mark.parametrize(
    ("items", "users"),
    [
        ("item,title\n10,A\n20,B\n", "user,age,postcode\n1,20,85711\n2,30,94043\n"),
        ("10|A\n20|B\n", "id|Age|ZIP Code\n1|20|85711\n2|30|94043\n"),
    ],
)
def test_titles_and_postcodes_are_not_attributes_unasked(read, items, users):
    data = read(items=items, users=users)
    assert (data.items.shape, data.titles.tolist()) == ((2, 0), ["A", "B"])
    assert data.users.to_numpy().tolist() == [[20], [30]]


def test_a_data_row_is_not_taken_for_a_header(read):
    data = read("a,10,1\nb,10,2\n", users="z,customer\na,customer\nb,member\n")
    assert data.users.index.tolist() == ["a", "b", "z"]


def test_columns_can_be_named_outright(read):
    options = {"user": "c", "item": "b", "rating": "a", "item_columns": {"y": "id", "x": "title"}}
    data = read("a,b,c\n4.5,10,1\n-1,20,2\n", items="x,y\nTen,10\n", **options)
    assert (triples(data), data.titles[10]) == (BOTH, "Ten")
    by_place = read("4.5,10,1\n-1,20,2\n", user="column 3", item="column 2", rating="column 1")
    assert triples(by_place) == BOTH


def test_one_workbook_may_hold_all_the_tables(read):
    book = workbook(Films=[["id", "title"], [10, "Ten"]], Ratings=BOTH, Old=[(3, 30, 1)])
    data = read(book, items=book)
    assert (triples(data), data.titles[10]) == (BOTH, "Ten")
    assert triples(read(book, sheet="Old")) == [(3, 30, 1)]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("user,1,2\n1,0,\n2,4.5,-1\n", {}),
        (",1,2\n1,0,NA\n2,4.5,-1\n", {}),
        ("1;2;user;remarks\n0;x;1;\n4,5;-1;2;fine\n", {"not_rated": "x"}),
        ("1,0.0,99\n2,4.5,-1\n", {"not_rated": 99}),
        ("0,99\n4.5,-1\n", {"not_rated": 99, "user": "row", "header": False}),
        ("taster,1,2\n1,0,\n2,4.5,-1\n", {"header": True}),
    ],
)
def test_a_row_per_user(read, text, options):
    assert triples(read(text, wide=True, **options)) == [(1, 1, 0), (2, 1, 4.5), (2, 2, -1)]


def test_an_item_that_nobody_rated_keeps_its_place_in_a_row_per_user(read):
    assert triples(read("a,,4.5\nb,,2\n", wide=True)) == [("a", 2, 4.5), ("b", 2, 2)]
    assert read("user,x,y\na,,4\n", wide=True).items.index.tolist() == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("user,item,rating\n", {}, "no rows"),
        (PLAIN + "\n3,30,good\n", {}, "line 5, column 'rating': 'good' .* not_rated=.good"),
        ('user,item,rating,note\n1,1,1,"a\nb"\n2,,2,\n', {}, "row 3, column 'item'"),
        ("1,10,\n2,20,3\n3,30,4\n", {}, "line 1"),
        (PLAIN + "1,10,3\n", {}, r"4.5 \(line 2\) and 3 \(line 4\).*duplicates="),
        (PLAIN + "3,30,4,5\n", {}, "line 4.*beyond the last column"),
        (PLAIN + "1,10,4.5\n" * 300 + "3,30,4,5\n", {}, "line 304.*beyond the last column"),
        (PLAIN + "1,10,4.5\n" * 300 + "3,30,4,5,6\n", {}, "too long.*line 304"),
        (PLAIN + '3,"30,4\n4,40,1\n', {}, "row 4 has a stray quote"),
        (PLAIN + "Total,,3.5\n", {}, "line 4, column 'user': 'Total' is a footer"),
        ("a,b,c\n1,2,3\n", {}, "may be a header"),
        ("a,b,c\n1,2,3\n", {"header": True}, "no column's name says that it is the user"),
        ("1 10 4 200\n1 10 5 100\n", {}, "not user, item, rating"),
        ("".join(f"{n},1,{n},4\n" for n in range(5)), {}, "not user, item, rating"),
        ("1,10,4,5\n2,20,3\n", {}, "not user, item, rating"),
        ("user,1,2\n1,99,99\n2,99,3\n", {"wide": True}, "not_rated=99"),
        ("user,x,y\na,good,poor\n", {"wide": True}, "a column holds no rating"),
        ("5,3,\n5,,4\n", {"wide": True, "header": False}, 'user="row"'),
        ("sommelier,1,2\n1,3,\n", {"wide": True}, "header=.*True"),
        (gzip.compress(PLAIN.encode())[:-9], {}, "cannot be unpacked"),
        (zipped(PLAIN, "ab"), {}, "holds 'a', 'b'"),
        (workbook(a=BOTH, b=BOTH), {}, "sheet="),
        (workbook(a=[*BOTH, (3, 30, "x")]), {}, "row 3, column 'column 3'"),
        (bytes(range(256)), {}, "encoding="),
        (PLAIN, {"encoding": "klingon"}, "klingon"),
    ],
    ids=lambda _: "",
)
def test_an_error_names_the_file_the_place_and_the_fix(read, text, options, message):
    with pytest.raises(ValueError, match=rf"ratings\.txt: .*{message}"):
        read(text, **options)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ("item,title,year\n10,Post, The,1999\n", "line 2.*beyond the last column"),
        ("item,year\n10,1999\n20,2000\n30,soon\n", "line 4, column 'year': 'soon'"),
        ("item,year\n10,1999\n10,2000\n", "line 3.*already has a row"),
        ("item,year\n10,1999\nTotal,1999\n", "line 3.*footer"),
        ("item,year\n10,1999\nitem,year\n20,1999\n", "line 3.*repeats the header"),
        ("item,year\n11,1999\n", "which column holds the ratings' ids"),
    ],
)
def test_an_error_in_an_attribute_file_names_that_file(read, items, message):
    with pytest.raises(ValueError, match=rf"items\.txt: .*{message}"):
        read(items=items)


def test_a_misspelt_option_is_refused_with_the_real_ones(read):
    with pytest.raises(ValueError, match=r"separator.*duplicates.*, not 'seperator'"):
        read(seperator=";")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no ratings file at .*nowhere\.csv"):
        rl.read_dataset(tmp_path / "nowhere.csv")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
def test_too_large_a_file_is_refused_however_it_is_packed(read, monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="limit of 1,000 bytes"):
        read(pack(PLAIN.encode() * 100))


def test_too_many_columns_or_cells_are_refused(read):
    with pytest.raises(ValueError, match="limit of 20,000 columns"):
        read("1," * 30_000, wide=True)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(out := io.BytesIO())
    with pytest.raises(ValueError, match=r"limit of .* cells"):
        read(out.getvalue())


def test_movielens_100k_as_files_equals_the_loader(movielens):
    data = rl.read_dataset(*real("ml-100k/u.data", "ml-100k/u.item", "ml-100k/u.user"))
    assert_frame_equal(data.ratings, movielens.ratings)
    assert data.titles.equals(movielens.titles)
    assert (data.users.to_numpy() == movielens.users.to_numpy()).all()
    assert (data.items.iloc[:, -18:].to_numpy() == movielens.items.iloc[:, -18:].to_numpy()).all()


def test_movielens_latest_small():
    data = rl.read_dataset(*real("ml-latest-small/ratings.csv", "ml-latest-small/movies.csv"))
    assert (len(data.values), data.shape, data.scale) == (100_836, (610, 9742), (0.5, 5))
    assert data.titles[11] == "American President, The (1995)"
    assert data.items.shape[1] == 19


def test_movielens_1m():
    names = "ratings.csv.gz", "movies.dat", "users.dat"
    kinds = {"column 3": "number", "column 4": "category"}
    data = rl.read_dataset(*real(*(f"ml-1m/{name}" for name in names)), user_columns=kinds)
    assert (len(data.values), data.users.shape, data.items.shape[1]) == (1_000_209, (6040, 3), 18)
    assert data.titles[73] == "Misérables, Les (1995)"


def test_jesters_sheet_equals_the_loader(jester):
    data = rl.read_dataset(*real("jester/jester_dataset_1_1.zip"), wide=True, not_rated=99)
    assert (len(data.values), data.shape) == (1_810_455, (24_983, 100))
    assert_frame_equal(data.select(users=jester.users.index).ratings, jester.ratings)
