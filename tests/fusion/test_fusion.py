"""Fusing boxes across views, on simulated detections."""

import logging
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from testbed.boxed import MANNEQUIN, SIZE, edited, shop, square, tracked, write_boxed

import footfall
from footfall.core.config.fusion import FusionConfig
from footfall.core.tracks import Positions
from footfall.core.view_boxes import ViewBoxes
from footfall.fusion.fuse import fuse
from footfall.fusion.gaussian import single_view
from footfall.fusion.measurement_model import measure
from footfall.geometry.parameters import build_camera
from footfall.scene import load_scene
from footfall.simulation.crowd import walk
from footfall.simulation.site import mounted


def standing(places, frames=12):
    count = len(places)
    frame, identity = np.divmod(np.arange(frames * count), count)
    return Positions(frame, identity, np.array(places, float)[identity])


def fused(path):
    scene = load_scene(path)
    return fuse(scene, [source.boxes for source in scene.sources], scene.timeline.time)


def pole(x, y, height=3.0, target=(5, 4, 0.5)):
    return mounted(np.array([x, y, height]), np.array(target), SIZE)


@pytest.mark.parametrize(
    ("options", "mota", "idf1"),
    [
        ({"cameras": 1}, 90, 88),
        ({"cameras": 3}, 99, 97),
        ({"cameras": 3, "fps": 25, "seconds": 15}, 99, 97),
        ({"cameras": 5, "fps": 2, "seconds": 55}, 98, 90),
    ],
)
def test_boxes_alone_are_tracked(tmp_path, options, mota, idf1):
    _, scores = tracked(square(tmp_path, **options), radius=0.5)
    assert scores.mota > mota
    assert scores.idf1 > idf1


def test_a_shop_keeps_its_identities_and_counts_no_extra_person(tmp_path, caplog):
    """Five people cross the gap between two views, both ways, behind shelves, past a mannequin."""
    seconds = np.arange(750) / 10
    rows = [
        (frame, person, 6 + side * (1.1 * (t - start) - 9), lane + 0.3 * np.sin(t / 2))
        for person, (start, side, lane) in enumerate(
            [(1, 1, 0.6), (4, -1, 1.8), (22, 1, 3.9), (24, 1, 0.9), (50, -1, 2.6)]
        )
        for frame, t in enumerate(seconds)
        if 0 <= t - start < 16
    ]
    table = np.array(sorted(rows))
    crowd = Positions(*table[:, :2].T.astype(int), table[:, 2:])
    with caplog.at_level(logging.WARNING):
        tracks, scores = tracked(shop(tmp_path, crowd=crowd))
    assert len(np.unique(tracks.id)) == scores.people == 5
    assert scores.switches == 0
    assert scores.mota > 95
    assert "never moves" in caplog.text

    tracks, _ = tracked(edited(tmp_path / "scene.toml", lambda s: s.update(keep_still=True)))
    assert (np.linalg.norm(tracks.xy - MANNEQUIN, axis=1) < 0.5).sum() > 600


@pytest.mark.parametrize("key", ["ignore", "obstacles"])
def test_ignore_and_obstacles_shut_a_figure_out(tmp_path, key):
    path = write_boxed(tmp_path, [pole(5, -5)], standing([(3, 3), (7, 4)]), (10, 8), 8)
    u, v = load_scene(path).sources[0].camera.project(np.array([3, 3.0]), 0.9)[0]
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])

    def shut(scene):
        if key == "ignore":
            scene["camera"][0]["ignore"] = [(corners * 40 + (u, v)).tolist()]
        else:
            scene["obstacles"] = [(corners * 0.7 + 3).tolist()]

    assert len(np.unique(tracked(path)[0].id)) == 2
    tracks, _ = tracked(edited(path, shut))
    assert len(np.unique(tracks.id)) == 1
    assert tracks.xy[:, 0].min() > 6


def test_feet_cut_off_by_the_frame_or_a_shelf_do_not_push_a_person_away(tmp_path):
    camera, places = pole(5, -3, target=(5, 4, 1.4)), [(5.8, 0.2), (3, 2.2)]
    shelf = [((2.5, 1.4), (4, 1.4), 1.1)]
    path = write_boxed(
        tmp_path,
        [camera],
        standing(places, 30),
        (10, 8),
        8,
        shelves=shelf,
        statures=np.full(2, 1.7),
    )
    source, found = load_scene(path).sources[0], fused(path)
    edges = source.boxes.edges[source.boxes.score > 0.9]
    naive = source.camera.to_floor(np.column_stack([edges[:, [0, 2]].mean(1), edges[:, 3]]))
    for place in places:
        ours, plain = (np.sort(np.linalg.norm(xy - place, axis=1))[15] for xy in (found.xy, naive))
        assert ours < plain / 2


