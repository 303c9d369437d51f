"""Which column of the ratings is the time, and what times it holds."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.reader import names, parse
from roughlib.data.reader.names import is_a
from roughlib.data.reader.refusals import doubt, listed

_OTHER_DATES = r".*(release|publi|birth|join|regist|since).*"
_DAYS = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %b %Y", "%d %B %Y"]
_DAYS = [day.replace(" ", mark) for day in _DAYS for mark in "/-. "] + ["%b %d, %Y", "%B %d, %Y"]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_FORMATS = [day + clock for day in _DAYS for clock in _CLOCKS]


def read(table: pd.DataFrame, timestamp: Any, time_format: str | None) -> pd.Series | None:
    """The times in the column `timestamp`, or in the only one that clearly holds them."""
    if timestamp is None:
        usual = names.find(names.USUAL["timestamp"], table)
        found = [name for name in table if is_time(table[name]) and not is_a(_OTHER_DATES, name)]
        if not found and all(map(names.is_unnamed, usual)):
            return None
        if len(found) != 1 or found[0] not in usual:
            readings = [{"timestamp": name} for name in found or parse.numeric(table[usual])]
            raise doubt(f"cannot tell whether {listed(found or usual)} is the time.", readings)
        timestamp = found[0]
    column = table[names.look_up(timestamp, table)]
    ways = _readings(column, time_format)
    if len(ways) != 1:
        problem = f"column {column.name!r} has {'ambiguous' if ways else 'unreadable'} times."
        raise doubt(problem, [{"time_format": form} for form in ways])
    [values] = ways.values()
    moments = pd.Series(values, name=column.name, copy=False)
    if moments.max() > 1e11 and moments.between(1e9, 1e10).any():
        raise ValueError(f"column {column.name!r} mixes seconds with smaller units.")
    return moments


def is_time(column: pd.Series) -> bool:
    """Whether a column holds points in time. Durations and times of day are not."""
    name, words = column.name, parse.text(column[:200].dropna())
    values = pd.Series([parse.any_number(word) for word in words])
    if values.isna().all():
        return parse.is_dated(words)
    if is_a("(unix)?timestamp|ts", name):
        return True
    if is_a(".*(date|day).*", name) and values.between(1e4, 1e5).all():
        return True  # days, as a spreadsheet counts them
    seconds, days = values > 1e8, values.between(1900_00_00, 2100_00_00)
    is_named = names.is_unnamed(name) or is_a(".*(time|date|day|ed|at|when).*", name)
    return is_named and max(seconds.mean(), days.mean()) > 0.9


def _readings(column: pd.Series, time_format: str | None) -> dict[str, np.ndarray]:
    """Numbers that grow with time, under each format that fits every cell: 01/02/2024 has two."""
    if time_format is None and column.dtype.kind != "M":
        with suppress(ValueError, TypeError):  # quicker than `numbers`, as times seldom recur
            return {"": column.to_numpy(float, copy=True)}
        values = parse.numbers(column)
        if np.array_equal(np.isnan(values), parse.gaps(column)):
            return {"": values}
    codes, words = parse.distinct(column)
    known = pd.Series(words).mask([word.lower() in parse.GAPS for word in words])
    readings: dict[str, np.ndarray] = {}
    for form in [time_format] if time_format else ["ISO8601", *_FORMATS]:
        with suppress(ValueError):  # at the first cell that does not fit
            since = pd.to_datetime(known, format=form, utc=True) - pd.Timestamp(0, tz="UTC")
            seconds = since.dt.total_seconds().to_numpy()[codes]
            if form == "ISO8601":
                return {form: seconds}
            if not any(np.array_equal(seconds, old, equal_nan=True) for old in readings.values()):
                readings[form] = seconds
    return readings
