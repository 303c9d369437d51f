"""The rendered site and PDF, in a real browser. They are made from the stored outputs."""

import doctest
import inspect
import io
import json
import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup
from conftest import code_cells
from playwright.sync_api import expect
from pybtex.database import parse_file
from pypdf import PdfReader
from served import REPOSITORY, WIDTHS
from test_latex import compiled

import roughlib as rl
from _ext import pdf
from roughlib.book import contents, origin, results
from roughlib.book.claims import claims
from roughlib.paths import ROOT

PARTS = yaml.safe_load((ROOT / "_toc.yml").read_bytes())["parts"]
PAGES = ["index", *(chapter["file"] for part in PARTS for chapter in part["chapters"])]
# What sticks out of the article. A box that matches `mayScroll` may hold something wider.
STICKING_OUT = """mayScroll => {
    const article = document.querySelector("article");
    const edge = Math.min(article.getBoundingClientRect().right, innerWidth) + 2;
    return [...article.querySelectorAll("p, li, td, th, img, pre, pre span, h1, h2, mjx-math")]
        .filter(e => e.checkVisibility() && e.getBoundingClientRect().right > edge)
        .filter(e => !e.closest(mayScroll))
        .map(e => e.outerHTML.slice(0, 90));
}"""
SETTLED = """async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
}"""


both_widths = pytest.mark.parametrize("page", WIDTHS, indirect=True)
on_a_phone = pytest.mark.parametrize("page", ["phone"], indirect=True)


# Put another page's content in place of this one's, and do what loading it would.
SHOW = """async html => {
    const article = document.querySelector("article");
    MathJax.typesetClear();
    MathJax.texReset();
    article.innerHTML = html;
    article.querySelectorAll("details").forEach(fold => fold.open = true);
    hangLines();
    await MathJax.typesetPromise([article]);
    markScrolling();
}"""


def test_every_page_typesets_its_maths_and_fits(page, parsed):
    """One page stands in for all, as loading the theme takes longer than the checks."""
    page.goto("chapters/glossary.html")
    page.evaluate(SETTLED)
    formulas = 0
    for path, soup in parsed.items():
        html = soup.select_one("article").decode_contents().replace('src="_', 'src="../_')
        page.evaluate(SHOW, html)
        formulas += (count := page.locator("article .math").count())
        assert not count or soup.select("script[src*=mathjax]"), path.name
        assert page.locator("article .math mjx-container").count() == count, path.name
        assert page.locator("mjx-merror").count() == 0, path.name
        for width, may_scroll in [(1280, ".scrolls:not(pre)"), (390, ".scrolls")]:
            page.set_viewport_size({"width": width, "height": 800})
            page.evaluate(SETTLED)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path.name
            assert page.evaluate(STICKING_OUT, may_scroll) == [], (path.name, width)
    assert formulas > 50


def test_no_page_loads_what_the_site_lacks(parsed):
    for path, soup in parsed.items():
        for tag in soup.find_all(src=True) + soup.find_all("link", href=True):
            url = urlsplit(tag.get("src") or tag["href"])
            assert not url.netloc, (path.name, url)
            assert not url.path or (path.parent / unquote(url.path)).is_file(), (path.name, url)


@on_a_phone
def test_a_wide_table_says_that_it_scrolls_and_keeps_its_row_names(page):
    page.goto("chapters/cbcf_jester.html")
    box = page.locator(".pst-scrollable-table-container:visible").first
    box.locator("table").evaluate("table => table.style.minWidth = '900px'")
    page.set_viewport_size({"width": 380, "height": 800})
    expect(box).to_have_class(re.compile("more"))
    hint = box.locator("caption").evaluate("c => getComputedStyle(c, '::after').content")
    assert "Scroll" in hint
    box.evaluate("box => box.scrollLeft = 900")
    expect(box).not_to_have_class(re.compile("more"))
    assert box.locator("td").first.bounding_box()["x"] == pytest.approx(
        box.bounding_box()["x"], abs=2
    )


