"""Linking in windows gives what linking the whole sequence gives."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import shapely
from testbed.crowds import FPS, noisy_crowd

from footfall.core.config import TrackerConfig, WindowConfig
from footfall.core.detections import Detections
from footfall.core.timeline import Timeline
from footfall.io.memory_map import memory_mapped
from footfall.linking import LINKERS, Pipeline, Stitch, make_tracks
from footfall.linking.online import link_in_windows
from footfall.metrics import score_ground
from footfall.runtime.journal import open_journal

AREA = shapely.box(1, 1, 11, 11)


def line_of(detections):
    return Timeline(detections.times, np.round(detections.times * FPS))


def cut(detections, seconds):
    return (
        detections.during(t, t + seconds) for t in np.unique(detections.times // seconds) * seconds
    )


def windowed(detections, folder, linker="stitch", seconds=16, **sizes):
    pipeline = Pipeline(LINKERS[linker], TrackerConfig(window=WindowConfig(**sizes)), AREA)
    pieces = link_in_windows(cut(detections, seconds), line_of(detections), pipeline)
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
    found = windowed(detections, tmp_path, linker, length=5, margin=15)
    assert score_ground(found, whole, frames=np.arange(800)).idf1 > 97
    assert len(set(zip(found.frame, found.id, strict=True))) == len(found)
    assert list(dict.fromkeys(found.id)) == list(range(1, found.id.max() + 1))
    other = windowed(detections, tmp_path, linker, seconds=3, length=5, margin=15)
    np.testing.assert_array_equal(other.xy, found.xy)


def test_a_long_break_in_the_footage_loses_no_row(tmp_path):
    detections, _ = noisy_crowd(800, people=4)
    parts = detections.during(0, 20), detections.during(80, 100)
    detections = Detections.joined(parts)
    whole = make_tracks(detections, line_of(detections), Stitch(), area=AREA)
    found = windowed(detections, tmp_path, length=5, margin=8)
    np.testing.assert_array_equal(np.unique(found.frame), np.unique(whole.frame))


def test_carried_columns_pass_through_windows_the_journal_and_the_memory_map(tmp_path):
    detections, _ = noisy_crowd(200, people=3)
    detections = replace(detections, columns={"serial.no": np.arange(len(detections))})
    parts = list(cut(detections, 7))
    with open_journal(tmp_path / "out") as journal:
        list(journal.chunks("digest", (), range(len(parts)), lambda first: iter(parts)))
        resumed = Detections.joined(list(journal.chunks("digest", (), range(len(parts)), None)))
    found = windowed(resumed, tmp_path, length=5, margin=5)
    found = found[found.observed]
    assert np.abs(detections.xy[found.columns["serial.no"]] - found.xy).max() < 0.5


def test_memory_does_not_grow_with_the_footage(tmp_path):
    def peak(steps):
        detections, _ = noisy_crowd(steps, people=6)
        tracemalloc.start()
        windowed(detections, tmp_path, length=10, margin=5)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(300)
    assert peak(3000) < 1.5 * peak(300)
