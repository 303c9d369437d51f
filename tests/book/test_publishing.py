"""The owner's first edits, and what the site says of where its results come from."""

import json
from types import SimpleNamespace

import pytest
from playwright.sync_api import Error
from pybtex.database import parse_string

from _ext import Site, browser, buttons, citations, provenance
from roughlib.book import contents, origin
from roughlib.book.build import copy_book
from roughlib.paths import ROOT

COMMIT = "0123456789abcdef" * 2


def bibtex(text):
    return parse_string(text.split("```")[1].removeprefix("bibtex"), "bibtex").entries["roughlib"]


def test_every_kind_of_author_is_cited():
    authors = [
        {"given-names": "Given", "family-names": "Two Words"},
        {"given-names": "A", "name-particle": "van", "family-names": "B", "name-suffix": "Jr."},
        {"family-names": "Alone"},
        {"alias": "nick_name"},
        {"name": "Research and Development, R&D"},
    ]
    text = citations.cite({"title": "100% *Sure*", "authors": authors}, "", "")
    assert r"Given Two Words, A van B Jr., Alone, nick\_name and Research and" in text
    people = bibtex(text).persons["author"]
    assert [person.last_names for person in people] == [
        ["{Two Words}"],
        ["B"],
        ["{Alone}"],
        [r"{nick\_name}"],
        [r"{Research and Development, R\&D}"],
    ]
    assert (people[1].prelast_names, people[1].lineage_names) == (["van"], ["Jr."])
    assert bibtex(text).fields["title"] == r"{100\% {*}Sure{*}}"
    with pytest.raises(ValueError, match="needs family-names"):
        citations.cite({"title": "T", "authors": [{"email": "a@example.org"}]}, "", "")


def test_the_citation_has_the_version_the_commit_and_any_address():
    cff = {"title": "T", "authors": [{"name": "N"}], "version": "1.10"}
    fields = bibtex(citations.cite(cff, COMMIT, "")).fields
    assert fields["note"] == "Version 1.10, commit 0123456789ab"
    assert "url" not in fields
    cff["identifiers"] = [{"type": "doi", "value": "10.0000/x"}]
    fields = bibtex(citations.cite(cff, COMMIT + "+", "https://example.org/a/b")).fields
    assert (fields["url"], fields["doi"]) == ("https://example.org/a/b", "10.0000/x")
    assert "uncommitted" in fields["note"]


@pytest.mark.parametrize(
    "given",
    [
        "https://github.com/a/b.git",
        "https://www.GitHub.com/a/b.git/ ",
        "https://user:secret@github.com/a/b",
        "git@github.com:a/b.git",
        "ssh://git@github.com:22/a/b",
    ],
)
def test_any_clone_address_gives_the_same_links(given):
    launch = buttons.launch(origin.web_address(given), "main", "chapters/x.ipynb")
    assert [link["url"] for link in launch["buttons"]] == [
        "https://mybinder.org/v2/gh/a/b/main?urlpath=lab%2Ftree%2Fchapters%2Fx.ipynb",
        "https://colab.research.google.com/github/a/b/blob/main/chapters/x.ipynb",
    ]


@pytest.mark.parametrize(
    ("given", "spec"),
    [
        ("https://gitlab.com/group/sub/b.git", "gl/group%2Fsub%2Fb"),
        ("https://codeberg.org/a/b", "git/https%3A%2F%2Fcodeberg.org%2Fa%2Fb"),
        ("https://git.example.org:8443/b", "git/https%3A%2F%2Fgit.example.org%3A8443%2Fb"),
    ],
)
def test_other_hosts_get_binder_alone(given, spec):
    (link,) = buttons.launch(origin.web_address(given), "v1/x", "x.ipynb")["buttons"]
    assert link["url"].startswith(f"https://mybinder.org/v2/{spec}/v1%2Fx?")


@pytest.mark.parametrize(
    "given", ["a/b", "https://github.com/a", "https://github.com/a/b/tree/main", "https://x.org"]
)
def test_an_address_that_is_no_repository_is_refused(given):
    with pytest.raises(ValueError, match="front page"):
        origin.web_address(given)


@pytest.mark.parametrize("installed", ["chrome", "msedge", None])
def test_a_browser_that_is_not_on_the_path_is_found(installed, monkeypatch):
    def launch(channel):
        if channel != installed:
            raise Error("not found")
        return "started"

    monkeypatch.setattr(browser, "PROGRAMS", [])
    assert browser.launch(SimpleNamespace(launch=launch)) == "started"
    installed = "another"
    with pytest.raises(OSError, match="Install Chrome"):
        browser.launch(SimpleNamespace(launch=launch))


def test_provenance_names_only_the_files_that_were_read(tmp_path):
    assert "read none" in provenance.files_read(Site(copy_book(tmp_path)))
    runs = {name: {"data": {"ml-100k/u.data": "abc"}} for name in "ab"} | {"c": {"data": {}}}
    (tmp_path / contents.RUNS).write_text(json.dumps(runs))
    listed = provenance.files_read(Site(tmp_path))
    assert listed == "- `ml-100k/u.data`, read by a and b<br>SHA-256 `abc`"


@pytest.mark.parametrize("stored", [True, False])
def test_a_stored_result_is_marked(stored):
    note = {"kind": "text", "stored": stored}
    output = {"data": {"text/markdown": "It wins."}, "metadata": {"roughlib": note}}
    assert ("not rerun in this build" in Site(ROOT).markdown("a", output)) == stored


def test_an_answer_that_uses_stored_results_is_marked_on_any_page():
    assert "not rerun in this build" in Site(ROOT).answer("standing")
    assert "not rerun in this build" not in Site(ROOT).answer("toy_covering")