def test_a_child_is_placed_by_their_feet(tmp_path):
    crowd, statures = standing([(4, 4), (6, 3)]), np.array([1.1, 1.95])
    found = fused(
        write_boxed(tmp_path, [pole(5, -5), pole(-4, 3)], crowd, (10, 8), 8, statures=statures)
    )
    sure = found.score > 0.7
    assert 22 <= sure.sum() <= 24
    distance = np.linalg.norm(found.xy[sure, None] - crowd.xy[:2], axis=2)
    assert np.median(distance.min(1)) < 0.15
    assert (
        np.median(np.abs(found.appearance.vectors[sure, 0, 0] - statures[distance.argmin(1)]))
        < 0.08
    )


def test_a_view_counts_against_a_person_only_if_nobody_hides_them(tmp_path):
    def score(others):
        cameras = [pole(5, -5, 1.8), pole(-4, 4), pole(5, 13, 1.8)]
        path = write_boxed(tmp_path, cameras, standing([(5, 4), *others]), (10, 8), 8)
        scene = load_scene(path)
        views = [source.boxes for source in scene.sources]
        for view in (0, 2):  # These two never report the one in the middle.
            feet = scene.sources[view].camera.project(np.array([5, 4.0]))[0][1]
            views[view] = views[view][views[view].edges[:, 3] > feet + 25]
        found = fuse(scene, views, scene.timeline.time)
        return np.median(found.score[np.linalg.norm(found.xy - (5, 4), axis=1) < 0.6])

    assert score([(5, 1.5), (5, 6.5)]) > score([(3, 1.5), (7, 6.5)]) + 0.25


def test_a_small_error_of_calibration_makes_no_second_person(tmp_path):
    def nudge(scene):
        scene["camera"][1]["calibration"]["t"][0] += 0.35

    _, scores = tracked(edited(square(tmp_path), nudge), radius=0.5)
    assert scores.mota > 98


def overhead():
    return {
        "size": [960, 960],
        "model": "fisheye",
        "K": [[300, 0, 479.5], [0, 300, 479.5], [0, 0, 1]],
        "R": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
        "t": [-5, 4, 3.5],
    }


def on_its_side():
    parts, turn = pole(5, -6, 4), np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
    turned = {key: (turn @ parts[key]).tolist() for key in "Rt"}
    return (
        parts | turned | {"size": [720, 1280], "K": [[900, 0, 359.5], [0, 900, 639.5], [0, 0, 1]]}
    )


@pytest.mark.parametrize("camera", [overhead, on_its_side])
def test_people_need_not_be_upright_in_the_picture(tmp_path, camera):
    crowd = walk((10, 8), 3, 160, 8, np.random.default_rng(1))
    _, scores = tracked(write_boxed(tmp_path, [camera()], crowd, (10, 8), 8), radius=0.5)
    assert scores.mota > 88


def test_a_homography_with_no_heights_still_places_the_feet():
    flat = build_camera({"H": [[60, 0, 100], [0, 30, 200], [0, 0, 1]]}, SIZE)
    assert flat.position is None
    box = np.array([[380.0, 220, 420, 320]])
    found = measure(flat, ViewBoxes(np.zeros(1), np.zeros(1, int), box, np.ones(1)), FusionConfig())
    np.testing.assert_allclose(single_view(found, FusionConfig()).state[:, :2], [[5, 4]], atol=0.3)


def test_a_national_grid_gives_the_same_tracks(tmp_path):
    path, shift = square(tmp_path, seconds=10), np.array([2_600_000, 1_200_000])

    def move(scene):
        scene["area"] = (scene["area"] + shift).tolist()
        for parts in (camera["calibration"] for camera in scene["camera"]):
            parts["t"] = (parts["t"] - np.array(parts["R"])[:, :2] @ shift).tolist()

    near, far = (footfall.track(scene, tmp_path / "out") for scene in (path, edited(path, move)))
    np.testing.assert_array_equal(far.id, near.id)
    np.testing.assert_allclose(far.xy - shift, near.xy, atol=0.01)


