"""The options of `Dataset`, checked."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from roughlib import checks

DUPLICATES = ("latest", "first", "last", "mean")


@dataclass
class Options:
    """`Dataset` describes each. `not_rated` becomes a list, unless it is None."""

    user: Any = None
    item: Any = None
    rating: Any = None
    timestamp: Any = None
    time_format: str | None = None
    clicks: bool = False
    counts: bool = False
    scale: Any = None
    not_rated: Any = None
    duplicates: str | None = None
    item_columns: Any = None
    user_columns: Any = None

    def __post_init__(self) -> None:
        checks.flag("clicks", self.clicks)
        checks.flag("counts", self.counts)
        if self.duplicates is not None:
            checks.choice("duplicates", self.duplicates, DUPLICATES)
        if self.clicks and (self.rating is not None or self.counts):
            raise ValueError("clicks=True takes no values, as rating=, counts= or wide= give.")
        if self.counts and self.scale is not None:
            raise ValueError("Counts have no scale. Give counts=True or scale=, not both.")
        if self.scale is not None:
            if np.shape(self.scale) != (2,):
                raise ValueError(
                    f"scale must be the lowest and highest rating, not {self.scale!r}."
                )
            checks.number("The bottom of the scale", self.scale[0])
            checks.number("The top of the scale", self.scale[1], self.scale[0])
            self.scale = tuple(map(float, self.scale))
        if (markers := self.not_rated) is not None:
            self.not_rated = list(markers) if is_list_like(markers) else [markers]
            if not all(marker is None or np.isscalar(marker) for marker in self.not_rated):
                raise ValueError(f"not_rated must be a number, a word or a list, not {markers}.")
