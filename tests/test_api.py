"""The library as the manual shows it: in memory, extended, and under the names of 0.2.0."""

import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest
from testbed.boxed import square

import footfall
from footfall.linking import Pairs

DOCS = Path(__file__).parents[1] / "docs"
SHOWN_IN_0_2 = """
    FootfallError calibrate check count demo evaluate export follow init link load_scene render
    track train write_report errors.SolverError flownet.settings.Settings linking.Graph
    linking.MuSSP linking.Pairs linking.Tracklets solver.Search solver.solve solver.solve_grid
    solver.solve_quadratic convert.from_supervision convert.read_tracks convert.to_pandas
    convert.to_pedpy convert.to_polars convert.to_supervision
""".split()  # noqa: SIM905


def run_page(name):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (DOCS / name).read_text(), re.DOTALL):
        exec(code, names)
    return names


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    gate = {"name": "gate", "points": [[5, 0], [5, 8]]}
    return square(tmp_path_factory.mktemp("square"), seconds=15, people=5, line=[gate])


def test_the_stages_work_in_memory_and_give_what_the_commands_do(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(scene.parent)
    before = set(scene.parent.iterdir())
    shown = run_page("api.md")
    assert set(scene.parent.iterdir()) == before
    assert shown["scores"].mota > 90

    written = footfall.track(scene, tmp_path)
    linked = footfall.link(shown["detections"], scene=shown["scene"])
    assert np.array_equal(linked.id, written.id)
    assert np.allclose(linked.xy, written.xy)
    assert shown["counts"].totals.equals(footfall.count(tmp_path, scene=scene).totals)


def test_the_page_on_extending_runs():
    assert len(run_page("extending.md")["tracks"]) == 120


def test_track_takes_pairwise_terms(scene, tmp_path):
    def nobody_west(graph):
        rows = np.flatnonzero(graph.detections.xy[:, 0] < 5)
        return Pairs(rows, rows, 100.0)

    plain = footfall.track(scene, tmp_path)
    east = footfall.track(scene, tmp_path, terms=[nobody_west], smoothness=1)
    assert (plain.xy[plain.observed, 0] < 4.5).sum() > 50
    assert len(east) > 50 and (east.xy[east.observed, 0] > 4.5).all()


@pytest.mark.parametrize("name", SHOWN_IN_0_2)
def test_a_name_that_the_last_manual_showed(name):
    assert pkgutil.resolve_name(f"footfall.{name}") is not None


def test_settings_are_changed_by_name_and_checked():
    config = footfall.TrackerConfig()
    changed = config.updated({"tracklets.rounds.2.gap": 1})
    assert changed.settings().items() - config.settings().items() == {("tracklets.rounds.2.gap", 1)}
    for wrong in ({"ground.gaps": 1}, {"motion.noise": -1}, {"motion.noise": "low"}):
        with pytest.raises(footfall.FootfallError, match=next(iter(wrong))):
            config.updated(wrong)
