"""The cached experiments: running, resuming, checking and reading them."""

import json
import os
import re
import symtable

import joblib
import pytest
from conftest import code_cells
from nbformat.v4 import new_code_cell, new_notebook
from small_book import KERNEL, Book
from test_parallel import client  # noqa: F401

from roughlib.book import contents, results, studies
from roughlib.book.execution import Job, execute_all

REGISTER = """
three: {chapter: small, parameters: {factor: 3}, unchecked: [times]}
four: {chapter: small, parameters: {factor: 4}, unchecked: [times]}
"""


def test_studies_are_stored_whole_resumed_checked_and_read(tmp_path):
    book = Book(tmp_path).create()
    (folder := tmp_path / "data/full").mkdir(parents=True)
    (folder / "studies.yml").write_text(REGISTER)
    shown = "chapter.table('other', stored('three', 'values'), 'A study.'); chapter.answer('So.')"
    book.add(
        new_code_cell("chapter.table('times', pd.DataFrame({'now': [time.time()]}), 'Times.')"),
        new_code_cell(shown, metadata={"tags": ["stored"]}),
    )

    failed = book("full", late="assert factor == 3")
    assert (failed.returncode, "four, cell" in failed.stdout) == (1, True)
    assert sorted(path.name for path in folder.iterdir()) == ["studies.yml", "three.json"]
    three = json.loads((folder / "three.json").read_bytes())
    assert (three["settings"], list(three["tables"])) == (
        {"factor": 3},
        ["values", "bars", "times"],
    )
    assert {"date", "commit", "seconds", "data"} <= three.keys()
    assert "numpy" in three["versions"]

    resumed = book("full").stdout
    assert ("Skipped three" in resumed, "Running four" in resumed) == (True, True)

    assert re.match("So. Uses a cached", book("run", "small", "-o", "out.ipynb").stdout)
    notebook = contents.read(tmp_path / "out.ipynb")
    notes = map(results.record, results.outputs(notebook))
    assert [note["name"] for note in notes if note.get("stored")] == ["answer", "other"]
    assert "not rerun" in results.content(notebook["cells"][-1]["outputs"][-1])
    assert results.table_of(tmp_path / "out.ipynb", "other")["value"].tolist() == [333, 333]
    book("run", "small", "-p", "factor", "5", "-o", "out.ipynb")
    with pytest.raises(ValueError, match=r"ignores this run's factor.*'values', 'bars', 'times'"):
        results.table_of(tmp_path / "out.ipynb", "other")

    checked = book("verify", "--full", late="VALUE += factor == 4")
    assert checked.returncode == 1
    assert [line.split()[2] for line in checked.stdout.splitlines()[6:8]] == ["agrees", "DIFFERS"]

    assert not list(tmp_path.glob("_build/full/*"))  # the finished run is not resumed
    (tmp_path / "roughlib/constant.py").write_text("VALUE = 1234")
    assert "three: DIFFERS" in book("full", "three").stdout


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("a: {chapter: toy}", "a: There is no chapter 'toy'"),
        ("a: {chapter: toy_covering, parameters: {l: 99}}", "a: l must be"),
        ("a: {chapter: toy_covering, parametres: {l: 1}}", "a: Unknown field 'parametres'"),
        ("a: {parameters: {l: 1}}", "a: Give"),
        ("a: toy_covering", "a: Give"),
        ("../a: {chapter: toy_covering}", "letters, digits"),
    ],
)
def test_a_bad_entry_is_refused(entry, message, tmp_path, monkeypatch):
    monkeypatch.setattr(studies, "REGISTER", tmp_path / "studies.yml")
    studies.REGISTER.write_text(entry)
    with pytest.raises(ValueError, match=message):
        studies.register()


def test_every_study_of_the_book_is_stored_as_it_is_registered():
    register = studies.register()
    assert {path.stem for path in studies.FOLDER.glob("*.json")} == register.keys()
    for name, study in register.items():
        stored = studies.load(name)
        assert (stored["chapter"], stored["settings"]) == (study.chapter, study.parameters)
        assert {*study.unchecked} <= stored["tables"].keys()


@pytest.mark.parametrize("name", contents.chapters())
def test_no_cached_table_poses_as_a_rerun(name, tmp_path):
    notebook, path = contents.read(contents.locate(name)), tmp_path / "rerun.ipynb"
    cached, made = set(), {}
    for cell in code_cells(notebook)[1:]:  # after the install cell, which is not plain Python
        table = symtable.symtable("".join(cell["source"]), name, "exec")
        bound = {each.get_name() for each in table.get_symbols() if each.is_local()}
        if contents.is_cached(cell):
            cached |= results.tables({"cells": [cell]}).keys()
        else:  # so it may use nothing that a cached cell made
            assert not [each for each in outer_names(table) - bound if made.get(each)]
        made |= dict.fromkeys(bound, contents.is_cached(cell))
    for output in results.outputs(notebook):
        assert "changed" not in results.record(output)
        output["metadata"] = {"roughlib": results.record(output) | {"changed": ["seed"]}}
    path.write_text(json.dumps(notebook))
    for table in results.tables(notebook):
        if table in cached:
            with pytest.raises(ValueError, match="cached=True"):
                results.table_of(path, table)
        assert not results.table_of(path, table, cached=table in cached).empty


def outer_names(table):
    own = {each.get_name() for each in table.get_symbols() if each.is_global()}
    return own.union(*map(outer_names, table.get_children()))


def test_notebooks_run_on_a_cluster(client):  # noqa: F811
    cell = new_code_cell("import os; os.getppid()")
    notebook = new_notebook(cells=[cell], metadata={"kernelspec": KERNEL})
    with joblib.parallel_config("dask"):
        ((_, run),) = execute_all([Job("one", notebook, {})])
    (output,) = results.outputs(run.notebook)
    assert int(results.content(output, "text/plain")) in client.run(os.getpid).values()
