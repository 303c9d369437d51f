"""Chromium, for printing the book."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from playwright.sync_api import Browser, BrowserType, Error, sync_playwright

PROGRAMS = ["chromium", "google-chrome", "chromium-browser"]
PROGRAMS += ["/Applications/Chromium.app/Contents/MacOS/Chromium"]
# Playwright knows where each system installs Chrome and Edge. None is its own download.
CHANNELS = ["chrome", "msedge", None]


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium, Chrome or Edge, or else the one that Playwright installed."""
    with sync_playwright() as playwright, launch(playwright.chromium) as browser:
        yield browser


def launch(launcher: BrowserType) -> Browser:
    """The first of the browsers that starts."""
    for path in filter(None, map(shutil.which, PROGRAMS)):
        with suppress(Error):
            return launcher.launch(executable_path=path)
    for channel in CHANNELS:
        with suppress(Error):
            return launcher.launch(channel=channel)
    raise OSError("No browser started. Install Chrome, or run `playwright install chromium`.")
