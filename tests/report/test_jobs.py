"""report, render and count, from files to files."""

import base64
import csv
import io
import re
import shutil
import subprocess
import sys

import av
import cv2
import numpy as np
import polars as pl
import pytest
from testbed.walkers import between, walking

import footfall
from footfall import FootfallError
from footfall.analysis.trajectories import Trajectories
from footfall.convert import read_tracks
from footfall.core.progress import silent
from footfall.core.timeline import Timeline
from footfall.geometry.parameters import build_camera
from footfall.io.tracks import read_positions, write_tracks
from footfall.scene import load_scene
from footfall.video.writer import write_video
from footfall.viz import embedded_video
from footfall.viz.labels import Labels
from footfall.viz.palette import colour_of
from footfall.viz.person_boxes import person_boxes
from footfall.viz.site import SiteView


def run(*arguments):
    command = [sys.executable, "-m", "footfall", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def decoded(path):
    with av.open(path) as container:
        frames = list(container.decode(video=0))
    return [frame.time for frame in frames], [frame.to_ndarray(format="rgb24") for frame in frames]


def patches_of(picture, identity):
    """Return the x and y of the pixels that have a person's colour."""
    return np.argwhere(np.abs(picture.astype(int) - colour_of(identity)).max(2) < 30)[:, ::-1]


def test_count_from_the_command_line(scene, tmp_path):
    across = between((0.5, 2), (5.5, 2), 40)
    write_tracks(tmp_path / "tracks.csv", walking(across, [None] * 80 + across[::-1], fps=8))
    shutil.rmtree(scene.parent / "videos")
    counts, events = tmp_path / "counts.csv", tmp_path / "events.csv"
    options = "--interval", "0.125min", "--events", events
    result = run("count", tmp_path, "--scene", scene, "-o", counts, *options)
    assert result.stdout.splitlines()[:2] == [
        "gate: 1 in, 1 out",
        "till: visits 2, most at once 1, mean stay 4.0 s",
    ]
    assert pl.read_csv(counts).select("name", "start", "in", "out", "visits").rows() == [
        ("gate", 0, 1, 0, None),
        ("gate", 7.5, 0, 1, None),
        ("till", 0, None, None, 1),
        ("till", 7.5, None, None, 1),
    ]
    assert pl.read_csv(events)["event"].to_list() == ["visit", "in", "visit", "out"]
    assert footfall.count(tmp_path, scene=scene, frames=slice(60, None)).totals["in"][0] == 0


def test_a_table_with_no_times_counts_the_same(scene, tmp_path):
    table = pl.read_csv(scene.parent / "tracks.csv").select("y", "x", "id", "frame").reverse()
    table.write_csv(tmp_path / "bare.csv", separator=";", decimal_comma=True)
    full, bare = (footfall.count(t, scene=scene) for t in (scene.parent, tmp_path / "bare.csv"))
    assert len(full.events) > 1
    assert bare.intervals.equals(full.intervals)


def test_the_first_and_the_last_person_through_a_door_are_counted(scene):
    scene.write_text(scene.read_text().replace("[[3, 0], [3, 5]]", "[[0, 1], [0, 3]]"))
    way_in = between((0.05, 2), (2, 2), 14)
    assert footfall.count(walking(way_in + way_in[::-1], fps=8), scene=scene).totals.select(
        "in", "out"
    ).row(0) == (1, 1)


def test_counts_keep_the_wall_clock_of_their_tracks(scene, tmp_path):
    scene.write_text(scene.read_text().replace('"camera1"', '"a"\nstart = 2027-01-04T09:00:00Z'))
    footfall.count(scene.parent, tmp_path / "counts.csv", scene=scene)
    first = next(csv.DictReader((tmp_path / "counts.csv").read_text().splitlines()))
    assert first["clock"] == "2027-01-04T09:00:15.000+00:00"


def test_render_shows_each_person_in_the_cameras_and_on_the_floor(planned, tmp_path):
    path, video = between((2, 2), (4, 3), 10), tmp_path / "video.mp4"
    write_tracks(tmp_path / "tracks.csv", walking(path, fps=8, first=30))
    assert run("render", tmp_path, "--scene", planned, "-o", video).returncode == 0
    with av.open(video) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    assert video.read_bytes().index(b"moov") < video.read_bytes().index(b"mdat")
    times, pictures = decoded(video)
    assert times == pytest.approx(np.arange(10) / 8)

    # The three cameras are one above the other, at one and a half times their size.
    cameras, floor = np.split(pictures[-1], [384], axis=1)
    for source, tile in zip(load_scene(planned).sources, np.split(cameras, 3), strict=True):
        left, top, right, bottom = 1.5 * person_boxes(source.camera, np.array(path[-1]))[2:]
        found = patches_of(tile, 1)
        assert (np.abs(found - ((left + right) / 2, top - 10)).max(1) < 10).sum() > 40
        assert (np.abs(found - (right, (top + bottom) / 2)).max(1) < 4).any()
        assert np.median(tile) > 100
    metres = (np.median(patches_of(floor, 1), 0) - np.array(floor.shape[1::-1]) / 2) / 118
    np.testing.assert_allclose(metres * (1, -1) + (3, 2.5), path[-1], atol=0.3)

    footfall.render(tmp_path, video, scene=planned, footage=False, frames=slice(32, 35))
    times, pictures = decoded(video)
    assert len(times) == 3
    assert np.median(pictures[0][:, :384]) < 50


def test_render_boxes_over_their_video(tmp_path):
    greys = [np.full((120, 160, 3), 20 * number, np.uint8) for number in range(1, 7)]
    write_video(tmp_path / "in.mp4", greys, (160, 120), 5)
    (tmp_path / "boxes.txt").write_text("3,2,60,40,30,50,1,-1,-1,-1\n4,2,64,40,30,50,1,-1,-1,-1\n")
    footfall.render(tmp_path / "boxes.txt", tmp_path / "out.mp4", video=tmp_path / "in.mp4", fps=5)
    _, pictures = decoded(tmp_path / "out.mp4")
    assert [np.median(picture) for picture in pictures] == pytest.approx([60, 80], abs=4)
    assert patches_of(pictures[1], 2)[:, 0].max() == pytest.approx(94, abs=2)


def test_boxes_that_count_from_0_and_come_from_a_smaller_picture(tmp_path):
    greys = [np.full((240, 320, 3), 8 * number, np.uint8) for number in range(25)]
    write_video(video := tmp_path / "in.mp4", greys, (320, 240), 10)
    rows = "".join(f"{frame},{2 * frame},40,30,50\n" for frame in range(3, 25))
    (tmp_path / "det.csv").write_text("frame,left,top,width,height\n0,,,,\n" + rows)
    footfall.link(tmp_path / "det.csv", tracks := tmp_path / "tracks.txt", fps=10)
    options = {"video": video, "frames": slice(10, 11)}
    _, (picture,) = decoded(
        footfall.render(tracks, tmp_path / "out.mp4", boxes_size=(160, 120), **options)
    )
    assert np.median(picture) == pytest.approx(80, abs=3)
    assert patches_of(picture, 1)[:, 0].max() == pytest.approx(100, abs=3)
    write_video(video, [grey[:32, :32] for grey in greys], (32, 32), 10)
    with pytest.raises(FootfallError, match="the video is 32x32; if they were found in pictures"):
        footfall.render(tracks, tmp_path / "out.mp4", **options)


def test_uneven_footage_keeps_its_times(tmp_path):
    times = np.array([100, 100.4, 100.6, 101, 109])
    write_video(tmp_path / "uneven.mp4", [np.zeros((16, 16, 3), np.uint8)] * 5, (16, 16), times)
    assert decoded(tmp_path / "uneven.mp4")[0] == pytest.approx(times - 100)


@pytest.mark.parametrize("rows", ["", "130,16.25,1,2,2,0,0,1,true\n"])
@pytest.mark.parametrize("with_scene", [True, False])
def test_no_rows_or_one(scene, tmp_path, rows, with_scene):
    (tmp_path / "tracks.csv").write_text(f"frame,time,id,x,y,vx,vy,score,observed\n{rows}")
    options = {"scene": scene, "frames": slice(130, 132)} if with_scene else {}
    page = footfall.write_report(tmp_path, tmp_path / "report.html", **options).read_text()
    assert ("Nobody was found" in page) == (not rows)
    assert decoded(footfall.render(tmp_path, tmp_path / "video.mp4", **options))[0]
    assert footfall.count(tmp_path, scene=scene).totals["in"][0] == 0


def test_no_boxes_miss_the_whole_truth(site, tmp_path):
    (tmp_path / "none.txt").touch()
    (tmp_path / "gt.txt").write_text("".join(f"{n},1,9,9,20,50,1,-1,-1,-1\n" for n in range(1, 8)))
    for options in ({"truth": tmp_path / "gt.txt"}, {"video": site.parent / "videos/camera1.mp4"}):
        page = footfall.write_report(tmp_path / "none.txt", tmp_path / "a.html", fps=8, **options)
        assert "Nobody was found" in page.read_text()
        assert ("<dt>Missed rows</dt><dd>7</dd>" in page.read_text()) == ("truth" in options)


def test_tracks_are_read_back_as_they_were_written(tmp_path):
    tracks = walking(between((0, 0), (3, 1), 9), [None, (5, 5), None, (5, 6)], fps=4)
    tracks.observed[3], tracks.score[4], tracks.id[tracks.id == 2] = False, 0.5, 10
    write_tracks(tmp_path / "tracks.csv", tracks)
    back = read_tracks(tmp_path)
    for column in ("frame", "id", "xy", "time", "velocity", "score", "observed"):
        np.testing.assert_allclose(getattr(back, column), getattr(tracks, column), atol=1e-3)


def test_footage_is_refused_for_tracks_of_other_footage(scene, tmp_path):
    write_tracks(tmp_path / "tracks.csv", walking([(2, 2)] * 5, fps=8, first=900))
    assert "frames 900 to 904" in footfall.write_report(
        tmp_path, tmp_path / "report.html", scene=scene
    ).read_text(encoding="utf-8")
    with pytest.raises(FootfallError, match="made with --source"):
        footfall.write_report(tmp_path, tmp_path / "report.html", scene=scene, footage=True)


def test_a_report_without_footage_needs_no_videos(scene, tmp_path):
    for video in list(scene.parent.rglob("*.mp4")):
        video.unlink()
    page = footfall.write_report(scene.parent, tmp_path / "report.html", scene=scene).read_text()
    assert "People as camera2 sees them" in page and "gate" in page
    with pytest.raises(FootfallError, match=r"camera1\.mp4"):
        footfall.write_report(scene.parent, tmp_path / "report.html", scene=scene, footage=True)


def test_labels_in_a_video_keep_apart():
    labels = Labels(picture := np.zeros((200, 300, 3), np.uint8))
    for who in (1, 2, 3):
        labels.write("gate: 1 in", (150, 100), (0, 0, 0), colour_of(who))
    areas = [(picture == colour_of(who)).all(2).sum() for who in (1, 2, 3)]
    assert min(areas) > 0.95 * max(areas) > 500


def test_a_plan_passes_on_only_its_pixels(planned, tmp_path):
    plan = planned.parent / "plan.png"
    plan.write_bytes(cv2.imencode(".jpg", cv2.imread(str(plan)))[1].tobytes() + b"secret" * 99)
    page = footfall.write_report(planned.parent, tmp_path / "page.html", scene=planned).read_text()
    assert page.count("data:image/webp") == 1
    assert "plan.png" not in page and "c2VjcmV0" not in page
    plan.write_text("<svg/>")
    with pytest.raises(FootfallError, match=r"plan\.png: is not a readable image"):
        footfall.write_report(planned.parent, tmp_path / "page.html", scene=planned)


@pytest.mark.parametrize(
    ("job", "tracks", "output", "options", "message"),
    [
        ("write_report", "tracks.csv", "tracks.csv", {}, "is an input"),
        ("write_report", "tracks.csv", "plan.png", {}, "is an input"),
        ("write_report", "gone.csv", "new", {}, "gone.csv: No such file"),
        ("write_report", "labels.csv", "new", {}, "has no column id"),
        ("write_report", "truth.csv", "new", {"scene": None}, "give its --fps"),
        ("write_report", "truth.csv", "new", {"scene": None, "fps": 0}, "must be above 0"),
        ("write_report", "tracks.csv", "new", {"scene": None, "footage": True}, "needs a --scene"),
        ("write_report", "tracks.csv", "new", {"frames": slice(900, None)}, "no frame is in"),
        ("write_report", "boxes.txt", "new", {}, "holds boxes in pixels"),
        ("write_report", "twisted.csv", "new", {}, "line 3: time .* is not later than"),
        ("render", "tracks.csv", "videos/camera2.mp4", {}, "is an input"),
        ("render", "tracks.csv", "new.avi", {}, "ends in .mp4"),
        ("count", "tracks.csv", "videos/camera2.mp4", {}, "is an input"),
        ("count", "tracks.csv", "labels.csv", {}, "is an input"),
        ("count", "tracks.csv", "new", {"events": "new"}, "cannot hold both"),
        ("count", "tracks.csv", "new", {"interval": 0}, "interval must be above 0"),
        ("export", "tracks.csv", "new", {}, "choose a format"),
        ("export", "tracks.csv", "new", {"to": "mot", "scene": None}, "need the --scene"),
        ("export", "tracks.csv", "new", {"to": "pedpy", "rate": 0}, "rate must be above 0"),
        ("export", "boxes.txt", "new", {"to": "pedpy", "scene": None, "fps": 5}, "in pixels"),
        ("export", "tracks.csv", "tracks.csv", {"to": "parquet"}, "is an input"),
    ],
)
def test_bad_input_changes_no_file(planned, monkeypatch, job, tracks, output, options, message):
    monkeypatch.chdir(folder := planned.parent)
    (folder / "boxes.txt").write_text("1,1,5,5,10,20,1,-1,-1,-1\n")
    (folder / "twisted.csv").write_text("frame,time,id,x,y\n1,0.5,1,2,2\n2,0.4,1,2,2\n")
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}
    with pytest.raises(FootfallError, match=message):
        getattr(footfall, job)(tracks, output, **({"scene": planned} | options))
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()} == before


