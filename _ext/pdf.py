"""The whole site as one PDF, with a title page and a contents page."""

import io
import sys
import tempfile
from copy import copy
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag
from playwright.sync_api import Page
from pypdf import PdfReader

from _ext.browser import chromium
from roughlib.paths import replacing

PAGE_WIDTH = 680  # pixels between the margins of an A4 page
# An emptied cell must go too, or a page could break between it and the heading above it.
NOT_PRINTED = """script, .headerlink, .toctree-wrapper, .table-download, details.hide,
    :is(caption, figcaption) a.download, div.cell.tag_hide-input:not(:has(.cell_output))"""


def print_pdf(site: Path, pdf: Path) -> None:
    """Print a rendered site."""
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        page = browser.new_page()
        show(page, site, Path(folder))
        # CSS cannot ask on which page a link ends, so a first printing finds out.
        draft = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True)))
        numbers = {
            name.lstrip("/"): draft.get_destination_page_number(destination)
            for name, destination in draft.named_destinations.items()
        }
        page.eval_on_selector_all(
            "#contents a",
            "(links, numbers) => links.forEach(a => a.dataset.page = numbers[a.hash.slice(1)] + 1)",
            numbers,
        )
        printed = page.pdf(
            prefer_css_page_size=True, print_background=True, tagged=True, outline=True
        )
    with replacing(pdf) as file:
        file.write_bytes(printed)


def show(page: Page, site: Path, folder: Path) -> None:
    """Open the book as it will be printed, with its maths typeset. `folder` is for scratch."""
    (html := folder / "book.html").write_text(one_page(site.resolve()), encoding="utf-8")
    page.set_viewport_size({"width": PAGE_WIDTH, "height": 1000})
    page.emulate_media(media="print", color_scheme="light")
    page.goto(html.as_uri(), timeout=0)
    page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready).then(fitToPage)")


def one_page(site: Path) -> str:
    """The site's pages one after another, in the order of its menu."""
    front = _read(site / "index.html")
    menu = front.select("nav.bd-links :is(p.caption, a.internal)")
    pages, contents = {}, []
    for item in menu:
        if item.name == "a":
            path = site / str(item["href"]).replace("#", "index.html")
            pages[path] = _read(path)
            item["href"] = f"#{path.stem}"
        contents.append(str(item))
    styles = {
        urljoin(path.as_uri(), str(link["href"])): None
        for path, page in pages.items()
        for link in page.select("link[rel=stylesheet]")
    }
    head = [f'<link rel="stylesheet" href="{address}">' for address in styles]
    head.append('<script>MathJax = {options: {processHtmlClass: "math"}}</script>')
    for script in ("mathjax/tex-chtml.js", "roughlib.js"):
        head.append(f'<script defer src="{(site / "_static" / script).as_uri()}"></script>')
    title = menu[0].get_text(strip=True)
    facts = front.select(".bd-header-announcement__content")
    facts += [copy(each) for page in pages.values() for each in page.select(".own-citation")]
    return f"""<!DOCTYPE html><html lang="en" data-theme="light"><meta charset="utf-8">
        <title>{title}</title>{"".join(head)}
        <body class="book"><div class="bd-content"><article class="bd-article">
        <header id="title-page"><p>{title}</p>{"".join(map(str, facts))}</header>
        <nav id="contents"><h1>Contents</h1>{"".join(contents)}</nav>
        {"".join(str(_article(page, path)) for path, page in pages.items())}"""


def _article(page: BeautifulSoup, path: Path) -> Tag:
    """A page's content. Its anchors begin with its name, so that no two pages share one."""
    (article,) = page.select("article.bd-article")
    for figure in article.select("figure:has(a.download[href$='.svg'])"):
        figure.select("img")[0]["src"] = figure.select("a.download[href$='.svg']")[0]["href"]
    for unwanted in article.select(NOT_PRINTED):
        unwanted.extract()
    for link in article.select("a.download, a.image-reference"):  # to files that no reader has
        link.unwrap()
    for tag in article.select("[id]"):
        tag["id"] = f"{path.stem}--{tag['id']}"
    for tag in article.select("[src]"):
        tag["src"] = urljoin(path.as_uri(), str(tag["src"]))
    for link in article.select("a[href]"):
        if not (url := urlsplit(str(link["href"]))).scheme:
            target = Path(url.path).stem or path.stem
            link["href"] = f"#{target}--{url.fragment}" if url.fragment else f"#{target}"
    for details in article.select("details"):
        details["open"] = ""
    article.name, article.attrs = "div", {"id": path.stem, "class": "book-page"}
    return article


def _read(path: Path) -> BeautifulSoup:
    return BeautifulSoup(path.read_bytes(), "html.parser")


if __name__ == "__main__":
    print_pdf(*map(Path, sys.argv[1:]))