def found(page, query):
    page.goto(f"search.html?q={query}")
    return page.locator("#search-results a").evaluate_all("all => all.map(a => a.href)")


@both_widths
def test_search_leads_to_the_sections_that_define_a_term(page):
    page.goto("chapters/cite.html")
    page.locator("button.search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill("reduct")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?q=reduct")
    best = page.locator("#search-results li:nth-child(-n + 3) a")
    expect(best.filter(has_text="glossary")).to_have_attribute("href", re.compile("#term-reduct"))
    best.filter(has_text="six users").first.click()
    expect(page.locator("section:target em", has_text="reduct").first).to_be_visible()


def test_search_takes_either_spelling_and_quotes_only_prose(page):
    assert found(page, "zzzz") == []
    best, *others = found(page, "with_user")
    assert re.search("#(kernelcf|dataset)$", best)
    assert not [link for link in others if link.endswith("#ubcf")]
    assert found(page, "normalized") == found(page, "normalised") != []
    assert found(page, "neighbour") == found(page, "neighbor") != []
    quoted = " ".join(page.locator("#search-results .context").all_inner_texts())
    assert "neighbour" in quoted
    assert not re.findall(r"\\[a-z(]|Show the code|chapter\.(?:say|table)|Skip to", quoted)


@on_a_phone
def test_the_contents_drawer_closes_after_a_tap(page):
    page.goto("chapters/cbcf_jester.html")
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open] a", has_text="Parameters").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#parameters h2")).to_be_in_viewport()


def test_the_menu_button_shows_the_focus(page):
    page.goto("chapters/cite.html")
    page.keyboard.press("Tab")
    (button := page.locator(".primary-toggle:visible")).focus()
    expect(button).to_have_css("outline-style", "solid")


