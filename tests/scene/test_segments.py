"""A recorder's files, with gaps, overlaps and damage, give every picture its own time."""

import os
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from itertools import pairwise
from zoneinfo import ZoneInfo

import av
import cv2
import numpy as np
import pytest
from testbed.recorder import SIZE, numbers_in, picture, record, write_scene

import footfall
from footfall.core.timeline import wall_clock
from footfall.errors import FootfallError
from footfall.io.scene_file import read_scene_file
from footfall.scene import load_scene
from footfall.video.footage import open_footage

PARIS = ZoneInfo("Europe/Paris")
NAMINGS = [
    "{local:%Y-%m-%d_%H-%M-%S}",
    "ch01_{local:%Y%m%d%H%M%S}",
    "{local:%d-%m-%Y %H.%M.%S}",
    "{local:%m%d%Y_%H%M%S}",
    "{local:%Y-%m-%d/001/%H/%H.%M.%S}[R]",
    "{local:%Y%m%dT%H%M%S%z}",
    "{utc:%Y-%m-%d/%H/door/%M.%S}",
    "{unix:.0f}",
    "{unix:.3f}",
    "{shuffled}",
]
EVES = [
    datetime(2026, 3, 2, 23, tzinfo=UTC),  # Midnight in Paris.
    datetime(2026, 3, 29, 1, tzinfo=UTC),
    datetime(2026, 10, 25, 1, tzinfo=UTC),
]


def shown(footage):
    return numbers_in(footage.read(np.arange(len(footage.numbers)), SIZE))


def assert_in_step(footage, expected, fps):
    assert shown(footage) == footage.numbers.tolist() == list(expected)
    np.testing.assert_allclose(footage.timestamps * fps, expected, atol=0.03)


def at_nine(folder, *spans, fps=5, name="{:%Y-%m-%d_%H-%M-%S}.mp4", **options):
    """Record spans of seconds after nine o'clock, each in a file named by its start."""
    for first, stop in spans:
        path = folder / name.format(datetime(2026, 3, 2, 9) + timedelta(seconds=first))
        record(path, range(first * fps, stop * fps), fps=fps, **options)


