"""Whole runs, recorded and live, say how far to trust them."""

import csv
import json
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl
import pytest
from testbed import mishaps
from testbed.boxed import square
from testbed.mishaps import Mishap, frozen, late, lit, turned

import footfall
from footfall.convert import read_tracks
from footfall.core.detections import Detections
from footfall.core.tracks import Tracks
from footfall.flownet.model.file import Model
from footfall.health.live import LiveWatch, kept_health
from footfall.health.monitor import evidence_for
from footfall.health.reference import taught_views
from footfall.health.verdict import judge
from footfall.health.watch import Watch


def told(folder):
    """Return the summary, and the faults as (camera, state, start, end)."""
    with (folder / "health.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["camera", "start", "end", "state", "detail"]
    faults = [(name, state, float(start), float(end)) for name, start, end, state, _ in rows]
    return json.loads((folder / "summary.json").read_text()), faults


def about(seconds):
    return pytest.approx(seconds, abs=2)


def planted(scene, own):
    return reduce(lambda scene, mishap: mishap.planted(scene), own, scene)


@pytest.fixture
def run(site, model, tmp_path, monkeypatch):
    def run(*own, model=model, **options):
        scene = planted(footfall.load_scene(site), own)
        monkeypatch.setattr("footfall.jobs.track.load_scene", lambda *_, **__: scene)
        tracks = footfall.track(site, tmp_path, model=model, relearn=False, **options)
        return footfall.evaluate(tracks, site.with_name("truth.csv"), scene=site).mota

    return run


def test_a_clean_run_is_good(run, tmp_path):
    assert run() > 90
    summary, faults = told(tmp_path)
    assert (summary["trust"], summary["reasons"], faults) == ("good", [], [])


def test_a_nudge_and_a_late_clock_cost_nothing(run, tmp_path):
    assert run(Mishap(0, 6, change=turned(0.04, 0.03)), late(2, 1.25)) > 90
    summary, faults = told(tmp_path)
    assert summary["trust"] == "good"
    assert faults == [("camera3", "out-of-step", 0, 22.5), ("camera1", "nudged", about(6), 22.5)]


def test_time_with_no_sound_camera_is_no_data(run, tmp_path):
    changes = mishaps.black, mishaps.black, mishaps.gone
    run(*(Mishap(camera, 4, 12, change) for camera, change in enumerate(changes)))
    summary, faults = told(tmp_path)
    assert sorted(fault[1] for fault in faults) == ["absent", "black", "black"]
    assert summary["trust"] == "doubtful"
    assert summary["measures"]["unseen"] == pytest.approx(8 / 22.5, abs=0.05)
    stretches = read_tracks(tmp_path / "tracks.csv").recording.time
    assert stretches.ravel().tolist() == [0, about(4), about(12), about(22.5)]


def test_other_light_that_was_not_checked_is_doubtful(run, tmp_path):
    run(Mishap(1, change=lit(0.3, grey=True)), frames=slice(140, None))
    summary, faults = told(tmp_path)
    assert (summary["trust"], faults) == ("doubtful", [])
    assert any("of 'camera2' is unlike what was taught" in text for text in summary["reasons"])


def test_a_model_with_no_views_gets_the_other_checks(run, model, tmp_path):
    replace(Model.load(model), references={}).save(old := tmp_path / "old.safetensors")
    assert run(frozen(0, 3), Mishap(1, 9, change=turned(-0.04)), model=old) > 80
    assert [fault[:2] for fault in told(tmp_path)[1]] == [
        ("camera1", "frozen"),
        ("camera2", "nudged"),
    ]


def test_a_network_that_finds_nobody_is_poor(run, model, tmp_path):
    blind = Model.load(model)
    blind.weights.update({k: v * 0 for k, v in blind.weights.items() if v.ndim > 1})
    blind.save(path := tmp_path / "blind.safetensors")
    assert run(model=path) < 50
    assert told(tmp_path)[0]["trust"] == "poor"


@pytest.mark.parametrize(("kept", "is_good"), [(1, True), (0.3, False)])
def test_a_detector_is_judged_by_the_people_that_it_misses(tmp_path, kept, is_good):
    scene, rng = square(tmp_path, seconds=20), np.random.default_rng(0)
    for table in tmp_path.glob("[0-9].csv"):
        header, *rows = table.read_text().splitlines(keepends=True)
        table.write_text(header + "".join(row for row in rows if rng.random() < kept))
    footfall.track(scene, tmp_path / "out")
    assert (told(tmp_path / "out")[0]["trust"] == "good") == is_good


def test_boxes_that_stop_moving_are_left_out(tmp_path):
    scene = square(tmp_path, seconds=20)
    table = pl.read_csv(tmp_path / "1.csv")
    stuck = [table.filter(frame=80).with_columns(frame=pl.lit(n, pl.Int64)) for n in range(80, 160)]
    pl.concat([table.filter(pl.col("frame") < 80), *stuck]).write_csv(tmp_path / "1.csv")
    footfall.track(scene, tmp_path / "out")
    assert [fault[1:] for fault in told(tmp_path / "out")[1]] == [("frozen", about(10), about(20))]


@pytest.mark.parametrize("taught_so", [False, True])
def test_figures_that_never_move_are_doubted_unless_people_sat_there(scene, times, taught_so):
    walker = np.column_stack([times / 4, np.full(len(times), 1.0)])
    people = [np.array([xy, (3, 3)]) for xy in walker]
    evidence = evidence_for(
        Watch(scene, taught_views(scene, times, [xy[: 1 + taught_so] for xy in people]))
    )
    time, ones = times.repeat(2), np.ones(2 * len(times))
    who, xy = np.tile([1, 2], len(times)), np.concatenate(people)
    evidence.ends.add(Tracks(4 * time, who, xy, time, 0 * xy, ones, ones > 0))
    health = judge(evidence, 0, 22.5, np.array([[0, 22.5]]))
    assert health.measures["motionless"] == pytest.approx(0.5)
    assert health.verdict.trust == ("good" if taught_so else "doubtful")


def follow(scene, views, times, folder):
    """Yield each step's corrected pictures, as a live run that finds nobody would get them."""
    watch = LiveWatch(scene, views, 0.25, lambda name: "unplugged")
    readers = [source.read(times, (256, 160)) for source in scene.sources]
    names = [source.name for source in scene.sources]
    with kept_health(watch, folder) as health:
        for time, *pictures in zip(times, *readers, strict=True):
            given = {n: p for n, p in zip(names, pictures, strict=True) if p is not None}
            yield watch.pictures(time, given)
            none = np.empty(0, int), np.empty((0, 2)), np.empty(0)
            watch.detected(Detections.at(np.array([time]), *none))
            health(Tracks.empty(), time)


def test_live_faults_are_timed_and_acted_on(scene, views, times, tmp_path):
    own = Mishap(0, 3, 9, mishaps.gone), Mishap(1, 12, 19, mishaps.black)
    faulty = planted(scene, [*own, Mishap(2, 5, change=turned(0.04))])
    steps = list(follow(faulty, views, times, tmp_path))
    summary, faults = told(tmp_path)
    assert faults == [
        ("camera1", "absent", about(3), about(9)),
        ("camera3", "nudged", about(5), about(22)),
        ("camera2", "black", about(12), about(19)),
    ]
    assert "unplugged" in (tmp_path / "health.csv").read_text()
    assert summary["trust"] != "good"
    assert [steps[4 * second]["camera2"] is None for second in (11, 15, 21)] == [False, True, False]
    sound = next(scene.sources[2].read(times[-1:], (256, 160))).astype(float)
    assert np.abs(steps[-1]["camera3"] - sound)[:, :-20].mean() < 3


def test_live_the_others_wait_for_a_late_camera(scene, views, times, tmp_path):
    last = list(follow(late(1, 1.0).planted(scene), views, times, tmp_path))[-1]
    assert [fault[:2] for fault in told(tmp_path)[1]] == [("camera2", "out-of-step")]
    for source in scene.sources:
        assert (last[source.name] == next(source.read(times[-1:] - 1, (256, 160)))).all()


def test_live_swapped_sources_are_refused_in_the_first_seconds(scene, views, times, tmp_path):
    first, second, third = scene.sources
    swapped = [replace(first, footage=second.footage), replace(second, footage=first.footage)]
    with pytest.raises(footfall.FootfallError, match="swapped"):
        list(follow(replace(scene, sources=[*swapped, third]), views, times[:12], tmp_path))
