"""The page on which a site is set up, used as people would use it."""

import shutil
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from browser import chromium, firefox, visiting
from playwright.sync_api import expect
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from testbed.boxed import edited
from testbed.editing import SETTLED, SPOT, click, served, settle, spot
from testbed.uncalibrated import filmed

import footfall
from footfall.io.scene_file import read_scene_file
from footfall.scene import load_scene

SPOTS = np.array([(1, 1), (5, 1), (5, 4), (1, 4), (3, 2), (2, 3.5), (4.5, 2.5), (0.5, 2.5)])
WIDE = {"viewport": {"width": 1500, "height": 950}}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as found:
        yield found


@pytest.fixture
def scene(copied_site):
    """With the true paths as its tracks, and no lines or zones."""
    copied_site.write_text(copied_site.read_text().partition("[[line]]")[0])
    shutil.copy(copied_site.with_name("truth.csv"), copied_site.with_name("tracks.csv"))
    return copied_site


@contextmanager
def editing(browser, scene, **options):
    with (
        served(footfall.edit, scene) as address,
        visiting(browser, address, **WIDE | options) as page,
    ):
        yield page


def drag(page, board, start, end):
    page.mouse.move(*spot(page, board, start))
    page.mouse.down()
    page.mouse.move(*spot(page, board, end), steps=3)
    page.mouse.up()
    settle(page)


def save(page):
    page.keyboard.press("Control+s")
    expect(page.locator("#save")).to_have_text("Saved")


def totals(scene):
    (row,) = footfall.count(scene.with_name("tracks.csv"), scene=scene).totals.to_dicts()
    return f"{row['in']} in · {row['out']} out"


def test_from_two_videos_to_a_count_with_nothing_typed(browser, tmp_path):
    with filmed(tmp_path, frames=320, people=4, size=(192, 120)) as (true, videos, _):
        footfall.track(videos, out := tmp_path / "out", train=False)
    ends = [[5.0, 1.0], [5.0, 7.0]]
    with editing(browser, out) as page:
        page.click("[value=line]")
        pixels = true.sources[0].camera.project(np.array(ends))[0]
        click(page, "camera camera1", *pixels, in_pixels=True)
        shown = page.locator("#shapes .chosen p").text_content()
        save(page)
    lined = edited(true.path, lambda content: content.update(line=[{"name": "a", "points": ends}]))
    shutil.copy(lined.with_name("truth.csv"), lined.with_name("tracks.csv"))
    assert totals(out / "scene.toml") == totals(lined) != "0 in · 0 out"
    assert shown.startswith(totals(lined))


def test_every_shape_is_drawn_in_a_picture_or_on_the_floor(browser, scene):
    camera, before = load_scene(scene).sources[1].camera, scene.read_text()
    with editing(browser, scene) as page:
        page.click("[value=line]")
        click(page, "camera camera2", *camera.project(SPOTS[[4, 5]])[0], in_pixels=True)
        page.keyboard.type("<b>入口\n")
        page.keyboard.press("z")
        click(page, "floor", (1, 1), (2, 1))
        click(page, "camera camera1", (2, 2), (1, 1))
        page.click("[value=obstacle]")
        click(page, "floor", (4, 3), (5, 3), (5, 4))
        page.keyboard.press("Enter")
        page.keyboard.press("i")
        click(page, "camera camera3", (10, 40), (60, 40), (60, 80), in_pixels=True)
        page.click("#finish")
        page.keyboard.press("a")
        click(page, "floor", (0.5, 0), (6, 0), (6, 5), (0.5, 5), (0.5, 0))
        save(page)
        expect(page.locator("#shapes b")).to_have_count(0)
    file = read_scene_file(scene)
    assert [file.line[0].name, file.zone[0].name] == ["<b>入口", "zone 1"]
    for found, wanted in [
        (file.line[0].points, SPOTS[[4, 5]]),
        (file.zone[0].polygon, [(1, 1), (2, 1), (2, 2)]),
        (file.obstacles, [[(4, 3), (5, 3), (5, 4)]]),
        (file.area, [(0.5, 0), (6, 0), (6, 5), (0.5, 5)]),
    ]:
        assert np.abs(np.subtract(found, wanted)).max() < 0.06
    assert np.abs(np.subtract(file.camera[2].ignore, [(10, 40), (60, 40), (60, 80)])).max() <= 1
    kept = [line for line in before.splitlines() if not line.startswith("area")]
    lines = iter(scene.read_text().splitlines())
    assert all(line in lines for line in kept)


