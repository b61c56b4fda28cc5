"""The page on which a person counts clips, used as people would use it."""

import io
import json
import shutil
from base64 import b64decode
from contextlib import contextmanager
from functools import partial
from urllib.request import urlopen

import av
import numpy as np
import polars as pl
import pytest
from browser import chromium, visiting
from playwright.sync_api import expect
from testbed.editing import served
from testbed.walkers import as_tracks

import footfall
from footfall.io.tracks import read_positions, write_tracks
from footfall.simulation import simulate

MARKS = """
[[line]]
name = "<b>gate"
points = [[3, 0], [3, 5]]

[[zone]]
name = "till"
polygon = [[1, 1], [5, 1], [5, 4], [1, 4]]
"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as found:
        yield found


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    return simulate(folder, frames=180, labelled=0, people=4, floor=(6, 5), size=(256, 160))


@pytest.fixture
def scene(copied_site):
    """With a line and a zone, and 22.5 s of true paths as its tracks."""
    copied_site.write_text(copied_site.read_text().partition("[[line]]")[0] + MARKS)
    write(copied_site, lambda rows: rows.frame >= 0)
    return copied_site


def write(scene, keep):
    true = read_positions(scene.with_name("truth.csv"))[0]
    true = true[keep(true)]
    write_tracks(scene.with_name("tracks.csv"), as_tracks(true.frame, true.id, true.xy, 8))


def auditing(scene, **options):
    return served(partial(footfall.audit, scene=scene, length=4, seed=0, **options), scene.parent)


def results(scene, **options):
    return footfall.audit(scene.parent, scene=scene, page=False, **options)


def entries(scene):
    return json.loads(scene.with_name("audit.json").read_text())["entries"]


def ask(address, action, **request):
    with urlopen(address + action, json.dumps(request).encode()) as answer:
        return json.load(answer)


def count_all(scene, address, place=0):
    """Answer each of a line's clips with what `footfall count` finds in it."""
    events = footfall.count(scene.parent, scene=scene).events
    for clip, (start, end, *_) in enumerate(entries(scene)[place]["clips"]):
        own = events.filter(pl.col("start").is_between(start, end, "left"))["event"].to_list()
        ask(address, "answer", place=place, clip=clip, counts=[own.count("in"), own.count("out")])


@contextmanager
def counting(browser, scene, **options):
    with auditing(scene) as address, visiting(browser, address, **options) as page:
        expect(page.locator("#phase")).to_be_visible()
        yield page


def watch(page):
    """Jump to the end of the clip."""
    expect(page.locator("#phase")).to_be_visible()
    for _ in range(9):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#phase")).to_have_text("Stop counting")


def expect_typed(page, clip, *counts):
    expect(page.locator("#clip")).to_have_text(f"Clip {clip}")
    for field, count in zip(page.locator(".tally input").all(), counts, strict=True):
        expect(field).to_have_value(str(count))


def test_counts_from_the_keyboard_outlive_a_reload_and_a_restart(browser, scene):
    with counting(browser, scene) as page:
        assert page.evaluate("document.querySelector('canvas').toDataURL().length") > 5000
        page.keyboard.type("iiio")
        page.keyboard.press("Shift+I")
        page.reload()
        expect_typed(page, 1, 2, 1)
        watch(page)
        page.keyboard.press("Enter")
        expect_typed(page, 2, 0, 0)
        page.keyboard.press("s")
        expect_typed(page, 3, 0, 0)
        for key in ("1", "x", "2", "Tab", "7"):
            page.keyboard.press(key)
        page.click("#close")
        expect(page.locator("#notice")).to_contain_text("Closed")
    with counting(browser, scene) as page:
        expect_typed(page, 3, 12, 7)
        expect(page.locator("#subject")).to_have_text("<b>gate")
        watch(page)
        page.keyboard.press("Enter")
        expect(page.locator("#basis")).to_have_text("22 people in 2 clips, 1 skipped")
        expect(page.locator("#accuracy-range")).to_contain_text("% to ")
        expect(page.locator("#advice")).to_contain_text("About 3 more clips")
        page.keyboard.press("b")
        expect_typed(page, 3, 12, 7)
        watch(page)
        page.keyboard.type("1\n")
        expect(page.locator("#basis")).to_contain_text("1 changed later")
    assert entries(scene)[0]["answers"] == [[2, 1], None, [1, 7]]


