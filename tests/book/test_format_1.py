"""Files saved with release 0.1.0 open whole. `as_read.json` is what that release read from them.

Never regenerate the files in tests/format_1: they stand for those that readers have kept.
"""

import json

import pytest
from probe import probe

from roughlib.book import contents, parameters, results, table_of
from roughlib.paths import ROOT

FOLDER = ROOT / "tests/format_1"
AS_READ = json.loads((FOLDER / "as_read.json").read_bytes())


@pytest.mark.parametrize("result", AS_READ["tables"])
def test_a_saved_notebook_gives_the_same_table(result):
    chapter, name = result.split("/")
    table = table_of(FOLDER / f"{chapter}.ipynb", name)
    assert json.loads(table.to_json(orient="split", index=False)) == AS_READ["tables"][result]


def test_a_saved_parameter_file_gives_the_same_settings():
    settings = parameters.from_file(FOLDER / "parameters.yml")
    for chapter, before in AS_READ["settings"].items():
        assert {name: settings[chapter].get(name) for name in before} == before


@pytest.mark.parametrize("file", ["lowest.yml", "highest.yml"])
def test_shared_values_still_reach_every_chapter_that_had_them(file):
    settings = parameters.from_file(FOLDER / file)
    for chapter, before in AS_READ["settings"].items():
        assert before.keys() <= settings[chapter].keys()


@pytest.mark.parametrize("chapter", AS_READ["results"])
def test_a_chapter_still_has_its_results_names(chapter):
    today = results.tables(contents.read(contents.locate(chapter)))
    assert [name for name in AS_READ["results"][chapter] if name not in today] == []


@pytest.mark.parametrize("chapter", ["toy_covering", "your_own_data"])
def test_a_saved_notebook_still_runs_though_its_chapter_gained_claims_or_parameters(
    chapter, tmp_path
):
    saved = contents.read(FOLDER / f"{chapter}.ipynb")
    assert probe(saved, {}, {}, tmp_path) == {}
