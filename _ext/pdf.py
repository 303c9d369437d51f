"""Printing a rendered site with a browser. `python -m _ext.pdf SITE FILE` prints the book."""

import io
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import matplotlib as mpl
from bs4 import BeautifulSoup, SoupStrainer, Tag
from playwright.sync_api import Browser, BrowserType, Error, Page, sync_playwright
from pypdf import PdfReader

PROGRAMS = ["chromium", "google-chrome", "chromium-browser"]
PROGRAMS += ["/Applications/Chromium.app/Contents/MacOS/Chromium"]
# Playwright knows where each system installs Chrome and Edge. None is its own download.
CHANNELS = ["chrome", "msedge", None]
WIDTHS = {"book": 665, "paper": 589}  # pixels between the margins that print.css sets
# What the site folds is left out. So is an emptied cell, or a page could break before it.
NOT_PRINTED = """script, .headerlink, .toctree-wrapper, .table-download, details.hide, .screen-only,
    details.entry :is(summary, .highlight-pycon), details.folded :is(summary, thead, tbody),
    :is(caption, figcaption) a.download, div.cell.tag_hide-input:not(:has(.cell_output))"""


def save(printer: Callable[[Page, Path], bytes], site: Path, file: Path) -> None:
    """Print the `book` or the `article` to a file."""
    with sync_playwright() as playwright, launch(playwright.chromium) as browser:
        file.write_bytes(printer(browser.new_page(), site.resolve()))


def launch(launcher: BrowserType) -> Browser:
    """The system's Chromium, Chrome or Edge, or else the one that Playwright installed."""
    for path in filter(None, map(shutil.which, PROGRAMS)):
        with suppress(Error):
            return launcher.launch(executable_path=path)
    for channel in CHANNELS:
        with suppress(Error):
            return launcher.launch(channel=channel)
    raise OSError("No browser started. Install Chrome, or run `playwright install chromium`.")


def book(page: Page, site: Path) -> bytes:
    """A title page, the contents, and the site's pages in the order of its menu."""
    front = BeautifulSoup((site / "index.html").read_bytes(), "html.parser")
    menu = front.select("nav.bd-links :is(p.caption, a.internal)")
    contents = []
    for link in (item for item in menu if item.name == "a"):
        path = site / str(link["href"]).replace("#", "index.html")
        contents.append(_content(path))
        link["href"] = f"#{path.stem}"
    title = menu[0].get_text(strip=True)
    facts = front.select(".bd-header-announcement__content")
    facts += [copy(each) for content in contents for each in content.select(".own-citation")]
    body = f"""<title>{title}</title>
        <header id="title-page"><p>{title}</p>{"".join(map(str, facts))}</header>
        <nav id="contents"><h1>Contents</h1>{"".join(map(str, menu))}</nav>
        {"".join(map(str, contents))}"""
    _show(page, site, "book", body)
    _number_contents(page)
    return _printed(page)


def article(page: Page, site: Path) -> bytes:
    """The article under the book's citation, without its links to the rest of the book."""
    content = _content(site / "chapters" / "article.html")
    for link in content.select("a[href^='#']:not([href^='#article--'])"):
        link.unwrap()
    (byline,) = _content(site / "chapters" / "cite.html").select(".own-citation p")
    byline["class"] = "byline"
    for commit in byline.select(".commit"):
        commit.extract()
    title = content.select("h1")[0]
    title.insert_after(byline)
    _show(page, site, "paper", f"<title>{title.get_text()}</title>{content}")
    return _printed(page)


def _show(page: Page, site: Path, kind: str, body: str) -> None:
    """Open the "book" or the "paper" as it will be printed, with its maths typeset."""
    static = (site / "_static").as_uri()
    html = f"""<!DOCTYPE html><html lang="en" data-theme="light"><meta charset="utf-8">
        <link rel="stylesheet" href="{static}/pygments.css">
        <link rel="stylesheet" href="{static}/roughlib.css">
        <link rel="stylesheet" href="{Path(__file__).with_name("print.css").as_uri()}">
        <style>{_fonts()}</style>
        <script>MathJax = {{startup: {{elements: [".math"]}}}}</script>
        <script defer src="{static}/mathjax/tex-chtml.js"></script>
        <script defer src="{static}/roughlib.js"></script>
        <body class="{kind}"><article>{body}</article>"""
    page.set_viewport_size({"width": WIDTHS[kind], "height": 1000})
    page.emulate_media(media="print", color_scheme="light")
    with tempfile.TemporaryDirectory() as folder:  # only a file may load other files
        (file := Path(folder, "print.html")).write_text(html, encoding="utf-8")
        page.goto(file.as_uri(), timeout=0)
    page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready).then(fitToPage)")


def _fonts() -> str:
    """The STIX type that comes with matplotlib, so that pages break alike on every machine."""
    folder = Path(mpl.get_data_path(), "fonts", "ttf").as_uri()
    bold, italic = "font-weight: bold;", "font-style: italic;"
    faces = {"": "", "Bol": bold, "Italic": italic, "BolIta": bold + italic}
    return "".join(
        f'@font-face {{ font-family: Text; src: url("{folder}/STIXGeneral{name}.ttf"); {face} }}'
        for name, face in faces.items()
    )


def _number_contents(page: Page) -> None:
    """CSS cannot ask on which page a link ends, so a first printing finds out."""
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


def _printed(page: Page) -> bytes:
    return page.pdf(prefer_css_page_size=True, print_background=True, tagged=True, outline=True)


def _content(path: Path) -> Tag:
    """What a page says. Its anchors begin with its name, so that no two pages share one."""
    parsed = BeautifulSoup(path.read_bytes(), "html.parser", parse_only=SoupStrainer("article"))
    (content,) = parsed.select("article.bd-article")
    for figure in content.select("figure:has(a.download[href$='.svg'])"):
        figure.select("img")[0]["src"] = figure.select("a.download[href$='.svg']")[0]["href"]
    for unwanted in content.select(NOT_PRINTED):
        unwanted.extract()
    for link in content.select("a.download, a.image-reference"):  # to files that no reader has
        link.unwrap()
    for tag in content.select("[id]"):
        tag["id"] = f"{path.stem}--{tag['id']}"
    for tag in content.select("[src]"):
        tag["src"] = urljoin(path.as_uri(), str(tag["src"]))
    for link in content.select("a[href]"):
        if not (url := urlsplit(str(link["href"]))).scheme:
            target = Path(url.path).stem or path.stem
            link["href"] = f"#{target}--{url.fragment}" if url.fragment else f"#{target}"
    for details in content.select("details.folded"):  # only its caption is left
        details.name = "div"
    for details in content.select("details"):
        details["open"] = ""
    content.name, content.attrs = "div", {"id": path.stem, "class": "book-page"}
    return content


if __name__ == "__main__":
    try:
        save(book, *map(Path, sys.argv[1:]))
    except OSError as error:
        sys.exit(str(error))
