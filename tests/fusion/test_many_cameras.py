"""Views are compared only where they overlap, and that changes no result."""

from dataclasses import replace

import numpy as np
import pytest
from testbed.large import bays
from testbed.uncalibrated import chain

import footfall
from footfall.core.config.fusion import FusionConfig
from footfall.fusion.fuse import Fusion
from footfall.geometry.camera import Camera
from footfall.geometry.frustum import Frustum
from footfall.geometry.lens import Lens
from footfall.geometry.parameters import build_camera
from footfall.simulation.site import mounted


def test_cameras_are_compared_with_their_neighbours_alone(tmp_path):
    scene = footfall.load_scene(bays(tmp_path, 9, seconds=2, people=3), with_boxes=True)
    overlaps, bay = Fusion(scene, FusionConfig()).sensors.overlaps, np.arange(9) // 3
    assert overlaps[bay[:, None] == bay].all()
    # The far end of one camera's floor comes near one of the next bay's.
    assert overlaps.sum(1).max() <= 4


def test_comparing_every_view_finds_the_same_people(tmp_path):
    scene = footfall.load_scene(chain(tmp_path, 10, seconds=10), with_boxes=True)
    fusion, times = Fusion(scene, FusionConfig()), scene.timeline.time
    boxes = fusion.measured([source.boxes for source in scene.sources], times)
    some = fusion.detections(*boxes, times)
    assert fusion.sensors.overlaps.mean() < 0.75
    fusion.sensors = replace(fusion.sensors, overlaps=np.ones((10, 10), bool))
    every = fusion.detections(*boxes, times)
    assert len(some) == len(every) > 500
    assert some.xy == pytest.approx(every.xy)
    assert some.score == pytest.approx(every.score, abs=1e-3)


@pytest.mark.parametrize("target", [(6, 1, 0), (0.1, 0, 0), (9, 9, 3.5)])
@pytest.mark.parametrize(
    "lens",
    [
        Lens(),
        Lens("pinhole", (-0.25, 0.06, 0.01, -0.01)),
        Lens("pinhole", (0.2, 0.0, 0.0, 0.0)),
        Lens("fisheye", (0.0, 0.0, 0.0, 0.0)),
    ],
)
def test_a_frustum_holds_everyone_in_view(lens, target):
    parts = mounted(np.array([0, 0, 3.0]), np.array(target), (640, 360))
    camera = replace(build_camera(parts, (640, 360)), lens=lens)
    floor = np.random.default_rng(0).normal(0, 8, (20_000, 2))
    flat = Camera(camera.intrinsics, camera.pose * (1, 1, 0, 1), camera.size, lens)
    wide = replace(camera, intrinsics=camera.intrinsics * [[0.4, 1, 1], [1, 0.4, 1], [1, 1, 1]])
    for own in (camera, flat, wide):
        seen = own.project(floor[:, None], np.linspace(0, 2, 5))[1].any(1)
        reached = Frustum.of(own).reaches(floor)
        assert seen.any()
        assert reached[seen].all()
    assert Frustum.of(camera).reaches(floor).mean() < 0.35
