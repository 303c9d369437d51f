"""Several models on the same folds, in one table."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.calls import check_detail, list_goal
from roughlib.evaluation.engine import TUNING, score_all
from roughlib.evaluation.intervals import Interval, formatted, paired, plot_gaps
from roughlib.evaluation.measures import ERRORS, LISTS, summarise
from roughlib.evaluation.splits import Ids, splits_of

COUNTS = ["users", "ratings", "hits", "users_with_hits"]
DETAILS = ["rmse", "pooled_mae", "coverage", "candidates", "recall", "popularity", "rmse_gap"]
DETAILS += ["precision_gap", "recall_gap"]


def compare(
    models: Mapping[str, Any],
    data: Dataset,
    folds: Any = 5,
    *,
    against: str | None = None,
    n: int | None = 10,
    threshold: float | None = None,
    measure: str | None = None,
    users: Ids = None,
    seed: int = 0,
    per_user: bool = False,
    per_rating: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The errors and the top-`n` lists of named models on the same folds: a row per model.

    A model is any object with `fit(data)` and `predict(pairs)` or `recommend(user_ids, n)`. Without
    `predict`, or on clicks or counts, its errors are NaN. Without `recommend`, its lists follow its
    predictions. `n=None` makes no lists. `folds`, `users` and the errors are as in `evaluate`, and
    every skipped rating costs the worst error.

    | Column | Meaning, averaged over users and then folds |
    |---|---|
    | `precision` | The share of the `n` places that hold a hit |
    | `recall` | The share of the user's hits that are in the list |
    | `ndcg` | The hits, each over log2(place + 1), as a share of the most possible |
    | `popularity`, `catalogue` | As in `evaluate_lists` |
    | `mae_gap`, `ndcg_gap`, ... | The model less the one named `against`, `paired` over users |
    | `users`, `ratings`, `hits`, `users_with_hits` | How many were judged, in all |

    A hit is a held-out rating of at least `threshold`, by default `default_hit(data)`. Recall and
    nDCG leave out users with no hit to find. Items with one `score` share their places, so that no
    model gains from how they are numbered; a list with no `score` is taken in its own order.

    `against` is the first model unless named. A gap counts each user once, so over several folds it
    need not be the difference of two means. A `Tuned` model tunes for this `n` and `threshold`, and
    for `measure`: by default its MAE if it has one, or else its nDCG. The result is a `Comparison`.
    `per_user` gives a row per model, fold and user instead, and `per_rating` every prediction.

    >>> table = rl.compare({"UBCF": rl.UBCF(), "CBCF": rl.CBCF()}, rl.load_toy(), n=1)
    >>> table.index.tolist(), table.at["UBCF", "mae_gap"].mean
    (['UBCF', 'CBCF'], 0.0)
    """
    if not isinstance(models, Mapping) or not models:
        raise TypeError('models must map names to models, as in {"CBCF": rl.CBCF()}.')
    against = _rival(list(models), against)
    check_detail(per_user, per_rating)
    checks.whole("seed", seed, 0)
    splits = splits_of(data, folds, seed, users)
    goal = list_goal(models, data, n, threshold)._replace(measure=measure)
    if measure is not None:
        judged = (ERRORS if goal.errors else ()) + (LISTS if n else ())
        checks.choice("measure, among those judged here,", measure, judged)
    rows = score_all(models, splits, goal, None, n_jobs, per_rating)
    if per_user or per_rating:
        return rows.drop(columns=TUNING, errors="ignore")
    return standings(rows, against, seed)


def standings(rows: pd.DataFrame, against: str | None = None, seed: int = 0) -> "Comparison":
    """The table of `compare` from its rows per user, or from some of them, with no new fit.

    >>> rows = rl.compare({"UBCF": rl.UBCF(), "CBCF": rl.CBCF()}, rl.load_toy(), n=1).rows
    >>> rl.standings(rows, against="CBCF").at["CBCF", "mae_gap"].mean
    0.0
    """
    if "model" not in rows:
        raise ValueError("rows has no column model: use rl.compare(..., per_user=True).")
    own = dict(list(rows.groupby("model", sort=False)))
    against = _rival(list(own), against)
    lines = [_line(each, own[against], seed) for each in own.values()]
    table = Comparison(lines, pd.Index(list(own), name="model"))
    table.rows, table.against = rows, against
    table._as_made = pd.DataFrame(table, copy=True)
    return table


class Comparison(pd.DataFrame):
    """What `compare` gives: a DataFrame that prints its main columns, and can plot its gaps.

    `rows` has the rows per user, with each `Tuned` model's `settings` and what it was `tuned_for`.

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
            measure = "ndcg" if "ndcg" in measures and self["mae"].isna().any() else "mae"
        checks.choice("measure", measure, measures)
        ax = plot_gaps(self[f"{measure}_gap"].drop(self.against, errors="ignore"), ax, margin)
        name = {"mae": "MAE", "rmse": "RMSE", "ndcg": "nDCG"}.get(measure, measure.title())
        better = "lower" if measure in ERRORS else "higher"
        ax.set_xlabel(f"{name} minus that of {self.against} ({better} is better)", parse_math=False)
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
        cells.loc[cells.index == self.against, cells.columns.str.endswith("_gap")] = ""
        return cells.loc[:, (cells != "").any()]

    def _notes(self) -> list[str]:
        first = self.iloc[0]
        notes = [f"Judged on {first['users']:,} users and {first['ratings']:,} ratings."]
        if "hits" in first:
            hits, likers = first["hits"], first["users_with_hits"]
            notes[0] += f" The lists had {hits:,} hits to find, for {likers:,} of those users."
        if "hits" in first and "tuned_for" in self.rows:  # good errors can come with poor lists
            by_errors = self.rows["model"][self.rows["tuned_for"].isin(ERRORS)]
            if names := ", ".join(map(str, self.index.intersection(by_errors))):
                notes.append(f'Tuned for errors: {names}. To tune lists, pass measure="ndcg".')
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
    errors = summarise(rows.assign(k=0)).iloc[0]  # a tuned k may differ between folds
    line = dict(errors[[*ERRORS, "skipped", "coverage", "candidates"]])
    if pd.isna(line["mae"]):
        line["skipped"] = line["mae"]  # it was not asked for ratings
    counts = {"users": rows["user"].nunique(), "ratings": rows["ratings"].sum()}
    if "hits" in rows:
        line |= dict(rows.groupby("fold")[[*LISTS, "popularity", "catalogue"]].mean().mean())
        counts["hits"] = rows["hits"].sum()
        counts["users_with_hits"] = rows["user"][rows["hits"] > 0].nunique()
    gaps = {f"{m}_gap": paired(rows, rival, seed, m) for m in (*ERRORS, *LISTS) if m in rows}
    return line | gaps | counts


def _rival(names: list, against: str | None) -> str:
    """The model that the others are set against."""
    if against is not None and against not in names:
        raise ValueError(f"against must be one of {names}, not {against!r}.")
    return names[0] if against is None else against
