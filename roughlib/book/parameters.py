"""Checking a reader's settings against what a chapter declares, before any work is done."""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from roughlib import checks
from roughlib.book import contents
from roughlib.book.contents import Parameter

Settings = dict[str, Any]
_HOW = "A notebook declares one in its cell tagged `parameters`, as in `k: int = 3  # meaning`."


def checked(declared: Mapping[str, Parameter], given: Mapping[str, Any]) -> Settings:
    """The given values as their declared types. A bad name, type or value is an error."""
    for name in given:
        if name not in declared:
            hint = "".join(f" Did you mean {n}?" for n in get_close_matches(str(name), declared, 1))
            known = f"The parameters are {', '.join(declared)}." if declared else "There are none."
            raise ValueError(f"Unknown parameter {name!r}.{hint} {known} {'' if hint else _HOW}")
    return {name: _value(declared[name], value) for name, value in given.items()}


def from_history(
    chapter: str, cells: Sequence[str], namespace: Mapping[str, Any]
) -> tuple[Settings, list[str]]:
    """Every parameter's checked value inside a kernel, and the names of those that were changed.

    Going by the cells that ran covers an edit in JupyterLab as well as what papermill injected.
    """
    at = max((i for i, cell in enumerate(cells) if contents.declared(cell)), default=None)
    if at is None:
        raise ValueError(f"Run the parameters cell first. {_HOW}")
    injected = [cell for cell in cells[at + 1 : at + 2] if cell.startswith("# Parameters")]
    statements = ast.parse("\n".join([cells[at], *injected])).body
    targets = [s.targets[0] for s in statements if isinstance(s, ast.Assign)]
    targets += [s.target for s in statements if isinstance(s, ast.AnnAssign)]
    # An edit may have dropped a line's type or comment. The book's own copy still has them.
    own = contents.chapters().get(chapter)
    book = contents.parameters(contents.read(own)) if own else {}
    here = contents.declared(cells[at])
    given = {name: namespace.get(name) for name in map(ast.unparse, targets)}
    settings = checked(book | here, given)
    return settings, [name for name in given if given[name] != (here | book)[name].default]


def from_file(path: Path) -> dict[str, Settings]:
    """Checked settings by chapter, from a YAML file.

    A key is a chapter with its own settings, or a parameter, for every chapter that allows it.
    """
    entries = contents.read_yaml(path)
    if not isinstance(entries, dict):
        raise ValueError(f"{path} should hold lines such as `cbcf_movielens: {{threshold: 4}}`.")
    declared = {n: contents.parameters(contents.read(p)) for n, p in contents.chapters().items()}
    known = dict.fromkeys(name for each in declared.values() for name in each)
    for key in entries.keys() - declared.keys() - known.keys():
        raise ValueError(
            f"{path}: {key!r} is neither a chapter ({', '.join(declared)}) "
            f"nor a parameter ({', '.join(known)})."
        )
    settings = {}
    for chapter, own in declared.items():
        try:
            if not isinstance(given := entries.get(chapter, {}), dict):
                raise ValueError("Give its settings as `name: value`.")
            settings[chapter] = checked(own, given)
        except ValueError as error:
            raise ValueError(f"{path}, {chapter}: {error}") from None
    for name in [key for key in entries if key not in declared]:
        unset = [chapter for chapter in declared if name not in settings[chapter]]
        asked = {chapter: declared[chapter][name] for chapter in unset if name in declared[chapter]}
        for chapter, value in _shared(path, asked, entries[name]).items():
            settings[chapter][name] = value
    return {chapter: values for chapter, values in settings.items() if values}


def _shared(path: Path, asked: Mapping[str, Parameter], value: Any) -> Settings:
    """The value for each chapter that allows it. The others are named, and keep their default.

    Otherwise a new chapter with a narrower range would spoil the files that readers have.
    """
    allowed, refusals = {}, []
    for chapter, parameter in asked.items():
        try:
            allowed[chapter] = _value(parameter, value)
        except ValueError as error:
            refusals.append(f"{path}, {chapter}: {error}")
    if refusals and not allowed:
        raise ValueError(refusals[0])
    for refusal in refusals:
        print(f"{refusal} That chapter keeps its default.")
    return allowed


def _value(parameter: Parameter, value: Any) -> Any:
    if not (listing := re.fullmatch(r"list\[(\w+)\]", parameter.kind)):
        return _scalar(parameter, parameter.kind, value)
    if isinstance(value, str):  # as the command line gives it: "[5, 10]" or "5,10"
        value = [part.strip(" '\"") for part in value.strip("[]() ").split(",") if part.strip()]
    parts = value if isinstance(value, list | tuple | range) else [value]
    values = [_scalar(parameter, listing[1], part) for part in parts]
    if not values or len(set(values)) < len(values):
        raise ValueError(f"{parameter.name} needs one or more different values, not {values}.")
    return values if listing[1] == "str" else sorted(values)


def _scalar(parameter: Parameter, kind: str, value: Any) -> Any:
    name = parameter.name
    if kind == "str":
        if not isinstance(value, str | int | float | Path):  # papermill reads `-p x 99` as a number
            raise ValueError(f"{name} must be text, not {value!r}.")
        if parameter.choices:
            checks.choice(name, str(value), parameter.choices)
        return str(value)
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError, TypeError):
            value = ast.literal_eval(value.strip().capitalize())
    if kind == "bool":
        checks.flag(name, value)
        return value
    check = checks.whole if kind == "int" else checks.number
    check(name, value, *(parameter.limits or (-math.inf, math.inf)))
    return value
