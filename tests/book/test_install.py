"""The whole book from an installed package, in a clean environment outside the checkout."""

import subprocess
import sys
import venv

import pytest

from roughlib.book import contents
from roughlib.paths import ROOT


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.install
@pytest.mark.parametrize("source", [wheel, git])
def test_an_installed_package_builds_the_book(source, tmp_path, movielens, jester, monkeypatch):
    venv.create(environment := tmp_path / "environment", with_pip=True)
    install = [environment / "bin/pip", "install", "--quiet", "-c", ROOT / "constraints.txt"]
    subprocess.run([*install, source(tmp_path / "dist")], check=True)
    (package,) = environment.glob("lib/*/site-packages/roughlib")

    def files():
        return {path: path.stat().st_mtime_ns for path in package.rglob("*")}

    before = files()
    (work := tmp_path / "work").mkdir()
    subprocess.run([environment / "bin/roughlib", "build", "--strict"], cwd=work, check=True)
    assert files() == before
    assert [path.name for path in work.iterdir()] == ["_build"]
    provenance = (work / "_build/html/chapters/provenance.html").read_text(encoding="utf-8")
    assert provenance.count("yes, in") == len(contents.chapters())
    assert ("not built from git" in provenance) == (source is wheel)