def test_the_reference_lists_every_call_and_copies_code_that_runs(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("chapters/api.html#ubcf")  # the link opens the entry's fold
    calls = {name for name in rl.__all__ if callable(getattr(rl, name))}
    assert calls <= set(page.locator("nav.page-toc a:visible").all_inner_texts())
    assert not re.search(
        "get_params|_request|metadata_routing|walk", " ".join(page.locator("dt").all_inner_texts())
    )
    page.locator("#ubcf .copybtn").first.click(force=True)
    pasted = page.evaluate("navigator.clipboard.readText()")
    assert doctest.DocTestParser().get_examples(inspect.getdoc(rl.UBCF))[0].source.strip() in pasted
    exec(pasted, {})


@both_widths
def test_the_menu_opens_and_leads_to_a_chapter(page):
    page.goto("chapters/cite.html")
    link = page.locator(".bd-sidebar-primary a[href*=cbcf_jester]")
    if page.viewport_size["width"] == WIDTHS["phone"]:
        expect(link).not_to_be_in_viewport()
        page.locator(".primary-toggle:visible").first.click()
    expect(link).to_be_in_viewport()
    link.click()
    expect(page.locator("article h1").first).to_contain_text("Jester")


def test_the_notebook_and_a_csv_download(page):
    page.goto("chapters/cbcf_movielens.html")
    with page.expect_download() as csv:
        page.locator("#cbcf-movielens-accuracy a.download", has_text="CSV").click()
    stored = results.table_of(contents.locate("cbcf_movielens"), "accuracy")
    pd.testing.assert_frame_equal(pd.read_csv(csv.value.path()), stored)
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_download() as notebook:
        page.locator("a.btn-download-source-button").click()
    assert json.loads(Path(notebook.value.path()).read_bytes()) == contents.read(
        contents.locate("cbcf_movielens")
    )


@pytest.fixture(scope="module")
def parsed(site):
    paths = [site / f"{name}.html" for name in PAGES]
    return {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in paths}


def test_no_link_inside_the_site_is_broken(parsed):
    ids = {path: {tag["id"] for tag in soup.find_all(id=True)} for path, soup in parsed.items()}
    for path, soup in parsed.items():
        for link in soup.find_all("a", href=True):
            if not (url := urlsplit(link["href"])).scheme:
                target = (path.parent / unquote(url.path)).resolve() if url.path else path
                assert target.is_file(), (path.name, link["href"])
                assert not url.fragment or url.fragment in ids[target], (path.name, link["href"])


def test_every_figure_has_a_number_alt_text_its_data_and_vector_files(parsed):
    figures = [(path, f) for path, soup in parsed.items() for f in soup.select("article figure")]
    assert len(figures) > len(contents.chapters())
    for path, figure in figures:
        assert figure.select_one(".caption-number").text.startswith("Figure")
        assert len(figure.img["alt"].split()) > 5
        files = [path.parent / link["href"] for link in figure.select("a.download")]
        assert [file.suffix for file in files] == [".csv", ".pdf", ".svg"], figure.img["src"]
        assert files[1].read_bytes().startswith(b"%PDF")


def test_every_table_downloads_as_latex_that_compiles(parsed, site, tmp_path):
    tables = []
    for path, soup in parsed.items():
        links = soup.select("a.download[href$='.tex']")
        assert (
            len(links) == len(soup.select("article table:not(.dataframe)"))
            or path.name == "index.html"
        )
        tables += [(path.parent / link["href"]).read_text("utf-8") for link in links]
    assert len(tables) > 50
    assert "Leave one out" in compiled("\n\\clearpage\n".join(tables), tmp_path)


def test_a_page_downloads_with_its_content(site):
    pages = {path.stem: path.read_text("utf-8") for path in site.glob("_sources/**/*.md")}
    assert not re.findall(r"\{\{ .*|~~~~.*|/_build/results.*", "".join(pages.values()))
    assert "replicated" in pages["scorecard"]
    text, _, references = pages["article"].rpartition("## References")
    assert not re.findall(r"\{(?:cite|numref)|zhang2017|article-\w+", text)
    assert all(words in text for words in ("Zeng (2016)", "Figure 1", "$$", "!["))
    assert "Annals of Operations Research" in references


def test_the_bibliography_has_every_entry_and_offers_its_file(parsed, site):
    page = parsed[site / "chapters/bibliography.html"]
    bib = (site / "chapters" / page.select_one("a.download")["href"]).read_text("utf-8")
    keys = re.findall(r"(?m)^@\w+\{(\w+),", bib)
    assert sorted(entry["id"] for entry in page.select("div.citation")) == sorted(keys)
    assert re.search(r"5\(4\).*article 19.*10.1145/2827872", page.select_one("#harper2015").text)
    years = [re.findall(r"2013[a-z]", entry.text) for entry in page.select("[id^=min2013]")]
    assert years == [["2013a"], ["2013b"], ["2013c"]]


def test_the_repository_reaches_the_buttons_and_the_citation(parsed, site):
    chapter = parsed[site / "chapters/toy_covering.html"]
    assert chapter.select_one(".dropdown-source-buttons a")["href"] == REPOSITORY
    assert [a.text.strip() for a in chapter.select(".dropdown-launch-buttons a")] == ["Binder"]
    assert f"url = {{{REPOSITORY}}}" in parsed[site / "chapters/cite.html"].text
    assert origin.commit()[:12] in parsed[site / "chapters/cite.html"].text


def test_the_reference_has_every_name_that_a_chapter_imports_and_no_method_twice(parsed, site):
    page = parsed[site / "chapters/api.html"]
    entries = [entry.text for entry in page.select("article :is(h3, dt)")]
    documented = {re.match(r"\w*", entry)[0].lower() for entry in entries}
    for name, path in contents.chapters().items():
        code = "\n".join("".join(c["source"]) for c in code_cells(contents.read(path)))
        for module, names in re.findall(r"from (roughlib\S*) import (\([^)]*|.*)", code):
            if not module.startswith("roughlib.definitions"):
                assert module == "roughlib.book", (name, module)
                assert set(re.findall(r"\w+", names.lower())) <= documented, name
    methods = [term.text + term.find_next("dd").text for term in page.select("article dt")]
    assert len(methods) == len(set(methods))
    assert "rivals extra" in page.select_one("#bayesianfm > p").text


def test_solutions_are_folded(parsed):
    solutions = [each for soup in parsed.values() for each in soup.select("details.solution")]
    written = sum(
        path.read_text("utf-8").count("# Solution") for path in contents.chapters().values()
    )
    assert len(solutions) == written > 0
    assert not any(each.has_attr("open") for each in solutions)


def test_the_scorecard_has_a_verdict_for_every_claim(parsed, site):
    assert len(
        parsed[site / "chapters/scorecard.html"].select("details.claim > summary .verdict")
    ) == len(claims())


@pytest.fixture(scope="module")
def printed(browser, site):
    """The page from which the book was printed, and the PDF."""
    with browser.new_page() as page:
        yield page, pdf.book(page, site)


def test_print_clips_nothing_and_each_link_has_one_target(printed):
    page, _ = printed
    formulas = page.locator("article .math").count()
    assert page.locator("article .math mjx-container").count() == formulas > 50
    assert page.evaluate(STICKING_OUT, "nothing") == []
    ids = page.locator("[id]").evaluate_all("all => all.map(each => '#' + each.id)")
    links = page.locator("a[href^='#']").evaluate_all("all => all.map(a => a.hash)")
    assert "#data" in links
    assert [link for link in set(links) if ids.count(link) != 1] == []


def prose(paper):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(paper).pages).split())


