import re

import pytest

from roughlib.book import contents, parameters

CELL = """\
threshold: float = 3  # lowest relevant rating (-10 to 5)
k_values: list[int] = [20, 40]  # sizes (at least 1)
clip: bool = False  # clip to the scale
reading: str = "union"  # confidence (one of: union, mean)
marker: str = ""  # text for "not rated"
"""
DECLARED = contents.declared(CELL)


@pytest.mark.parametrize(
    ("name", "given", "understood"),
    [
        ("clip", "false", False),
        ("clip", "TRUE", True),
        ("k_values", "[10, 5]", [5, 10]),
        ("k_values", "5,10", [5, 10]),
        ("k_values", 5, [5]),
        ("k_values", range(5, 11, 5), [5, 10]),
        ("threshold", "-2.5", -2.5),
        ("threshold", "1e-3", 0.001),
        ("marker", 99, "99"),
        ("marker", "007", "007"),
    ],
)
def test_values_are_understood_as_their_declared_type(name, given, understood):
    value = parameters.checked(DECLARED, {name: given})[name]
    assert (value, type(value)) == (understood, type(understood))


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("treshold", 4, "Did you mean threshold.* threshold, k_values, clip, reading, marker"),
        ("threshold", "high", "a number from -10 to 5, not 'high'"),
        ("threshold", 6, "from -10 to 5"),
        ("threshold", "nan", "a number"),
        ("threshold", "{[1]}", "a number"),
        ("threshold", "9" * 400, "a number"),
        ("threshold", True, "a number"),
        ("clip", "maybe", "True or False"),
        ("clip", 1, "True or False"),
        ("k_values", "[0]", "at least 1"),
        ("k_values", "[2.5]", "whole number"),
        ("k_values", "[]", "one or more"),
        ("k_values", [5, 5], "different"),
        ("reading", "median", "one of union, mean"),
        ("marker", None, "text"),
    ],
)
def test_bad_values_are_refused_with_what_is_valid(name, given, message):
    with pytest.raises(ValueError, match=message):
        parameters.checked(DECLARED, {name: given})


def run_cells(*cells, chapter="new"):
    namespace = {}
    for cell in cells:
        exec(cell, namespace)
    return parameters.from_history(chapter, cells, namespace)[0]


def test_a_kernel_knows_which_parameters_differ_from_the_books():
    cells = ["threshold: float = 4  # edited\nl: int = 2  # genres\nk: int = 3  # neighbours"]
    values = {"threshold": 4, "l": 2, "k": 1}  # k was injected
    assert parameters.from_history("toy_covering", cells, values)[1] == ["threshold", "k"]
    assert parameters.from_history("new", cells, values)[1] == ["k"]


def test_a_kernel_checks_injected_and_edited_cells():
    assert run_cells(CELL, '# Parameters\nclip = "false"')["clip"] is False
    edited = CELL.replace("[20, 40]", "list(range(5, 11, 5))")
    assert run_cells(CELL, "unrelated = 1", edited, "other = 2")["k_values"] == [5, 10]
    with pytest.raises(ValueError, match="Unknown parameter 'treshold'"):
        run_cells(CELL, "# Parameters\ntreshold = 4")
    with pytest.raises(ValueError, match="from -10 to 5"):
        run_cells(CELL.replace("= 3", "= 30"))


def test_an_edit_that_drops_the_type_or_comment_is_still_checked():
    rest = "l: int = 2 # genres\nk: int = 3  # neighbours"
    assert run_cells(f"threshold = 4\n{rest}", chapter="toy_covering")["threshold"] == 4
    with pytest.raises(ValueError, match="from 1 to 5"):
        run_cells(f"threshold: float = 99\n{rest}", chapter="toy_covering")
    with pytest.raises(ValueError, match="Unknown parameter 'treshold'"):
        run_cells(f"threshold = 3\ntreshold: float = 4\n{rest}", chapter="toy_covering")


def test_a_file_sets_parameters_by_chapter_or_for_all(tmp_path):
    (file := tmp_path / "my.yaml").write_text("threshold: 4\ncbcf_jester:\n  threshold: -2\n")
    settings = parameters.from_file(file)
    assert settings["cbcf_movielens"] == {"threshold": 4}
    assert settings["cbcf_jester"] == {"threshold": -2}
    assert "nrstu_rules" not in settings


def test_a_chapter_that_cannot_take_a_shared_value_is_named(tmp_path, capsys):
    (file := tmp_path / "my.yaml").write_text("l: 10")
    settings = parameters.from_file(file)
    assert (settings["cbcf_movielens"], "toy_covering" in settings) == ({"l": 10}, False)
    assert re.search("toy_covering: l must be.*keeps its default", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cbcf_movielen: {threshold: 4}", "neither a chapter .*cbcf_movielens"),
        ("cbcf_movielens: {treshold: 4}", "cbcf_movielens: Unknown parameter 'treshold'"),
        ("seed: -1", "seed must be a whole number of at least 0"),
        ("cbcf_movielens: {l: 99}\nl: 2", "cbcf_movielens: l must be"),
        ("cbcf_movielens: 4", "name: value"),
        ("threshold: [4", "not valid YAML"),
        ("cbcf_movielens: {threshold: 4}\ncbcf_movielens: {l: 3}", "appears twice"),
        ("", "should hold"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (file := tmp_path / "my.yaml").write_text(text)
    with pytest.raises(ValueError, match=message):
        parameters.from_file(file)
