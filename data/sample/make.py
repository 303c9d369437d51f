"""Write the synthetic sample beside this script. Every person, title and rating is invented."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

USERS, ITEMS = 150, 120
GENRES = np.array(["Action", "Comedy", "Documentary", "Drama", "Fantasy", "Mystery", "Romance"])
JOBS = np.array(["artist", "engineer", "nurse", "student", "teacher"])
FIRST = "Amber Borrowed Clockwork Drowsy Eleventh Folded Gravel Humming Inland Juniper Mossy Tin"
SECOND = "Almanac Barge Cartographer Dovecote Estuary Funicular Greenhouse Metronome Pantry Tandem"

rng = np.random.default_rng(0)

titles = rng.permutation([f"The {a} {b}" for a, b in product(FIRST.split(), SECOND.split())])
year = 2024 - rng.gamma(2, 8, ITEMS).astype(int)
has_genre = rng.random((ITEMS, len(GENRES))) < 0.15
has_genre[np.arange(ITEMS), rng.integers(len(GENRES), size=ITEMS)] = True

job = rng.integers(len(JOBS), size=USERS)
gender = rng.integers(2, size=USERS)
age = np.where(JOBS[job] == "student", rng.integers(18, 27, USERS), rng.integers(24, 70, USERS))

# Taste is partly shared by people with the same attributes, and partly one's own.
taste = (
    rng.normal(0, 0.55, (len(JOBS), len(GENRES)))[job]
    + rng.normal(0, 0.35, (2, len(GENRES)))[gender]
    + rng.normal(0, 0.35, (USERS, len(GENRES)))
)
liking = (
    taste @ has_genre.T
    - 0.3 * np.outer((age - age.mean()) / age.std(), (year - year.mean()) / year.std())
    + rng.normal(0, 0.5, (USERS, 2)) @ rng.normal(0, 0.5, (2, ITEMS))
    + rng.normal(0, 0.4, ITEMS)
)
stars = 3.2 + liking + rng.normal(0, 0.3, (USERS, 1)) + rng.normal(0, 0.4, liking.shape)

# A few items and a few users have most of the ratings, and people pick what they may like.
appeal = np.exp(0.6 * liking) / (rng.permutation(ITEMS) + 4)
counts = np.minimum(8 + rng.lognormal(2.8, 0.7, USERS).astype(int), 90)
ratings = [
    (user + 1, item + 1, int(np.clip(stars[user, item].round(), 1, 5)))
    for user, weights in enumerate(appeal)
    for item in sorted(rng.choice(ITEMS, counts[user], replace=False, p=weights / weights.sum()))
]


def with_gaps(values: np.ndarray, gaps: int) -> pd.Series:
    return pd.Series(values, dtype=object).mask(rng.permutation(len(values)) < gaps)


tables = {
    "ratings": pd.DataFrame(ratings, columns=["user", "item", "rating"]),
    "items": pd.DataFrame(
        {
            "item": np.arange(ITEMS) + 1,
            "title": titles,
            "year": with_gaps(year, 3),
            "genres": ["|".join(GENRES[row]) for row in has_genre],
        }
    ),
    "users": pd.DataFrame(
        {
            "user": np.arange(USERS) + 1,
            "age": with_gaps(age, 4),
            "gender": np.array(["F", "M"])[gender],
            "occupation": with_gaps(JOBS[job], 3),
        }
    ),
}
for name, table in tables.items():
    table.to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, lineterminator="\n")
