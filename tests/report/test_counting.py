"""Crossings, visits and their tables."""

import csv
import io
from datetime import datetime

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from testbed.walkers import as_tracks, between, walking

from footfall import FootfallError
from footfall.analysis.counts import count_people
from footfall.analysis.trajectories import Trajectories
from footfall.io.counts import counts_csv
from footfall.io.scene_file import Line, Zone
from footfall.simulation.crowd import walk

AREA = shapely.box(0, 0, 10, 10)
GATE = Line(name="gate", points=[(5, 2), (5, 8)])
TILL = Zone(name="till", polygon=[(4, 4), (6, 4), (6, 6), (4, 6)])
WEST, EAST, MIDDLE = (3, 5), (7, 5), (5, 5)


def counted(tracks, line=GATE, zone=TILL, period=None, **options):
    period = period or (tracks.time.min(), tracks.time.max())
    return count_people(Trajectories.in_groups(tracks), [line], [zone], AREA, period, **options)


def crossings(*paths, line=GATE, fps=10):
    return counted(walking(*paths, fps=fps), line).totals.select("in", "out").row(0)


def zone_totals(*paths, fps=10):
    return counted(walking(*paths, fps=fps)).totals.row(1, named=True)


def jitter(place, frames, seed=0):
    return (place + np.random.default_rng(seed).uniform(-0.2, 0.2, (frames, 2))).tolist()


def test_in_is_from_the_left_of_the_line_to_its_right():
    assert crossings(between(WEST, EAST, 30)) == (1, 0)
    assert crossings(between(EAST, WEST, 30)) == (0, 1)
    backwards = Line(name="gate", points=GATE.points[::-1])
    assert crossings(between(WEST, EAST, 30), line=backwards) == (0, 1)


def test_a_crossing_is_timed_between_its_frames():
    events = counted(walking(between(WEST, EAST, 30))).events
    assert events.filter(name="gate").row(0) == ("gate", "in", 1, pytest.approx(1.45), None)


@pytest.mark.parametrize("fps", [1, 2, 7, 30])
def test_there_and_back_counts_twice_at_any_rate(fps):
    assert crossings(between(WEST, EAST, 4 * fps) + between(EAST, WEST, 4 * fps), fps=fps) == (1, 1)


def test_walking_past_the_end_of_a_line_is_no_crossing():
    round_the_end = between(EAST, (7, 9), 30) + between((7, 9), (3, 9), 30)
    assert crossings(round_the_end) == (0, 0)
    assert crossings(between(WEST, EAST, 30) + round_the_end + between((3, 9), WEST, 30)) == (1, 0)


def test_a_bent_line_counts_once_through_its_corner():
    bent = Line(name="bent", points=[(4, 2), (5, 5), (4, 8)])
    assert crossings(between(WEST, EAST, 30), between(WEST, EAST, 41), line=bent) == (2, 0)


@pytest.mark.parametrize("seed", range(5))
def test_standing_on_a_line_is_not_counted_again(seed):
    standing, arriving = jitter(MIDDLE, 600, seed), between(WEST, MIDDLE, 15)
    assert crossings(arriving + standing + between(MIDDLE, EAST, 15)) == (1, 0)
    assert crossings(arriving + standing + arriving[::-1]) == (0, 0)
    assert crossings(standing) == (0, 0)


@pytest.mark.parametrize("fps", [1, 10])
def test_a_one_frame_flicker_is_not_counted(fps):
    assert crossings([WEST] * 9 + [EAST] + [WEST] * 9, fps=fps) == (0, 0)
    assert zone_totals([WEST] * 9 + [MIDDLE] + [WEST] * 9, fps=fps)["visits"] == 0
    assert zone_totals([WEST] * 9, [None, MIDDLE], fps=fps)["visits"] == 0
    for flicker in (WEST, None):
        stay = zone_totals([MIDDLE] * 10 + [flicker] + [MIDDLE] * 9, fps=fps)
        assert (stay["visits"], stay["mean_dwell"]) == (1, pytest.approx(20 / fps))


def test_a_flicker_at_either_end_of_a_track_is_not_counted():
    assert crossings([EAST] + [WEST] * 9 + [EAST]) == (0, 0)


def test_someone_hidden_while_crossing_is_counted():
    assert crossings([WEST] * 5 + [None] * 30 + [EAST] * 5) == (1, 0)


