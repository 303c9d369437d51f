import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import missing
from pypdf import PdfReader

import roughlib as rl
from roughlib.book import to_latex
from roughlib.evaluation.intervals import Interval


def compiled(body, folder, packages="booktabs"):
    """The text of the document that pdflatex makes of `body`."""
    if not shutil.which("pdflatex"):
        missing("pdflatex is not installed")
    preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (folder / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return " ".join(page.extract_text() for page in PdfReader(folder / "paper.pdf").pages)


def test_an_interval_is_one_cell_and_a_gap_is_a_dash():
    gains = [Interval(-0.01, -0.02, -0.00004), np.nan]
    frame = pd.DataFrame({"MAE": [0.75, 0.8], "gain": gains}, index=["A & B", "k_2"])
    assert to_latex(frame, formats={"MAE": ".2f"}).splitlines()[1:] == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r" & MAE & gain \\",
        r"\midrule",
        r"A \& B & 0.75 & $-$0.01000 ($-$0.02000~to~$-$0.00004) \\",
        r"k\_2 & 0.80 & – \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_names_stay_text(tmp_path):
    names = ["[a]", "*b", r"\newpage", "50% & #1", "$5 {x}", "a^b~c", "<d|e>", "--f", "Café\n\ng"]
    names += ['"h"', "θ ≥ 3", "λ × Δ ± 1"]
    frame = pd.DataFrame({"%": range(len(names))}, index=names)
    text = compiled(to_latex(frame, caption="100% & more", label="tab:a_b"), tmp_path)
    text = "".join(text.split())
    for shown in ["[a]", "*b", r"\newpage", "50%&#1", "{x}", "<d|e>", "--f", "θ≥3", "100%&more"]:
        assert shown in text


def test_any_character_compiles(tmp_path):
    codes = [*range(0x500), *range(0x2000, 0x2300), 0x6A21, 0x1F600]
    names = ["".join(map(chr, codes[start : start + 20])) for start in range(0, len(codes), 20)]
    text = compiled(to_latex(pd.DataFrame({"a": ["x模y", *names]}), caption="模"), tmp_path)
    assert "x?y" in text


def test_a_comparison_compiles_and_fits_the_page(tmp_path):
    table = rl.compare({"UBCF": rl.UBCF(), "my_model": rl.CBCF()}, rl.load_toy(), folds=2, n=1)
    to_latex(table, tmp_path / "table.tex")
    assert f"{table.at['UBCF', 'mae']:.3f}" in compiled(r"\input{table}", tmp_path)
    compiled(r"\input{table}", tmp_path, "booktabs,graphicx")
    assert "Overfull" not in (tmp_path / "paper.log").read_text(errors="replace")


def test_columns_of_two_levels_get_two_rows_of_names(tmp_path):
    columns = pd.MultiIndex.from_tuples([("MAE", "u1"), ("MAE", "u2"), ("R&D", "u1")])
    text = to_latex(pd.DataFrame([[1, 2, 3]], ["UBCF"], columns))
    assert text.splitlines()[3:6] == [
        r" & \multicolumn{2}{c}{MAE} & \multicolumn{1}{c}{R\&D} \\",
        r"\cmidrule(lr){2-3}\cmidrule(lr){4-4}",
        r" & u1 & u2 & u1 \\",
    ]
    assert "R&D" in compiled(text, tmp_path)


@pytest.mark.parametrize("options", [{"label": "a"}, {"caption": "A", "label": "a}b"}])
def test_a_label_that_cannot_work_is_refused(options):
    with pytest.raises(ValueError, match="label"):
        to_latex(pd.DataFrame({"a": [1]}), **options)


def test_a_comparison_has_a_papers_headers_and_no_gap_for_its_reference():
    models = {"A": rl.UBCF(), "Same": rl.UBCF()}
    table = rl.compare(models, rl.load_toy(), folds=2, n=1)[["mae", "mae_gap", "ndcg"]]
    head, _, reference, same = to_latex(table.rename({"A": "B"})).splitlines()[3:7]
    assert head == r"Model & MAE & MAE gap & nDCG \\"
    assert [row.split(" & ")[2] for row in (reference, same)] == ["", "0.000 (0.000~to~0.000)"]


def test_a_cold_start_comparison_has_no_raw_header(tmp_path):
    data = rl.read_dataset(**rl.sample_files())
    models = {"Popular": rl.MostPopular(), "Random": rl.RandomItems()}
    text = to_latex(rl.compare(models, data, rl.cold_start_folds(data, folds=2)))
    assert r"\_" not in text
    assert "0.000~to~0.000" not in text
    assert "AUC" in compiled(text, tmp_path)


def test_a_p_value_is_never_zero():
    gaps = {"Far": Interval(0.1, 0.08, 0.12), "Near": Interval(0.001, -0.002, 0.004)}
    lines = to_latex(rl.holm(gaps, margin=0.01)).splitlines()
    far, near = (line.split(" & ") for line in lines if line.startswith(("Far", "Near")))
    assert (far[2:4], near[2:4]) == ([r"\textless{} 0.001", "1.000"], ["0.514", far[2]])