def test_a_phone_counts_by_taps_and_an_unwatched_clip_needs_a_second_save(browser, scene):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    with counting(browser, scene, **phone) as page:
        page.evaluate("HTMLMediaElement.prototype.play = async () => {}")
        page.select_option("#place", "till")
        expect(page.locator("#phase")).to_be_visible()
        page.get_by_label("Entered: one more").tap()
        page.tap("#save")
        expect(page.locator("#caution")).to_be_visible()
        assert entries(scene)[1]["answers"] == []
        page.tap("#save")
        expect_typed(page, 2, 0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert entries(scene)[1]["answers"] == [[1]]


def test_the_counts_score_any_tracks_of_the_same_footage(scene, tmp_path):
    with auditing(scene) as address:
        count_all(scene, address)
    before = results(scene, clips=tmp_path / "clips.csv").results.row(0, named=True)
    assert (before["accuracy_low"], before["bias_high"], before["more"]) == (1, 0, 0)
    assert pl.read_csv(tmp_path / "clips.csv")["person"].sum() == before["people"] > 1

    lost = footfall.count(scene.parent, scene=scene).events.filter(event="in")["id"][0]
    write(scene, lambda rows: rows.id != lost)
    moved = shutil.move(scene.parent, tmp_path / "elsewhere") / scene.name
    found = footfall.count(moved.parent, scene=moved).totals.row(0, named=True)
    share = (found["in"] + found["out"]) / before["people"]
    after = results(moved)
    assert after.results.row(0, named=True)["bias"] == pytest.approx(share - 1)
    assert f"accuracy {share:.1%}" in next(after.lines())
    assert share < 1


def test_a_line_that_is_moved_starts_afresh_and_loses_nothing(scene, caplog):
    with auditing(scene) as address:
        ask(address, "answer", place=0, clip=0, counts=[4, 1])
    text = scene.read_text()
    scene.write_text(text.replace("[3, 5]]", "[4, 5]]"))
    with auditing(scene) as address:
        assert ask(address, "state")["places"][0]["answers"] == []
    assert "a new audit begins" in caplog.text
    scene.write_text(text)
    assert results(scene).results["people"][0] == 5


def test_our_answer_is_hidden_and_clips_come_in_their_turn(scene):
    def shown(folder):
        shutil.copy(scene.with_name("audit.json"), folder)
        with auditing(folder / scene.name) as address:
            return ask(address, "state"), ask(address, "clip", place=0, clip=0)

    other = shutil.copytree(scene.parent, scene.parent.with_name("other"))
    write(other / scene.name, lambda rows: rows.id % 2 == 0)
    with auditing(scene) as address:
        state, clip = ask(address, "state"), ask(address, "clip", place=0, clip=0)
        assert "turn" in ask(address, "answer", place=0, clip=2, counts=[0, 0])["error"]
        assert "in and out" in ask(address, "answer", place=0, clip=0, counts=[0])["error"]
        with pytest.raises(footfall.FootfallError, match="open in another"):
            footfall.audit(scene.parent, scene=scene)
    assert shown(other) == (state, clip)

    with av.open(io.BytesIO(b64decode(clip["video"]))) as video:
        pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
    assert clip["first"] <= clip["start"] < clip["end"] <= clip["first"] + len(pictures) / 8
    for view in clip["views"]:
        source = next(s for s in footfall.load_scene(scene).sources if s.name == view["name"])
        (tail, tip), (left, top, width, height) = view["arrow"], view["tile"]
        assert source.camera.to_floor(np.array([tail, tip]))[:, 0] == pytest.approx([3, 3.8])
        true = next(source.read(np.array([clip["first"]]), (width, height))).astype(int)
        assert np.abs(pictures[0][top : top + height, left : left + width] - true).mean() < 4


def test_time_with_no_footage_is_never_drawn(scene):
    """The tracks go on through a gap in the footage, as another tool's may."""
    for source in footfall.load_scene(scene).sources:
        video = source.footage.files[0]
        with av.open(video) as whole, av.open(cut := video.with_stem("cut"), "w") as part:
            stream = part.add_stream("libx264", 8, width=256, height=160)
            for frame in whole.decode():
                if not 8 <= frame.time < 15:
                    part.mux(stream.encode(frame))
            part.mux(stream.encode())
        cut.replace(video)
    write(scene, lambda rows: (rows.frame < 64) | (rows.frame >= 120))
    with auditing(scene):
        pass
    spans = np.array(entries(scene)[0]["clips"])[:, :2]
    assert ((spans[:, 1] <= 8) | (spans[:, 0] >= 14.8)).all()
    assert np.diff(spans).sum() == pytest.approx(15.5, abs=0.3)


def test_those_in_a_zone_at_the_start_did_not_enter_it(scene):
    with auditing(scene) as address:
        for clip in range(len(entries(scene)[1]["clips"])):
            ask(address, "answer", place=1, clip=clip, counts=[0])
    starts = footfall.count(scene.parent, scene=scene).events.filter(event="visit")["start"]
    assert results(scene).clips["footfall"].sum() == (starts > 0).sum() < len(starts)


def test_what_cannot_be_audited_is_refused_and_no_file_is_harmed(scene):
    def refused(cause, output=None, **options):
        with pytest.raises(footfall.FootfallError, match=cause):
            footfall.audit(scene.parent, output, scene=scene, **options)

    refused("no clips have been counted", page=False)
    refused("margin", margin=0)
    refused("length", length=float("nan"))
    refused("is an input", scene)
    (other := scene.with_name("summary.json")).write_text('{"trust": "good"}')
    refused("is not an audit", other)
    assert other.read_text() == '{"trust": "good"}'
    bare = scene.read_text().partition("[[line]]")[0]
    scene.write_text(bare + '[[line]]\nname = "far"\npoints = [[900, 0], [900, 5]]')
    refused("both counted and filmed")
    scene.write_text(bare)
    refused(r"no \[\[line")