def test_a_line_on_the_edge_of_the_area_counts_those_who_come_and_go_there():
    door = Line(name="door", points=[(0, 4), (0, 6)])
    entering, elsewhere = between((0.08, 5), WEST, 25), between((0.08, 8), WEST, 25)
    assert crossings(entering, line=door) == (1, 0)
    assert crossings(entering + entering[::-1], line=door) == (1, 1)
    assert crossings(entering[::-1] + [None] * 40 + elsewhere, line=door) == (0, 1)
    assert crossings(entering[8:], line=door) == (0, 0)
    in_the_doorway = [place if place[0] > 0 else None for place in jitter((0, 5), 300)]
    assert crossings(in_the_doorway, line=door) == (0, 0)


def test_a_track_that_ends_while_walking_along_the_edge_has_not_left():
    near_the_edge = Line(name="door", points=[(0.2, 0), (0.2, 10)])
    assert crossings(between((1, 2), (1, 7), 5), line=near_the_edge, fps=1) == (0, 0)


def test_leaving_by_one_side_and_returning_by_another_crosses_nothing_between():
    path = between(WEST, (0.05, 5), 25) + [None] * 50 + between((9.95, 5), EAST, 25)
    assert crossings(path) == (0, 0)


def test_standing_on_the_edge_of_a_zone_is_one_visit():
    edge = (4, 5)
    stay = zone_totals(between(MIDDLE, edge, 10) + jitter(edge, 600) + between(edge, MIDDLE, 10))
    assert (stay["visits"], stay["mean_dwell"]) == (1, pytest.approx(62))


def test_intervals():
    first = [WEST] * 50 + [MIDDLE] * 100 + [WEST] * 100 + [MIDDLE] * 20
    second = [None] * 80 + [MIDDLE] * 20
    third = [None] * 150 + [MIDDLE] * 10
    table = counted(walking(first, second, third), interval=10).intervals.filter(kind="zone")
    assert table.drop("name", "kind", "in", "out").to_dict(as_series=False) == {
        "start": [0, 10, 20],
        "end": [10, 20, pytest.approx(27)],
        "visits": [2, 1, 1],
        "peak_occupancy": [2, 1, 1],
        "mean_occupancy": pytest.approx([0.7, 0.6, 2 / 7]),
        "mean_dwell": pytest.approx([6, 1, 2]),
        "longest_dwell": pytest.approx([10, 1, 2]),
        "covered": pytest.approx([10, 10, 7]),
    }


def test_intervals_follow_the_wall_clock():
    start = datetime.fromisoformat("2027-01-04T09:14:30+05:45")
    counts = counted(walking([WEST] * 600), interval=900, start=start)
    rows = list(csv.DictReader(io.StringIO(counts_csv(counts.intervals, start))))
    assert [row["clock"][11:] for row in rows[:2]] == ["09:14:30.000+05:45", "09:15:00.000+05:45"]


@pytest.mark.parametrize("interval", [0, -1, np.nan, np.inf, 1e-6])
def test_an_interval_that_cannot_be_used(interval):
    with pytest.raises(FootfallError, match="interval"):
        counted(walking([WEST] * 20), interval=interval)


def test_nobody_counts_as_zeros():
    counts = counted(walking(), period=(0, 30))
    assert counts.totals.select("in", "visits", "peak_occupancy").rows() == [
        (0, None, None),
        (None, 0, 0),
    ]
    assert counts.events.is_empty()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1"])
def test_a_name_that_looks_like_a_formula_stays_text(name):
    counts = counted(walking(between(WEST, EAST, 30)), Line(name=name, points=GATE.points))
    for table in (counts.intervals, counts.events.filter(event="in")):
        assert next(csv.DictReader(io.StringIO(counts_csv(table, None))))["name"] == f"'{name}"


@given(st.lists(st.tuples(st.floats(1, 9), st.floats(3, 7)), max_size=40), st.booleans())
def test_ins_and_outs_add_up_to_where_a_person_ends(wandering, ends_east):
    ins, outs = crossings([WEST] * 9 + wandering + [EAST if ends_east else WEST] * 9)
    assert ins - outs == ends_east


def test_jitter_leaves_a_crowds_counts_alone_and_multiplies_plain_crossings():
    rng = np.random.default_rng(0)
    crowd = walk((10, 10), 6, 1200, 10, rng)
    line = Line(name="across", points=[(5, -9), (5, 19)])
    clean, noisy = (
        as_tracks(crowd.frame, crowd.id, crowd.xy + rng.normal(0, noise, crowd.xy.shape), 10)
        for noise in (0, 0.08)
    )
    expected, found = (counted(tracks, line).totals for tracks in (clean, noisy))
    for column in ("in", "out", "visits"):
        assert found[column].sum() == pytest.approx(expected[column].sum(), abs=2)
    rows = Trajectories.of(noisy).rows
    plain = (np.diff(rows.xy[:, 0] > 5) & (np.diff(rows.id) == 0)).sum()
    assert plain > 1.5 * (expected["in"].sum() + expected["out"].sum()) > 30
