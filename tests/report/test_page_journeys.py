"""The report's journeys, filter and corrections, in Chromium and in Firefox."""

import numpy as np
import pytest
from browser import firefox
from playwright.sync_api import expect
from report_page import PHONE, drawn, go_to, on_floor, picture_of
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait
from testbed.walkers import between, walking

import footfall
from footfall.io.tracks import write_tracks
from footfall.viz.summary import duration

DOOR = '[[line]]\nname = "door"\npoints = [[0.6, 0], [0.6, 5]]\n'
LOW, HIGH = between((0.3, 2), (5.7, 2), 60), between((0.3, 3), (5.7, 3), 60)
EVERYONE = """footfall.crowd.stretches.flatMap(({ person, first, last }) => {
  const times = Array.from(footfall.data.rows.time.subarray(first, last + 1));
  return times.map((time, i) => [Math.round(8 * time), person.id, footfall.data.rows.y[first + i]]);
})"""


@pytest.fixture
def shop(scene):
    """Two people go by door, till and gate, of whom one waits. One more passes the till by."""
    scene.write_text(scene.read_text() + DOOR)
    waits = between((0.1, 3), (2, 3), 10) + [(2, 3)] * 32 + between((2, 3), (5.7, 3), 18)
    passes = [None] * 30 + between((0.1, 4.5), (5.7, 4.5), 30)
    tracks = walking(between((0.1, 2), (5.7, 2), 30), waits, passes, fps=8, first=120)
    write_tracks(scene.parent / "tracks.csv", tracks)
    return scene


def routes(page):
    rows = page.locator("#routes tbody tr").all()
    return sorted(tuple(row.locator("td").all_inner_texts()[:5]) for row in rows)


def counted(shop, **options):
    table = footfall.count(shop.parent, scene=shop, **options).journeys
    rows = table["from", "to", "people", "direct", "median"].rows()
    return sorted((*map(str, row[:4]), duration(row[4])) for row in rows)


def test_the_page_and_count_give_the_same_journeys(shop, opened):
    with opened(shop) as page:
        assert routes(page) == counted(shop) and len(routes(page)) == 3
        ribbons = ["door → gate: 1", "door → till: 2", "till → gate: 2"]
        assert sorted(page.locator("#diagram path").all_text_contents()) == ribbons
        expect(page.locator("#queues dd")).to_have_text(["3", "67%", "1", "1"])
        everyone = picture_of(page, "#heat")

        page.get_by_role("group", name="Never went to").get_by_label("till").check()
        expect(page.locator("#chosen")).to_have_text("1 of 3 people")
        assert routes(page) == counted(shop, not_via="till")
        expect(page.locator("#people tbody button")).to_have_text(["Person 3"])
        assert (picture_of(page, "#heat") != everyone).any()

        page.get_by_text("Show everyone").click()
        expect(page.locator("#chosen")).to_have_text("3 of 3 people")
        page.locator("#until").fill("18.5")
        expect(page.locator("#chosen")).to_have_text("2 of 3 people")
        assert [row[:4] for row in routes(page)] == [row[:4] for row in counted(shop, until=18.5)]

        page.get_by_text("Show everyone").click()
        expect(page.locator("#chosen")).to_have_text("3 of 3 people")
        page.locator("#routes tbody tr", has_text="doortill").click()
        expect(page.locator("#people tbody button")).to_have_text(["Person 1", "Person 2"])


