"""Choose KernelCF's constants on held-out training ratings, and show what each part earns.

    python benchmarks/kernel_cf_constants.py {ratings,lists} [--rounds N] [more files]

The search starts from the library's values, and prints the ones that it ends on. It uses the
training ratings of MovieLens 100K's split u1 and a sample of Jester, and never u1's test ratings.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

import roughlib as rl
from roughlib.kernels import item_ridge, kernel_cf, rating, votes, watching

STEP = 1.5  # the factor by which the search moves a constant
LEAST_GAIN = 2e-4  # of the mean relative error, for a move to count
LEAST_LIST_GAIN = 5e-3  # the same for nDCG, which is far noisier
RATING_CONSTANTS = [
    "DECAY",
    "RARITY",
    "SHRINKAGE",
    "FLOOR",
    "PRIOR_PENALTY",
    "BIAS",
    "COLUMNS_PER_AXIS",
]
LIST_CONSTANTS = {
    item_ridge: ["DAMPING", "ATTRIBUTES", "PENALTY_AXIS"],
    votes: ["PRIOR", "PRIOR_PENALTY", "SHORTLIST"],
    watching: ["CAUTION"],
    kernel_cf: ["LIKING"],
}

Constants = dict[str, tuple[dict[str, Any], str]]  # where each one is kept


def search(
    constants: Constants, loss: Callable[[], float], rounds: int, least: float = LEAST_GAIN
) -> None:
    """Move each constant in turn, up or down, for as long as the loss falls."""
    best = loss()
    for _ in range(rounds):
        for name, (place, key) in constants.items():
            start = kept = place[key]
            for factor in STEP, 1 / STEP:
                place[key] = float(f"{start * factor:.2g}")
                while (tried := loss()) < best - least:
                    best, kept = tried, place[key]
                    place[key] = float(f"{kept * factor:.2g}")
                if kept != start:
                    break
            place[key] = kept
            print(f"{name}: {start:g} -> {kept:g}, loss {best:.5f}", flush=True)


def sample(data: rl.Dataset, users: int, ratings: int, rng: np.random.Generator) -> rl.Dataset:
    """At most so many users, and about so many of their ratings."""
    data = data.select(users=rng.permutation(data.users.index)[:users])
    return data.select(rng.random(len(data.values)) < ratings / len(data.values))


def held_out(data: rl.Dataset, rng: np.random.Generator) -> np.ndarray:
    """A sixth of the ratings, and nearly all those of a few users and items."""
    users, items = (rng.random(n) < 0.01 for n in data.shape)
    newcomer = users[data.rows] | items[data.columns]
    return rng.random(len(data.values)) < np.where(newcomer, 0.98, 1 / 6)


def rating_constants(files: list[str], rounds: int) -> None:
    """Search, and then take out one term at a time."""
    rng = np.random.default_rng(0)
    movielens = rl.load_movielens()
    training = movielens.select(rl.official_folds(movielens) != 0)
    sets = {
        "u1": training,
        "u1 again": training,
        "Jester": sample(rl.load_jester(), 600, 10**5, rng),
    }
    for file in files:
        data = rl.read_dataset(file)
        sets[file] = sample(data, 1500, 80_000, rng)
        sets[f"{file}, sparse"] = sample(data, 2500, 40_000, rng)
    masks = [held_out(data, rng) for data in sets.values()]
    splits = [(data.select(~mask), data.select(mask)) for data, mask in zip(sets.values(), masks)]

    def errors(passes: int = 3, factors: dict[str, float] | None = None) -> np.ndarray:
        found = []
        for train, test in splits:
            model = rating.Rating(train, rank=None, noise=1, passes=passes, factors=[factors] * 2)
            predictions = model.predict(test.rows, test.columns)
            found.append(np.sqrt(np.mean((predictions - test.values) ** 2)))
        return np.array(found)

    sides = {"user_terms": rating.USER_TERMS, "item_terms": rating.ITEM_TERMS}
    constants = {
        f"{side} {term}": (sides[side], term) for term in rating.USER_TERMS for side in sides
    }
    constants |= {name: (vars(rating), name) for name in RATING_CONSTANTS}
    start = errors()
    search(constants, lambda: np.mean(errors() / start), rounds)

    whole = errors()
    print(f"RMSE on {', '.join(sets)}: {whole.round(4)}. Its rise in percent with")
    changes: list[dict] = [{"factors": {term: 0}} for term in rating.USER_TERMS]
    for settings in [*changes, {"passes": 1}, {"passes": 2}, {"passes": 4}]:
        print(settings, (100 * (errors(**settings) / whole - 1)).round(2), flush=True)


def list_constants(files: list[str], rounds: int) -> None:
    """Search for the best top 10, and then take out the corrections."""
    rng = np.random.default_rng(0)
    movielens = rl.load_movielens()
    training = movielens.select(rl.official_folds(movielens) != 0)
    sets = {"u1": training, "u1's clicks": training.as_clicks()}
    sets["Jester"] = sample(rl.load_jester(), 600, 10**5, rng)
    sets |= {file: sample(rl.read_dataset(file), 1500, 80_000, rng) for file in files}
    cases = {name: (data, held_out(data, rng)) for name, data in sets.items()}
    cases["u1, few"] = training, rl.hide_all_but(training, 3, training.users.index[::3])

    def ndcgs() -> np.ndarray:
        found = []
        for data, test in cases.values():
            hit = data.values.mean() if data.graded else None
            table = rl.compare({"KernelCF": rl.KernelCF()}, data, test, threshold=hit)
            found.append(table["ndcg"].item())
        return np.array(found)

    constants = {
        name: (vars(module), name) for module, names in LIST_CONSTANTS.items() for name in names
    }
    start = ndcgs()
    search(constants, lambda: -np.mean(ndcgs() / start), rounds, LEAST_LIST_GAIN)
    print(f"nDCG on {', '.join(cases)}: {ndcgs().round(4)}")
    watching.CAUTION = 1e9
    print(f"With no corrections: {ndcgs().round(4)}")


if __name__ == "__main__":
    parts = {"ratings": rating_constants, "lists": list_constants}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.files, arguments.rounds)
