"""Pasting people, and counting them by the occupancy's mass."""

import numpy as np
import pytest

from footfall.core.progress import silent
from footfall.flownet.inference.decoding import find_peaks
from footfall.flownet.inference.detector import FlowDetector
from footfall.flownet.model.file import Model
from footfall.flownet.model.frame_sets import FrameSet
from footfall.flownet.settings import Settings
from footfall.flownet.training.cutouts import backgrounds
from footfall.flownet.training.labels import labelled_pairs
from footfall.flownet.training.losses import label_map
from footfall.flownet.training.pasting import Paster
from footfall.flownet.training.pictures import Pictures
from footfall.geometry.grid import Grid
from footfall.scene import load_scene
from footfall.scene.coverage import points_within

GRID = Grid.covering((0, 0, 6, 5), 0.25)


@pytest.fixture(scope="module")
def paster(site):
    scene = load_scene(site)
    pairs = labelled_pairs(scene, scene.labels, scene.timeline, 8)
    return Paster(Pictures.read(scene, pairs, Settings(), silent), Settings())


def test_a_background_is_the_median():
    frames = np.random.default_rng(0).integers(0, 256, (20, 4, 5, 3), np.uint8)
    sample = frames[np.linspace(0, 19, 21, dtype=int)]
    np.testing.assert_array_equal(backgrounds(frames, np.ones(20, bool))[7], np.median(sample, 0))


def test_pasted_people_keep_their_distance_and_appear_where_they_stand(site, paster):
    floor, rng, pair = points_within(load_scene(site).area), np.random.default_rng(0), [10, 11]
    view, shown = paster.pictures.framings[0].view, []
    for _ in range(8):
        pasted = paster.place(10, floor, rng)
        everyone = np.concatenate([pasted[0], paster.pairs.people[10]])
        apart = np.linalg.norm(pasted[0, :, None] - everyone, axis=2)
        assert (np.sort(apart)[:, 1] > 0.45).all()
        changed = (paster.paste(0, pair, pasted, rng)[0] != paster.pictures.frames[0][10]).any(2)
        chests, visible = view.project(pasted[0], np.array(1.2))
        shown += changed[*chests[visible].round().astype(int).T[::-1]].tolist()
    assert len(shown) > 15
    assert np.mean(shown) > 0.75  # The rest are behind someone.


def test_someone_pasted_behind_a_person_is_hidden_and_in_front_hides_them(paster):
    camera, rng = paster.pictures.framings[0].view.camera, np.random.default_rng(0)
    people, plain = paster.pairs.people[10], paster.pictures.frames[0][10]
    person = people[np.linalg.norm(people - (3, 2.5), axis=1).argmin()]
    away = (person - camera.position[:2]) / np.linalg.norm(person - camera.position[:2])
    x, y = camera.project(person, 1.05)[0].round().astype(int)
    for metres, hides in ((0.5, False), (-0.5, True)):
        pasted = np.tile(person + metres * away, (2, 1, 1))
        picture = paster.paste(0, [10, 11], pasted, rng)[0]
        assert (picture != plain).any()
        assert (picture[y, x] != plain[y, x]).any() == hides


def test_neighbours_on_one_hill_are_two_and_a_blurred_person_is_one():
    people = np.array([[2.0, 2.1], [2.3, 2.35], [4.6, 1.1]])
    occupancy = sum(label_map(one[None], GRID, 0.25) for one in people) * (0.16 / 0.25) ** 2
    assert len(find_peaks(occupancy, Settings(motion_weight=5), 0.25).score) == 2
    found = find_peaks(occupancy, Settings(), 0.25)
    order = np.argsort(found.place[:, 1])
    np.testing.assert_allclose(GRID.to_metres(found.place[order]), people, atol=0.08)
    np.testing.assert_allclose(found.score[order], [0.85, 0.85, 1], atol=0.05)
    assert not len(find_peaks(0 * occupancy, Settings(), 0.25).score)


def test_nobody_is_found_on_floor_that_only_an_absent_camera_sees(site):
    scene, model = load_scene(site), Model.untrained(Settings(person_pixels=20), ["a"], 0.125)
    model.weights["head.bias"][0] = 1  # It finds people everywhere.
    detector = FlowDetector(scene, model, "cpu", keep_maps=True)
    first = next(detector.framings[0].source.read(np.zeros(1), detector.framings[0].scaled))
    (found,) = detector.watch(iter([FrameSet.of(0.0, detector.framings, [first, None, None])]))
    seen = scene.sources[0].sees(detector.grid.centres())[detector.live]
    assert not seen.all()
    np.testing.assert_array_equal(found.maps.occupancy[0][detector.live] > 0, seen)
