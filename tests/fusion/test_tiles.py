"""Enlarging far people for the detector, and telling people who stay from mannequins."""

from itertools import chain

import numpy as np
import pytest
from testbed.boxed import edited
from testbed.cafe import MANNEQUIN, SEATS, cafe

import footfall
from footfall.core.config.teacher import TilingConfig
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.tiles import merge_tiles, plan_bands, whole_picture
from footfall.scene import load_scene
from footfall.scene.coverage import points_within
from footfall.viz.person_boxes import person_boxes

CONFIG = TilingConfig(person=220, ample=300, most_pixels=10**8)


def test_every_person_is_kept_once_from_a_tile_that_shows_them_large(site):
    scene = load_scene(site)
    source, floor = scene.sources[0], points_within(scene.area, 300)
    tiles = [whole_picture(source), *chain(*plan_bands(scene, source, CONFIG))]
    assert len(tiles) > 2
    edges = person_boxes(source.camera, floor[source.sees(floor)])[:, 2:]
    edges = edges.clip(0, np.tile(source.camera.size, 2))
    found = []
    for number, tile in enumerate(tiles):  # A detector that also reports what a tile cuts.
        cut = edges.clip(*np.tile((tile.edges / tile.scale).reshape(2, 2), 2))
        shown = np.flatnonzero((cut[:, 2:] - cut[:, :2] > 1).all(1))
        steps = np.arange(len(edges))
        found.append(ViewBoxes(steps / 8, shown, cut[shown], np.full(len(shown), number)))
    merged = merge_tiles(tiles, found, CONFIG)
    whole = np.abs(merged.edges - edges[merged.step]).max(1) < 1e-6
    assert whole.all()
    assert merged.step.tolist() == list(range(len(edges)))
    assert np.mean(merged.score > 0) > 0.5


def test_tiles_keep_within_their_budget(site):
    scene = load_scene(site)
    pixels = [
        sum(tile.pixels for band in plan_bands(scene, scene.sources[0], config) for tile in band)
        for config in (CONFIG, CONFIG._replace(most_pixels=400_000), TilingConfig(person=60))
    ]
    assert pixels[0] > 400_000 >= pixels[1]
    assert pixels[2] == 0  # These people are large enough as they are.


@pytest.mark.parametrize("keep_still", [False, True])
def test_people_who_sit_throughout_are_people_and_a_mannequin_is_none(tmp_path, keep_still):
    scene, _ = cafe(tmp_path, seconds=64, fps=2, walkers=1, boxes=True)
    found = footfall.fuse(edited(scene, lambda content: content.update(keep_still=keep_still)))
    spots = np.vstack([SEATS, MANNEQUIN])
    near = np.linalg.norm(found.xy[:, None] - spots, axis=2) < (1.2,) * len(SEATS) + (0.4,)
    presence = near.sum(0) / len(found.times)
    assert (presence[:-1] > 0.7).all()
    assert (presence[-1] > 0.5) == keep_still
