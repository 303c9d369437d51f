"""The real chapters: their shape, their parameters, and the commands that they suggest."""

import ast
import base64
import math
import re
import shlex
import subprocess
import sys

import pytest
import yaml
from conftest import code_cells, missing
from nbformat.v4 import new_code_cell, new_notebook
from probe import probe

import roughlib as rl
from roughlib.book import contents, parameters, results
from roughlib.book.claims import claims, evidence
from roughlib.book.verify import of_chapter
from roughlib.data.sources import DataUnavailable
from roughlib.paths import ROOT

CHAPTERS = contents.chapters()
PAGES = [ROOT / "README.md", ROOT / "index.md", *ROOT.glob("chapters/*.md"), *CHAPTERS.values()]


def text_of(path):
    if path.suffix != ".ipynb":
        return path.read_text(encoding="utf-8")
    return "\n".join("".join(cell["source"]) for cell in contents.read(path)["cells"])


def test_every_notebook_is_a_chapter():
    assert set(CHAPTERS.values()) == set(ROOT.glob("chapters/*.ipynb"))


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_has_the_books_shape(name):
    notebook = contents.read(CHAPTERS[name])
    cells, declared = notebook["cells"], contents.parameters(notebook)
    (at,) = [i for i, c in enumerate(cells) if "parameters" in c["metadata"].get("tags", [])]
    literals = [ast.literal_eval(s.value) for s in ast.parse("".join(cells[at]["source"])).body]
    assert literals == [parameter.default for parameter in declared.values()]  # none is derived
    assert "".join(cells[at + 1]["source"]).startswith("chapter.check()")
    assert notebook["metadata"]["kernelspec"]["name"] == "python3"
    assert results.content(results.find(notebook, "answer"))
    assert f"roughlib run {name} " in text_of(CHAPTERS[name])
    assert all(output["output_type"] != "error" for output in results.outputs(notebook))
    assert all(output.get("name") != "stderr" for output in results.outputs(notebook))


def test_every_claim_has_its_evidence():
    for claim in claims().values():
        for chapter, name in evidence(claim):
            assert results.record(results.find(contents.read(CHAPTERS[chapter]), name))["csv"]


def test_every_suggested_command_is_valid():
    commands = [c for p in PAGES for c in re.findall(r"^roughlib run (.*)", text_of(p), re.M)]
    assert len(commands) > len(CHAPTERS)
    for chapter, *words in (shlex.split(c.rstrip("\\"), comments=True) for c in commands):
        if chapter.endswith(".ipynb"):  # a reader's own copy
            continue
        given = {words[i + 1]: words[i + 2] for i, word in enumerate(words) if word == "-p"}
        parameters.checked(contents.parameters(contents.read(CHAPTERS[chapter])), given)


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_parameter_states_a_range_that_is_enforced(name):
    """Ranges are read from the comments, so one that is reworded must not just vanish."""
    declared = contents.parameters(contents.read(CHAPTERS[name]))
    for key, parameter in declared.items():
        parameters.checked(declared, {key: parameter.default})
        if re.search("int|float", parameter.kind):
            assert parameter.limits, f"End the comment on {key} with (1 to 5) or (at least 1)."
            with pytest.raises(ValueError, match=f"{key} must be"):
                parameters.checked(declared, {key: math.ceil(parameter.limits[0]) - 1})
        elif "str" in parameter.kind and parameter.default:  # free text is empty by default
            assert parameter.choices, f"End the comment on {key} with (one of: a, b)."


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_cell_that_reads_stored_results_is_tagged(name):
    for cell in code_cells(contents.read(CHAPTERS[name])):
        if re.search(r"\bstored\(", "".join(cell["source"])):
            assert contents.STORED in contents.tags(cell)


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_parameter_changes_the_result(name, tmp_path):
    plan = yaml.safe_load((ROOT / f"tests/parameters/{name}.yml").read_bytes())
    notebook = contents.read(CHAPTERS[name])
    declared = contents.parameters(notebook)
    assert plan["changes"].keys() == declared.keys()
    (folder := tmp_path / "as-planned").mkdir()
    for file, text in plan.get("files", {}).items():
        (folder / file).write_text(text)
    quick, changes = (parameters.checked(declared, plan[part]) for part in ("quick", "changes"))
    found = probe(notebook, quick, changes, folder, corner=plan.get("corner"))
    outcomes = found if isinstance(found, dict) else {"quick": found}
    lacking = [o for o in outcomes.values() if isinstance(o, DataUnavailable | ModuleNotFoundError)]
    assert {key: o for key, o in outcomes.items() if o is not True and o not in lacking} == {}
    if lacking:
        missing(str(lacking[0]))


