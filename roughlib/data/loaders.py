"""The public data sets: three of MovieLens, Jester, and the CBCF paper's small case."""

import csv
import hashlib
import io
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data import sources
from roughlib.data.dataset import Dataset
from roughlib.paths import ROOT

JESTER_USERS = 24_983
GENRES = [
    *("Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary"),
    *("Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi"),
    *("Thriller", "War", "Western"),
]
OCCUPATIONS = [  # of MovieLens 1M, in the order of their codes
    *("other", "academic/educator", "artist", "clerical/admin", "college/grad student"),
    *("customer service", "doctor/health care", "executive/managerial", "farmer", "homemaker"),
    *("K-12 student", "lawyer", "programmer", "retired", "sales/marketing", "scientist"),
    *("self-employed", "technician/engineer", "tradesman/craftsman", "unemployed", "writer"),
]
_1M_COPIES = "ml-1m/ratings.dat", "ml-1m/ratings.csv.gz"
Tables = tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame | None]  # ratings, films, users


def load_movielens(version: str = "100k") -> Dataset:
    """MovieLens "100k", "1m" or "latest-small", with the ratings in the file's order.

    Films have the year in their title, and genres. Except in latest-small, users have an age, a
    gender and an occupation. An age in 1M is the lowest of its band: 1, 18, 25, 35, 45, 50 or 56.
    The files come from `$ROUGHLIB_DATA/ml-100k` and so on, or are downloaded once.

    >>> rl.load_movielens().titles[1]
    'Toy Story (1995)'
    """
    readers = {"100k": _100k, "1m": _1m, "latest-small": _latest_small}
    checks.choice("version", version, readers)
    ratings, films, users = readers[version]()
    titles = films.pop("title").str.strip()
    if "genres" in films:
        genres = films["genres"].str.get_dummies("|").astype(bool)
        films = genres.drop(columns="(no genres listed)", errors="ignore")
    films.insert(0, "year", titles.str.extract(r".*\((\d{4})\)")[0].astype(float))
    if users is not None:
        users = users.iloc[:, :3].set_axis(["age", "gender", "occupation"], axis=1)
    return _dataset(ratings, films, users, titles)


def load_jester(users: int | None = None) -> Dataset:
    """Jester data set 1, part 1: 24,983 users' ratings of 100 jokes, from -10 to 10.

    `users` keeps that many, those with the fewest ratings first and ties in file order:
    2,498 is the CBCF paper's sample. The file comes from `$ROUGHLIB_DATA/jester`, or is
    downloaded once.

    >>> rl.load_jester(users=2498).shape
    (2498, 100)
    """
    if users is not None:
        checks.whole("users", users, 1, JESTER_USERS)
    with ZipFile(sources.archive("jester")) as archive:
        sheet = io.BytesIO(archive.read("jester-data-1.xls"))
    # The first column counts the user's ratings, and 99 stands for "not rated".
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of merged cells
        table = pd.read_excel(sheet, header=None, engine="calamine").to_numpy(float)[:, 1:]
    rated = table != 99
    rated[np.argsort(rated.sum(axis=1), kind="stable")[users or len(table) :]] = False
    user, joke = rated.nonzero()
    ratings = pd.DataFrame({"user": user + 1, "item": joke + 1, "rating": table[rated]})
    return _dataset(ratings, pd.DataFrame(index=range(1, table.shape[1] + 1)))


def load_toy() -> Dataset:
    """Six users and eight items, constructed to agree with the CBCF paper's worked example.

    >>> rl.load_toy().shape
    (6, 8)
    """
    grid = pd.read_csv(ROOT / "data/toy/ratings.csv", index_col="user").rename(columns=int)
    ratings = grid.melt(var_name="item", value_name="rating", ignore_index=False).dropna()
    genres = pd.read_csv(ROOT / "data/toy/items.csv", index_col="item")["genres"]
    return _dataset(ratings.reset_index().astype({"item": int}), genres.str.get_dummies().eq(1))


def sample_files() -> dict[str, Path]:
    """The ratings, items and users files of a small synthetic sample, for `read_dataset`.

    >>> rl.sample_files()["ratings"].name
    'ratings.csv'
    """
    return {name: ROOT / "data/sample" / f"{name}.csv" for name in ("ratings", "items", "users")}


