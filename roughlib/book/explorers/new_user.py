"""What mined rules give a new user of any age, gender and occupation.

The page gets counts over whole granules, and nobody's ratings.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from roughlib.book.explorers.packing import pack
from roughlib.data import attributes
from roughlib.nrstu.large import NO_RULE
from roughlib.nrstu.rules import NRSTU

LENGTH = 10
KINDS = 8  # of film, that get a row of their own


def top_ten(model: NRSTU, user: Mapping[str, Any]) -> pd.DataFrame:
    """A new user's films, by the confidence of their best rule, then by their number of ratings."""
    data = model.data_
    (strength,) = model.strength(pd.DataFrame([user], ["new user"]), data.items)
    films = _top(strength, _most_rated(model))
    table = {"Film": data.titles.to_numpy()[films], "Confidence": strength[films]}
    return pd.DataFrame(table)


def rules(model: NRSTU, user: Mapping[str, Any]) -> str:
    """The explorer, which starts at `user`. Users for whom the same rules fire share one case."""
    if model.subsets:
        raise ValueError("This explorer shows rules over all attributes: fit with subsets=False.")
    users, mined = model.data_.users, _Rules(model)
    known = [*users["age"], user["age"]]
    ages = list(range(int(min(known)), int(max(known)) + 1))
    genders, occupations = sorted(set(users["gender"])), sorted(set(users["occupation"]))
    everyone = pd.DataFrame(
        product(genders, occupations, ages), columns=["gender", "occupation", "age"]
    )
    patterns, case_of = np.unique(mined.centres_near(everyone), axis=0, return_inverse=True)
    cases = [mined.case(near) for near in patterns]
    by_gender = case_of.reshape(len(genders), len(occupations), len(ages)).tolist()
    used = sorted({rule for case in cases for rule, _ in case["top"]})
    listed = {film for case in cases for _, films in case["top"] for film in films}
    data = {
        "count": len(mined.table),
        "ages": ages,
        "case_of": {g: dict(zip(occupations, each)) for g, each in zip(genders, by_gender)},
        "cases": cases,
        "reasons": dict(zip(used, model.sentences(mined.table.iloc[used]))),
        "titles": {film: str(model.data_.titles.iloc[film]) for film in sorted(listed)},
    }
    return pack("rules", data, dict(user))


class _Rules:
    """A model's positive rules, the most confident first, and what each of them gives."""

    def __init__(self, model: NRSTU) -> None:
        self.model, self.most_rated, items = model, _most_rated(model), model.data_.items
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
        top: list[tuple[int, list[int]]] = []
        for film in _top(strength, self.most_rated).tolist():
            if not top or top[-1][0] != reason[film]:
                top.append((int(reason[film]), []))
            top[-1][1].append(film)
        kind = fired["kind"].where(fired["kind"].isin(fired["kind"].unique()[:KINDS]), "Others")
        kinds = fired.groupby(kind, sort=False)["confidence"].agg(["size", "max"]).round(4)
        return {
            "fired": len(fired),
            "films": int((strength != NO_RULE).sum()),
            "kinds": list(kinds.itertuples(name=None)),
            "top": top,
        }


def _most_rated(model: NRSTU) -> np.ndarray:
    data = model.data_
    return np.argsort(-np.bincount(data.columns, minlength=data.shape[1]), kind="stable")


def _top(strength: np.ndarray, most_rated: np.ndarray) -> np.ndarray:
    given = most_rated[strength[most_rated] != NO_RULE]
    return given[np.argsort(-strength[given], kind="stable")[:LENGTH]]
