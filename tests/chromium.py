"""A real browser for the tests of the pages that the packages write."""

import os
import shutil

import pytest


@pytest.fixture(scope="module")  # Playwright's event loop would get in the way of other modules' asyncio.run
def chromium():
    """A running Chromium, as a Playwright browser. Under CI it is an error if there is none."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()
