"""The CBCF paper's measures (equations 8 to 11): for each user, then averaged."""

import numpy as np
import pandas as pd

AVERAGED = ["mae", "rmse", "coverage", "candidates", "reduction_rate"]


def user_errors(users: np.ndarray, errors: np.ndarray) -> dict[str, np.ndarray]:
    """The counts, MAE and RMSE of users numbered from 0. An error of NaN is a skipped rating."""
    made = ~np.isnan(errors)
    errors, predicted = np.where(made, errors, 0), np.bincount(users, made).astype(int)
    divisor = np.where(predicted, predicted, np.nan)
    return {
        "ratings": np.bincount(users),
        "predicted": predicted,
        "mae": np.bincount(users, abs(errors)) / divisor,
        "rmse": np.sqrt(np.bincount(users, errors**2) / divisor),
    }


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """The table of `evaluate`, a row per k, from the rows that it gives with `per_user=True`.

    Each measure is averaged over a fold's users, and then over the folds.

    >>> rows = rl.evaluate(rl.UBCF(), rl.load_toy(), k=[2, 3], per_user=True)
    >>> rl.summarise(rows).equals(rl.evaluate(rl.UBCF(), rl.load_toy(), k=[2, 3]))
    True
    """
    if missing := {"k", "fold", "ratings", "predicted", *AVERAGED} - set(rows):
        raise ValueError(f"rows lacks {sorted(missing)}: use rl.evaluate(..., per_user=True).")
    by_fold = rows.assign(
        absolute=rows["mae"] * rows["predicted"],
        squared=rows["rmse"] ** 2 * rows["predicted"],
        alone=rows["candidates"] == 0,
    ).groupby(["k", "fold"], dropna=False)
    sums = by_fold[["absolute", "squared", "alone", "predicted", "ratings"]].sum()
    folds = by_fold[AVERAGED].mean()
    folds["no_candidates"] = sums["alone"]
    folds["pooled_mae"] = sums["absolute"] / sums["predicted"]
    folds["pooled_rmse"] = (sums["squared"] / sums["predicted"]) ** 0.5
    folds["skipped"] = 100 * (1 - sums["predicted"] / sums["ratings"])
    return folds.groupby("k", dropna=False).mean().reset_index()
