"""Files saved with releases 0.1.0 (format 1), 0.2.0 (format 2) and 0.3.0 (format 3) open whole.

Each `as_read.json` is what that release read from them. Never regenerate the files: they stand for
those that readers have kept. The notebook of format 3 is cut down to a few of its cells.
"""

import json

import pytest
from probe import probe

from roughlib.book import contents, parameters, results, table_of
from roughlib.paths import ROOT

FOLDERS = {number: ROOT / f"tests/format_{number}" for number in (1, 2, 3)}
REMOVED = {"nrstu_rules": ["other-readings"]}  # the changelog says what to use in its place
AS_READ = {n: json.loads((folder / "as_read.json").read_bytes()) for n, folder in FOLDERS.items()}


@pytest.mark.parametrize("number", FOLDERS)
def test_a_saved_notebook_gives_the_same_tables(number):
    for result, before in AS_READ[number]["tables"].items():
        chapter, name = result.split("/")
        table = table_of(FOLDERS[number] / f"{chapter}.ipynb", name)
        assert json.loads(table.to_json(orient="split", index=False)) == before


@pytest.mark.parametrize("number", FOLDERS)
def test_a_saved_parameter_file_gives_the_same_settings(number):
    settings = parameters.from_file(FOLDERS[number] / "parameters.yml")
    for chapter, before in AS_READ[number]["settings"].items():
        assert {name: settings[chapter].get(name) for name in before} == before


@pytest.mark.parametrize("file", ["lowest.yml", "highest.yml"])
def test_shared_values_still_reach_every_chapter_that_had_them(file):
    settings = parameters.from_file(FOLDERS[1] / file)
    for chapter, before in AS_READ[1]["settings"].items():
        assert before.keys() <= settings[chapter].keys()


@pytest.mark.parametrize("chapter", AS_READ[1]["results"])
def test_a_chapter_still_has_its_results_names(chapter):
    today = results.tables(contents.read(contents.locate(chapter)))
    gone = [name for name in AS_READ[1]["results"][chapter] if name not in today]
    assert gone == REMOVED.get(chapter, [])


@pytest.mark.parametrize("file", ["format_1/toy_covering", "format_1/your_own_data"])
def test_a_saved_notebook_still_runs(file, tmp_path):
    saved = contents.read(ROOT / f"tests/{file}.ipynb")
    assert probe(saved, {}, {}, tmp_path, figures=False) == {}
