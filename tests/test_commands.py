"""The commands and public functions, from files to files, on a simulated scene."""

import csv
import json
import re
import subprocess
import sys
from datetime import datetime

import cv2
import numpy as np
import pytest

import footfall
from footfall.flownet.settings import PRESETS
from footfall.jobs import demo
from footfall.linking import LINKERS
from footfall.scene import load_scene
from footfall.video.writer import write_video

LATER = slice(120, None)
COLUMNS = ["frame", "time", "id", "x", "y", "vx", "vy", "score", "observed"]


def run(*arguments):
    command = [sys.executable, "-m", "footfall", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def scores_of(scene, model, output, **options):
    footfall.track(scene, output, model=model, frames=LATER, **options)
    return footfall.evaluate(output / "tracks.csv", scene.parent / "truth.csv", scene=scene)


def rows_of(output):
    return list(csv.DictReader((output / "tracks.csv").read_text().splitlines()))


def pictures_of(scene, camera, frames):
    return load_scene(scene).sources[camera].read(np.array(frames) / 8, (256, 160))


def test_track_then_eval(site, model, tmp_path):
    assert run("track", site, "-o", tmp_path, "--model", model, "--frames", "120:").returncode == 0
    rows = rows_of(tmp_path)
    assert list(rows[0]) == COLUMNS
    assert (rows[0]["frame"], rows[0]["time"], rows[0]["id"]) == ("120", "15.000", "1")
    assert all(0 <= float(row["x"]) <= 6 and 0 <= float(row["y"]) <= 5 for row in rows)
    page = (tmp_path / "report.html").read_text()
    assert f"<dt>People</dt><dd>{len({row['id'] for row in rows})}</dd>" in page
    evaluate = ("eval", tmp_path / "tracks.csv", site.parent / "truth.csv", "--scene", site)
    scores = json.loads(run(*evaluate, "--json").stdout)
    assert min(scores["mota"], scores["idf1"]) > 90
    assert "radius: 1 m" in run(*evaluate, "--radius", "1").stdout


@pytest.mark.parametrize("linker", LINKERS)
def test_every_linker(site, model, tmp_path, linker):
    assert scores_of(site, model, tmp_path, linker=linker).mota > 80


def test_skipped_frames_get_rows(site, model, tmp_path):
    assert scores_of(site, model, tmp_path, rate=4, fill=False).mota > 85
    assert {
        row["observed"]
        for row in rows_of(tmp_path)
        if int(row["frame"]) % 2 and row["frame"] != "179"
    } == {"false"}


def test_views_in_any_order_and_number(site, copied_site, model, tmp_path):
    usual = footfall.track(site, tmp_path, model=model, frames=LATER)
    top, *cameras = copied_site.read_text().split("[[camera]]")
    copied_site.write_text("[[camera]]".join([top, *cameras[::-1]]))
    turned = footfall.track(copied_site, tmp_path, model=model, frames=LATER)
    np.testing.assert_allclose(turned.xy, usual.xy, atol=0.02)
    copied_site.write_text("[[camera]]".join([top, cameras[0]]))
    assert scores_of(copied_site, model, tmp_path).recall > 50


def test_one_camera_with_a_homography_trains_and_tracks(copied_site, tmp_path):
    camera = load_scene(copied_site).sources[0].camera
    top = copied_site.read_text().split("[[camera]]")[0]
    homography = (camera.intrinsics @ camera.pose[:, [0, 1, 3]]).tolist()
    copied_site.write_text(
        f'{top}[[camera]]\nname = "a"\nsource = "videos/camera1.mp4"\ncalibration.H = {homography}'
    )
    model = footfall.train(copied_site, tmp_path / "model", steps=300)
    assert scores_of(copied_site, model, tmp_path).mota > 60


def test_a_camera_that_ends_early_or_misses_frames_leaves_the_others(
    site, copied_site, model, tmp_path
):
    videos = copied_site.parent / "videos"
    write_video(videos / "camera1.mp4", pictures_of(site, 0, range(140)), (256, 160), 8)
    kept = [frame for frame in range(180) if not 125 <= frame < 135]
    for frame, picture in zip(kept, pictures_of(site, 1, kept), strict=True):
        cv2.imwrite(str(videos / f"{frame}.png"), picture[..., ::-1])
    copied_site.write_text(copied_site.read_text().replace("videos/camera2.mp4", "videos"))
    assert scores_of(copied_site, model, tmp_path).mota > 80
    assert rows_of(tmp_path)[-1]["frame"] == "179"


@pytest.mark.parametrize("linker", LINKERS)
def test_footage_with_nobody_gives_an_empty_table(site, model, tmp_path, linker):
    sources = {f"camera{number + 1}": tmp_path / f"{number}.mp4" for number in range(3)}
    for number, path in enumerate(sources.values()):
        floor = np.median(list(pictures_of(site, number, range(0, 180, 6))), 0).astype(np.uint8)
        write_video(path, [floor] * 12, (256, 160), 8)
    assert len(footfall.track(site, tmp_path, model=model, sources=sources, linker=linker)) == 0
    assert (tmp_path / "tracks.csv").read_text() == ",".join(COLUMNS) + "\n"
    assert "Nobody was found" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("linker", LINKERS)
def test_a_single_frame(site, model, tmp_path, linker):
    tracks = footfall.track(site, tmp_path, model=model, frames=slice(130, 131), linker=linker)
    assert set(tracks.frame) <= {130}
    assert (tmp_path / "report.html").exists()


def test_wall_clock_obstacles_and_names_that_look_like_markup(copied_site, model, tmp_path):
    text = copied_site.read_text().replace('"camera1"', '"<b>1"\nstart = 2027-01-04T09:00:00+01:00')
    text = text.replace("labels =", "obstacles = [[[0, 0], [3, 0], [3, 5], [0, 5]]]\nlabels =")
    copied_site.write_text(text + '[[line]]\nname = "<b>door"\npoints = [[1, 1], [2, 2]]\n')
    footfall.track(copied_site, tmp_path, model=model, frames=LATER)
    rows, start = rows_of(tmp_path), datetime.fromisoformat("2027-01-04T09:00:00+01:00")
    assert (datetime.fromisoformat(rows[-1]["clock"]) - start).total_seconds() == float(
        rows[-1]["time"]
    )
    assert min(float(row["x"]) for row in rows) >= 3
    page = (tmp_path / "report.html").read_text()
    assert "<b>" not in page
    assert "&lt;b&gt;door" in page


def test_track_with_no_model_trains_one_and_keeps_it(site, tmp_path, monkeypatch):
    monkeypatch.setitem(
        PRESETS, "fast", PRESETS["fast"].model_copy(update={"step_limits": (5, 5), "memory": 2e7})
    )
    footfall.track(site, tmp_path, frames=slice(0, 4))
    assert {path.name for path in tmp_path.iterdir()} == {
        "health.csv",
        "summary.json",
        "model.safetensors",
        "tracks.csv",
        "tracks.csv.meta.json",
        "report.html",
    }


def test_the_demo(tmp_path, monkeypatch):
    for name, value in (("_FRAMES", 24), ("_LABELLED", 12), ("_STEPS", 3)):
        monkeypatch.setattr(demo, name, value)
    assert footfall.demo(tmp_path).people > 0
    assert len(load_scene(tmp_path / "scene.toml").sources) == 3
    (tmp_path / "scene.toml").write_text("# Now the user's own.")
    with pytest.raises(footfall.FootfallError, match="could overwrite"):
        footfall.demo(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("track gone.toml -o OUT", "gone.toml: No such file"),
        ("track LABELS -o OUT", "labels.csv: not valid TOML"),
        ("track SCENE -o OUT --model LABELS", "labels.csv: not a footfall model"),
        ("track SCENE -o OUT --frames 900:", "scene.toml: .*frames 0 to 179"),
        ("track SCENE -o OUT --frames 5", "is not A:B"),
        ("track SCENE -o OUT --linker best", "no linker 'best'"),
        ("track SCENE -o OUT --rate 0", "rate must be above 0"),
        ("track SCENE -o OUT --source door=a.mp4", "no camera 'door'"),
        ("track SCENE -o LABELS", "labels.csv.*Not a directory"),
        ("train SCENE -o OUT --frames 150:", "labels.csv: labels nobody in frames 150 to 179"),
        ("train SCENE -o LABELS", "labels.csv: is an input"),
        ("train SCENE -o OUT --device tpu", "not cpu, cuda"),
        ("train SCENE", "--output"),
        ("eval LABELS LABELS", "labels.csv: has no column id"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(site, tmp_path, arguments, message):
    paths = {"SCENE": site, "OUT": tmp_path / "out", "LABELS": site.parent / "labels.csv"}
    result = run(*(paths.get(word, word) for word in arguments.split()))
    assert result.returncode != 0
    assert len(result.stderr.splitlines()) == 1
    assert re.search(message, result.stderr)
    assert not list(tmp_path.iterdir())


def test_only_the_network_imports_torch():
    code = "import sys, footfall.cli; footfall.track, footfall.demo; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
