"""Chromium and Firefox, for tests of footfall's pages."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright
from selenium import webdriver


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
def firefox(size=(1400, 900)):
    """Yield a Selenium driver of Firefox. Both programs are named, so Selenium fetches nothing."""
    program, driver = shutil.which("firefox-esr"), shutil.which("geckodriver")
    if program is None or driver is None:
        pytest.skip("these browser tests need firefox-esr and geckodriver on PATH")
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    # Firefox's own updates and reports go to its makers' hosts, whose names this leaves unresolved.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(*size)
        yield browser


@contextmanager
def visiting(browser, path, **options):
    """Yield a page that shows a file, and fail if it logs an error or asks for anything else.

    `path` may be a served page's address, below which it may ask for more. `options` are those of
    Playwright's `new_page`, such as `viewport`.
    """
    served, faults = isinstance(path, str), []
    address = path if served else path.absolute().as_uri()

    def on_request(request):
        own = request.url.startswith(address) if served else request.url == address
        if not own and not request.url.startswith(("data:", "blob:")):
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
