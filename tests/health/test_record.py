"""The record of a run's cameras, and the times at which a line or zone was out of sight."""

import math

import numpy as np
import pytest
import shapely

from footfall.core.health import Fault, Health, Verdict
from footfall.core.recording import Recording
from footfall.errors import FileError
from footfall.io.recording import meta_file, read_recording, write_recording

VIEWS = {"west": shapely.box(0, 0, 6, 5), "east": shapely.box(4, 0, 10, 5)}
FAULTS = (
    Fault("east", 0, 90, "nudged", "by 1 degree"),
    Fault("west", 10, 30, "black"),
    Fault("east", 20, 40, "frozen"),
    Fault("east", 40, 50, "absent"),
)
HEALTH = Health(VIEWS, FAULTS, Verdict("doubtful", ("a reason",)))


@pytest.mark.parametrize(
    ("shape", "unseen"),
    [
        (shapely.LineString([(1, -50), (1, 50)]), [[10, 30]]),
        (shapely.LineString([(5, 0), (5, 5)]), [[20, 30]]),
        (shapely.box(7, 1, 9, 4), [[20, 50]]),
        (shapely.box(1, 1, 9, 4), [[10, 50]]),
        (shapely.box(1, 1, 6.2, 4), [[10, 30]]),
    ],
)
def test_a_shape_is_unseen_while_the_cameras_that_see_it_are_left_out(shape, unseen):
    assert HEALTH.unseen(shape).tolist() == unseen
    assert Health(VIEWS, FAULTS[:1]).unseen(shape).shape == (0, 2)


def test_a_fault_that_still_lasts():
    health = Health(VIEWS, (Fault("west", 10, math.inf, "absent"),))
    assert health.unseen(shapely.box(1, 1, 2, 2), 8, 12).tolist() == [[10, 12]]
    assert health.at(11) == {"west": health.faults[0], "east": None}
    assert HEALTH.at(25)["east"].state == "frozen"


def test_it_is_kept_beside_the_tracks(tmp_path):
    tracks, ends = tmp_path / "tracks.csv", np.array([[0, 90]])
    write_recording(tracks, Recording(ends, 1.0 * ends, health=HEALTH))
    kept = read_recording(tracks).health
    assert (kept.faults, kept.verdict, kept.views) == (FAULTS, HEALTH.verdict, VIEWS)
    meta_file(tracks).write_text(meta_file(tracks).read_text().replace("POLYGON", "PLYGON"))
    with pytest.raises(FileError, match="is damaged"):
        read_recording(tracks)
