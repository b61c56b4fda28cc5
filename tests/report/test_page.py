"""report.html in Chromium. Every visit also fails on a console error or a network request."""

import base64
import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from browser import visiting
from playwright.sync_api import expect
from report_page import LAPTOP, PHONE, drawn, go_to, on_floor, picture_of, positions
from testbed.walkers import walking

import footfall
from footfall.analysis.scoring import compare
from footfall.core.health import Fault, Health, Verdict
from footfall.core.recording import Recording
from footfall.io.tracks import write_tracks
from footfall.scene import load_scene
from footfall.video.writer import write_video
from footfall.viz.palette import colour_of
from footfall.viz.person_boxes import person_boxes


def test_play_pause_speed_and_scrub(scene, opened):
    rows = positions(scene)
    with opened(scene) as page:
        frame, floor = page.locator("#frame"), picture_of(page, "#floor")
        expect(frame).to_have_text("120")
        page.get_by_label("Play", exact=True).click()
        page.wait_for_function("footfall.player.moment > 2")
        page.get_by_label("Pause").click()
        drawn(page)
        paused = frame.text_content()
        page.wait_for_timeout(300)
        assert frame.text_content() == paused
        assert (picture_of(page, "#floor") != floor).any()

        page.get_by_label("Time", exact=True).click()
        expect(frame).to_have_text("149")
        expect(page.locator("#present")).to_have_text(str((rows.frame == 149).sum()))
        expect(page.locator("#time")).to_have_text("00:18.6")

        page.get_by_label("Speed").select_option("120")
        page.get_by_label("Play", exact=True).click()
        expect(frame).to_have_text("179", timeout=3000)
        expect(page.get_by_label("Play", exact=True)).to_be_visible()


def test_a_person_has_one_colour_and_a_click_follows_them(scene, opened):
    rows = positions(scene)
    here = rows[rows.frame == 150]
    who, xy = int(here.id[0]), here.xy[0]
    with opened(scene) as page:
        go_to(page, 150)
        x, y = on_floor(page, xy)
        page.locator("#floor").click(position={"x": x, "y": y})
        expect(page.locator("#followed")).to_have_text(f"Person {who}")
        drawn(page)
        assert tuple(picture_of(page, "#floor")[round(y) + 8, round(x)]) == colour_of(who)
        assert (picture_of(page, ".camera canvas") == colour_of(who)).all(2).sum() > 50

        for _ in range(6):
            page.get_by_label("Zoom in").click()
        go_to(page, 155)
        moved = rows.xy[(rows.frame == 155) & (rows.id == who)][0]
        middle = np.array(picture_of(page, "#floor").shape[1::-1]) / 2
        np.testing.assert_allclose(on_floor(page, moved), middle, atol=4)

        page.get_by_label("Stop following").click()
        expect(page.locator("#following")).to_be_hidden()
        target = page.evaluate("footfall.cameras[1].targets.at(-1)")
        page.locator(".camera canvas").nth(1).click(position={"x": target["x"], "y": target["y"]})
        expect(page.locator("#followed")).to_have_text(f"Person {target['person']['id']}")


def test_a_camera_can_be_enlarged(scene, opened):
    with opened(scene) as page:
        first, second = page.locator(".camera").all()[:2]
        small = second.bounding_box()["width"]
        page.get_by_label("Enlarge camera2").click()
        expect(first).to_be_hidden()
        assert second.bounding_box()["width"] > 1.5 * small
        page.get_by_label("Enlarge camera2").click()
        expect(first).to_be_visible()


def test_the_page_puts_boxes_where_the_cameras_do(scene, opened):
    floor = np.random.default_rng(0).uniform(0, (6, 5), (200, 2))
    with opened(scene) as page:
        for number, source in enumerate(load_scene(scene).sources):
            seen = floor[source.sees(floor)]
            script = f"xys => xys.map(xy => footfall.cameras[{number}].lookUp(...xy, 6))"
            found = page.evaluate(script, seen.tolist())
            np.testing.assert_allclose(found, person_boxes(source.camera, seen), atol=0.3)


def test_footage_is_left_out_unless_asked_for(scene, opened, tmp_path):
    with opened(scene) as page:
        assert page.evaluate("footfall.data.footage") is None
        assert np.median(picture_of(page, ".camera canvas")) == 0
    text = (tmp_path / "report.html").read_text()
    assert not any(leak in text for leak in (str(tmp_path), "camera1.mp4", "calibration/"))