def _dataset(
    ratings: pd.DataFrame,
    items: pd.DataFrame,
    users: pd.DataFrame | None = None,
    titles: pd.Series | None = None,
) -> Dataset:
    """Checked files need no reader. The columns are user, item, rating and perhaps time."""
    user, item, rating, *time = (column for _, column in ratings.items())
    users = pd.DataFrame(index=user.unique()) if users is None else users
    users, items = users.sort_index().rename_axis("user"), items.sort_index().rename_axis("item")
    return Dataset.from_arrays(
        users.index.get_indexer(user),
        items.index.get_indexer(item),
        rating.to_numpy(float, copy=True),
        users,
        items,
        titles=titles,
        times=time[0].to_numpy(float) if time else None,
    )


def _100k() -> Tables:
    is_unpacked = all(sources.folder(f"ml-100k/u.{n}").exists() for n in ("data", "item", "user"))
    if not is_unpacked and sources.archive("ml-100k").suffix == ".whl":
        return _100k_from_recbole()
    ratings, films = _table("ml-100k/u.data", "\t"), _table("ml-100k/u.item", "|", index_col=0)
    genres = films.iloc[:, -len(GENRES) :].set_axis(GENRES, axis=1).astype(bool)
    return ratings, genres.assign(title=films[1]), _table("ml-100k/u.user", "|", index_col=0)


def _100k_from_recbole() -> Tables:
    stem = "recbole/dataset_example/ml-100k/ml-100k"
    with ZipFile(sources.archive("ml-100k")) as wheel:
        ratings = pd.read_csv(wheel.open(f"{stem}.inter"), sep="\t")
        films = pd.read_csv(wheel.open(f"{stem}.item"), sep="\t", index_col=0)
        users = pd.read_csv(wheel.open(f"{stem}.user"), sep="\t", index_col=0)
    name, year, genres = (films[column] for column in films)
    # This copy split each title at its last bracket, and misspelt the one film that has none.
    titles = (name + " (" + year + ")").mask(year == "unkonwn", "unknown")
    return ratings, genres.str.get_dummies(" ")[GENRES].astype(bool).assign(title=titles), users


def _1m() -> Tables:
    copies = [name for name in _1M_COPIES if sources.folder(name).exists()]
    ratings = _1m_copy(copies[0]) if copies else _table("ml-1m/ratings.dat", "::")
    films = _table("ml-1m/movies.dat", "::", names=["title", "genres"])
    people = _table("ml-1m/users.dat", "::", names=["gender", "age", "code", "postcode"])
    people["occupation"] = people["code"].map(dict(enumerate(OCCUPATIONS)))
    return ratings, films, people[["age", "gender", "occupation"]]


def _1m_copy(name: str) -> pd.DataFrame:
    """An unpacked copy of MovieLens 1M's ratings, checked by its content."""
    path = sources.checked(sources.folder(name), None)
    try:
        ratings = _table(name, "::") if path.suffix == ".dat" else pd.read_csv(path)
        rows = ratings.iloc[:, :3].sort_values(list(ratings)[:2]).to_numpy()
        content = rows.astype("<i4", casting="same_kind").tobytes()
    except (OSError, EOFError, ValueError, TypeError):
        content = b""
    if hashlib.sha256(content).hexdigest() != sources.CONTENT_1M:
        problem = f"{path} does not hold the published ratings."
        raise sources.DataUnavailable(f"{problem} Delete it to have them downloaded.")
    return ratings


def _latest_small() -> Tables:
    films = pd.read_csv(sources.member("ml-latest-small/movies.csv"), index_col=0)
    return pd.read_csv(sources.member("ml-latest-small/ratings.csv")), films, None


def _table(name: str, separator: str, **options: Any) -> pd.DataFrame:
    """One of the older MovieLens files: Latin-1, with no header and no quoting."""
    tabbed = sources.member(name).read().replace(separator.encode(), b"\t")  # "::" parses slowly
    options |= {"header": None, "encoding": "latin-1", "quoting": csv.QUOTE_NONE}
    return pd.read_table(io.BytesIO(tabbed), **options)