def test_counts_follow_a_line_and_undo_outlasts_a_reload(browser, scene):
    with editing(browser, scene) as page:
        page.click("[value=line]")
        click(page, "floor", (0.2, 4.6), (0.2, 4.9))
        shown = page.locator("#shapes .chosen p")
        expect(shown).to_contain_text("0 in · 0 out")
        drag(page, "floor", (0.2, 4.6), (3, 0))
        drag(page, "floor", (0.2, 4.9), (3, 5))
        counted = shown.text_content()
        page.reload()
        expect(shown).to_have_text(counted)
        for _ in range(2):
            page.keyboard.press("Control+z")
        expect(shown).to_contain_text("0 in · 0 out")
        for _ in range(2):
            page.keyboard.press("Control+Shift+z")
        save(page)
        assert counted.startswith(totals(scene)) and totals(scene) != "0 in · 0 out"
        page.keyboard.press("r")
        save(page)
        expect(shown).to_contain_text(totals(scene))
        assert read_scene_file(scene).line[0].points[0][1] > 4.9
        page.keyboard.press("Delete")
        save(page)
    assert not read_scene_file(scene).line


def test_the_keyboard_alone_draws_and_a_zoomed_picture_pans(browser, scene):
    with editing(browser, scene) as page:
        settle(page)
        page.get_by_label("Floor", exact=True).focus()
        for key in ("l", "Space", *["Shift+ArrowRight"] * 3, "Space"):
            page.keyboard.press(key)
        save(page)
        (start, end), middle = read_scene_file(scene).line[0].points, (3, 2.5)
        assert start == pytest.approx(middle, abs=0.05)
        assert end[0] > 3.5 and end[1] == start[1]

        page.mouse.move(*spot(page, "camera camera1", (2, 1.5)))
        page.mouse.wheel(0, -120)
        page.wait_for_function("() => footfall.boards[2].zoom > 1")
        wanted = spot(page, "camera camera1", (2.2, 1.5))
        drag(page, "camera camera1", (2, 1.5), (2.2, 1.5))
        assert spot(page, "camera camera1", (2, 1.5)) == pytest.approx(wanted, abs=1.5)
        expect(page.locator("#save")).to_have_text("Saved")


def test_a_change_on_disk_is_noticed_and_both_are_kept(browser, scene):
    with editing(browser, scene) as page:
        page.click("[value=line]")
        click(page, "floor", (3, 0), (3, 5))
        theirs = '# Added later.\n[[line]]\nname = "theirs"\npoints = [[1, 0], [1, 5]]\n'
        scene.write_text(scene.read_text() + theirs)
        expect(page.locator("#notice")).to_contain_text("has changed on disk")
        page.locator("#shapes .chosen input").fill("theirs")
        page.click("#save")
        expect(page.locator("#notice")).to_contain_text("has the name of another")
        page.locator("#shapes .chosen input").fill("mine")
        save(page)
    assert theirs in scene.read_text()
    assert [line.name for line in read_scene_file(scene).line] == ["theirs", "mine"]


def test_a_site_is_laid_on_a_plan_and_nothing_else_moves(browser, scene, tmp_path):
    cv2.imwrite(str(plan := tmp_path / "my plan.png"), np.zeros((900, 1000, 4), np.uint8))
    before = read_scene_file(scene)

    def pixel(place):
        turned = complex(*place) * np.exp(1j * np.radians(30)) * 100
        return 350 + turned.real, 820 - turned.imag

    with editing(browser, scene) as page:
        page.click("#tabs [value=plan]")
        page.set_input_files("#plan-file", plan)
        expect(page.locator("#laid")).to_contain_text("Two or more pairs")
        for place, board in zip(SPOTS[:3], ("floor", "camera camera1", "floor"), strict=True):
            click(page, "plan", pixel(place), in_pixels=True)
            click(page, board, place)
        expect(page.locator("#laid")).to_contain_text("The site is turned by")
        save(page)
    file = read_scene_file(scene)
    assert file.model_copy(update={"plan": None}) == before
    assert file.plan.heading == pytest.approx(30, abs=0.7)
    assert file.plan.extent == pytest.approx((0, 10, 0, 9), abs=0.15)
    assert file.plan.origin == pytest.approx((3.5, 0.8), abs=0.1)
    assert cv2.imread(str(scene.with_name(file.plan.image))).min() == 255


