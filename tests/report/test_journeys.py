"""Journeys, waiting, passers-by and maps, and counts while cameras were not sound."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from testbed.oracles.pedestrians import pedpy_measures
from testbed.walkers import between, walking

import footfall
from footfall import FootfallError
from footfall.analysis.journeys import Stops, Trips
from footfall.convert import to_pedpy
from footfall.core.health import Fault, Health, Verdict
from footfall.core.recording import Recording
from footfall.io.tracks import write_tracks
from footfall.viz.summary import count_lines

SHOP = """
area = [[0, 0], [20, 0], [20, 10], [0, 10]]
camera = [{ name = "hall", source = "gone.mp4", calibration = "gone.json" }]
line = [
    { name = "door", points = [[2, 0], [2, 10]] },
    { name = "exit", points = [[18, 0], [18, 10]] },
]
zone = [{ name = "till", polygon = [[8, 4], [12, 4], [12, 6], [8, 6]] }]
"""
PLAN = 'plan = { image = "plan.png", extent = [-20, 0, 0, 40], heading = 90, scale = 2 }'


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.toml").write_text(SHOP)
    return tmp_path / "shop.toml"


def across(y, speed=1.0, stop=0):
    """A walk from x = 0.55 to 19.55 at ten frames a second, which stands `stop` seconds at 10."""
    path = [(x, y) for x in np.arange(0.55, 19.56, speed / 10)]
    return path[: len(path) // 2] + [path[len(path) // 2]] * (10 * stop) + path[len(path) // 2 :]


SHOPPERS = walking(across(5, stop=20), across(5, stop=10), across(7, 2), across(9.5))


def by_pair(table):
    return {(row["from"], row["to"]): row for row in table.iter_rows(named=True)}


def test_who_went_from_where_to_where(shop):
    found = by_pair(footfall.count(SHOPPERS, scene=shop).journeys)
    people = {pair: (row["people"], row["direct"]) for pair, row in found.items()}
    assert people == {("door", "exit"): (4, 2), ("door", "till"): (2, 2), ("till", "exit"): (2, 2)}
    through = found["door", "exit"]  # In 8, 16, 26 and 36 s.
    spread = [through[name] for name in ("mean", "p10", "median", "p90", "longest")]
    assert spread == pytest.approx([21.5, 10.4, 21, 33, 36])
    assert found["till", "exit"]["median"] == pytest.approx(6, abs=0.1)


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 3)), max_size=25))
def test_trips_are_those_of_a_walk_back_from_each_stop(visits):
    visits, wanted = sorted(visits, key=lambda visit: visit[0]), set()
    for end, (who, place) in enumerate(visits):
        met = set()
        for start in reversed(range(end)):
            if visits[start][0] == who and not met & {place, origin := visits[start][1]}:
                wanted.add((who, origin, place, start, end, start == end - 1))
                met.add(origin)
    times = np.arange(len(visits), dtype=float)
    stops = Stops(*np.array(visits, int).reshape(-1, 2).T, times, times)
    assert sorted(zip(*Trips.of(stops), strict=True)) == sorted(wanted)


def test_waits_queues_and_passers_by(shop):
    counts = footfall.count(SHOPPERS, scene=shop, interval=10)
    till = counts.overall.row(2, named=True)
    assert (till["waits"], till["peak_queue"], till["passers_by"], till["entered"]) == (2, 2, 3, 2)
    assert (till["mean_wait"], till["longest_wait"]) == pytest.approx((15, 20), abs=0.2)
    assert till["share_entered"] == pytest.approx(2 / 3)
    queue = counts.measures.filter(name="till")["mean_queue"]
    assert queue.to_list() == pytest.approx([0.1, 1.95, 0.95, 0], abs=0.03)
    stays, waits = counts.durations.select("count", "median").rows()
    assert (*stays, *waits) == pytest.approx((2, 19, 2, 15), abs=0.2)


def test_someone_first_seen_inside_has_not_passed_by(shop):
    leaving = walking(between((10, 5), (10, 9), 40), between((10, 9), (10, 5), 40))
    assert footfall.count(leaving, scene=shop).overall["passers_by", "entered"].row(2) == (1, 1)


def test_choosing_people_by_where_they_went(shop):
    def through_the_door(**options):
        return footfall.count(SHOPPERS, scene=shop, **options).events.filter(name="door")["id"]

    assert sorted(through_the_door(via="till")) == [1, 2]
    assert sorted(through_the_door(via=["door", "exit"], not_via=["till"])) == [3, 4]
    assert sorted(through_the_door(via=["exit"], until=20)) == [3, 4]
    nobody = footfall.count(SHOPPERS, scene=shop, via="till", not_via="till")
    assert nobody.journeys.is_empty() and nobody.maps().is_empty()
    assert nobody.totals["in"].to_list() == [0, 0, None]
    with pytest.raises(FootfallError, match="no line or zone 'tills'; the scene has door, exit"):
        footfall.count(SHOPPERS, scene=shop, via="tills")


def test_maps(shop):
    cells = footfall.count(walking(across(7, 2), across(7)[::-1]), scene=shop).maps(cell=2)
    middle = cells.filter(x=9, y=7).row(0, named=True)
    # One is there for 1 s at 2 m/s, and the other for 2 s at 1 m/s the other way.
    wanted = {"x": 9, "y": 7, "seconds": 3, "density": 3 / 19.1 / 4, "speed": 4 / 3}
    assert middle == pytest.approx(wanted | {"vx": 0, "vy": 0})


def test_a_plan_gives_the_true_metres(shop):
    plain = footfall.count(SHOPPERS, scene=shop).overall.row(2, named=True)
    shop.write_text(SHOP + PLAN)
    doubled = footfall.count(SHOPPERS, scene=shop).overall.row(2, named=True)
    assert doubled["mean_speed"] == pytest.approx(2 * plain["mean_speed"])
    assert doubled["density"] == pytest.approx(plain["density"] / 4)
    (path,) = footfall.export(SHOPPERS, shop.parent / "plan.csv", scene=shop, on_plan=True)
    assert pl.read_csv(path)["x", "y"].row(0) == pytest.approx((-10, 1.1))


def test_flow_speed_and_density_are_those_of_pedpy(shop):
    rng, paths = np.random.default_rng(0), []
    for late in rng.integers(0, 300, 20):
        x = 0.5 + np.cumsum(rng.uniform(0.2, 1.8, 400) / 10)
        y = rng.uniform(3, 7) + rng.normal(0, 0.02, 400).cumsum()
        paths.append([None] * late + np.column_stack([x, y])[x < 19.5].tolist())
    counts = footfall.count(tracks := walking(*paths), scene=shop, interval=15)
    marks = counts.lines[0][0].points, counts.zones[0][0].polygon
    theirs = pedpy_measures(to_pedpy(tracks), *marks, counts.edges)
    for column, name in (("flow", "door"), ("density", "till"), ("mean_speed", "till")):
        assert theirs[column].max() > 0.05
        np.testing.assert_allclose(counts.measures.filter(name=name)[column], theirs[column], 1e-3)


def test_the_command_prints_and_writes_them(shop, command):
    write_tracks(tracks := shop.parent / "tracks.csv", SHOPPERS)
    names = ("journeys", "trips", "measures", "durations", "maps")
    options = [word for name in names for word in (f"--{name}", f"{shop.parent / name}.csv")]
    printed = command("count", tracks, "--scene", shop, "--via", "till", *options)
    assert "From door to exit went 2, in 31.0 s (most in 27.0 s to 35.0 s)" in printed
    assert "longest queue 2; 2 of 2 passers-by entered" in printed
    rows = [len(pl.read_csv(f"{shop.parent / name}.csv")) for name in names]
    assert rows == [3, 6, 12, 2, 39]
    with pytest.raises(FootfallError, match="cannot hold both the journeys and the trips"):
        footfall.count(
            tracks, scene=shop, journeys=tracks.with_stem("a"), trips=tracks.with_stem("a")
        )


def test_time_in_which_no_sound_camera_saw_a_place_has_no_data(shop, caplog):
    views = {"west": shapely.box(0, 0, 13, 10), "east": shapely.box(7, 0, 20, 10)}
    faults = Fault("west", 10, 25, "black"), Fault("east", 0, 30, "nudged")
    health = Health(views, faults, Verdict("doubtful", ("camera 'west' was black",)))
    recording = Recording(np.array([[0, 390]]), np.array([[0, 39.0]]), health=health)
    counts = footfall.count(replace(SHOPPERS, recording=recording), scene=shop, interval=10)
    covered = counts.intervals["covered"].to_numpy().reshape(3, 4)
    np.testing.assert_allclose(covered, [[10, 0, 5, 9.1], [10, 10, 10, 9.1], [10, 10, 10, 9.1]])
    assert counts.intervals.filter(name="door")["in"].to_list() == [4, None, 0, 0]
    assert next(count_lines(counts)) == "door: 4 in, 0 out; no sound camera saw it for 15.0 s"
    assert "Trust: doubtful (camera 'west' was black)" in caplog.text


def test_a_zone_that_no_sound_camera_saw_has_no_figures(shop):
    health = Health({"hall": shapely.box(0, 0, 20, 10)}, (Fault("hall", 0, 99, "frozen"),))
    recording = Recording(np.array([[0, 390]]), np.array([[0, 39.0]]), health=health)
    counts = footfall.count(replace(SHOPPERS, recording=recording), scene=shop)
    assert [line for line in count_lines(counts) if "till" in line and "From" not in line] == [
        "till: no data"
    ]
    assert counts.among(not_via="till").durations.is_empty()