@pytest.mark.parametrize("seed", range(3 * len(NAMINGS)))
def test_any_cut_of_a_recording_gives_every_picture_its_time(tmp_path, seed):
    rng, naming, fps = np.random.default_rng(seed), NAMINGS[seed // 3], 5
    zero = EVES[seed % 3] - timedelta(seconds=int(rng.integers(2, 9)))
    suffix, first, expected = rng.choice([".mp4", ".mkv", ".ts", ".avi"]), 0, set()
    # A name in whole seconds can tell only of a gap or an overlap that ends on one.
    unit = 1 if naming == "{unix:.3f}" else fps
    for shuffled in rng.permutation(rng.integers(5, 8)):
        stop, utc = first + int(rng.integers(25, 40)), zero + timedelta(seconds=first / fps)
        whole = utc.replace(microsecond=0) if unit > 1 else utc
        fields = {"local": utc.astimezone(PARIS), "utc": utc, "unix": whole.timestamp()}
        path = tmp_path / naming.format(**fields, shuffled=shuffled)
        tags = {"creation_time": whole.isoformat()} if naming == "{shuffled}" else {}
        record(
            path.with_name(path.name + (".mp4" if tags else suffix)),
            range(first, stop),
            fps=fps,
            tags=tags,
        )
        expected |= set(range(first, stop))
        shift = rng.choice([0, -unit, unit, unit * rng.integers(2, 40)])
        first = int(
            stop if not shift else (np.ceil if shift > 0 else np.floor)(stop / unit) * unit + shift
        )
    footage = open_footage(["."], tmp_path, PARIS)
    assert_in_step(footage, sorted(expected), fps)
    assert [start.timestamp() for start in footage.starts] == [zero.timestamp()]
    footage.retime(fps)
    assert_in_step(footage, sorted(expected), fps)


def test_both_passes_through_the_repeated_hour(tmp_path):
    for first in range(0, 10_800, 1000):
        began = wall_clock(datetime(2026, 10, 25, 1, 30, tzinfo=PARIS), first)
        record(
            tmp_path / f"{began:%Y%m%d_%H%M%S}.mkv",
            range(first // 100, first // 100 + 10),
            fps=Fraction(1, 100),
        )
    assert_in_step(open_footage(["."], tmp_path, PARIS), range(110), 0.01)
    with pytest.raises(FootfallError, match=r"clocks go back; .* timezone"):
        open_footage(["."], tmp_path)


@pytest.mark.parametrize("stamp", ["export", "same", "end"])
def test_metadata_that_is_not_the_start_moves_nothing(tmp_path, stamp):
    for name, first, stop in (("GOPR0007", 0, 50), ("GP010007", 50, 75), ("GP020007", 75, 140)):
        seconds = {"export": first // 25, "same": 0, "end": stop // 5}[stamp]
        tags = {"creation_time": f"2026-03-02T09:00:{seconds:02}Z"}
        record(tmp_path / f"{name}.MP4", range(first, stop), fps=5, tags=tags)
    assert_in_step(open_footage(["*.MP4"], tmp_path), range(140), 5)


def test_timestamps_that_run_on_across_files_show_a_missing_one(tmp_path):
    for part in (0, 1, 3):
        frames = range(40 * part, 40 * part + 40)
        record(tmp_path / f"out{part}.ts", frames, [frame + 50 for frame in frames])
    assert_in_step(open_footage(["."], tmp_path), [*range(80), *range(120, 160)], 25)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_file_that_was_cut_short_costs_its_own_seconds(tmp_path, suffix):
    options = {"movflags": "faststart"} if suffix == ".mp4" else {}
    cut = record(tmp_path / f"1{suffix}", range(100), **options)
    with av.open(cut) as container:
        os.truncate(cut, [packet.pos for packet in container.demux(video=0)][48])
    record(tmp_path / f"2{suffix}", range(100, 130))
    assert_in_step(open_footage(["."], tmp_path), [*range(48), *range(100, 130)], 25)


@pytest.mark.parametrize("broken", range(4))
@pytest.mark.parametrize("name", ["{:%Y%m%d%H%M%S}.mp4", "part{:%S}.mp4"])
def test_a_file_that_cannot_be_read_costs_its_own_seconds(tmp_path, caplog, name, broken):
    at_nine(tmp_path, (0, 2), (2, 4), (4, 6), (6, 8), name=name)
    os.truncate(sorted(tmp_path.iterdir())[broken], 300)
    assert_in_step(open_footage(["."], tmp_path), [n for n in range(40) if n // 10 != broken], 5)
    assert "not a readable video" in caplog.text


def test_a_lost_file_of_unknown_length_is_refused(tmp_path):
    at_nine(tmp_path, (0, 2), (2, 4), (4, 9), (9, 12), name="part{:%S}.mp4")
    os.truncate(tmp_path / "part02.mp4", 0)
    with pytest.raises(FootfallError, match=r"part02.mp4: .*nothing says when"):
        open_footage(["."], tmp_path)


def test_timestamps_that_step_back(tmp_path):
    parts = [
        record(tmp_path / f"{first}.ts", range(first, first + 40), range(tick, tick + 40))
        for first, tick in ((0, 2500), (40, 2510), (80, 100))
    ]
    (tmp_path / "all.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert_in_step(open_footage(["all.ts"], tmp_path), range(120), 25)


def remuxed(source, target, first=0, stamp=lambda n: n):
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, packet in enumerate([p for p in old.demux(video=0) if p.size][first:]):
            packet.pts = packet.dts = stamp(number)
            packet.time_base, packet.stream = Fraction(1, 25), stream
            new.mux(packet)


def test_a_timestamp_that_repeats(tmp_path):
    whole = record(tmp_path / "a.mkv", range(30), codec="mjpeg")
    remuxed(whole, tmp_path / "b.mkv", stamp=lambda n: n - (n == 12))
    assert_in_step(open_footage(["b.mkv"], tmp_path), range(30), 25)


@pytest.mark.parametrize("name", ["b.avi", "b.h264"])
def test_a_file_that_starts_between_keyframes(tmp_path, name):
    remuxed(record(tmp_path / "a.ts", range(40)), tmp_path / name, first=4)
    assert shown(open_footage([name], tmp_path)) == [None] * 4 + list(range(8, 40))


@pytest.mark.parametrize(("name", "codec"), [("a.mjpeg", "mjpeg"), ("a.264", "libx264")])
def test_raw_streams_need_a_rate(tmp_path, name, codec):
    record(tmp_path / "door" / name, range(12), codec=codec)
    with pytest.raises(FootfallError, match="--fps"):
        footfall.init(tmp_path / "door", tmp_path / "scene.toml")
    source = load_scene(write_scene(tmp_path, "door", top="fps = 4")).sources[0]
    assert numbers_in(source.read(np.array([0, 2.5]), SIZE)) == [0, 10]


@pytest.mark.parametrize(
    "name", ["{:%Y%m%d_%H%M%S}.png", "{:%Y-%m-%d/%H-%M-%S}.png", "{:%H.%M.%S}.png"]
)
def test_stills_that_are_named_by_time(tmp_path, name):
    for second in (0, 1, 2, 3, 9):
        path = (
            tmp_path
            / "c"
            / name.format(datetime(2026, 3, 2, 23, 59, 58) + timedelta(seconds=second))
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), picture(second))
    assert_in_step(open_footage(["c"], tmp_path), [0, 1, 2, 3, 9], 1)


def test_a_regular_folder_is_indexed_from_a_few_of_its_files(tmp_path, monkeypatch):
    at_nine(tmp_path / "c", *((n, n + 1) for n in range(50) if n not in (30, 40)))
    record(tmp_path / "c/2026-03-02_09-00-40.mp4", range(200, 202), fps=5)
    opened, real = set(), av.open
    monkeypatch.setattr(av, "open", lambda path, **keys: opened.add(path) or real(path, **keys))
    source = load_scene(write_scene(tmp_path, "c")).sources[0]
    found = numbers_in(source.read(np.array([99, 100, 152, 201, 203, 205]) / 5, SIZE))
    assert found == [99, 100, None, 201, None, 205]
    assert len(opened) <= 9


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".mkv"])
def test_many_files_of_any_length_are_indexed_by_their_headers(tmp_path, suffix):
    cuts = np.cumsum([0, *np.random.default_rng(0).integers(8, 16, 40)])
    for first, stop in pairwise(cuts.tolist()):
        record(tmp_path / f"{1772442000 + first // 5}{suffix}", range(first, stop), fps=5)
    assert_in_step(open_footage(["."], tmp_path), range(cuts[-1]), 5)


@pytest.mark.parametrize(
    ("first", "second", "begins", "start"),
    [
        ("", "", 3, "2026-03-02T09:00:00"),
        ("", "offset = 3", 3, "2026-03-02T09:00:00"),
        ("", "offset = 0", 0, "2026-03-02T09:00:00"),
        ("start = 2026-03-02T09:00:00", "start = 2026-03-02T09:00:03", 3, "2026-03-02T09:00:00"),
        ("start = 2026-06-01T12:00:00", "", 3, "2026-06-01T12:00:00"),
        ("start = 20260601120000", "start = '1.6.2026 12:00:01'", 1, "2026-06-01T12:00:00"),
    ],
)
def test_start_and_offset_place_the_first_file_once(tmp_path, first, second, begins, start):
    at_nine(tmp_path / "a", (0, 5))
    at_nine(tmp_path / "b", (3, 5), (9, 10))
    scene = load_scene(write_scene(tmp_path, f"a\n{first}", f"b\n{second}"))
    np.testing.assert_allclose(scene.sources[1].times[[0, 10]], [begins, begins + 6])
    assert (scene.start.isoformat(), scene.sources[1].offset) == (
        start,
        0 if "start" in second else begins,
    )


def test_names_in_local_time_and_metadata_in_utc(tmp_path):
    at_nine(tmp_path / "a", (0, 5))
    record(tmp_path / "b.mp4", range(20), fps=5, tags={"creation_time": "2026-03-02T08:00:02Z"})
    for top in ("", 'timezone = "Europe/Paris"'):
        scene = load_scene(write_scene(tmp_path, "a", "b.mp4", top=top))
        assert scene.sources[1].times[0] == 2
    assert scene.start == datetime(2026, 3, 2, 9, tzinfo=PARIS)
    assert scene.start.tzinfo == PARIS


def test_metadata_of_videos_that_were_cut_to_match_is_not_taken_on_trust(tmp_path):
    for name, second in (("a", 10), ("b", 12)):
        record(
            tmp_path / f"{name}.mp4",
            range(99),
            tags={"creation_time": f"2026-03-02T08:00:{second}Z"},
        )
    with pytest.raises(FootfallError, match=r"equally long.* offset = 0 and 2"):
        load_scene(write_scene(tmp_path, "a.mp4", "b.mp4"))
    assert load_scene(write_scene(tmp_path, "a.mp4", "b.mp4\noffset = 0")).sources[1].times[0] == 0


def test_a_file_servers_previews_are_no_footage(tmp_path):
    at_nine(tmp_path, (0, 2))
    record(tmp_path / "@eaDir/2026-03-02_09-00-00.mp4/preview.mp4", range(9))
    assert_in_step(open_footage(["."], tmp_path), range(10), 5)


def test_an_ambiguous_date_is_settled_or_its_key_is_named(tmp_path):
    at_nine(tmp_path / "a", (0, 2), name="{:%d-%m-%Y_%H%M%S}.mp4")
    at_nine(tmp_path / "b", (0, 2))
    with pytest.raises(FootfallError, match=r"02 March 2026 or of 03 February 2026; .*date_order"):
        load_scene(write_scene(tmp_path, "a"))
    assert load_scene(write_scene(tmp_path, "a", top='date_order = "mdy"')).start.month == 2
    assert load_scene(write_scene(tmp_path, "a", "b")).start.month == 3


@pytest.mark.parametrize(
    ("top", "keys", "message"),
    [
        ("", "start = '3/2/2026 09:00'", "day first or month first"),
        ("", "start = 42", "is no date and time"),
        ('timezone = "paris"', "", "such as 'Europe/Paris'"),
        ('timezone = "../x"', "", "not the name of a time zone"),
        ('timezone = "Europe/Paris"', "start = 2026-10-25T02:30:00", "offset from UTC"),
    ],
)
def test_times_in_the_scene_that_are_refused(tmp_path, top, keys, message):
    with pytest.raises(FootfallError, match=message):
        read_scene_file(write_scene(tmp_path, f"a\n{keys}", top=top))


def test_footage_of_different_days_is_never_mixed(tmp_path):
    at_nine(tmp_path / "a", (0, 2))
    at_nine(tmp_path / "b", (1, 3))
    at_nine(tmp_path / "late", (3600, 3602), fps=1)
    scene = write_scene(tmp_path, "a", "a")
    assert load_scene(scene, sources={"c2": tmp_path / "b"}).sources[1].times[0] == 1
    with pytest.raises(FootfallError, match="shares no time"):
        load_scene(scene, sources={"c2": tmp_path / "late"})
    with pytest.raises(FootfallError, match="--source for every camera"):
        load_scene(scene, sources={"c2": record(tmp_path / "undated.mp4", range(9))})


@pytest.mark.parametrize(
    ("claims", "counts", "seconds"),
    [
        ((30, 30), (40, 20), (5, 2.5)),
        ((8, 4), (40, 20), (5, 5)),
        ((4, 8), (20, 40), (5, 5)),
        ((30, 25), (40, 40), (5, 5)),
        ((30, 25), (40, 20), None),
    ],
)
def test_the_scenes_fps_against_the_cameras_claims(tmp_path, claims, counts, seconds):
    for name, fps, count in zip("ab", claims, counts, strict=True):
        record(tmp_path / f"{name}.mp4", range(count), fps=fps)
    path = write_scene(tmp_path, "a.mp4", "b.mp4", top="fps = 8")
    if seconds is None:
        with pytest.raises(FootfallError, match="give each camera its own fps"):
            load_scene(path)
        return
    scene = load_scene(path)
    assert [s.times[1] * len(s.times) for s in scene.sources] == pytest.approx(seconds)
    np.testing.assert_allclose(scene.timeline.time * 8, scene.timeline.frame)
    assert len(scene.timeline) == 40


def test_dropped_frames_do_not_put_a_stated_rate_out_of_step(tmp_path):
    kept = [n for n in range(100) if n % 5 != 2]
    footage = open_footage([record(tmp_path / "a.mkv", kept, kept, fps=30).name], tmp_path)
    footage.retime(30)
    assert_in_step(footage, kept, 30)


def test_the_timeline_has_frames_just_where_some_camera_has_footage(tmp_path):
    at_nine(tmp_path / "a", (0, 2), (5, 7), (3600, 3602))
    at_nine(tmp_path / "b", (0, 8))
    scene = load_scene(write_scene(tmp_path, "a", "b"))
    line = scene.timeline
    assert line.frame.tolist() == [*range(40), *range(18_000, 18_010)]
    np.testing.assert_allclose(scene.covered(line), [[0, 7.8], [3600, 3601.8]])
    lost = (line.frame >= 10) & (line.frame < 20)
    np.testing.assert_allclose(scene.covered(line[:30], lost[:30]), [[0, 1.8], [4, 5.8]])


@pytest.mark.parametrize(
    ("names", "cameras"),
    [
        (["{:%Y%m%d_%H%M%S}"], ["site"]),
        (["ch01_{:%Y%m%d%H%M%S}", "ch02_{:%Y%m%d%H%M%S}"], ["ch01", "ch02"]),
        (["{:%Y%m%d_%H%M%S}_door", "{:%Y%m%d_%H%M%S}_hall"], ["door", "hall"]),
        (["{:%Y-%m-%d/%H/door/%M.%S}", "{:%Y-%m-%d/%H/hall/%M.%S}"], ["door", "hall"]),
        (["door/{:%Y-%m-%d/001/%H.%M.%S}", "hall/{:%Y/%m/%d/%H.%M.%S}"], ["door", "hall"]),
        (["{:%Y-%m-%d/%H.%M.%S}"], ["site"]),
        (["{:%Y-%m-%d/001/dav/%H/%H.%M.%S}", "{:%Y-%m-%d/002/dav/%H/%H.%M.%S}"], ["001", "002"]),
        (
            ["{:%Y/%m/%d/NVR_00_%Y%m%d%H%M%S}", "{:%Y/%m/%d/NVR_01_%Y%m%d%H%M%S}"],
            ["NVR_00", "NVR_01"],
        ),
        (["{:%d.%m.%Y/%H-%M-%S}_cam1", "{:%d.%m.%Y/%H-%M-%S}_cam2"], ["cam1", "cam2"]),
        (["Cam1.{:%Y%m%d_%H%M%S}Z", "Cam2.{:%Y%m%d_%H%M%S}Z"], ["Cam1", "Cam2"]),
    ],
)
def test_init_finds_the_cameras_in_a_recorders_folder(tmp_path, names, cameras):
    for name in names:
        at_nine(tmp_path / "site", (0, 2), (4, 6), name=f"{name}.mp4")
    tables = read_scene_file(footfall.init(tmp_path / "site", tmp_path / "scene.toml")).camera
    assert [table.name for table in tables] == cameras
    for table in tables:
        assert open_footage(table.source, tmp_path).numbers.tolist() == [*range(10), *range(20, 30)]


@pytest.mark.parametrize("late", [0, 2])
def test_two_cameras_in_one_source_are_refused(tmp_path, late):
    for number, first in enumerate((0, late)):
        for second in (first, first + 4):
            record(tmp_path / f"ch{number}_2026030209000{second}.mp4", [number] * 20, fps=5)
    with pytest.raises(FootfallError, match=r"ch0_.* same time as .*ch1_.* two cameras"):
        open_footage(["."], tmp_path)


def test_init_tells_apart_cameras_whose_clips_take_turns(tmp_path):
    at_nine(tmp_path / "site", (0, 2), (20, 22), name="door_{:%Y%m%d_%H%M%S}.mp4")
    at_nine(tmp_path / "site", (10, 12), (30, 32), name="hall_{:%Y%m%d_%H%M%S}.mp4")
    tables = read_scene_file(footfall.init(tmp_path / "site", tmp_path / "s.toml")).camera
    assert [table.source for table in tables] == [["site/door_*.mp4"], ["site/hall_*.mp4"]]


def test_init_takes_phones_that_filmed_together_for_cameras(tmp_path):
    at_nine(tmp_path / "site", (0, 9), (2, 9), name="VID_{:%Y%m%d_%H%M%S}.mp4")
    assert len(read_scene_file(footfall.init(tmp_path / "site", tmp_path / "s.toml")).camera) == 2
