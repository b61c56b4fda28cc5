"""`footfall serve` and `footfall record` as commands, on cameras that are played on loopback."""

import subprocess
import threading

import numpy as np
import pytest
from testbed.serving import all_events, ask, eventually, fetch, has_torch, process
from testbed.streams import as_camera_would, file_server, free_port

import footfall
from footfall import FootfallError
from footfall.simulation.cameras import as_live_cameras

MARKS = """
[[line]]
name = "middle"
points = [[3, 0], [3, 5]]

[[zone]]
name = "floor"
polygon = [[0, 0], [6, 0], [6, 5], [0, 5]]
"""
NAMES = ["camera1", "camera2", "camera3"]


def test_it_picks_up_cameras_outlives_their_end_and_stops_cleanly(copied_site, model, tmp_path):
    copied_site.write_text(copied_site.read_text() + MARKS)
    (played := tmp_path / "played").mkdir()
    for source in footfall.load_scene(copied_site).sources:
        as_camera_would(source, np.arange(100, 180) / 8, tmp_path / f"{source.name}.mp4", 8)
    port, out = free_port(), tmp_path / "out"
    address = f"http://127.0.0.1:{port}/"

    def states():
        return {camera["state"] for camera in ask(address, "health")["cameras"].values()}

    with file_server(played) as root:
        root = root.replace("//", "//viewer:hunter2@")
        words = ["serve", copied_site, "-o", out, "--model", model, "--port", port, "--pictures"]
        words += [f"--source={name}={root}/{name}.mp4" for name in NAMES]
        with process("footfall", *words, stderr=subprocess.PIPE) as child:
            eventually(lambda: child.poll() is not None or ask(address, "health")["until"], 600)
            assert child.poll() is None, child.stderr.read()
            eventually(lambda: states() == {"absent"})
            assert ask(address, "counts")["zones"]["floor"] == {"inside": None, "visits": 0}
            assert "404" in ask(address, "health")["cameras"]["camera1"]["detail"]
            for name in NAMES:
                (tmp_path / f"{name}.mp4").rename(played / f"{name}.mp4")
            eventually(lambda: fetch(address, "api/picture?camera=camera1")[0] == 200)
            eventually(lambda: states() == {"ended"})
            counts, events = ask(address, "counts"), all_events(address)
            stored = footfall.count(out, scene=copied_site).totals
            shown = [fetch(address, path)[2] for path in ("metrics", "api/now", "api/site")]
            assert not has_torch(child)
            child.terminate()
            assert child.wait() == 0
            said = child.stderr.read()
    assert counts["lines"]["middle"] == {way: stored[way][0] for way in ("in", "out")}
    assert counts["zones"]["floor"]["visits"] == stored["visits"][1] > 0
    assert 0 < stored["covered"][1] < 16
    assert address in said
    assert "Traceback" not in said
    texts = [*shown, repr(events).encode(), said.encode(), *(f.read_bytes() for f in out.iterdir())]
    assert not any(b"hunter2" in text for text in texts)


def test_what_cannot_be_served_leaves_no_store(site, model, tmp_path):
    sources = dict.fromkeys(NAMES, f"http://127.0.0.1:{free_port()}/")
    for options, cause in (
        ({"sources": {}}, "has no live camera"),
        ({"model": tmp_path / "none.safetensors"}, "none.safetensors"),
        ({"model": site}, "scene.toml"),
        ({"linker": "none"}, "none"),
        ({"lag": -1}, "the lag"),
        ({"keep": -1}, "0 seconds or more"),
        ({"port": 70_000}, "cannot listen"),
    ):
        with pytest.raises(FootfallError, match=cause):
            footfall.serve(site, tmp_path / "out", **{"model": model, "sources": sources} | options)
    assert not (tmp_path / "out").exists()


def test_a_stop_needs_no_camera(site, model, tmp_path):
    sources, stop = dict.fromkeys(NAMES, f"http://127.0.0.1:{free_port()}/"), threading.Event()
    options = {"port": 0, "stop": stop, "ready": lambda _: stop.set()}
    footfall.serve(site, tmp_path, model=model, sources=sources, **options)
    with pytest.raises(FootfallError, match="has no counts"):
        footfall.count(tmp_path, scene=_marked(site, tmp_path))


def _marked(site, folder):
    (path := folder / "marked.toml").write_text(site.read_text() + MARKS)
    return path


def test_recordings_of_live_cameras_stand_in_for_their_streams(site, tmp_path):
    scene = footfall.load_scene(site)
    with as_live_cameras(scene, slice(40)) as sources:
        paths = footfall.record(tmp_path, sources=sources, seconds=3)
        with pytest.raises(FootfallError, match="would be overwritten"):
            footfall.record(tmp_path, sources=sources, scene=site)
    recorded = footfall.load_scene(site, sources=dict(zip(NAMES, paths, strict=True)))
    for own, original in zip(recorded.sources, scene.sources, strict=True):
        assert own.times[-1] == pytest.approx(3, abs=0.2)
        size = original.camera.size
        pictures = np.array(list(own.read(own.times, size)), float)
        assert np.abs(pictures - next(original.read(np.zeros(1), size))).mean((1, 2, 3)).min() < 10
