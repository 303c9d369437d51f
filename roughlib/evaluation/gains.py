"""By how much one cold-start result is more accurate than another, or than chance."""

import numpy as np
import pandas as pd

from roughlib.evaluation.cold_start import MEASURES
from roughlib.evaluation.intervals import Interval, paired


class Gains(dict[str, Interval]):
    """A paired difference for each of the three accuracies."""

    folds: int  # the fewest that any of them rests on
    of: int  # how many folds there were

    def in_words(self, rival: str) -> str:
        """The end of a sentence that begins "Accuracy is"."""
        words = {1: "above", -1: "below", 0: "indistinguishable from"}
        groups: dict[str, list[str]] = {}
        for name, gain in self.items():
            standing = "not comparable with" if np.isnan(gain.low) else words[gain.sign]
            groups.setdefault(standing, []).append(name.replace(" ", ""))
        if len(groups) == 1:
            return f"{next(iter(groups))} {rival} on all three measures"
        return ", and ".join(
            f"{standing} {'it' if i else rival} on {' and '.join(names)}"
            for i, (standing, names) in enumerate(groups.items())
        )


def accuracy_gains(result: pd.DataFrame, over: pd.DataFrame | None = None, seed: int = 0) -> Gains:
    """By how many percentage points each accuracy is above chance, or above the result `over`.

    Both come from `evaluate_rules` or `evaluate_random`, with one row per fold. The answer maps
    each measure to a `paired` interval over the folds where both have that accuracy.

    >>> result = rl.evaluate_rules(rl.NRSTU(), rl.cold_start_folds(rl.load_movielens()))
    >>> rl.accuracy_gains(result).in_words("chance")
    'indistinguishable from chance on all three measures'
    """
    ours, theirs = (table.set_index("fold") for table in (result, result if over is None else over))
    if ours.index.has_duplicates or theirs.index.has_duplicates:
        raise ValueError("A result has several rows per fold: choose one support and confidence.")
    prefix = "chance " if over is None else ""
    pairs = {name: (100 * ours[name], 100 * theirs[prefix + name]) for name in MEASURES}
    gains = Gains({name: paired(a, b, seed) for name, (a, b) in pairs.items()})
    gains.folds, gains.of = min((a - b).count() for a, b in pairs.values()), len(ours)
    return gains
