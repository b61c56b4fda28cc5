"""Kills, a full disk, changed inputs and a cluster all give the tracks of one plain run."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

import av
import pytest
from distributed import Client

import footfall
from footfall.runtime.inference import InferenceSpec
from footfall.runtime.journal import FOLDER, open_journal
from footfall.scene import load_scene
from footfall.video.writer import write_video

SMALL_CHUNKS = (
    "import footfall.runtime.inference as w, footfall.cli; w.CHUNK_STEPS = 8; footfall.cli.main()"
)


@pytest.fixture(scope="module")
def plain(site, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    footfall.track(site, folder, model=model)
    return (folder / "tracks.csv").read_text()


def interrupted(scene, output, **options):
    def stop(stage, done, total):
        if stage == "Tracking":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        footfall.track(scene, output, progress=stop, **options)


def test_kills_lose_nothing(site, model, plain, tmp_path):
    command = [sys.executable, "-c", SMALL_CHUNKS, "track", site, "-o", tmp_path, "--model", model]
    for kept in (2, 9):
        with subprocess.Popen(command) as run:
            while run.poll() is None and len(list(tmp_path.glob("*/*/[0-9]*.zst"))) < kept:
                time.sleep(0.005)
            run.kill()
        assert not (tmp_path / "tracks.csv").exists()
    damaged = next(tmp_path.glob("*/*/7.zst"))
    damaged.write_bytes(damaged.read_bytes()[:-99])
    assert "Resuming with 7 of 12" in subprocess.run(command, capture_output=True, text=True).stderr
    assert (tmp_path / "tracks.csv").read_text() == plain
    left = sorted(path.name for path in tmp_path.iterdir())
    assert left == [
        "health.csv",
        "report.html",
        "summary.json",
        "tracks.csv",
        "tracks.csv.meta.json",
    ]


def test_a_full_disk_leaves_the_old_result(site, model, plain, tmp_path):
    (tmp_path / "tracks.csv").write_text("old")
    command = [sys.executable, "-c", SMALL_CHUNKS, "track", site, "-o", tmp_path, "--model", model]
    room = len(plain) - 500
    full = subprocess.run(
        command, capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )  # fmt: skip
    assert full.returncode == 1
    assert full.stderr.splitlines()[-1].endswith("File too large")
    assert (tmp_path / "tracks.csv").read_text() == "old"
    assert "Resuming" in subprocess.run(command, capture_output=True, text=True).stderr
    assert (tmp_path / "tracks.csv").read_text() == plain


@pytest.mark.parametrize("linker", ["stitch", "ksp-flow"])
def test_the_same_call_carries_on(site, model, tmp_path, caplog, linker):
    caplog.set_level("INFO")
    options = {"model": model, "linker": linker, "rate": 8}
    whole = footfall.track(site, tmp_path, **options)
    interrupted(site, tmp_path, **options)
    assert (footfall.track(site, tmp_path, **options).xy == whole.xy).all()
    assert "Resuming with 1 of 2" in caplog.text


@pytest.mark.parametrize("changed", ["videos/camera2.mp4", "calibration/camera1.json", "model"])
def test_any_change_gives_the_work_another_name(copied_site, model, changed):
    own = copied_site.parent / "model"
    own.write_bytes(model.read_bytes())
    spec = InferenceSpec(copied_site, (), (None, None), 8, own, None, 0)
    before = spec.open().digest
    assert spec.open().digest == before != spec._replace(frames=(5, None)).open().digest
    with (copied_site.parent / changed).open("ab") as file:
        file.write(b" ")
    assert spec.open().digest != before


def test_old_work_is_never_mixed_in(copied_site, model, tmp_path, caplog):
    interrupted(copied_site, tmp_path / "out", model=model)
    copied_site.write_text(copied_site.read_text() + "offset = 1.0\n")
    resumed, fresh = (
        footfall.track(copied_site, tmp_path / n, model=model) for n in ("out", "new")
    )
    assert (resumed.xy == fresh.xy).all()
    assert "starting afresh" in caplog.text


def test_a_model_is_trained_again_only_for_other_inputs(copied_site, model, tmp_path, monkeypatch):
    trained, out = [], tmp_path / "out"

    def train(scene, output, **options):
        trained.append(output.write_bytes(model.read_bytes()))

    monkeypatch.setattr("footfall.jobs.train.train", train)
    interrupted(copied_site, out, frames=slice(9))
    first = (out / "model.safetensors").read_bytes()
    line = '[[line]]\nname = "door"\npoints = [[1, 1], [2, 2]]\n'
    copied_site.write_text(copied_site.read_text() + line)
    for _ in range(2):
        footfall.track(copied_site, out, frames=slice(9))
    assert len(trained) == 1
    footfall.track(copied_site, out, frames=slice(9), seed=1)
    assert (out / "model-1.safetensors").read_bytes() == first
    copied_site.write_text(copied_site.read_text().replace("[6, 5]", "[6, 4]"))
    footfall.track(copied_site, out, frames=slice(9), seed=1)
    assert len(trained) == len(list(out.glob("*.safetensors"))) == 3
    assert not (out / FOLDER).exists()


def test_two_runs_cannot_share_a_folder(site, model, tmp_path):
    with open_journal(tmp_path), pytest.raises(footfall.FootfallError, match="another run"):
        footfall.track(site, tmp_path, model=model)


def test_local_workers(site, model, plain, tmp_path):
    command = ["-m", "footfall", "track", site, "-o", tmp_path, "--model", model, "--workers", "2"]
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True, timeout=200)
    assert (tmp_path / "tracks.csv").read_text() == plain
    assert all(line.startswith("Tracking") for line in result.stderr.splitlines())


def test_a_worker_that_is_killed_midway(site, model, plain, tmp_path):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, **options) as client:
        processes, address = client.run(os.getpid), client.scheduler.address
        command = ["-m", "footfall", "track", site, "-o", tmp_path, "--model", model]
        with subprocess.Popen([sys.executable, *command, "--scheduler", address]) as run:
            busy = []
            while not busy and run.poll() is None:
                busy = [worker for worker, tasks in client.processing().items() if tasks]
            os.kill(processes[busy[0]], signal.SIGKILL)
    assert (tmp_path / "tracks.csv").read_text() == plain


def test_a_damaged_stretch_is_skipped_and_named(copied_site, model, tmp_path, caplog):
    video = copied_site.parent / "videos/camera2.mp4"
    with av.open(str(video)) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    content = bytearray(video.read_bytes())
    content[places[130] : places[140]] = bytes(places[140] - places[130])
    video.write_bytes(content)
    footfall.track(copied_site, tmp_path, model=model)
    assert "camera 'camera2': skipping footage that is damaged or missing, from 1" in caplog.text
    scores = footfall.evaluate(
        tmp_path / "tracks.csv", video.parents[1] / "truth.csv", scene=copied_site
    )
    assert scores.mota > 80


def test_a_scheduler_with_no_workers_that_then_dies(site, model, tmp_path):
    options = ["--host=127.0.0.1", "--port=0", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
    card = tmp_path / "scheduler.json"
    serve = [sys.executable, "-m", "dask", "scheduler", *options, f"--scheduler-file={card}"]
    with subprocess.Popen(serve, stderr=subprocess.DEVNULL) as scheduler:
        try:
            while scheduler.poll() is None and not (
                card.exists() and card.read_text().endswith("}")
            ):
                time.sleep(0.1)
            address = json.loads(card.read_text())["address"]
            command = ["-m", "footfall", "track", site, "-o", tmp_path / "out", "--model", model]
            run = subprocess.Popen(
                [sys.executable, *command, "--scheduler", address],
                stderr=subprocess.PIPE,
                text=True,
            )
            assert "no workers yet" in run.stderr.readline()
        finally:
            scheduler.kill()
    said = run.communicate(timeout=90)[1]
    assert said == "footfall: lost the scheduler; the same command carries on\n"


def test_time_in_which_no_picture_decodes_is_not_covered(copied_site, model, tmp_path):
    for source in load_scene(copied_site).sources:
        video, size = source.footage.files[0], source.camera.size
        write_video(video, list(source.read(source.times[:64], size)), size, 8, g=8, bf=0)
        with av.open(video) as container:
            places = [packet.pos for packet in container.demux(video=0)]
        content = bytearray(video.read_bytes())
        content[places[24] : places[40]] = bytes(places[40] - places[24])
        video.write_bytes(content)
    frames = footfall.track(copied_site, tmp_path, model=model).recording.frame
    assert frames.tolist() == [[0, 23], [40, 63]]
    with pytest.raises(footfall.FootfallError, match="no picture of these frames"):
        footfall.track(copied_site, tmp_path, model=model, frames=slice(26, 38))
