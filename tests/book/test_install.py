"""The whole book from an installed package, in a clean environment outside the checkout."""

import json
import os
import subprocess
import sys
import venv

import pytest

from roughlib.book import contents, results
from roughlib.book.colab import with_install_cell
from roughlib.paths import ROOT


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.install
@pytest.mark.parametrize(("source", "command"), [(wheel, "roughlib"), (git, "python -m roughlib")])
def test_an_installed_package_builds_the_book(source, command, tmp_path, movielens, jester):
    venv.create(environment := tmp_path / "environment", with_pip=True)
    install = [environment / "bin/pip", "install", "--quiet", "-c", ROOT / "constraints.txt"]
    subprocess.run([*install, source(tmp_path / "dist")], check=True)
    (package,) = environment.glob("lib/*/site-packages/roughlib")

    def files():
        return {path: path.stat().st_mtime_ns for path in package.rglob("*")}

    before = files()
    (work := tmp_path / "work").mkdir()
    program, *words = command.split()
    subprocess.run(
        [environment / "bin" / program, *words, "build", "--strict"], cwd=work, check=True
    )
    assert files() == before
    assert [path.name for path in work.iterdir()] == ["_build"]
    provenance = (work / "_build/html/chapters/provenance.html").read_text(encoding="utf-8")
    assert provenance.count("yes, in") == len(contents.chapters())
    assert ("not built from git" in provenance) == (source is wheel)


# From googlecolab/backend-info. Colab has these running, so pip must not replace them.
COLAB = [
    *("ipykernel==6.17.1", "ipython==7.34.0", "jupyter_client==7.4.9", "traitlets==5.7.1"),
    *("matplotlib==3.10.0", "numba==0.61.2", "numpy==2.1.3", "pandas==2.2.3"),
    *("psutil==5.9.5", "scikit-learn==1.6.1", "scipy==1.16.3"),
]


@pytest.mark.install
def test_the_install_cell_is_all_that_colab_needs(tmp_path):
    venv.create(environment := tmp_path / "environment", with_pip=True)
    pip = environment / "bin/pip"
    subprocess.run([pip, "install", "--quiet", "nbclient", *COLAB], check=True)
    released = contents.read(contents.locate("toy_covering"))
    (tmp_path / "opened.ipynb").write_text(json.dumps(with_install_cell(released, ROOT.as_uri())))
    command = [environment / "bin/jupyter-execute", "--inplace", "opened.ipynb"]
    variables = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1"}
    subprocess.run(command, cwd=tmp_path, env=variables, check=True)
    installed = subprocess.check_output([pip, "freeze"], text=True).splitlines()
    assert {*COLAB} <= {*installed}
    assert any(line.startswith("roughlib @ git+file:") for line in installed)
    executed = contents.read(tmp_path / "opened.ipynb")
    assert results.tables(executed) == results.tables(released)
