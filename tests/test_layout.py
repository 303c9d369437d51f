"""Imports point one way: data <- the methods <- evaluation <- book."""

import ast
from importlib.metadata import version

import pytest
import yaml

from roughlib.paths import ROOT

BELOW_METHODS = "checks paths data definitions model parallel ties compiling matrices own_functions"
MAY_IMPORT = {
    "definitions": "",
    "data": "checks paths data",
    "cbcf": f"{BELOW_METHODS} cbcf",
    "nrstu": f"{BELOW_METHODS} nrstu",
    "kernels": f"{BELOW_METHODS} nrstu kernels",
    "evaluation": f"{BELOW_METHODS} cbcf nrstu kernels evaluation",
}
BOOK = {ROOT / "roughlib/__main__.py", *ROOT.glob("roughlib/book/**/*.py")}
LIBRARY = sorted({*ROOT.glob("roughlib/**/*.py")} - BOOK)


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else []:
            yield f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name


@pytest.mark.parametrize("path", LIBRARY, ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_imports_point_one_way(path):
    layer = path.relative_to(ROOT).parts[1]
    for name in imports(path):
        package, *inner = name.split(".")
        assert layer != "definitions" or name == "math.log2", "all that a page supplies"
        assert package not in ("papermill", "jupyter_book", "IPython")
        assert package != "matplotlib" or path.stem == "intervals"  # inside plot_gaps
        assert package != "roughlib" or inner[0] in MAY_IMPORT.get(layer, BELOW_METHODS).split()


def test_the_citation_names_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == version("roughlib")
