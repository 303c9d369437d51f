"""The owner's first edits, and what the site says of where its results come from."""

import json
import re
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import Error
from pybtex.database import parse_string
from pypdf import PdfReader

from _ext import buttons, chapters, citation, downloads, pages, pdf, provenance
from _ext.site import Site
from roughlib.book import contents, origin, page, results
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
    text = citation.cite({"title": "100% *Sure*", "authors": authors}, "", "")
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
        citation.cite({"title": "T", "authors": [{"email": "a@example.org"}]}, "", "")


def test_the_citation_has_the_version_the_commit_and_any_address():
    cff = {"title": "T", "authors": [{"name": "N"}], "version": "1.10"}
    fields = bibtex(citation.cite(cff, COMMIT, "")).fields
    assert fields["note"] == "Version 1.10, commit 0123456789ab"
    assert "url" not in fields
    cff["identifiers"] = [{"type": "doi", "value": "10.0000/x"}]
    fields = bibtex(citation.cite(cff, COMMIT + "+", "https://example.org/a/b")).fields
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

    monkeypatch.setattr(pdf, "PROGRAMS", [])
    assert pdf.launch(SimpleNamespace(launch=launch)) == "started"
    installed = "another"
    with pytest.raises(OSError, match="Install Chrome"):
        pdf.launch(SimpleNamespace(launch=launch))


def test_provenance_names_only_the_files_that_were_read(tmp_path):
    assert "read none" in provenance.files_read(Site(copy_book(tmp_path)))
    runs = {name: {"data": {"ml-100k/u.data": "abc"}} for name in "ab"} | {"c": {"data": {}}}
    (tmp_path / contents.RUNS).write_text(json.dumps(runs))
    listed = provenance.files_read(Site(tmp_path))
    assert listed == "- `ml-100k/u.data`, read by a and b<br>SHA-256 `abc`"


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("kind", ["text", "answer", "table"])
def test_a_cached_result_is_marked_once_on_the_site_and_on_one_page(book, kind, stored):
    site = Site(book)
    (output,) = results.outputs(site.notebooks["c"])
    note = results.record(output) if kind == "table" else {"kind": kind, "name": "answer"}
    output["metadata"]["roughlib"] = note | {"stored": stored}
    shown = [json.dumps(chapters.as_page(site, "c")), page.page(site.notebooks["c"], {})]
    if kind != "text":  # as another page quotes it
        shown.append(site.answer("c") if kind == "answer" else site.result("c", "t", "l", "New."))
    assert {text.count("was not rerun") for text in shown} == {stored}


def test_without_a_browser_the_stored_article_is_served_and_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(pdf, "PROGRAMS", [])
    monkeypatch.setattr(pdf, "CHANNELS", [])
    monkeypatch.setenv("ROUGHLIB_REPOSITORY", "https://example.org/a/b")
    (site := tmp_path / "html").mkdir()
    downloads.article(ROOT, site)
    first = PdfReader(site / "article.pdf").pages[0].extract_text()
    assert all(words in first for words in ("Abstract", "no browser", "https://example.org/a/b"))
    assert "stored" in capsys.readouterr().err
    assert not (tmp_path / "article.pdf").exists()  # so `--save` stores no marked copy


@pytest.fixture
def book(tmp_path):
    """A book whose one chapter reports one table."""
    (tmp_path / "chapters").mkdir()
    (tmp_path / "_toc.yml").write_text("root: index\nchapters:\n- file: chapters/c")
    csv = "method,k,mae,gap\nUBCF,5,0.25,\nUBCF,10,0.5,\nCBCF,5,0.75,-0.5\n"
    note = {"kind": "table", "name": "t", "caption": "Errors. Of both.", "csv": csv}
    shown = "Errors. Of both.\n\n| method | a\\|b | mae |\n|:--|--:|--:|\n| UBCF | 5 | 0.25 |"
    output = {"data": {"text/markdown": shown}, "metadata": {"roughlib": note | {"folded": True}}}
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": "# C"},
        {"cell_type": "code", "metadata": {}, "source": "", "outputs": [output]},
    ]
    (tmp_path / "chapters/c.ipynb").write_text(json.dumps({"cells": cells, "metadata": {}}))
    return tmp_path


def filled(book, text):
    (book / "index.md").write_text(text)
    return pages.fill(Site(book))["index"]


def test_a_page_quotes_a_number_by_its_row_and_column(book):
    assert filled(book, "{{ number('c', 't', 'CBCF', 'gap', '.2f') }}") == "−0.50"
    share = "{{ value('c', 't', {'method': 'UBCF', 'k': 10}, 'mae') | number('.0%') }}"
    assert filled(book, share) == "50%"
    assert "| method | mae |" in filled(book, "{{ table('c', 't', columns=['method', 'mae']) }}")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("value('d', 't', 'CBCF', 'mae')", "'d'"),
        ("value('c', 'u', 'CBCF', 'mae')", "No result 'u'"),
        ("value('c', 't', 'CBCF', 'rmse')", "no column 'rmse'"),
        ("value('c', 't', 'EASE', 'mae')", "0 values"),
        ("value('c', 't', 'UBCF', 'mae')", "2 values"),
        ("value('c', 't', {'k': 10}, 'gap')", "0 values"),
        ("holds(1 > 2, 'The lead')", "The lead no longer"),
        ("misspelt", "misspelt"),
    ],
)
def test_what_a_page_cannot_quote_fails_the_build(book, call, cause):
    with pytest.raises(ValueError, match=f"index.md.*{cause}"):
        filled(book, f"{{{{ {call} }}}}")


def test_a_variants_front_page_quotes_the_released_outputs_and_says_so(book):
    (book / contents.RUNS).write_text(json.dumps({"c": {"settings": {"k": 5}}}))
    text = filled(book, "# Front\n\n{{ answer('toy_covering') }}")  # which the variant lacks
    assert text.index("# Front") < text.index("quotes the released outputs")
    assert text.endswith(Site(ROOT).answer("toy_covering"))


def test_a_table_for_checkers_is_folded_on_the_site_and_on_one_page(book):
    site = Site(book)
    on_site = chapters.as_page(site, "c")["cells"][-1]["source"]
    for shown in (on_site, page.page(site.notebooks["c"], {})):
        assert re.search(r'(?s)<details class="folded">.*Errors\.</span>.*0\.25.*</details>', shown)


def test_a_solution_is_folded_up_to_the_next_heading():
    texts = ["### One\n#### Solution\nA", "B\n### Two\n#### Solution\nC"]
    cells = page.fold_solutions([{"cell_type": "markdown", "source": text} for text in texts])
    html = BeautifulSoup(
        page.MARKDOWN.render("\n\n".join(c["source"] for c in cells)), "html.parser"
    )
    assert [fold.text.split() for fold in html.select("details")] == [
        ["Solution", "A", "B"],
        ["Solution", "C"],
    ]
