"""The package, installed outside the checkout: from a wheel, and from git as on Colab."""

import json
import os
import subprocess
import sys
import venv

import pytest
from pypdf import PdfReader
from served import REPOSITORY

from roughlib.book import contents, results
from roughlib.book.build import copy_book
from roughlib.book.colab import with_install_cell
from roughlib.paths import ROOT

pytestmark = pytest.mark.install
OUTSIDE = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}


def call(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env=OUTSIDE | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files(folder):
    found = [path for path in folder.rglob("*") if path.suffix != ".pyc"]
    return {path.relative_to(folder): path.read_bytes() for path in found if path.is_file()}


def test_a_wheel_holds_the_whole_book_and_runs_a_chapter(tmp_path):
    """It borrows this environment's packages. The next test shows that it asks for them all."""
    call(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    (wheel,), target = tmp_path.glob("*.whl"), tmp_path / "target"
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, wheel)
    assert files(target / "roughlib/book/source") == files(copy_book(tmp_path / "book"))
    assert files(target / "roughlib").keys() >= files(ROOT / "roughlib").keys()
    there = {"cwd": tmp_path, "PYTHONPATH": str(target)}
    assert "agrees" in call(target / "bin/roughlib", "verify", "toy_covering", **there)
    where = "from roughlib.book import origin; print(origin.ROOT, origin.commit() or 'no commit')"
    found = call(sys.executable, "-c", where, **there)
    assert found == f"{target}/roughlib/book/source no commit\n"


# From googlecolab/backend-info. Colab has these running, so pip must not replace them.
COLAB = [
    *("ipykernel==6.17.1", "ipython==7.34.0", "jupyter_client==7.4.9", "traitlets==5.7.1"),
    *("matplotlib==3.10.0", "numba==0.61.2", "numpy==2.1.3", "pandas==2.2.3"),
    *("psutil==5.9.5", "scikit-learn==1.6.1", "scipy==1.16.3"),
]


def test_on_colab_a_chapter_installs_the_book_and_no_page_warns(tmp_path, movielens, jester):
    venv.create(environment := tmp_path / "environment", with_pip=True)
    python = environment / "bin/python"
    quick = {"PIP_NO_COMPILE": "0"}  # pip's way to say no: most modules are never imported
    call(python, "-m", "pip", "install", "nbclient", *COLAB, **quick)
    released = contents.read(contents.locate("toy_covering"))
    (opened := tmp_path / "opened.ipynb").write_text(
        json.dumps(with_install_cell(released, ROOT.as_uri()))
    )
    execute = [environment / "bin/jupyter-execute", "--inplace", opened]
    call(*execute, cwd=tmp_path, JUPYTER_PREFER_ENV_PATH="1", **quick)
    installed = call(python, "-m", "pip", "freeze").splitlines()
    assert {*COLAB} <= {*installed}
    assert any(line.startswith("roughlib @ git+file:") for line in installed)
    assert results.tables(contents.read(opened)) == results.tables(released)

    (package,) = environment.glob("lib/*/site-packages/roughlib")
    before = files(package)
    (work := tmp_path / "work").mkdir()
    call(python, "-m", "roughlib", "build", "--strict", cwd=work, ROUGHLIB_REPOSITORY=REPOSITORY)
    assert files(package) == before
    assert [path.name for path in work.iterdir()] == ["_build"]
    site = work / "_build/html"
    provenance = (site / "chapters/provenance.html").read_text(encoding="utf-8")
    assert provenance.count("yes, in") == len(contents.chapters())
    assert "not built from git" not in provenance
    warnings = {
        name: output["text"][:3]
        for name in contents.chapters()
        for output in results.outputs(contents.read(site / f"_sources/chapters/{name}.ipynb"))
        if output.get("name") == "stderr"
    }
    assert warnings == {}
    # There is no Playwright here, so this is the stored copy.
    assert REPOSITORY in PdfReader(site / "article.pdf").pages[0].extract_text()