def test_the_site_serves_the_article_as_a_paper_with_its_address_and_references(parsed, site):
    for name in ("index", "chapters/article", "chapters/cite"):
        assert parsed[site / f"{name}.html"].select("article a[href$='article.pdf']"), name
    text = prose(site / "article.pdf")
    assert re.search(r"Version .* Abstract .* 1 ?[A-Z].* Figure 1 .* References", text)
    assert REPOSITORY in text.partition("Abstract")[0].replace(" ", "")
    assert b"file://" not in (site / "article.pdf").read_bytes()
    source = (ROOT / "chapters/article.md").read_text("utf-8")
    cited = set(",".join(re.findall(r"\{cite:\w+\}`(.+?)`", source)).replace(" ", "").split(","))
    listed = text.rpartition("References")[2].replace(" ", "")
    for key, entry in parse_file(ROOT / "chapters/references.bib").entries.items():
        if identifier := entry.fields.get("doi") or entry.fields.get("eprint"):
            assert (identifier in listed) == (key in cited), key


def test_the_stored_article_is_todays(browser, site):
    """If not, run `make save`. Machines may break lines and pages differently."""

    def signs(paper):
        title, _, text = prose(paper).partition("Abstract")
        version = re.findall(r"Version\s*([\d.]+\d)", title)
        return version, Counter(re.findall(r"[A-Za-z]|\d\.\d+|\d+%", text))

    assert signs(ROOT / contents.ARTICLE) == signs(site.parent / "article.pdf")


def test_the_pdf_has_its_front_matter_right_links_and_no_stray_page(parsed, printed):
    _, content = printed
    assert b"file://" not in content
    book = PdfReader(io.BytesIO(content))
    pages = ["".join(page.extract_text().split()) for page in book.pages]
    pages[1:] = [text.removeprefix(str(number)) for number, text in enumerate(pages[1:], 2)]
    assert pages[0].startswith("Rough-SetRecommenders")
    assert "Version" in pages[0]
    assert all(len(text) > 15 for text in pages)
    assert r"\sum" not in "".join(pages)
    places = book.named_destinations
    starts = [book.get_destination_page_number(places[f"/{path.stem}"]) for path in parsed]
    for soup, start, end in zip(parsed.values(), starts, [*starts[1:], None]):
        title, *headings = [squeezed(h) for h in soup.select("article :is(h1, h2, h3)")]
        assert pages[start].startswith(title)
        assert f"{title}{start + 1}" in pages[1]
        assert not [text[-60:] for text in pages[start:end] if text.endswith(tuple(headings))]


def squeezed(heading):
    return "".join(heading.text.removesuffix("#").split())
