"""Scene files from folders: people's own, and simulated footage in the data sets' layouts."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import footfall
from footfall.core.tracks import Positions
from footfall.geometry.parameters import build_camera
from footfall.io.labels import read_labels
from footfall.io.scene_file import read_scene_file
from footfall.io.tracks import read_positions
from footfall.scene import load_scene
from footfall.simulation.crowd import walk
from footfall.simulation.render import Figures
from footfall.simulation.site import mounted

WILDTRACK = ["CVLab1", "CVLab2", "CVLab3", "CVLab4", "IDIAP1", "IDIAP2", "IDIAP3"]
FULL_HD = (1920, 1080)


def blank_images(folder, names, size=(64, 48)):
    folder.mkdir(parents=True)
    for name in names:
        cv2.imwrite(str(folder / name), np.zeros((*size[::-1], 3), np.uint8))


def test_a_folder_of_videos_with_calibrations_is_ready_to_use(site, tmp_path):
    scene = load_scene(footfall.init(site.parent, tmp_path / "deep/mine.toml"))
    assert [camera_source.name for camera_source in scene.sources] == [
        "camera1",
        "camera2",
        "camera3",
    ]
    assert scene.timeline.time[8] == pytest.approx(1)


def test_videos_folders_and_odd_names(site, tmp_path):
    video = site.parent / "videos/camera1.mp4"
    names = ['café "a" [1].MP4', "hall/part10.mp4", "hall/part9.mp4", "hall/.hidden.mp4"]
    (tmp_path / "site/hall").mkdir(parents=True)
    for name in names:
        shutil.copy(video, tmp_path / "site" / name)
    blank_images(tmp_path / "site/till", ["1.png", "2.png"])
    (tmp_path / "site/notes.txt").touch()
    with pytest.raises(footfall.FootfallError, match=r"till: .*--fps"):
        footfall.init(tmp_path / "site", tmp_path / "scene.toml")
    path = footfall.init(tmp_path / "site", tmp_path / "scene.toml", fps=8)
    assert {camera.name: camera.source for camera in read_scene_file(path).camera} == {
        'café "a" [1]': [f"site/{names[0]}"],
        "hall": ["site/hall"],
        "till": ["site/till"],
    }
    with pytest.raises(footfall.FootfallError, match="run footfall calibrate"):
        load_scene(path)
    with pytest.raises(footfall.FootfallError, match="already exists"):
        footfall.init(video, path)
    with pytest.raises(footfall.FootfallError, match="not a readable video"):
        footfall.init([video, tmp_path / "site/notes.txt"], tmp_path / "other.toml")


def like_wildtrack(root, names, lenses, corner, columns, frames, digits, metre):
    """Film a small crowd in the middle of the area, in small pictures."""
    rng, middle = np.random.default_rng(0), np.add(corner, 7)
    crowd = walk((5, 5), 4, len(frames), 2, rng)
    cells = np.round((crowd.xy + 4.5) / 0.025).astype(int).clip(0, columns - 1)
    crowd = Positions(crowd.frame, crowd.id, cells * 0.025 + corner)
    for folder in ("annotations_positions", f"calibrations/{lenses}", "calibrations/extrinsic"):
        (root / folder).mkdir(parents=True)
    for number, name in enumerate(names, 1):
        place = (*middle + 9 * np.array([np.cos(number), np.sin(number)]), 3)
        parts = mounted(np.array(place), np.array([*middle, 0]), FULL_HD)
        files = {
            f"{lenses}/intr": {
                "camera_matrix": parts["K"],
                "distortion_coefficients": parts["dist"],
            },
            "extrinsic/extr": {
                "rvec": cv2.Rodrigues(np.array(parts["R"]))[0],
                "tvec": np.multiply(parts["t"], metre),
            },
        }
        for prefix, content in files.items():
            file = cv2.FileStorage(
                f"{root}/calibrations/{prefix}_{name}.xml", cv2.FILE_STORAGE_WRITE
            )
            for key, value in content.items():
                file.write(key, np.array(value, float))
            file.release()
        (folder := root / f"Image_subsets/C{number}").mkdir(parents=True)
        camera = build_camera(parts, FULL_HD).resized((160, 90))
        pictures = Figures(crowd, 2, np.random.default_rng(0)).film(camera, len(frames), rng)
        for frame, picture in zip(frames, pictures, strict=True):
            cv2.imwrite(str(folder / f"{frame:0{digits}}.png"), picture)
    for step, frame in enumerate(frames):
        people = [
            {"personID": int(crowd.id[row]), "positionID": int(cells[row] @ (1, columns))}
            for row in np.flatnonzero(crowd.frame == step)
        ]
        (root / f"annotations_positions/{frame:0{max(digits, 5)}}.json").write_text(
            json.dumps(people)
        )
    return Positions(np.array(frames)[crowd.frame], crowd.id, crowd.xy)


def wildtrack(root, count):
    return like_wildtrack(
        root, WILDTRACK, "intrinsic_zero", (-3, -9), 480, range(0, 5 * count, 5), 8, 100
    )


def multiviewx(root, count):
    names = [f"Camera{number}" for number in range(1, 7)]
    return like_wildtrack(root, names, "intrinsic", (0, 0), 1000, range(count), 4, 1)


@pytest.mark.parametrize(("layout", "cameras"), [(wildtrack, 7), (multiviewx, 6)])
def test_wildtrack_and_multiviewx_need_no_conversion(tmp_path, layout, cameras):
    crowd = layout(tmp_path / "data", 3)
    scene = load_scene(footfall.init(tmp_path / "data", tmp_path / "work/scene.toml"))
    assert len(scene.sources) == cameras
    assert scene.sources[0].camera.position[2] == pytest.approx(3, abs=0.01)
    np.testing.assert_allclose(scene.timeline.time, [0, 0.5, 1])
    truth, _ = read_positions(tmp_path / "work/truth.csv")
    np.testing.assert_allclose(np.sort(truth.xy, 0), np.sort(crowd.xy, 0), atol=1e-3)
    assert scene.labels.read_text().startswith("frame,x,y\n")
    assert list(read_labels(scene.labels)) == np.unique(crowd.frame).tolist()


def test_the_wildtrack_protocol_runs(tmp_path):
    wildtrack(tmp_path / "data", 20)
    script = Path(__file__).parents[2] / "benchmarks/wildtrack.py"
    command = [sys.executable, script, tmp_path / "data", "--work", tmp_path, "--steps", "3"]
    output = subprocess.check_output(command, text=True)
    assert "18 frames to train, 2 to test" in output
    assert all(f"| {name} |" in output for name in ("detections", "ksp-flow", "mussp", "stitch"))


def test_pets_is_found_with_its_calibration_and_annotations(tmp_path):
    sequence = tmp_path / "Crowd_PETS09/S2/L1/Time_12-34"
    parts = mounted(np.array([-28.0, -19, 7]), np.array([-5, -6, 0]), (768, 576))
    rx, ry, rz = Rotation.from_matrix(parts["R"]).as_euler("xyz")
    tx, ty, tz = np.multiply(parts["t"], 1000)
    (tmp_path / "Calibrationxmls").mkdir()
    for view in ("View_001", "View_003"):
        blank_images(sequence / view, ["frame_0000.jpg", "frame_0001.jpg"], (768, 576))
        (tmp_path / f"Calibrationxmls/{view}.xml").write_text(
            '<Camera><Geometry width="768" height="576" dpx="0.005" dpy="0.005"/>'
            '<Intrinsic focal="5.5" kappa1="0" cx="384" cy="288" sx="1"/>'
            f'<Extrinsic tx="{tx}" ty="{ty}" tz="{tz}" rx="{rx}" ry="{ry}" rz="{rz}"/></Camera>'
        )
    (tmp_path / "PETS2009-S2L1.xml").write_text(
        '<dataset><frame number="0"><objectlist/></frame><frame number="1"><objectlist>'
        '<object id="9"><box h="80" w="30" xc="384" yc="248"/></object>'
        "</objectlist></frame></dataset>"
    )
    for number, source in enumerate((tmp_path, sequence)):
        scene = load_scene(footfall.init(source, tmp_path / f"work/{number}.toml"))
        assert ([camera_source.name for camera_source in scene.sources], scene.file.fps) == (
            ["View_001", "View_003"],
            7,
        )
        labels = read_labels(scene.labels)
        assert len(labels[0]) == 0
        np.testing.assert_allclose(labels[1], [[-5, -6]], atol=0.01)
