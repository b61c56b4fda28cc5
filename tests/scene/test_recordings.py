"""Video and pictures as people record them."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorRange, VideoReformatter
from PIL import Image
from scipy.ndimage import center_of_mass
from testbed.boxed import edited

import footfall
from footfall.geometry.camera import resizing
from footfall.scene import load_scene
from footfall.video.footage import open_footage
from footfall.video.writer import write_video


def corner(width=66, height=50):
    """Dark, but for a bright top left corner."""
    picture = np.full((height, width, 3), 40, np.uint8)
    picture[:20, :20] = 220
    return picture


def record(path, picture, ticks=range(6), codec="libx264", pixels="yuv420p", turn=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25)
        context = stream.codec_context
        (context.height, context.width), context.pix_fmt = picture.shape[:2], pixels
        if turn:
            stream.set_display_rotation(turn)
        for tick in ticks:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def assert_shows(folder, source, picture):
    footage = open_footage([source], folder)
    assert footage.size == picture.shape[1::-1]
    (found,) = footage.read(np.array([len(footage.numbers) - 1]), footage.size)
    assert np.abs(found.astype(int) - picture).mean() < 4


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size"),
    [
        ("a.mp4", "libx265", "yuv420p", (66, 50)),
        ("a.mov", "libx265", "yuv420p10le", (66, 50)),
        ("a.mkv", "ffv1", "gray", (66, 50)),
        ("a.mkv", "ffv1", "gray16le", (66, 50)),
        ("a.avi", "mjpeg", "yuvj420p", (66, 50)),
        ("entrée nord.mp4", "libx264", "yuv444p", (67, 51)),
        ("a.webm", "libvpx-vp9", "yuv420p", (67, 51)),
    ],
)
def test_codecs_depths_and_sizes(tmp_path, name, codec, pixels, size):
    record(tmp_path / name, corner(*size), codec=codec, pixels=pixels)
    assert_shows(tmp_path, name, corner(*size))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phone_held_any_way_up(tmp_path, turns):
    record(tmp_path / "a.mov", np.rot90(corner(), -turns), turn=90 * turns)
    assert_shows(tmp_path, "a.mov", corner())


def test_pictures_that_exif_turns_and_those_of_sixteen_bits(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # To be turned clockwise.
    Image.fromarray(np.rot90(corner())).save(tmp_path / "é 1.jpg", exif=exif, quality=95)
    assert_shows(tmp_path, "*.jpg", corner())
    cv2.imwrite(str(tmp_path / "1.png"), corner()[..., 0].astype(np.uint16) * 257)
    assert_shows(tmp_path, "*.png", corner())


def test_a_variable_rate_and_a_late_start(tmp_path):
    record(tmp_path / "a.mp4", corner(), [900, 901, 903, 904, 908])
    np.testing.assert_allclose(open_footage(["a.mp4"], tmp_path).timestamps * 25, [0, 1, 3, 4, 8])


def test_a_lost_stretch_keeps_what_follows_in_step(copied_site, caplog):
    record(copied_site.parent / "videos/camera2.mp4", corner(), [*range(40), *range(90, 180)])
    source = load_scene(copied_site).sources[1]
    assert (source.numbers[40], source.times[-1]) == (90, 179 / 8)
    assert (
        "camera 'camera2': skipping footage that is damaged or missing, from 4.9 s" in caplog.text
    )


def test_late_frame_numbers_and_a_national_grid_change_nothing(copied_site, model, tmp_path):
    scene, shift, late = load_scene(copied_site), np.array([2.6e6, 1.2e6]), 10**9
    for source in scene.sources:
        (folder := tmp_path / source.name).mkdir()
        for frame, picture in enumerate(source.read(scene.timeline.time[:40], source.camera.size)):
            cv2.imwrite(str(folder / f"{late + frame}.png"), picture[..., ::-1])

    def moved(content):
        content["area"] = (content["area"] + shift).tolist()
        for table, source in zip(content["camera"], scene.sources, strict=True):
            place = source.camera.pose[:, 3] - source.camera.pose[:, :2] @ shift
            pose = {"R": source.camera.pose[:, :3].tolist(), "t": place.tolist()}
            table["calibration"] = [table["calibration"], pose]
            table["source"] = str(tmp_path / source.name)

    near = footfall.track(copied_site, tmp_path / "near", model=model, frames=slice(40))
    far = footfall.track(edited(copied_site, moved), tmp_path / "far", model=model)
    assert abs(len(far) - len(near)) <= 3 < len(near)
    apart = np.linalg.norm(far.xy[:, None] - shift - near.xy, axis=2)
    apart[far.frame[:, None] - late != near.frame] = np.inf
    assert np.quantile(apart.min(1), 0.95) < 0.08


@pytest.mark.parametrize("name", ["09:00:00.mp4", "concat:a.mp4", "100%d.mp4"])
def test_a_name_is_never_taken_for_a_protocol_or_a_pattern(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_video(Path(name), [corner()] * 3, (66, 50), 25)
    assert_shows(Path(), name, corner())


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    ("codec", "pixels"), [("libx265", "yuv420p10le"), ("libvpx-vp9", "yuv420p")]
)
def test_the_range_of_levels_is_the_one_that_the_file_states(tmp_path, codec, pixels, full):
    stated = ColorRange.JPEG if full else ColorRange.MPEG
    with av.open(tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream(codec, 25, width=66, height=50, pix_fmt=pixels)
        stream.codec_context.color_range = stated
        frame = av.VideoFrame.from_ndarray(corner(), "rgb24")
        frame = VideoReformatter().reformat(frame, format=pixels, dst_color_range=stated)
        container.mux([*stream.encode(frame), *stream.encode()])
    assert_shows(tmp_path, "a.mkv", corner())


@pytest.mark.parametrize("scale", [0.4, 1.5])
@pytest.mark.parametrize("name", ["1.png", "a.mkv"])
def test_scaling_keeps_pictures_and_cameras_in_step(tmp_path, name, scale):
    rows, columns = np.indices((80, 120))
    spot = 250 * np.exp(-((columns - 90.3) ** 2 + (rows - 20.7) ** 2) / 72)
    picture = spot.round().astype(np.uint8)[..., None].repeat(3, 2)
    cv2.imwrite(str(tmp_path / "1.png"), picture)
    record(tmp_path / "a.mkv", picture, codec="ffv1", pixels="bgr0")
    size = round(120 * scale), round(80 * scale)
    (found,) = open_footage([name], tmp_path).read(np.array([0]), size)
    expected = resizing((120, 80), size) @ (90.3, 20.7, 1)
    np.testing.assert_allclose(center_of_mass(found[..., 1])[::-1], expected[:2], atol=0.1)
    rows, columns = np.indices(found.shape[:2])
    apart = np.hypot(columns - expected[0], rows - expected[1]) / scale
    assert np.abs(found[..., 1] - 250 * np.exp(-(apart**2) / 72)).max() < (4 if scale > 1 else 8)