def test_footage_keeps_in_step(scene, opened):
    pictures = np.array(
        list(load_scene(scene).sources[1].read(np.arange(120, 180) / 8, (256, 160)))
    )
    with opened(scene, footage=True) as page:

        def frame_in_the_picture():
            page.wait_for_function("footfall.footage.shown === footfall.player.time")
            address = page.evaluate("footfall.footage.picture.toDataURL()").partition(",")[2]
            whole = cv2.imdecode(np.frombuffer(base64.b64decode(address), np.uint8), 1)[..., ::-1]
            left, top, width, height = page.evaluate("footfall.footage.tiles[1]")
            errors = (pictures - whole[top : top + height, left : left + width].astype(int)) ** 2
            assert errors.mean((1, 2, 3)).min() < 50
            return 120 + errors.mean((1, 2, 3)).argmin()

        for frame in (120, 171, 179, 133, 132):
            go_to(page, frame)
            assert frame_in_the_picture() == frame
        assert np.median(picture_of(page, ".camera canvas")) > 100
        page.keyboard.press("Space")
        page.wait_for_function("footfall.footage.shown > 17.2")
        page.keyboard.press("Space")
        drawn(page)
        assert frame_in_the_picture() == int(page.locator("#frame").text_content())


def test_the_keyboard_is_enough(scene, opened):
    with opened(scene) as page:
        press, frame = page.keyboard.press, page.locator("#frame")
        for key, expected in (("ArrowRight", 121), ("Shift+ArrowRight", 179), ("ArrowLeft", 178)):
            press(key)
            expect(frame).to_have_text(str(expected))
        press("n")
        expect(page.locator("#following")).to_be_visible()
        press("Escape")
        expect(page.locator("#following")).to_be_hidden()

        reached = []
        while not reached or not reached[-1].startswith("Person"):
            press("Tab")
            reached.append(page.evaluate("(e = document.activeElement).ariaLabel ?? e.innerText"))
            assert len(reached) < 40
            if reached[-1] == "Time":
                press("Home")
                expect(frame).to_have_text("120")
        assert {"Play", "Time", "Speed", "Zoom in", "Download CSV"} < set(reached)
        press("Enter")
        expect(page.locator("#followed")).to_have_text(reached[-1])


def test_keys_work_after_a_click_and_in_capitals(scene, opened):
    with opened(scene) as page:
        for clicked in ("#people tbody button", "[data-layer=trails]"):
            page.locator(clicked).first.click()
            for playing in (True, False):
                page.keyboard.press("Space")
                assert page.evaluate("footfall.player.playing") == playing
                page.evaluate("footfall.player.seek(0)")
        expect(page.get_by_label("Trails")).not_to_be_checked()
        page.keyboard.press("Escape")
        expect(page.locator("#following")).to_be_hidden()
        page.keyboard.press("N")
        expect(page.locator("#following")).to_be_visible()


def test_marks_show_on_a_white_plan_in_the_dark_and_labels_keep_apart(planned, opened):
    twin = '[[line]]\nname = "twin"\npoints = [[3.1, 0], [3.1, 5]]\n'
    planned.write_text(planned.read_text() + twin)
    with opened(planned, walking(), colours="dark") as page:
        x, y = on_floor(page, (3, 0.5)).astype(int)
        across = picture_of(page, "#floor")[y, x - 20 : x + 2].mean(1)
        assert across[0] > 240 and across[-2] < 90
        labels = np.array(page.evaluate("footfall.floor.pen.taken.slice(-3)"))
        overlap = (labels[:, None, :2] < labels[:, 2:]) & (labels[:, None, 2:] > labels[:, :2])
        assert overlap.all(2).sum() == 3 and (labels[:, 2] - labels[:, 0] > 30).all()


def test_print_has_the_maps_the_bars_and_every_row(scene, opened):
    crowd = [np.linspace((2, y), (4, y), 20).tolist() for y in np.linspace(1, 4, 130)]
    with opened(scene, walking(*crowd, fps=8, first=130), colours="dark") as page:
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        expect(page.locator("#people tbody tr")).to_have_count(130)
        cut = "all => all.filter(part => part.scrollHeight > part.clientHeight + 1).length"
        assert page.locator(".scroll").evaluate_all(cut) == 0
        expect(page.locator("#counts details table").first).to_be_visible()
        expect(page.locator(".bars i").first).to_have_css("print-color-adjust", "exact")
        expect(page.locator(".card").first).to_have_css("background-color", "rgb(255, 255, 255)")
        red, _, blue = picture_of(page, "#heat").T
        assert (red - blue > 80).sum() > 200


