"""Fixtures: the site, rendered from the stored outputs, and a browser that visits it."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import missing, once
from playwright.sync_api import sync_playwright

from _ext.pdf import launch
from roughlib.book.build import copy_book, render

WIDTHS = {"wide": 1280, "phone": 390}
REPOSITORY = "https://codeberg.org/owner/book"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROUGHLIB_REPOSITORY", f"{REPOSITORY}.git")
        return once(tmp_path_factory, "site", lambda new: render(copy_book(new))) / "_build/html"


@pytest.fixture(scope="session")
def address(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            started = launch(playwright.chromium)
        except OSError as error:
            missing(str(error))
        with started:
            yield started


@pytest.fixture(scope="module")
def tab(browser, address):
    """One tab for a module's tests, as a new one compiles the theme's scripts again."""
    faults = []
    with browser.new_page(base_url=address, reduced_motion="reduce") as page:
        page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        page.on("pageerror", faults.append)
        yield page, faults


@pytest.fixture
def page(tab, request):
    """A page that fails the test on an error, or if it asks for anything that the site lacks."""
    page, faults = tab
    faults.clear()
    page.set_viewport_size({"width": WIDTHS[getattr(request, "param", "wide")], "height": 800})
    yield page
    assert faults == []
