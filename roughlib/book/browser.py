"""Chromium, for printing the book."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Error, sync_playwright

PAGE_WIDTH = 680  # pixels between the margins of an A4 page


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium or Chrome, or else the one that Playwright installed."""
    found = map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=next(filter(None, found), None))
        except Error as error:
            raise OSError("Install Chromium, or run `playwright install chromium`.") from error
        with browser:
            yield browser


def print_pdf(html: Path, pdf: Path) -> None:
    """Print the one-page site, once its maths is typeset."""
    with chromium() as browser:
        page = browser.new_page(
            viewport={"width": PAGE_WIDTH, "height": 1000}, color_scheme="light"
        )
        page.emulate_media(media="print")
        page.goto(html.resolve().as_uri())
        page.wait_for_function("window.MathJax?.startup?.promise")
        page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready).then(() => 0)")
        # A link to an image would name a scratch folder that no reader has.
        page.eval_on_selector_all(
            "a.image-reference", "all => all.map(a => a.removeAttribute('href'))"
        )
        page.pdf(
            path=pdf,
            format="A4",
            margin={"top": "16mm", "right": "15mm", "bottom": "18mm", "left": "15mm"},
            print_background=True,
            display_header_footer=True,
            header_template="<span></span>",
            footer_template='<div class="pageNumber" style="font-size: 9px; margin: auto"></div>',
            tagged=True,
            outline=True,
        )
