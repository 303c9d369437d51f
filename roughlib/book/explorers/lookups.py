"""The large cases, for which the page looks up what a chapter computed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from roughlib.book.explorers.packing import pack
from roughlib.evaluation.intervals import Interval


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
    *places, paper_place = [round(percent(x, logs.min(), logs.max()), 2) for x in logs]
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
    return pack("headline", data, {"protocol": next(iter(protocols)), "k": nearest})


def percent(value: float, low: float, high: float) -> float:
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
    """A table with a row per reading, and a column for each choice, number and verdict.

    `marks` names some readings by all their choices, and the page starts at the first. `claims`
    gives, for each claim in words, the columns of the number that it rests on and of whether it
    holds. `numbers` gives the columns to show, of numbers or intervals, and their formats.
    """
    start = next(iter(marks.values()))
    options = {choice: list(table[choice].astype(str).unique()) for choice in start}
    means = {name: table[name].map(_mean) for name in numbers}
    stars = {name: np.atleast_1d((published or {}).get(name, [])) for name in numbers}
    ends = {name: _ends(means[name], stars[name]) for name in numbers}

    def place(name: str, value: float) -> float | None:
        return round(percent(value, *ends[name]), 1) if np.isfinite(value) else None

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
    return pack("readings", data, _as_text(start), folds_still=False)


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
    return "no result" if np.isnan(_mean(value)) else format(value, spec).replace("-", "−")


def _as_text(chosen: Mapping[str, Any]) -> dict[str, str]:
    return {choice: str(option) for choice, option in chosen.items()}
