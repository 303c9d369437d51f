"""What a chapter hands to a figure that a reader of the site can play with.

    chapter.figure(..., explorer=explorers.covering(data, threshold, l, k))

Each call packs the data for the view of its name in `_ext/explorers/views`, which runs in the page.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from roughlib.data import attributes
from roughlib.data.dataset import Dataset
from roughlib.data.loaders import load_toy
from roughlib.definitions import nrstu
from roughlib.evaluation.intervals import Interval, formatted
from roughlib.nrstu.large import NO_RULE
from roughlib.nrstu.rules import NRSTU

__all__ = ["covering", "granules", "headline", "readings", "rules"]
LENGTH = 10  # of a new user's list
KINDS = 8  # of film, that get a row of their own


def covering(data: Dataset, threshold: float, l: int, k: int) -> str:
    """CBCF on the six users. The page gets every rating, so real ones are refused."""
    if not data.ratings.equals(load_toy().ratings):
        raise ValueError("This explorer publishes every rating, so it takes only rl.load_toy().")
    users, films = data.users.index.tolist(), data.items.index.tolist()
    genres = {name: data.items.index[has].tolist() for name, has in data.items.items()}
    given = data.ratings.set_index(["user", "item"])["rating"]
    start: dict = {"threshold": threshold, "l": l, "k": k}
    start |= {"film": str(given["active"].idxmax()), "hide": False}
    start |= {f"{u} {i}": "" for u in users for i in films}
    start |= {f"{u} {i}": f"{rating:g}" for (u, i), rating in given.items()}
    return _pack("covering", {"users": users, "films": films, "genres": [*genres.items()]}, start)


def granules(
    users: nrstu.Table,
    items: nrstu.Table,
    R: nrstu.Sets,
    Y: set[nrstu.Id],
    radius: float,
    support: float,
    confidence: float,
) -> str:
    """NRSTU on a few invented users, who are known by their "age", and the items that they like."""
    start: dict = {"radius": radius, "support": support, "confidence": confidence}
    start |= {f"Y {item}": item in Y for item in items}
    likes = {user: sorted(R.get(user, ())) for user in users}
    return _pack("granules", {"users": users, "items": items, "R": likes}, start)


def headline(errors: pd.DataFrame, everyone: int) -> str:
    """UBCF and CBCF by protocol and k. With k = `everyone`, all other users are neighbours.

    `errors` has the columns protocol, method, k and mae, and starts with the in-sample protocol.
    The paper's own rows have the protocol "Published". A row without a k is a level line.
    """
    is_published = errors["protocol"] == "Published"
    paper, ours = errors[is_published].set_index("method"), errors[~is_published]
    ks, paper_k = sorted(ours["k"].dropna().unique()), paper["k"].iloc[0]
    protocols = {}
    for protocol, rows in ours.groupby("protocol", sort=False):
        curves = rows.dropna(subset="k").pivot(index="k", columns="method", values="mae")
        protocols[protocol] = {
            "curves": curves.loc[ks, ["UBCF", "CBCF"]].round(6).to_dict("list"),
            "levels": rows[rows["k"].isna()].set_index("method")["mae"].round(6).to_dict(),
        }
    logs = np.log([*ks, paper_k])
    *places, paper_place = [round(_percent(x, logs.min(), logs.max()), 2) for x in logs]
    low, high = errors["mae"].min() - 0.02, errors["mae"].max() + 0.02
    ticks = np.round(MaxNLocator(5, steps=[1, 2, 5]).tick_values(low, high), 6)
    nearest = int(np.argmin(abs(logs[:-1] - logs[-1])))
    data = {
        "protocols": protocols,
        "ks": ["everyone" if k >= everyone else f"{k:g}" for k in ks],
        "places": places,
        "labelled": _spaced(places),
        "range": [round(low, 6), round(high, 6)],
        "ticks": [tick for tick in ticks if low <= tick <= high],
        "published": paper["mae"].to_dict(),
        "published_place": paper_place,
        "published_at": nearest if ks[nearest] == paper_k else None,
    }
    return _pack("headline", data, {"protocol": next(iter(protocols)), "k": nearest})


def _percent(value: float, low: float, high: float) -> float:
    """Where a value lies on an axis, from 0 to 100. One that is off the axis is at its end."""
    return max(0, min(100, 100 * (value - low) / (high - low))) if high > low else 50


def _spaced(places: Sequence[float]) -> list[int]:
    """As many places as have room for a label on a phone, the last among them."""
    chosen = [0]
    for i, place in enumerate(places):
        if place - places[chosen[-1]] > 13 and places[-1] - place > 20:
            chosen.append(i)
    return sorted({*chosen, len(places) - 1})


def readings(
    table: pd.DataFrame,
    marks: Mapping[str, Mapping[str, Any]],
    claims: Mapping[str, tuple[str, str]],
    numbers: Mapping[str, str],
    published: Mapping[str, float | Sequence[float]] | None = None,
) -> str:
    """A table with a row per interpretation, and a column for each choice, number and verdict.

    `marks` names some rows by all their choices, and the page starts at the first. `claims`
    gives, for each claim in words, the columns of the number that it rests on and of whether it
    holds. `numbers` gives the columns to show, of numbers or intervals, and their formats.
    """
    start = next(iter(marks.values()))
    options = {choice: list(table[choice].astype(str).unique()) for choice in start}
    means = {name: table[name].map(_mean) for name in numbers}
    stars = {name: np.atleast_1d((published or {}).get(name, [])) for name in numbers}
    ends = {name: _ends(means[name], stars[name]) for name in numbers}

    def place(name: str, value: float) -> float | None:
        return round(_percent(value, *ends[name]), 1) if np.isfinite(value) else None

    def result(row: Mapping[str, Any]) -> dict[str, list]:
        return {
            "verdicts": [_verdict(row[number], row[holds]) for number, holds in claims.values()],
            "words": [_words(row[name], spec) for name, spec in numbers.items()],
            "places": [place(name, _mean(row[name])) for name in numbers],
        }

    def axis(name: str) -> dict[str, Any]:
        low, high = (_words(end, numbers[name]) for end in ends[name])
        return {
            "name": name,
            "ends": [
                f"{low} or less" if means[name].min() < ends[name][0] else low,
                f"{high} or more" if means[name].max() > ends[name][1] else high,
            ],
            "others": sorted(
                {round(at) for x in means[name] if (at := place(name, x)) is not None}
            ),
            "stars": [place(name, star) for star in stars[name]],
            "published": " to ".join(_words(star, numbers[name]) for star in stars[name]),
        }

    data = {
        "choices": [*options.items()],
        "marks": [(name, _as_text(chosen)) for name, chosen in marks.items()],
        "claims": list(claims),
        "axes": [axis(name) for name in numbers],
        "results": {
            ",".join(str(options[c].index(str(row[c]))) for c in options): result(row)
            for row in table.to_dict("records")
        },
        "not_run": result(dict.fromkeys(table, np.nan)),
    }
    return _pack("readings", data, _as_text(start), folds_still=False)


def _ends(values: pd.Series, stars: np.ndarray) -> tuple[float, float]:
    """The ends of an axis. Far outliers are left off it, or the rest would be one blot."""
    values = values[np.isfinite(values)]
    first, third = values.quantile([0.25, 0.75])
    usual = values[values.between(first - 3 * (third - first), third + 3 * (third - first))]
    shown = [*(usual if third > first else values), *stars]
    return min(shown, default=0), max(shown, default=0)


def _mean(value: Interval | float) -> float:
    return value.mean if isinstance(value, Interval) else value


def _verdict(number: Interval | float, holds: bool) -> str:
    return "no result" if np.isnan(_mean(number)) else "holds" if holds else "fails"


def _words(value: Interval | float, spec: str) -> str:
    return "no result" if np.isnan(_mean(value)) else formatted(value, spec)


def _as_text(chosen: Mapping[str, Any]) -> dict[str, str]:
    return {choice: str(option) for choice, option in chosen.items()}


def rules(model: NRSTU, user: Mapping[str, Any]) -> str:
    """The rules that fire for a new user of any age, gender and occupation, starting at `user`.

    The page gets counts over whole granules, and nobody's ratings.
    """
    if model.subsets:
        raise ValueError("This explorer shows rules over all attributes: fit with subsets=False.")
    users, mined = model.data_.users, _Rules(model)
    known = [*users["age"], user["age"]]
    ages = list(range(int(min(known)), int(max(known)) + 1))
    genders, occupations = sorted(set(users["gender"])), sorted(set(users["occupation"]))
    everyone = pd.DataFrame(
        product(genders, occupations, ages), columns=["gender", "occupation", "age"]
    )
    near = mined.centres_near(everyone)
    # Users for whom the same rules fire share one case.
    patterns, case_of = np.unique(near, axis=0, return_inverse=True)
    cases = [mined.case(pattern) for pattern in patterns]
    by_gender = case_of.reshape(len(genders), len(occupations), len(ages)).tolist()
    used = sorted({rule for case in cases for rule, _ in case["top"]})
    listed = {film for case in cases for _, films in case["top"] for film in films}
    reasons = {}
    for rule, sentence in zip(used, model.sentences(mined.table.iloc[used])):
        # A rule also reaches ages that none of its granule's members has.
        reach = everyone["age"][near[:, mined.x[rule]]]
        reasons[rule] = f"{sentence} The rule reaches newcomers of {reach.min()} to {reach.max()}."
    data = {
        "count": len(mined.table),
        "ages": ages,
        "case_of": {g: dict(zip(occupations, each)) for g, each in zip(genders, by_gender)},
        "cases": cases,
        "reasons": reasons,
        "titles": {film: str(model.data_.titles.iloc[film]) for film in sorted(listed)},
    }
    return _pack("rules", data, dict(user))


class _Rules:
    """A model's positive rules, the most confident first, and what each of them gives."""

    def __init__(self, model: NRSTU) -> None:
        self.model = model
        items = model.data_.items
        ratings = np.bincount(model.data_.columns, minlength=len(items))
        self.most_rated = np.argsort(-ratings, kind="stable")
        self.table = model.rules_.query("positive").reset_index(drop=True)
        # Rule r is n(x) => n(y), for the centres numbered x[r] and y[r].
        self.x, self.centres = pd.factorize(self.table["user"])
        self.y, films = pd.factorize(self.table["item"])
        self.members = np.zeros((len(films), len(items)), bool)
        for inside, film in zip(self.members, films):
            inside[model.data_.item_columns(model.item_granules_.members(film))] = True
        genres = attributes.flags(items).loc[films]
        kinds = [" + ".join(genres.columns[has]) or "No genre" for has in genres.to_numpy(bool)]
        self.table["kind"] = np.array(kinds, object)[self.y]

    def centres_near(self, new: pd.DataFrame) -> np.ndarray:
        """For each new user, which of the rules' centres they are within the radius of."""
        granules = self.model.user_granules_
        points, rows = granules.locate(attributes.conform(new, granules.table))
        centres = granules.centre_of[granules.table.index.get_indexer(self.centres)]
        return granules.near(points, granules.centres[centres])[rows]

    def case(self, near: np.ndarray) -> dict[str, Any]:
        """The rules of those centres by kind of film, and the top films under their best rules."""
        fired = self.table[near[self.x]]
        strength, reason = np.full(len(self.most_rated), NO_RULE), np.zeros_like(self.most_rated)
        for rule, confidence in fired.drop_duplicates("item")["confidence"][::-1].items():
            inside = self.members[self.y[rule]]
            strength[inside], reason[inside] = confidence, rule
        given = self.most_rated[strength[self.most_rated] != NO_RULE]
        top = given[np.argsort(-strength[given], kind="stable")[:LENGTH]].tolist()
        kind = fired["kind"].where(fired["kind"].isin(fired["kind"].unique()[:KINDS]), "Others")
        kinds = fired.groupby(kind, sort=False)["confidence"].agg(["size", "max"]).round(4)
        return {
            "fired": len(fired),
            "films": len(given),
            "kinds": list(kinds.itertuples(name=None)),
            "top": [(int(rule), list(films)) for rule, films in groupby(top, reason.take)],
        }


def _pack(view: str, data: dict, start: dict, folds_still: bool = True) -> str:
    """The name of a view, all that it looks up, and the first state of its controls.

    It is one line of JSON, as a notebook would give each number a line of its own.
    """
    packed = {"view": view, "data": data, "start": start, "folds_still": folds_still}
    return json.dumps(packed, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
