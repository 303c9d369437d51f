"""The rendered site and PDF, in a real browser. They are made from the stored outputs."""

import json
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup
from conftest import missing
from playwright.sync_api import expect
from pypdf import PdfReader

from roughlib.book import contents
from roughlib.book.browser import PAGE_WIDTH, chromium, print_pdf
from roughlib.book.build import copy_book, render
from roughlib.book.claims import claims
from roughlib.paths import ROOT

PARTS = yaml.safe_load((ROOT / "_toc.yml").read_bytes())["parts"]
PAGES = ["index", *(chapter["file"] for part in PARTS for chapter in part["chapters"])]
WIDTHS = {"wide": 1400, "phone": 375}
# What sticks out of the article. On screen, a box that scrolls may hold something wider.
STICKING_OUT = """mayScroll => {
    const article = document.querySelector("article.bd-article");
    const edge = Math.min(article.getBoundingClientRect().right, innerWidth) + 2;
    const scrolls = e => e !== article && (
        ["auto", "scroll"].includes(getComputedStyle(e).overflowX) || scrolls(e.parentElement));
    return [...article.querySelectorAll("p, li, td, th, img, pre, pre span, h1, h2, mjx-math")]
        .filter(e => e.checkVisibility() && e.getBoundingClientRect().right > edge)
        .filter(e => !(mayScroll && scrolls(e)))
        .map(e => e.outerHTML.slice(0, 90));
}"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    return copy_book(tmp_path_factory.mktemp("book"))


@pytest.fixture(scope="module")
def site(book):
    return render(book, "html")


@pytest.fixture(scope="module")
def address(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def launch(stack):
    try:
        return stack.enter_context(chromium())
    except OSError as error:
        missing(str(error))


@pytest.fixture(params=WIDTHS)
def page(request, address):
    """A page that fails the test if it asks for anything outside the site, or missing from it."""
    with ExitStack() as stack:
        size, faults = {"width": WIDTHS[request.param], "height": 800}, []
        page = launch(stack).new_page(viewport=size, base_url=address)
        page.route(
            lambda url: not url.startswith(address),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        yield page
    assert faults == []


def test_every_page_typesets_its_maths_and_fits(page):
    formulas = 0
    for name in PAGES:
        page.goto(f"{name}.html")
        formulas += (count := page.locator("article .math").count())
        expect(page.locator("article .math mjx-container")).to_have_count(count, timeout=20_000)
        assert page.locator("mjx-merror").count() == 0, name
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        assert page.evaluate(STICKING_OUT, True) == [], name
    assert formulas > 50


def test_search_finds_covering(page):
    page.goto("index.html")
    page.locator("button.search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill("covering")
    page.keyboard.press("Enter")
    found = page.locator("#search-results a[href*=toy_covering]").first
    expect(found).to_be_visible(timeout=20_000)


def test_the_menu_opens_and_leads_to_a_chapter(page):
    page.goto("index.html")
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
        page.locator("#cbcf-movielens-accuracy a.download").click()
    assert list(pd.read_csv(csv.value.path())) == ["protocol", "method", "k", "mae", "rmse"]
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
    ids = {path: {tag["id"] for tag in soup.select("[id]")} for path, soup in parsed.items()}
    for path, soup in parsed.items():
        for link in soup.select("a[href]"):
            if not (url := urlsplit(link["href"])).scheme:
                target = (path.parent / unquote(url.path)).resolve() if url.path else path
                assert target.is_file(), (path.name, link["href"])
                assert not url.fragment or url.fragment in ids[target], (path.name, link["href"])


def test_every_figure_has_a_number_alt_text_and_its_data(parsed):
    figures = [figure for soup in parsed.values() for figure in soup.select("article figure")]
    assert len(figures) > len(contents.chapters())
    for figure in figures:
        assert figure.select_one(".caption-number").text.startswith("Figure")
        assert len(figure.img["alt"].split()) > 5
        assert figure.select_one("a.download")["href"].endswith(".csv")


def test_the_scorecard_has_a_verdict_for_every_claim(parsed, site):
    assert len(
        parsed[site / "chapters/scorecard.html"].select("details.claim > summary .verdict")
    ) == len(claims())


def test_the_pdf_has_every_chapter_and_clips_nothing(book, tmp_path):
    html = render(book, "singlehtml") / "index.html"
    with ExitStack() as stack:
        page = launch(stack).new_page(viewport={"width": PAGE_WIDTH, "height": 1000})
        page.emulate_media(media="print")
        page.goto(html.as_uri())
        formulas = page.locator("article .math").count()
        expect(page.locator("article .math mjx-container")).to_have_count(formulas, timeout=60_000)
        assert page.evaluate(STICKING_OUT, False) == []
    print_pdf(html, tmp_path / "book.pdf")
    text = "".join(
        "".join(p.extract_text().split()) for p in PdfReader(tmp_path / "book.pdf").pages
    )
    assert r"\sum" not in text
    assert text.startswith("Rough-SetRecommenders")
    assert b"file://" not in (tmp_path / "book.pdf").read_bytes()
    for path in contents.chapters().values():
        assert contents.title(contents.read(path)).replace(" ", "") in text