def test_the_commands_give_one_line(site, scene):
    for arguments, message in (
        (("count", scene.parent, "--scene", site), r"has no \[\[line\]\]"),
        (("count", scene.parent, "--scene", scene, "--interval", "1,5h"), "not a length of time"),
    ):
        result = run(*arguments)
        assert result.returncode != 0
        assert re.fullmatch(f"footfall: .*{message}.*\n", result.stderr)


def test_long_footage_is_thinned_to_fit_the_page(monkeypatch):
    monkeypatch.setattr(embedded_video, "_MOST_PICTURES", 100)
    monkeypatch.setattr(embedded_video, "_MOST_BYTES", 200_000)
    rng, frames = np.random.default_rng(0), np.arange(6000.0)

    def noise(times, size):
        return (rng.integers(0, 256, (*size[::-1], 3), np.uint8) for _ in times)

    views = [SiteView("noisy", (128, 96), None, noise)]
    timeline, nobody = Timeline(frames / 10, frames), Trajectories.of(walking())
    footage, _ = embedded_video.embed_video(views, timeline, nobody, silent, needed=[33.3])
    video = base64.b64decode(footage["video"])
    times, _ = decoded(io.BytesIO(video))
    assert len(video) < 1.1 * 200_000
    assert len(times) < 115 and times[-1] == pytest.approx(599.9)
    assert pytest.approx(33.3) in list(times)


def test_a_camera_with_no_heights_still_gets_boxes():
    above = build_camera({"H": [[50, 0, 100], [0, 50, 200], [0, 0, 1]]}, (640, 480))
    assert above.position is None
    assert person_boxes(above, np.array([2.0, 1.0])) == pytest.approx(
        [200, 250, 186.25, 162.5, 213.75, 250]
    )


def test_these_commands_need_only_the_light_install():
    code = (
        "import sys, footfall; footfall.write_report, footfall.render, footfall.export, "
        "footfall.count; print({'torch', 'pandas', 'pedpy', 'supervision'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_counting_and_scoring_in_memory_give_what_the_files_give(scene):
    path, truth = scene.with_name("tracks.csv"), scene.with_name("truth.csv")
    tracks, loaded = read_tracks(path), load_scene(scene)
    counts = footfall.count(tracks, scene=loaded)
    assert counts.totals["visits"].sum() > 0
    assert counts.intervals.equals(footfall.count(path, scene=scene).intervals)
    half = tracks[tracks.id % 2 == 0]
    write_tracks(path, half)
    scores = footfall.evaluate(half, read_positions(truth)[0], scene=loaded)
    assert 0 < scores.mota < 100
    assert scores == footfall.evaluate(path, truth, scene=scene)
