"""An explorer as a notebook stores it."""

import json


def pack(view: str, data: dict, start: dict, folds_still: bool = True) -> str:
    """The name of a module in `views`, all that it looks up, and the first state of its controls.

    It is one line of JSON, as a notebook would give each number a line of its own.
    """
    packed = {"view": view, "data": data, "start": start, "folds_still": folds_still}
    return json.dumps(packed, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
