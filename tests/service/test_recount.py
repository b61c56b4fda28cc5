"""The page's quick counts are those of `count`, and its shapes keep what the file says of them."""

import numpy as np
import pytest
import shapely
from results import FLOOR, crowd

from footfall.analysis.events import find_crossings, find_journeys, find_visits
from footfall.analysis.recount import Recounter
from footfall.analysis.trajectories import Trajectories
from footfall.io.scene_file import read_scene_file
from footfall.io.scene_text import SceneText
from footfall.service.edit.shapes import shapes_of, write_shapes


def test_any_line_or_zone_counts_as_it_does_on_all_the_rows():
    tracks, rng, area = crowd(60), np.random.default_rng(0), shapely.box(2, 2, *FLOOR - 2)
    tracks = tracks[shapely.contains_xy(area, *tracks.xy.T) & (rng.random(len(tracks)) > 0.02)]
    (group,), recounter, total = Trajectories.in_groups(tracks), Recounter(tracks), 0
    journeys = find_journeys(group, area)
    for corners in [[(2, 2), (2, 18), (9, 9)], *rng.uniform(0, FLOOR, (20, 3, 2)).tolist()]:
        inward, visits = find_crossings(journeys, corners).inward, find_visits(journeys, corners)
        assert recounter.line(corners, area) == (inward.sum(), (~inward).sum())
        count, mean = recounter.zone(corners, area)
        assert count == len(visits.id)
        assert not count or mean == pytest.approx((visits.end - visits.start).mean())
        total += len(inward)
    assert total > 300


@pytest.mark.parametrize("change", [{"name": "queue"}, {"points": [(0, 0), (2, 0), (2, 2)]}])
def test_undoing_a_saved_change_keeps_a_zones_other_keys(tmp_path, change):
    text = '[[camera]]\nname = "c"\nsource = "c.mp4"\n\n[[zone]]\nname = "till"  # Ours.\n'
    text += "polygon = [[0, 0], [1, 0], [1, 1]]\nmax_wait = 60\n"
    (path := tmp_path / "scene.toml").write_text(text)
    (before,) = shapes_of(read_scene_file(path))
    for shape in (type(before)(**dict(before) | change), before):
        write_shapes(own := SceneText.read(path), read_scene_file(path), [shape])
        own.write(path)
    assert path.read_text() == text