def test_the_order_of_rows_and_the_scale_of_scores_do_not_matter(tmp_path):
    path = square(tmp_path, seconds=10)
    clean = footfall.track(path, tmp_path / "out")
    for file in tmp_path.glob("[0-9].csv"):
        table = pl.read_csv(file).sample(fraction=1, shuffle=True, seed=0)
        table.with_columns(pl.col("score") * 100).write_csv(file, separator=";", decimal_comma=True)
    np.testing.assert_allclose(footfall.track(path, tmp_path / "out").xy, clean.xy, atol=1e-6)


def test_steps_come_from_the_gaps_and_a_camera_may_see_nobody(tmp_path):
    path = square(tmp_path, seconds=10)
    for file in tmp_path.glob("[0-9].csv"):
        table = pl.read_csv(file).filter(~pl.col("frame").is_between(30, 33))
        table.with_columns(pl.col("frame") * 5 + 2).head(10**6 * (file.stem != "0")).write_csv(file)
    tracks = footfall.track(edited(path, lambda scene: scene.update(fps=40)), tmp_path / "out")
    np.testing.assert_array_equal(np.unique(tracks.frame), np.arange(80) * 5 + 2)
    assert not tracks.observed[tracks.frame == 31 * 5 + 2].any()

    for file in tmp_path.glob("[0-9].csv"):
        file.write_text("frame,left,top,width,height,score\n")
    assert len(footfall.track(path, tmp_path / "out")) == 0


def test_bad_boxes_are_named(tmp_path):
    path = square(tmp_path, seconds=2)
    with pytest.raises(footfall.FootfallError, match="no source, which a model needs"):
        footfall.train(path, tmp_path / "model.safetensors")
    with pytest.raises(footfall.FootfallError, match="give the scene an fps"):
        footfall.track(edited(path, lambda scene: scene.pop("fps")), tmp_path / "out")
    with (tmp_path / "1.csv").open("a") as file:
        file.write("999999999,1,1,20,40,0.9\n")
    with pytest.raises(footfall.FootfallError, match=r"1\.csv: .* the limit"):
        footfall.track(path, tmp_path / "out")
    (tmp_path / "1.csv").write_text("frame,x,y\n1,2,3\n")
    with pytest.raises(footfall.FootfallError, match=r"1\.csv: holds points"):
        footfall.track(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_fusion_needs_no_torch(tmp_path):
    code = "import sys, footfall; sys.modules['torch'] = None; footfall.track(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", code, square(tmp_path, seconds=2), tmp_path], check=True)
    assert len(pl.read_csv(tmp_path / "tracks.csv")) > 50


def test_doors_well_inside_the_views_are_learnt(tmp_path, monkeypatch):
    def between_two_walls(*arguments):
        crowd = walk(*arguments)
        crowd = crowd[(crowd.xy[:, 0] > 4) & (crowd.xy[:, 0] < 15)]
        crowd = crowd[np.lexsort((crowd.frame, crowd.id))]
        enters = (np.diff(crowd.id, prepend=-1) != 0) | (np.diff(crowd.frame, prepend=0) != 1)
        return Positions(crowd.frame, np.cumsum(enters), crowd.xy)[np.argsort(crowd.frame)]

    monkeypatch.setattr("testbed.boxed.walk", between_two_walls)
    scene = square(tmp_path, fps=2, cameras=4, people=35, floor=(20, 14), seconds=100)
    assert tracked(scene)[1].idf1 > 95
    config = footfall.TrackerConfig().updated({"ground.birth_rounds": 0})
    assert tracked(scene, config=config)[1].idf1 < 90


def test_a_box_that_ends_behind_a_nearer_person_is_placed_by_its_head():
    camera, place = build_camera(pole(5, -8, 5), SIZE), np.array([5.0, 4])

    def edges(floor, lowest):
        (u, top), (_, bottom) = camera.project(floor[None], np.array([1.72, lowest]))[0]
        half = camera.project(floor + np.array([0.3, 0]), 0.9)[0][0] - u
        return u - abs(half), top, u + abs(half), bottom

    both = np.array([edges(place, 0.3), edges(np.array([5.1, 2.5]), -0.05)])
    boxes = ViewBoxes(np.zeros(1), np.zeros(2, int), both, np.full(2, 0.95))

    def error(config):
        found = measure(camera, boxes, config)
        found = found._replace(variance=found.variance + config.edge_noise**2)
        return np.linalg.norm(single_view(found, config).state[0, :2] - place)

    assert error(FusionConfig()) < 0.7 * error(FusionConfig(hidden_feet=0.0, hidden_length=0.0))
