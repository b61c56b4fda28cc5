"""Linking in windows gives what linking the whole sequence gives."""

import tracemalloc

import numpy as np
import pytest
import shapely
from testbed.crowds import FPS, noisy_crowd

from footfall.core.detections import Detections
from footfall.core.timeline import Timeline
from footfall.io.memory_map import memory_mapped
from footfall.linking import LINKERS, Stitch, make_tracks
from footfall.linking.windows import Recipe, link_in_windows
from footfall.metrics import score_ground

AREA = shapely.box(1, 1, 11, 11)


def line_of(detections):
    return Timeline(detections.times, np.round(detections.times * FPS))


def cut(detections, seconds):
    return (
        detections.during(t, t + seconds) for t in np.unique(detections.times // seconds) * seconds
    )


def windowed(detections, folder, linker="stitch", seconds=16, **sizes):
    recipe = Recipe(LINKERS[linker], AREA)
    pieces = link_in_windows(cut(detections, seconds), line_of(detections), recipe, **sizes)
    return memory_mapped(pieces, folder)


def test_short_footage_is_one_window(tmp_path):
    detections, _ = noisy_crowd(200, people=5)
    whole = make_tracks(detections, line_of(detections), Stitch(), area=AREA)
    found = windowed(detections, tmp_path)
    for name in ("frame", "id", "xy", "velocity", "observed"):
        np.testing.assert_array_equal(getattr(found, name), getattr(whole, name))


@pytest.mark.parametrize("linker", ["stitch", "mussp-flow", "ksp-flow"])
def test_identities_are_carried_across_windows(tmp_path, linker):
    detections, _ = noisy_crowd(800, people=4)
    whole = make_tracks(detections, line_of(detections), LINKERS[linker], area=AREA)
    found = windowed(detections, tmp_path, linker, window=5, margin=15)
    assert score_ground(found, whole, frames=np.arange(800)).idf1 > 97
    assert len(set(zip(found.frame, found.id, strict=True))) == len(found)
    assert list(dict.fromkeys(found.id)) == list(range(1, found.id.max() + 1))
    other = windowed(detections, tmp_path, linker, seconds=3, window=5, margin=15)
    np.testing.assert_array_equal(other.xy, found.xy)


def test_a_long_break_in_the_footage_loses_no_row(tmp_path):
    detections, _ = noisy_crowd(800, people=4)
    parts = detections.during(0, 20), detections.during(80, 100)
    detections = Detections.joined(parts)
    whole = make_tracks(detections, line_of(detections), Stitch(), area=AREA)
    found = windowed(detections, tmp_path, window=5, margin=8)
    np.testing.assert_array_equal(np.unique(found.frame), np.unique(whole.frame))


def test_memory_does_not_grow_with_the_footage(tmp_path):
    def peak(steps):
        detections, _ = noisy_crowd(steps, people=6)
        tracemalloc.start()
        windowed(detections, tmp_path, window=10, margin=5)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(300)
    assert peak(3000) < 1.5 * peak(300)