def test_the_probe_tells_a_parameter_that_matters_from_one_that_does_not(tmp_path):
    cells = [
        "import pandas as pd, roughlib.book as book; chapter = book.Chapter('new')",
        "used = named = unused = fatal = 1",
        "late = used; chapter.say(str(named)); 1 / fatal",
        "chapter.table('t', pd.DataFrame({'late': [late]}), f'With {named}.')",
    ]
    notebook = new_notebook(cells=[new_code_cell(cell) for cell in cells])
    notebook.cells[1].metadata.tags = ["parameters"]
    (folder := tmp_path / "as-planned").mkdir()
    found = probe(notebook, {}, dict.fromkeys(["used", "named", "unused", "fatal"], 0), folder)
    assert isinstance(found.pop("fatal"), ZeroDivisionError)
    assert found == {"used": True, "named": False, "unused": False}


def papermill(folder, *arguments):
    command = [sys.executable, "-m", "papermill", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("folder", [ROOT, ROOT / "chapters"])
def test_plain_papermill_gives_the_released_result_from_either_folder(folder, tmp_path):
    source = CHAPTERS["toy_covering"]
    assert papermill(folder, source, tmp_path / "out.ipynb").returncode == 0
    assert not of_chapter(contents.read(source)).differences(contents.read(tmp_path / "out.ipynb"))


def test_plain_papermill_refuses_a_misspelt_name(tmp_path):
    done = papermill(tmp_path, CHAPTERS["toy_covering"], "out.ipynb", "-p", "treshold", "4")
    assert done.returncode == 1
    assert "The parameters are threshold, l, k." in done.stderr


def rerun_recipe(words):
    blocks = re.findall(r"```python\n(.*?)```", text_of(ROOT / "chapters/rerun.md"), re.S)
    (recipe,) = [block for block in blocks if words in block]
    return recipe


def test_the_sweep_recipe_gathers_one_table(movielens, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(rerun_recipe("table_of"), {})
    assert len(set(re.findall(r"CBCF MAE.*", capsys.readouterr().out))) == 3


def test_the_recipe_for_a_formula_gives_the_chapters_accuracy(movielens, capsys):
    exec(rerun_recipe("def confidence").replace("folds)", "folds[:1])"), names := {})
    expected = rl.evaluate_rules(rl.NRSTU(confidence=0.45), names["folds"][:1])
    assert f"{expected.at[0, 'liked / rated']:.6f}" in capsys.readouterr().out


def test_the_readme_repeats_the_released_findings():
    findings = text_of(ROOT / "README.md").split("## Findings")[1].split("\n\n")[1]
    fair, kernel = (contents.read(CHAPTERS[name]) for name in ("cbcf_fair_test", "kernel_cf"))
    tables = results.tables(fair)["errors"] + results.tables(kernel)["benchmarks"]
    tables += results.tables(contents.read(CHAPTERS["standing"]))["future"]
    released = [float(number) for number in re.findall(r"0\.\d+", tables)]
    figures = set(re.findall(r"\d+\.\d+", findings))
    assert figures
    assert figures <= {f"{number:.{places}f}" for number in released for places in (2, 3, 4)}
    rules = results.tables(contents.read(CHAPTERS["nrstu_rules"]))["headline"]
    scores = re.findall(r'(?:The rules|same users"),([\d.]+)', rules)
    assert re.findall(r"(\d+)% of", findings) == [f"{float(each):.0f}" for each in scores]
    picture = base64.b64decode(results.content(results.find(fair, "protocols"), "image/png"))
    assert (ROOT / "_static/protocols.png").read_bytes() == picture
