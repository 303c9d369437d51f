"""The chapter's route, as a reader takes it: by pasting its cells, or by editing one."""

import pytest
from conftest import code_cells
from literal_nrstu import dataset
from probe import probe

from roughlib.book import contents

NOTEBOOK = contents.locate("own_idea")
SMALL = "datasets = {'A & B': dataset(0, 20, 15), 'C': dataset(1, 20, 15)}"
MODELS = """
class Mean:
    def fit(self, data):
        self.mean = data.values.mean()

    def predict(self, pairs):
        return [self.mean] * len(pairs)

class Lists:
    def fit(self, data):
        self.items = data.items.index

    def recommend(self, user_ids, n):
        rows = [(user, item) for user in user_ids for item in self.items[:n]]
        return pd.DataFrame(rows, columns=["user", "item"])
"""


def test_the_visible_cells_take_both_ideas_to_corrected_tests_and_latex(movielens, capsys):
    names = {"dataset": dataset}
    for cell in code_cells(contents.read(NOTEBOOK)):
        source = "".join(cell["source"])
        if not {"hide-input", "remove-cell"} & set(contents.tags(cell)):
            exec(f"{source}\n{SMALL}" if "datasets = " in source else source, names)
    for table, idea in [(names["tuned"], "My reduction"), (names["cold"], "My confidence")]:
        assert table.xs(idea, level="model")["p"].isna().tolist() == [True, True]
        assert table.drop(idea, level="model")["p"].between(0, 1).all()
    latex = capsys.readouterr().out
    assert r"Data & Model & MAE & MAE gap & p & Verdict \\" in latex
    assert r"A \& B & My reduction" in latex
    assert "nan" not in latex.lower()


@pytest.mark.parametrize("ideas", ["{'Mine': Mean()}", "{'Mine': Lists(), 'Mean': Mean()}"])
def test_the_chapter_runs_with_any_model_in_the_readers_cells(ideas, movielens, tmp_path):
    notebook = contents.read(NOTEBOOK)
    cells = {cell["id"]: cell for cell in notebook["cells"]}
    cells["ideas"]["source"] = f"{MODELS}\nideas = {ideas}"
    cells["cold-ideas"]["source"] = f"cold_ideas = {ideas}"
    assert probe(notebook, {}, {}, tmp_path, figures=False, corner=(30, 300)) == {}
