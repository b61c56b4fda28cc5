"""Counting rows as they arrive gives what counting them all at once does."""

import numpy as np
import pytest
import shapely
from testbed.walkers import as_tracks, between, walking

from footfall.analysis.events import find_crossings, find_journeys, find_visits
from footfall.analysis.running import RunningCount
from footfall.analysis.trajectories import Trajectories
from footfall.core.tracks import Tracks
from footfall.io.scene_file import Line, Zone
from footfall.simulation.crowd import walk

AREA = shapely.box(0, 0, 6, 5)
LINES = [
    Line(name="bent", points=[(3, 1), (3, 3), (4, 4)]),
    Line(name="door", points=[(0, 0), (0, 5), (6, 5)]),
]
ZONES = [
    Zone(name="middle", polygon=[(2, 1), (4, 1), (4, 3), (2, 3)]),
    Zone(name="corner", polygon=[(0, 0), (2, 0), (2, 2), (0, 2)]),
]


def rows_of(parts):
    return sorted(
        row for part in parts for row in zip(*(np.round(1.0 * c, 6) for c in part), strict=True)
    )


@pytest.mark.parametrize(("fps", "seed"), [(8, 0), (10, 1), (2, 2), (4, 3)])
def test_any_pieces_give_the_same_events(fps, seed):
    """People jitter, drop out of sight for up to 12 s, and come and go over the edge."""
    rng = np.random.default_rng(seed)
    crowd = walk((6, 5), 6, 90 * fps, fps, rng)
    tracks = as_tracks(crowd.frame, crowd.id, crowd.xy + rng.normal(0, 0.1, crowd.xy.shape), fps)
    seen = shapely.intersects_xy(AREA, *tracks.xy.T)
    for row in rng.choice(len(tracks), 40):
        since = tracks.time - tracks.time[row]
        seen &= ~((tracks.id == tracks.id[row]) & (since > 0) & (since < rng.choice([1, 3, 12])))
    tracks = tracks[seen]

    counter, found, cut = RunningCount(LINES, ZONES, AREA, 1 / fps), [], 0
    while cut < 90 * fps:
        first, cut = cut, cut + rng.integers(1, 12)
        found.append(counter.add(tracks[(tracks.frame >= first) & (tracks.frame < cut)], cut / fps))
    found.append(counter.add(Tracks.empty(), np.inf))

    journeys = find_journeys(Trajectories.of(tracks), AREA)
    for slot, (line, zone) in enumerate(zip(LINES, ZONES, strict=True)):
        crossings = rows_of([find_crossings(journeys, line.points)])
        visits = rows_of([find_visits(journeys, zone.polygon)])
        assert min(len(crossings), len(visits)) > 4
        assert rows_of(part.crossings[slot] for part in found) == crossings
        assert rows_of(part.ended[slot] for part in found) == visits
    assert counter.idle


@pytest.mark.parametrize(("slot", "start", "end"), [(0, (1, 2), (5, 2)), (1, (2, 3), (-2, 3))])
def test_a_walker_is_counted_within_a_second_even_at_the_edge(slot, start, end):
    tracks = walking(between(start, end, 41))
    tracks, counter = tracks[tracks.xy[:, 0] >= 0], RunningCount(LINES, [], AREA, 0.1)
    delays = [
        (frame + 1) / 10 - time
        for frame in range(60)
        for time in counter.add(tracks[tracks.frame == frame], (frame + 1) / 10).crossings[slot][1]
    ]
    assert len(delays) == 1
    assert delays[0] < 0.7


def test_someone_who_sways_on_a_line_for_ever_takes_no_more_memory():
    tracks = walking([(1, 2)] * 9 + [(2.9, 2), (3.1, 2), (3.1, 0.9)] * 300)
    counter = RunningCount(LINES, ZONES, AREA, 0.1)
    for first in range(0, len(tracks), 50):
        counter.add(tracks[first : first + 50], (first + 50) / 10)
        assert max(len(stays.id) for stays in counter._stays) <= 3
