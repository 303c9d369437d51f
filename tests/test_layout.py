"""Imports point one way: data in <- the papers <- judging <- book."""

import ast
from importlib.metadata import version

import pytest
import yaml

from roughlib.paths import ROOT

SHARED = "checks paths parallel model"
DATA = "attributes cells columns dataset files ratings sources tables"
CBCF = "covering similarity leave_one_out prediction neighbours"
NRSTU = "baseline granules rules kernels ranking"
JUDGING = "controls metrics protocols cold_start ranking_metrics ridge intervals"
MAY_IMPORT = {
    DATA: f"checks paths {DATA}",
    SHARED: f"{DATA} {SHARED}",
    CBCF: f"{DATA} {SHARED} {CBCF}",
    NRSTU: f"{DATA} {SHARED} {NRSTU}",
    JUDGING: f"{DATA} {SHARED} {CBCF} {NRSTU} {JUDGING}",
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("roughlib/[a-z]*.py")), ids=lambda p: p.stem)
def test_imports_point_one_way(path):
    (allowed,) = [may.split() for layer, may in MAY_IMPORT.items() if path.stem in layer.split()]
    for node in ast.walk(ast.parse(path.read_bytes())):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else []:
            name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            package, *inner = name.split(".")
            assert package not in ("matplotlib", "papermill", "jupyter_book", "IPython")
            assert package != "roughlib" or inner[0] in allowed


def test_the_citation_names_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == version("roughlib")
