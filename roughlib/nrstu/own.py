"""A researcher's own confidence or neighbourhood, asked in the terms of `definitions.nrstu`."""

import inspect
from collections.abc import Callable, Set
from copy import deepcopy
from itertools import product
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.definitions.nrstu import Sets, Table
from roughlib.nrstu.baseline import mapping
from roughlib.nrstu.granules import Granules
from roughlib.nrstu.large import LargeGranules
from roughlib.nrstu.space import ANY
from roughlib.own_functions import answers_of, check_unchanged


def confidences_by(
    reading: Callable, users: LargeGranules, items: LargeGranules, data: Dataset, mapped: csr_array
) -> np.ndarray:
    """The function's answer for each pair of granules. Those with equal members share one."""
    R = _sets(data, mapped)
    wants_rated = "rated" in inspect.signature(reading).parameters
    more = {"rated": _sets(data, mapping(data, "rated"))} if wants_rated else {}
    original = deepcopy((R, more))
    ids = data.users.index, data.items.index
    answers = answers_of(reading, ids, data.rows, data.columns, mapped.nonzero())
    pairs = list(product(users.members(), items.members()))
    for granule, Y in pairs:
        if (granule, Y) not in answers:
            answer = reading(set(granule), set(Y), R, **more)
            rounded = round(answer, 12) if isinstance(answer, float) else answer
            checks.number("The result of reading", rounded, 0, 1)
            answers[granule, Y] = answer
    check_unchanged("reading", (R, more), original)
    return np.array([answers[pair] for pair in pairs], float).reshape(len(users), len(items))


class OwnGranules(Granules):
    """The granules that a function gives. It reads the attributes, so each row is a point."""

    def __init__(self, table: pd.DataFrame, radius: float, neighbourhood: Callable) -> None:
        if not callable(neighbourhood):
            raise ValueError(
                "neighbourhood must be a function of (x, among, table, radius), not "
                f"{neighbourhood!r}."
            )
        super().__init__(table, radius)
        self.neighbourhood = neighbourhood
        self.answers = answers_of(neighbourhood, repr(_rows(table)), radius)

    def locate(self, table: pd.DataFrame) -> tuple[Any, np.ndarray]:
        return table, np.arange(len(table))

    def near(self, a: np.ndarray, b: Any) -> np.ndarray:
        among, table = _rows(b), _rows(self.table)
        known = self.answers.setdefault(joblib.hash(repr(among)), {})
        answers = known.copy()
        for centre in a:
            if centre.tobytes() not in answers:
                found = self.neighbourhood(self._row(centre, table), among, table, self.radius)
                if not isinstance(found, Set) or not among.keys() >= found:
                    raise ValueError(
                        f"neighbourhood must give a set of ids from among, not {found!r:.200}."
                    )
                answers[centre.tobytes()] = b.index.isin(found)
        check_unchanged("neighbourhood", (among, table), (_rows(b), _rows(self.table)))
        known.update(answers)
        return np.array([answers[centre.tobytes()] for centre in a])

    def _members(self, points: np.ndarray) -> np.ndarray:
        inside = self.near(points, self.table)
        by_centre = inside[:, self.space.first_rows]
        is_centre = self.space.distances(points, self.centres) == 0
        if (by_centre[:, self.centre_of] != inside).any() or not by_centre[is_centre].all():
            raise ValueError(
                "neighbourhood must include x, and all or none of any rows that are identical. "
                "For the k nearest, take all who are as near as the k-th."
            )
        return by_centre

    def _row(self, centre: np.ndarray, table: Table) -> dict:
        """The attributes of a centre, but for those that it leaves out."""
        there = self.space.distances(centre[None], self.centres).argmin()
        row = table[self.table.index[self.space.first_rows[there]]]
        left_out = [name for name, value in zip(self.space.names, centre) if value == ANY]
        return {name: value for name, value in row.items() if name not in left_out}


def _sets(data: Dataset, mapped: csr_array) -> Sets:
    """A boolean matrix as each user's set of items."""
    sets: Sets = {user: set() for user in data.users.index}
    rows, columns = mapped.nonzero()
    for user, item in zip(data.users.index[rows], data.items.index[columns]):
        sets[user].add(item)
    return sets


def _rows(table: pd.DataFrame) -> Table:
    """An attribute table as plain values, with None for a gap."""
    values = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return {id_: dict(zip(table.columns, row)) for id_, row in zip(table.index, values)}
