"""The table that `compare` gives, and how it prints."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.evaluation.intervals import Interval, Reference, formatted, paired, plot_gaps
from roughlib.evaluation.measures import COLD, ERRORS, USER_ERRORS, summarise

COUNTS = ["users", "ratings", "hits", "users_with_hits"]
DETAILS = ["rmse", "pooled_mae", "coverage", "candidates", "recall", "popularity", "rmse_gap"]
DETAILS += ["precision_gap", "recall_gap", "auc_gap"]


def standings(rows: pd.DataFrame, against: str | None = None, seed: int = 0) -> "Comparison":
    """The table of `compare` from its rows per user, or from some of them, with no new fit.

    >>> rows = rl.compare({"UBCF": rl.UBCF(), "CBCF": rl.CBCF()}, rl.load_toy(), n=1).rows
    >>> rl.standings(rows, against="CBCF").at["CBCF", "mae_gap"].mean
    0.0
    """
    if "model" not in rows:
        raise ValueError("rows has no column model: use rl.compare(..., per_user=True).")
    own = dict(list(rows.groupby("model", sort=False)))
    against = rival_among(list(own), against)
    if (rows.groupby(["fold", "user"], sort=False).size() != len(own)).any():
        raise ValueError("Every model needs one row for each of the same folds and users.")
    lines = [_line(each, own[against], seed) for each in own.values()]
    table = Comparison(lines, pd.Index(list(own), name="model"))
    table.rows, table.against = rows, against
    table._as_made = pd.DataFrame(table, copy=True)
    return table


class Comparison(pd.DataFrame):
    """What `compare` gives: a DataFrame that prints its main columns, and can plot its gaps.

    `rows` has the rows per user, with each `Tuned` model's `settings` and what they were
    `tuned_for`. If it searched again for its lists, that choice is in `list_settings`.

    >>> table = rl.compare({"UBCF": rl.UBCF(), "CBCF": rl.CBCF()}, rl.load_toy(), n=None)
    >>> str(table).splitlines()[-2]
    'Judged on 6 users and 46 ratings.'
    """

    _metadata = ["rows", "against", "_as_made"]  # noqa: RUF012
    rows: Any = None
    against: Any = None
    _as_made = pd.DataFrame()

    @property
    def _constructor(self) -> type:
        return Comparison

    def plot_gaps(self, measure: str | None = None, ax: Any = None, margin: float = 0) -> Any:
        """`rl.plot_gaps` of a measure: by default the MAE if all models have one, or else nDCG."""
        measures = [str(name).removesuffix("_gap") for name in self if str(name).endswith("_gap")]
        if measure is None:
            measure = "mae" if "mae" in self and self["mae"].notna().all() else "ndcg"
            measure = measure if measure in measures else next(iter(measures), measure)
        checks.choice("measure", measure, measures)
        ax = plot_gaps(self[f"{measure}_gap"], ax, margin)
        name = {"precision": "Precision", "recall": "Recall", "ndcg": "nDCG"}.get(measure)
        better = "lower" if measure in ERRORS else "higher"
        label = f"{name or measure.upper()} minus that of {self.against} ({better} is better)"
        ax.set_xlabel(label, parse_math=False)
        return ax

    def __repr__(self) -> str:
        if not self._is_whole():
            return repr(self._gaps_in_words())
        return "\n".join([self._main_cells().to_string(), *self._notes()])

    def _repr_html_(self) -> str | None:
        if not self._is_whole():
            return self._gaps_in_words()._repr_html_()
        return f"{self._main_cells().to_html(border=0)}<p>{escape(' '.join(self._notes()))}</p>"

    def _is_whole(self) -> bool:
        """Whether its rows are unchanged, in any order. The notes may be false of anything else."""
        table, made = pd.DataFrame(self), self._as_made
        return (
            not table.empty
            and {*table.index} <= {*made.index}
            and table.equals(made.loc[table.index])
        )

    def _gaps_in_words(self) -> pd.DataFrame:
        return pd.DataFrame(self).map(lambda x: format(x) if isinstance(x, Interval) else x)

    def _main_cells(self) -> pd.DataFrame:
        hidden = COUNTS + DETAILS + ([] if self["skipped"].any() else ["skipped"])
        cells = pd.DataFrame(self).drop(columns=hidden, errors="ignore").map(_cell)
        return cells.loc[:, (cells != "").any()]

    def _notes(self) -> list[str]:
        first = self.iloc[0]
        notes = [f"Judged on {first['users']:,} users and {first['ratings']:,} ratings."]
        if "hits" in first:
            hits, likers = first["hits"], first["users_with_hits"]
            notes[0] += f" The lists had {hits:,} hits to find, for {likers:,} of those users."
        searches = self.rows.reindex(columns=["model", "at_edge"]).explode("at_edge").dropna()
        for name, edges in searches.groupby("model", sort=False)["at_edge"].unique().items():
            if name in self.index:
                notes.append(f"{name} chose the edge of its grid: {', '.join(edges)}.")
        return [*notes, f"Gaps are from {self.against}, with 95% intervals. See .columns for more."]


def _cell(value: Any) -> str:
    if isinstance(value, Interval):
        return "" if pd.isna(value.mean) else format(value)
    if isinstance(value, float):
        spec = ".2g" if 0 < abs(value) < 0.001 else ".3f"  # as errors on a tiny scale need
        return "" if pd.isna(value) else formatted(value, spec)
    return str(value)


def _line(rows: pd.DataFrame, rival: pd.DataFrame, seed: int) -> dict[str, Any]:
    """One model's line of the table."""
    line: dict[str, Any] = dict.fromkeys([*ERRORS, "skipped", "coverage", "candidates"], np.nan)
    if "mae" in rows and rows["mae"].notna().any():
        errors = summarise(rows.assign(k=0)).iloc[0]  # a tuned k may differ between folds
        line = dict(errors[list(line)])
    counts = {"users": rows["user"].nunique(), "ratings": rows["ratings"].sum()}
    if "hits" in rows:
        names = [name for name in (*COLD, "popularity", "catalogue") if name in rows]
        line |= dict(rows.groupby("fold")[names].mean().mean())
        counts["hits"] = rows["hits"].sum()
        counts["users_with_hits"] = rows["user"][rows["hits"] > 0].nunique()
    for name in [name for name in (*USER_ERRORS, *COLD) if name in rows]:
        gap = paired(rows, rival, seed, name)
        line[f"{name}_gap"] = Reference(*gap) if rows is rival else gap
    return line | counts


def rival_among(names: list, against: str | None) -> str:
    """The model that the others are set against."""
    if against is not None and against not in names:
        raise ValueError(f"against must be one of {names}, not {against!r}.")
    return names[0] if against is None else against
