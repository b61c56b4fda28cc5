"""Chromium, for tests of the pages that footfall writes."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    """Yield a browser. Start one for a module, as that takes a second."""
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("the browser tests need chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@contextmanager
def visiting(browser, path, **options):
    """Yield a page that shows a file, and fail if it logs an error or asks for anything else.

    `options` are those of Playwright's `new_page`, such as `viewport`.
    """
    address, faults = path.absolute().as_uri(), []

    def on_request(request):
        if request.url != address and not request.url.startswith(("data:", "blob:")):
            faults.append(f"request for {request.url}")

    page = browser.new_page(**options)
    page.set_default_timeout(15_000)
    page.on("request", on_request)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    try:
        page.goto(address)
        yield page
    finally:
        page.close()
        assert not faults, faults