def test_calibrate_opens_the_page_and_names_a_slip(browser, scene):
    truth = load_scene(scene).sources[0].camera
    cv2.imwrite(str(scene.with_name("plan.png")), np.full((500, 600, 3), 230, np.uint8))

    def strip(content):
        content["plan"] = {"image": "plan.png", "extent": [0, 6, 0, 5]}
        content["camera"][0] = {"name": "<b>door", "source": content["camera"][0]["source"]}

    scene = edited(scene, strip)
    with served(footfall.calibrate, scene) as address, visiting(browser, address, **WIDE) as page:
        expect(page.locator("#verdict")).to_contain_text("Four points are needed")
        for number, place in enumerate(SPOTS):
            click(page, "camera <b>door", truth.project(place)[0], in_pixels=True)
            if number % 3 == 2:
                for value in place:
                    page.keyboard.type(str(value).replace(".", ","))
                    page.keyboard.press("Tab")
            else:
                click(page, "camera camera2" if number % 3 else "floor", place)
            if number == 0:
                click(page, "floor", (5, 2))  # A stray click.
                expect(page.locator("#hint")).to_contain_text("Click the spot in <b>door first")
        page.fill("#focal", str(round(truth.intrinsics[0, 0])))
        page.reload()
        expect(page.locator("#verdict")).to_contain_text("places people to about")
        expect(page.locator("#focal")).not_to_be_empty()

        third = page.locator("#points input[name=x]").nth(2)
        third.fill("five")
        expect(page.locator("#hint")).to_contain_text("is not a number")
        third.fill("4")
        expect(page.locator("#hint")).to_contain_text("Point 3 does not fit")
        page.click("#save")
        expect(page.locator("#notice")).to_contain_text("stay on this page")
        assert not read_scene_file(scene).camera[0].calibration
        third.fill("5")
        page.click("#save")
        expect(page.locator("#notice")).to_contain_text("now uses the calibration")
    heads = load_scene(scene).sources[0].camera.project(SPOTS, 1.7)[0]
    assert np.abs(heads - truth.project(SPOTS, 1.7)[0]).max() < 3


def test_on_a_phone_a_finger_draws(browser, scene):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    with editing(browser, scene, **phone) as page:
        page.tap("[value=line]")
        for end in ((3, 0), (3, 5)):
            page.touchscreen.tap(*spot(page, "floor", end))
        page.tap("#save")
        expect(page.locator("#save")).to_have_text("Saved")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert np.abs(np.subtract(read_scene_file(scene).line[0].points, [(3, 0), (3, 5)])).max() < 0.1


def test_in_firefox_a_line_is_drawn_dragged_and_saved_and_a_plan_loaded(scene, tmp_path):
    cv2.imwrite(str(plan := tmp_path / "plan.png"), np.full((90, 100, 3), 200, np.uint8))
    with firefox() as driver, served(footfall.edit, scene) as address:
        wait = WebDriverWait(driver, 60, 0.05)

        def at(board, point):
            wait.until(lambda _: driver.execute_script(f"return ({SETTLED})()"))
            x, y = driver.execute_script(f"return ({SPOT})(arguments)", board, point, False)
            actions = ActionChains(driver, duration=0)
            actions.w3c_actions.pointer_action.move_to_location(x, y)
            return actions

        def shows(selector, text):
            wait.until(lambda _: text in driver.find_element("css selector", selector).text)

        driver.get(address)
        shows("#name", "scene.toml")
        driver.find_element("css selector", "[value=line]").click()
        at("floor", (3, 0)).click().perform()
        at("camera camera1", (2, 3)).click().perform()
        at("floor", (2, 3)).click_and_hold().perform()
        at("floor", (3, 5)).release().perform()
        driver.refresh()
        at("floor", (0, 0)).key_down(Keys.CONTROL).send_keys("s").key_up(Keys.CONTROL).perform()
        shows("#save", "Saved")
        shows("#shapes .chosen p", totals(scene))
        driver.find_element("css selector", "#tabs [value=plan]").click()
        driver.find_element("id", "plan-file").send_keys(str(plan))
        shows("#laid", "Two or more pairs")
    assert np.abs(np.subtract(read_scene_file(scene).line[0].points, [(3, 0), (3, 5)])).max() < 0.1