def test_the_verdict_and_the_time_that_no_sound_camera_saw(scene, opened):
    health = Health(
        {"camera1": shapely.box(0, 0, 6, 5)},
        (Fault("camera1", 20, 99, "black"),),
        Verdict("poor", ("camera <b> was black",)),
    )
    recording = Recording(np.array([[120, 179]]), np.array([[120, 179]]) / 8, health=health)
    tracks = walking(np.linspace((0.5, 2), (5.5, 2), 30).tolist(), fps=8, first=120)
    with opened(scene, replace(tracks, recording=recording)) as page:
        expect(page.locator("#verdict")).to_be_in_viewport()
        expect(page.locator("#verdict")).to_contain_text("poor. Do not rely on these results.")
        expect(page.locator("#verdict li")).to_have_text("Camera <b> was black.")
        gate = page.locator("#counts article").first
        expect(gate).to_contain_text("No sound camera saw it for 2.5 s")
        expect(gate.locator("td")).to_have_text(
            ["00:15", "1", "0", "100%", "00:20", "no data", "no data", "0%"]
        )


def test_at_the_width_of_a_phone(scene, opened):
    scene.write_text(scene.read_text().replace('"till"', f'"{"till" * 30}"'))
    with opened(scene, viewport=PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        for part in ("#floor", "#play", "#scrubber", "#speed"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.95)
        assert page.locator("#floor").bounding_box()["width"] > 300
        page.get_by_label("Forward a frame").click()
        expect(page.locator("#frame")).to_have_text("121")


def test_counts_and_their_download(scene, opened):
    crossing = np.linspace((0.5, 2), (5.5, 2), 40).tolist()
    with opened(scene, walking(crossing, crossing, crossing[::-1], fps=8, first=130)) as page:
        gate, till = page.locator("#counts article").all()
        expect(gate.locator("dd")).to_have_text(["2", "1"])
        expect(till.locator("dd")).to_have_text(["3", "4.0 s", "1.60", "3"])
        go_to(page, 160)
        tallies = page.evaluate("footfall.data.marks.map(mark => footfall.floor.tally(mark))")
        assert tallies == ["gate · 2 in · 1 out", "till · 3"]
        with page.expect_download() as download:
            page.get_by_text("Download CSV").click()
        rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
        assert sum(int(row["in"] or 0) for row in rows) == 2


def test_the_heat_map_and_the_plan_lie_where_they_should(planned, opened):
    with opened(planned, walking([(5.5, 0.5)] * 50, fps=8, first=130)) as page:
        places = on_floor(page, (0.4, 4.6)), on_floor(page, (5.5, 0.5)), on_floor(page, (0.4, 0.4))
        page.get_by_label("Heat map", exact=True).check()
        drawn(page)
        plan, hot, bare = (picture_of(page, "#floor")[round(y), round(x)] for x, y in places)
        assert plan[0] > 240 and plan[1] < 60
        assert hot[0] < 210 and hot[1] < 60
        assert bare.min() > 240


@pytest.mark.parametrize("name", ["</script><b>", "<!--<script>", "{{ 1 }} \"'&amp;", "=1+1"])
def test_names_stay_text(scene, opened, name):
    text = scene.read_text()
    for old in ("camera1", "gate", "till"):
        text = text.replace(f'"{old}"', json.dumps(name))
    scene.write_text(text)
    with opened(scene) as page:
        assert page.locator("figcaption").first.text_content() == name
        assert page.locator("h3").all_text_contents() == [f"{name} line", f"{name} zone"]
        assert page.locator("b").count() == 0


def test_no_tracks_says_so(scene, opened):
    with opened(scene, walking()) as page:
        expect(page.get_by_text("Nobody was found")).to_be_visible()
        go_to(page, 150)
        page.keyboard.press("n")
        expect(page.locator("#present")).to_have_text("0")


def test_the_clock_shows_the_time_of_day(scene, opened):
    start = '"camera1"\nstart = 2027-01-04T23:59:40+01:00'
    scene.write_text(scene.read_text().replace('"camera1"', start))
    with opened(scene) as page:
        expect(page.locator("header p")).to_contain_text("4 Jan 2027, 23:59")
        go_to(page, 164)
        expect(page.locator("#time")).to_have_text("00:00:00.5")
        expect(page.locator("#date")).to_have_text("5 Jan 2027 UTC+01:00")
        when = page.locator("#counts .heading .note")
        expect(when).to_have_text("Mon 4 Jan 2027 to Tue 5 Jan 2027, UTC+01:00")


def test_each_mistake_is_listed_and_can_be_jumped_to(scene, opened, tmp_path):
    left, right = [(1, 1)] * 30, [(4, 3)] * 30
    write_tracks(tmp_path / "truth.csv", walking(left, right, fps=8, first=130))
    lost, late, ghost = left[:5] + [None] * 3 + left[8:], [None] * 20 + right[20:], [(3, 4)] * 2
    tracks = walking(lost, right[:20], late, [None] * 25 + ghost, fps=8, first=130)
    with opened(scene, tracks, truth=compare(tracks, tmp_path / "truth.csv", scene)) as page:
        scores = dict(
            zip(
                *(page.locator(f"#scores {t}").all_inner_texts() for t in ("dt", "dd")), strict=True
            )
        )
        assert [scores[name] for name in ("MOTA", "Swaps", "Missed rows")] == ["90.0", "1", "3"]
        expect(page.locator("#mistakes td:last-child")).to_have_text(
            [
                "True person 1 has no track in 3 frames",
                "True person 2 goes from person 2 to person 3",
                "Person 4 matches nobody in 2 frames",
            ]
        )
        for row, frame in enumerate((135, 150, 155)):
            page.locator("#mistakes tbody tr").nth(row).click()
            expect(page.locator("#frame")).to_have_text(str(frame))
            expect(page.locator("#floor")).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#followed")).to_have_text("Person 4")
        expect(page.get_by_label("Truth", exact=True)).to_be_checked()
        page.get_by_label("Previous").click()
        expect(page.locator("#reviewed")).to_contain_text("Mistake 2 of 3 True person 2 goes")
        page.keyboard.press("J")
        expect(page.locator("#frame")).to_have_text("155")
        expect(page.locator("#reviewed")).to_be_in_viewport()


def test_box_tracks(browser, tmp_path):
    rows = [(n, who, 100 * who + 5 * n, 80, 40, 120) for n in range(1, 21) for who in (1, 2)]
    (tmp_path / "gt").mkdir()
    for name, kept in (("gt/gt.txt", rows), ("boxes.txt", rows[:-4] + rows[-4::2])):
        np.savetxt(tmp_path / name, [(*row, 1, -1, -1, -1) for row in kept], "%d", ",")
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=8\nimWidth=640\nimHeight=360")
    path = footfall.write_report(tmp_path / "boxes.txt", tmp_path / "report.html", truth=tmp_path)
    with visiting(browser, path, viewport=LAPTOP) as page:
        page.wait_for_selector("body[aria-busy=false]")
        go_to(page, 10)
        scale = page.locator(".camera").bounding_box()["width"] / 640
        page.locator(".camera canvas").click(position={"x": 270 * scale, "y": 140 * scale})
        expect(page.locator("#following")).to_contain_text("Person 240 px/s")
        page.get_by_label("Truth", exact=True).check()
        page.get_by_text("True person 2 has no track in 2 frames").click()
        expect(page.locator("#frame")).to_have_text("19")


@pytest.mark.parametrize("fps", [25, 30000 / 1001])
def test_a_mistake_shows_its_own_picture(browser, tmp_path, fps):
    greys = [np.full((120, 160, 3), 6 * frame, np.uint8) for frame in range(1, 41)]
    write_video(video := tmp_path / "in.mp4", greys, (160, 120), fps)
    missed = (8, 15, 30, 37)
    for name, left_out in (("truth.txt", ()), ("boxes.txt", missed)):
        rows = [(n, 1, 60, 40, 30, 50, 1, -1, -1, -1) for n in range(1, 41) if n not in left_out]
        np.savetxt(tmp_path / name, rows, "%d", ",")
    options = {"video": video, "fps": fps, "footage": True, "truth": tmp_path / "truth.txt"}
    path = footfall.write_report(tmp_path / "boxes.txt", tmp_path / "report.html", **options)
    with visiting(browser, path, viewport=LAPTOP) as page:
        page.wait_for_selector("body[aria-busy=false]")
        for row, frame in enumerate(missed):
            page.locator("#mistakes tbody tr").nth(row).click()
            expect(page.locator("#frame")).to_have_text(str(frame))
            page.wait_for_function("Math.abs(footfall.footage.shown - footfall.player.time) < 2e-3")
            drawn(page)
            assert np.median(picture_of(page, ".camera canvas")) == pytest.approx(
                6 * frame, abs=2.5
            )


def test_the_rendered_video_plays(scene, browser, tmp_path):
    footfall.render(scene.parent, tmp_path / "video.mp4", scene=scene, frames=slice(120, 124))
    (tmp_path / "page.html").write_text('<video src="video.mp4" muted autoplay></video>')
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    page.wait_for_function("document.querySelector('video').ended")
    assert page.locator("video").evaluate("video => video.duration") == pytest.approx(0.5)
