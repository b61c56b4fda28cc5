"""Swapping, joining, splitting and deleting tracks, and the moments that call for it."""

import json

import numpy as np
import pytest
from testbed.walkers import between, walking

import footfall
from footfall import FootfallError
from footfall.analysis.doubts import Looks, least_sure
from footfall.convert import read_tracks
from footfall.core.timeline import Timeline
from footfall.io.tracks import write_tracks

LOW, HIGH = between((1, 1), (4.9, 1), 40), between((1, 3), (4.9, 3), 40)


@pytest.fixture
def corrected(tmp_path):
    def apply(tracks, *corrections, **options):
        (tmp_path / "corrections.json").write_text(json.dumps({"corrections": corrections}))
        return footfall.correct(tracks, tmp_path / "corrections.json", **options)

    return apply


def assert_same(found, wanted):
    np.testing.assert_array_equal((found.frame, found.id), (wanted.frame, wanted.id))
    np.testing.assert_allclose(found.xy, wanted.xy, atol=1e-3)


def test_a_swap_exchanges_two_tracks_from_a_frame_on(corrected):
    mixed = walking(LOW[:15] + HIGH[15:], HIGH[:15] + LOW[15:])
    swap = {"action": "swap", "id": 1, "other": 2, "frame": 15}
    assert_same(corrected(mixed, swap), walking(LOW, HIGH))
    assert_same(corrected(mixed, swap, swap), mixed)


def test_a_join_fills_the_gap_and_keeps_one_row_a_frame(corrected):
    join, broken = {"action": "join", "id": 1, "other": 2}, walking(LOW[:9], [None] * 20 + LOW[20:])
    assert_same(joined := corrected(broken, join), walking(LOW))
    assert np.flatnonzero(~joined.observed).tolist() == list(range(9, 20))
    assert len(corrected(broken, join, fill=False)) == 29
    assert_same(
        corrected(walking(LOW[:30], [None] * 20 + HIGH[20:]), join), walking(LOW[:30] + HIGH[30:])
    )


def test_a_split_drops_the_rows_that_only_bridged_the_wrong_link(corrected):
    wrong = walking(LOW[:15] + between(LOW[15], HIGH[24], 10) + HIGH[25:])
    wrong.observed[15:25] = False
    found = corrected(wrong, {"action": "split", "id": 1, "other": 2, "frame": 20})
    assert_same(found, walking(LOW[:15], [None] * 25 + HIGH[25:]))


def test_a_split_does_not_take_the_identity_of_someone_outside_the_report(corrected):
    split = {"action": "split", "id": 1, "other": 2, "frame": 20}
    found = corrected(walking(LOW, HIGH), split, {"action": "delete", "id": 2})
    assert_same(found, walking(LOW[:20], HIGH))


def test_the_command_writes_new_tracks_and_leaves_the_original(tmp_path, command):
    write_tracks(tracks := tmp_path / "tracks.csv", walking(LOW, HIGH[:30]))
    original, file = tracks.read_bytes(), tmp_path / "corrections.json"
    file.write_text('\ufeff{"corrections": [{"action": "delete", "id": 1, "at": [1, 1]}]}')
    assert "(tracks: 1)" in command("correct", tmp_path, file, "-o", tmp_path / "new.csv")
    assert_same(new := read_tracks(tmp_path / "new.csv"), walking([], HIGH[:30]))
    assert new.recording.frame.tolist() == [[0, 39]]
    with pytest.raises(FootfallError, match="input"):
        footfall.correct(tmp_path, file, tracks)
    assert tracks.read_bytes() == original
    footfall.correct(tmp_path, file, tmp_path / "no-extension")
    assert (tmp_path / "no-extension").read_bytes() == (tmp_path / "new.csv").read_bytes()


@pytest.mark.parametrize(
    ("correction", "message"),
    [
        ({"action": "delete", "id": 7}, "correction 1, a delete: there is no person 7"),
        ({"action": "delete", "id": 1, "at": [1, 3]}, "person 1 is never at 1, 3"),
        ({"action": "join", "id": 1, "other": 7}, "there is no person 7"),
        ({"action": "join", "id": 1, "other": 1}, "differs from its id"),
        ({"action": "swap", "id": 1, "other": 2}, "a swap needs a frame"),
        ({"action": "swap", "id": 1, "other": 2, "frame": 400}, "neither"),
        ({"action": "split", "id": 1, "other": 3, "frame": 0}, "has the frames 0 to 39"),
        ({"action": "merge", "id": 1}, "correction 1: action: Input should be 'swap'"),
    ],
)
def test_corrections_that_do_not_fit_are_refused(corrected, tmp_path, correction, message):
    with pytest.raises(FootfallError, match=message):
        corrected(walking(LOW, HIGH), correction, output=tmp_path / "new.csv")
    assert not (tmp_path / "new.csv").exists()


def doubts(tracks, colour):
    """The moments of tracks at 10 fps, whose rows have clothes of one number each."""
    order, frames = np.lexsort((tracks.time, tracks.id)), np.arange(tracks.frame.max() + 1)
    seen = colour + np.random.default_rng(0).normal(0, 0.05, (9, len(tracks)))
    colours, weights = seen.T.reshape(-1, 1, 3, 3), np.ones((len(tracks), 1, 3))
    looks = Looks(tracks.id[order], tracks.time[order], colours[order], weights)
    return least_sure(tracks, looks, Timeline(frames / 10, frames.astype(float)))


def test_the_least_sure_moment_is_where_two_people_change_clothes():
    lanes = [between((0, y), (30, y), 300) for y in (0, 0.6, 8, 8.6, 16)]
    tracks = walking(*lanes)
    true = np.where((tracks.frame >= 200) & np.isin(tracks.id, (3, 4)), 7 - tracks.id, tracks.id)
    first = doubts(tracks, true)[0]
    assert sorted(first.people) == [3, 4] and first.start < 20 <= first.end and first.chance > 0.5
    assert all(moment.chance < 0.2 for moment in doubts(tracks, tracks.id))


def test_a_broken_track_is_a_moment():
    path = between((0, 0), (20, 0), 200)
    tracks = walking(path[:90], [None] * 110 + path[110:], between((0, 9), (20, 9), 200))
    first = doubts(tracks, tracks.id == 3)[0]
    assert sorted(first.people) == [1, 2] and first.start < 9 and first.end >= 11


def test_someone_alone_is_in_doubt_only_across_a_gap():
    there, back = between((0, 0), (12, 0), 100), between((12, 0.1), (0, 0.1), 100)
    turning, lost = walking(there + back), walking(there + [None] * 30 + back)
    assert not doubts(turning, turning.id)
    moment = doubts(lost, lost.id)[0]
    assert moment.start < 10 and moment.end >= 13