def test_journeys_and_corrections_fit_a_phone(shop, opened):
    with opened(shop, viewport=PHONE, footage=True) as page:
        page.keyboard.press("n")
        expect(page.get_by_text("Split here")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.locator("#travel .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_corrections_are_kept_and_give_the_tracks_that_the_page_shows(scene, opened, tmp_path):
    edge = between((0.5, 4.5), (5.5, 4.5), 60)
    paths = LOW[:30] + HIGH[30:], HIGH[:30] + LOW[30:], edge[:25], [None] * 28 + edge[28:]
    tracks = walking(*paths, [(3, 0.5)] * 60, fps=8, first=120)
    with opened(scene, tracks, footage=True) as page:

        def correct(button, frame, who, other=None):
            go_to(page, frame)
            x, y = on_floor(page, who)
            page.locator("#floor").click(position={"x": x, "y": y})
            drawn(page)
            if other:
                page.get_by_label("The other person").select_option(str(other))
            page.get_by_role("button", name=button).click()

        correct("Swap from here", 150, HIGH[30], other=2)
        correct("Join", 140, edge[20], other=4)
        correct("Split here", 170, (3, 0.5))
        correct("Delete", 160, (3, 0.5))
        shown = sorted(page.evaluate(EVERYONE))
        page.keyboard.press("Control+z")
        expect(page.locator("#edits li")).to_have_count(3)
        assert len(page.evaluate(EVERYONE)) == len(shown) + 50
        page.get_by_text("Redo").click()
        page.reload()
        expect(page.locator("#edits li")).to_have_count(4)
        assert sorted(page.evaluate(EVERYONE)) == shown
        with page.expect_download() as download:
            page.get_by_text("Save corrections").click()
        download.value.save_as(file := tmp_path / "corrections.json")

        page.on("dialog", lambda dialog: dialog.accept())
        (tmp_path / "other.json").write_text('{"corrections": [{"action": "delete", "id": 9}]}')
        page.locator("#opened").set_input_files(tmp_path / "other.json")
        expect(page.locator("#last-edit")).to_contain_text("there is no person 9")
        expect(page.locator("#edits li")).to_have_count(4)
    fixed = footfall.correct(tracks, file, fill=False)
    np.testing.assert_allclose(np.column_stack([fixed.frame, fixed.id, fixed.xy[:, 1]]), shown)
    assert {(who, y) for _, who, y in shown} == {(1, 2), (2, 3), (3, 4.5), (6, 0.5)}


BROKEN = walking(LOW[:25], [None] * 30 + LOW[30:], fps=8, first=120)


def test_a_moment_shows_its_people_and_a_correction_checks_it(scene, opened):
    with opened(scene, BROKEN, footage=True) as page:
        page.keyboard.press("j")
        expect(page.locator("#reviewed")).to_contain_text("Moment 1 of")
        expect(page.locator("#stills button")).to_have_count(2)
        expect(page.locator("#stills canvas[data-shown]").nth(1)).to_be_attached()
        page.get_by_text("Watch it").click()
        page.wait_for_function("footfall.player.playing")
        page.get_by_role("button", name="Join").click()
        expect(page.locator("#stills button")).to_have_count(1)
        expect(page.get_by_label("Checked")).to_be_checked()
        expect(page.locator("#people tbody tr")).to_have_count(1)


def test_firefox(shop, tmp_path):
    plain = footfall.write_report(shop.parent, tmp_path / "plain.html", scene=shop)
    wanted = [" ".join(row) for row in counted(shop)]
    write_tracks(shop.parent / "tracks.csv", BROKEN)
    options = {"scene": shop, "footage": True, "frames": slice(120, None)}
    filmed = footfall.write_report(shop.parent, tmp_path / "filmed.html", **options)
    with firefox() as browser:

        def until(test):
            WebDriverWait(browser, 30, 0.05).until(
                lambda _: browser.execute_script(f"return {test}")
            )

        browser.get(plain.as_uri())
        until("window.footfall?.floor.visible")
        rows = browser.find_elements(By.CSS_SELECTOR, "#routes tbody tr")
        assert sorted(" ".join(row.text.split()[:6]) for row in rows) == wanted
        browser.find_element(By.CSS_SELECTOR, "[data-layer=trails]").click()
        ActionChains(browser).send_keys(" ").perform()
        until("footfall.player.moment > 1 && !footfall.player.layers.trails")

        browser.get(filmed.as_uri())
        until("window.footfall?.footage.shown")
        ActionChains(browser).send_keys("j").perform()
        until("footfall.player.other && footfall.footage.shown === footfall.player.time")
        until("document.querySelector('#stills canvas[data-shown]')")
        browser.find_element(By.ID, "join").click()
        browser.refresh()
        until("window.footfall?.crowd.people.length === 1")
