"""The service's page, in Chromium."""

import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from browser import chromium
from playwright.sync_api import expect
from testbed.serving import LINES, ask, fed_service, feed, shop_scene, shoppers
from testbed.streams import free_port
from testbed.walkers import between, walking

ODD = '<img src=x onerror="alert(1)">'
ACROSS = walking(between((4.5, 6), (8, 6), 24), fps=8)
TOKEN = "correct horse battery"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def noon(tmp_path):
    """A scene in a zone in which it is about noon, so that no test runs past midnight."""
    zone = ZoneInfo(f"Etc/GMT{time.gmtime().tm_hour - 12:+}")
    scene = shop_scene(tmp_path, timezone=zone.key, line=[LINES[0] | {"name": ODD}])
    return scene, datetime.now(zone)


@contextmanager
def opened(browser, address, **options):
    """Yield the page and its requests, and fail if a script does."""
    faults, requests = [], []
    with browser.new_page(**options) as page:
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        yield page, requests
    assert not faults
    assert all(request.startswith(address) for request in requests)


def test_people_move_counts_rise_and_the_page_outlives_a_restart(browser, noon, tmp_path):
    (scene, now), port = noon, free_port()
    first = fed_service(scene, tmp_path, port=port)
    counter, address = first.__enter__()
    with opened(browser, address) as (page, _):
        ins = page.locator("#today dd").first
        try:
            expect(page.locator("#status")).to_have_text("No data")
            expect(ins).to_have_text("–")  # noqa: RUF001
            expect(page.locator("#floor")).to_be_visible()
            places = []
            for second in range(3):
                feed(counter, ACROSS, now, second + 1, since=second)
                end = now.timestamp() + second + 0.6
                page.wait_for_function("end => footfall.floor.player.time > end", arg=end)
                page.evaluate("() => new Promise(requestAnimationFrame)")
                places += page.evaluate("() => footfall.floor.targets.map(({x}) => x)")
            assert len(places) == 3
            assert (np.diff(places) > 10).all()
            expect(ins).to_have_text("1")
            expect(page.locator("#people")).to_have_text("1")
            expect(page.locator("#latest li").first).to_contain_text(f"{ODD}: person 1 in")
            assert page.locator("img").count() == 0
        finally:
            first.__exit__(None, None, None)
        expect(page.locator("#status")).to_have_text("Reconnecting")
        with fed_service(scene, tmp_path, port=port) as (counter, _):
            feed(counter, ACROSS, now + timedelta(seconds=9))
            expect(page.locator("#status")).to_have_text("Live")
            expect(ins).to_have_text("2")
            expect(page.locator("#latest li").first).to_contain_text("person 2 in")


def test_earlier_days_downloads_and_pictures_on_a_phone(browser, noon, tmp_path):
    (scene, now), crowd = noon, shoppers(30)
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
    with fed_service(scene, tmp_path) as (counter, address):
        feed(counter, crowd, now - timedelta(1), every=30)
        counter.end("stopped")
        earlier = ask(address, "counts")["lines"][ODD]["in"]
    options = {"token": TOKEN, "pictures": lambda _: np.zeros((20, 32, 3), np.uint8)}
    with fed_service(scene, tmp_path, **options) as (counter, address):
        feed(counter, ACROSS, now)
        credentials = {"http_credentials": {"username": "", "password": TOKEN}}
        with opened(browser, address, **phone, **credentials) as (page, requests):
            ins = page.locator("#history dd").first
            expect(ins).to_have_text("1")
            assert page.locator("#history .bars").nth(1).locator(".unwatched").count() == 12
            assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
            page.get_by_label("The day before").tap()
            expect(ins).to_have_text(str(earlier))
            with page.expect_download() as download:
                page.get_by_role("link", name="Hours").tap()
            assert download.value.suggested_filename == f"hours-{now - timedelta(1):%F}.csv"
            assert download.value.path().read_text().startswith("name,kind,start,end,in,out")
            assert not any("picture" in request for request in requests)
            page.get_by_label("Pictures", exact=True).tap()
            expect(page.locator("#pictures img").last).to_have_js_property("naturalWidth", 32)
