"""The book's rivals, by name."""

from collections.abc import Callable
from typing import Any

from roughlib import checks
from roughlib.cbcf.models import CBCF, UBCF
from roughlib.data.dataset import Dataset, check_dataset
from roughlib.evaluation.rivals import lists
from roughlib.evaluation.rivals.ratings import ItemRatings, SVDpp
from roughlib.evaluation.tuning import Tuned
from roughlib.kernels.kernel_cf import KernelCF
from roughlib.kernels.ranking import KernelRanker
from roughlib.kernels.ridge import RidgeRanker
from roughlib.nrstu.baseline import Baseline
from roughlib.nrstu.rules import NRSTU, RSTU

SIGNIFICANCES = [50, 10, 20, 100, 200, 500]  # the usual one first, so that it wins a tie


def tuned_rivals(
    data: Dataset,
    *,
    new: str | None = None,
    split: Callable | None = None,
    seed: int = 0,
    search_rounds: int = 1,
) -> dict[str, Any]:
    """The book's rivals that suit the data and need no extra, by name, each with its search.

    Each is a `Tuned` with these options, and learns its measure and hit from `compare`. Clicks and
    counts get only the rivals that need no ratings, and EASE is left out where it would not fit.
    With `new`, as in `cold_start_folds`, they are the rivals for cold start. A search fits its
    model about ten times, so on large data pick a few by name.

    >>> data = rl.load_toy()
    >>> rivals = rl.tuned_rivals(data)
    >>> rl.compare({"Mine": rl.UserMean(), "EASE": rivals["EASE"]}, data, n=1).index.tolist()
    ['Mine', 'EASE']
    """
    check_dataset(data)
    models = _for_known_users(data) if new is None else _for_cold_start(new)
    options: dict[str, Any] = {"split": split, "seed": seed, "search_rounds": search_rounds}
    rivals = {name: Tuned(model, **options) for name, model in models.items()}
    if "Significance weighting" in rivals:
        rivals["Significance weighting"].also = {"significance": SIGNIFICANCES}
    return rivals


def _for_cold_start(new: str) -> dict[str, Any]:
    checks.choice("new", new, ("user", "item", "both"))
    models: dict[str, Any] = {"NRSTU": NRSTU(), "RSTU": RSTU()}
    if new == "user":  # a new item has no popularity
        models["Most liked"] = lists.MostPopular()
    return models | {"Kernel granules": KernelRanker(), "Ridge": RidgeRanker()}


def _for_known_users(data: Dataset) -> dict[str, Any]:
    ease_fits = min(data.shape) <= lists.MAX_SIDE
    models: dict[str, Any] = {}
    if data.graded:
        models = {
            "UBCF": UBCF(),
            "CBCF": CBCF(),
            "Significance weighting": UBCF(significance=50),
            "Per-item neighbours": UBCF(per_item=True),
            "Biases alone": Baseline(),
            "ItemKNN for ratings": ItemRatings(),
            "SVD++": SVDpp(),
            "UBCF's votes": lists.Votes(UBCF()),
            "CBCF's votes": lists.Votes(CBCF()),
        }
    models["Most liked" if data.graded else "Most popular"] = lists.MostPopular()
    models["UserKNN"] = lists.UserNeighbours()
    models["ItemKNN for lists"] = lists.ItemNeighbours()
    models["RP3beta"] = lists.RP3beta()
    if ease_fits:
        models["EASE"] = lists.EASE()
    if ease_fits and data.graded:
        models["EASE × ItemKNN"] = lists.Hybrid(lists.EASE(), ItemRatings())
    models["KernelCF"] = KernelCF()
    return models
