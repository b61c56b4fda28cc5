import json
from xml.etree import ElementTree

import numpy as np
import pytest
import trackeval
from hypothesis import given, settings
from hypothesis import strategies as st

import footfall
from footfall.cli.commands.evaluate import evaluate as command

RATES = {"mota": "MOTA", "moda": "MODA", "motp": "MOTP", "idf1": "IDF1", "idp": "IDP"}
RATES |= {"idr": "IDR", "precision": "CLR_Pr", "recall": "CLR_Re"}
RATES |= {"hota": "HOTA", "deta": "DetA", "assa": "AssA"}
COUNTS = {"switches": "IDSW", "fragments": "Frag", "false": "CLR_FP", "missed": "CLR_FN"}
COUNTS |= {"mostly_tracked": "MT", "partly_tracked": "PT", "mostly_lost": "ML"}
FRAMES = 30
OVERHEAD = {"H": [[100, 0, 0], [0, 100, 0], [0, 0, 1]], "size": [640, 480]}


def saved(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(f"{value:.9g}" for value in row) + "\n" for row in rows))
    return path


def crowd(rng):
    """MOT17 truth with every class, and tracks with misses, swaps and empty frames."""
    # Boxes of one size could tie, and a tie may be broken either way.
    box = rng.uniform((0, 0, 38, 95), (60, 60, 42, 105), (9, 4))
    classes, names = [1] * 6 + list(rng.integers(1, 14, 3)), np.arange(1, 10)
    presence, truth, tracks = rng.uniform(0.1, 1.3, 9), [], [(1, 99, *box[0], 1, -1, -1, -1)]
    truth.append((2, 99, *box[0] + 1, 1, 1, 1))
    for frame in range(1, FRAMES + 1):
        box[:, :2] += rng.normal(0, 3, (9, 2))
        swapped = rng.choice(9, 2)
        names[swapped] = names[swapped[::-1]] if rng.random() < 0.2 else names[swapped]
        names[rng.random(9) < 0.02] += 100
        for i in np.flatnonzero(rng.random(9) < 0.9 * (rng.random() < 0.85)):
            truth.append((frame, i + 1, *box[i], rng.random() < 0.9, classes[i], 1))
        for i in np.flatnonzero(rng.random(9) < presence * (rng.random() < 0.9)):
            tracks.append((frame, names[i], *box[i] + rng.normal(0, 4, 4), 1, -1, -1, -1))
    return truth, tracks


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from(["MOT15", "MOT17"]))
def test_equal_to_trackeval(tmp_path_factory, seed, benchmark):
    folder, (truth, tracks) = tmp_path_factory.mktemp("mot"), crowd(np.random.default_rng(seed))
    if benchmark == "MOT15":
        truth = [(*row[:7], -1, -1, -1) for row in truth]
    saved(folder / "hall/gt/gt.txt", truth)
    (folder / "hall/seqinfo.ini").write_text(f"[Sequence]\nseqLength={FRAMES}\n")
    scores = footfall.evaluate(saved(folder / "ours/data/hall.txt", tracks), folder / "hall")

    dataset = trackeval.datasets.MotChallenge2DBox(
        {"GT_FOLDER": folder, "TRACKERS_FOLDER": folder, "TRACKERS_TO_EVAL": ["ours"]}
        | {"BENCHMARK": benchmark, "SKIP_SPLIT_FOL": True, "SEQ_INFO": {"hall": FRAMES}}
    )
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", "hall"), "pedestrian")
    expected = {}
    for metric in (trackeval.metrics.HOTA, trackeval.metrics.CLEAR, trackeval.metrics.Identity):
        expected |= metric().eval_sequence(data)
    for ours, theirs in RATES.items():
        assert getattr(scores, ours) == pytest.approx(100 * np.mean(expected[theirs])), ours
    for ours, theirs in COUNTS.items():
        assert getattr(scores, ours) == expected[theirs], ours


def test_feet_on_the_floor_match_where_boxes_do_not(tmp_path):
    truth = saved(tmp_path / "gt.txt", [(1, 1, 100, 100, 40, 170, 1)])
    tracks = saved(tmp_path / "tracks.txt", [(1, 1, 130, 150, 100, 120, 1)])
    (camera := tmp_path / "camera.json").write_text(json.dumps(OVERHEAD))
    assert footfall.evaluate(tracks, truth).recall == 0
    assert footfall.evaluate(tracks, truth, calibration=camera).recall == 0
    scores = footfall.evaluate(tracks, truth, calibration=camera, radius=1)
    assert (scores.recall, scores.motp) == (100, pytest.approx(0.6, abs=1e-3))
    with pytest.raises(footfall.FootfallError, match="give their --calibration"):
        footfall.evaluate(tracks, truth, radius=1)
    with pytest.raises(footfall.FootfallError, match=r"0\.0017 m tall.*--units"):
        footfall.evaluate(tracks, truth, calibration=camera, units="mm")


def test_redetection_sees_a_swap_that_detection_does_not(tmp_path, capsys):
    """Two people over four frames, swapped half-way, and a faint second track of one of them."""
    place = {1: (0, 0, 9, 9), 2: (50, 0, 9, 9)}
    truth = saved(tmp_path / "gt.txt", [(f, i, *place[i], 1) for f in range(1, 5) for i in place])
    rows = [(f, i, *place[i if f < 3 else 3 - i], 0.9) for f in range(1, 5) for i in place]
    tracks = saved(tmp_path / "tracks.txt", rows + [(f, 3, *place[1], 0.2) for f in range(1, 5)])
    now, next_, later = footfall.evaluate(tracks, truth, redetection=[0, 1, 2]).redetection
    assert (now.average_precision, list(now.precision)) == (100, pytest.approx([100, 200 / 3]))
    assert next_.precision == pytest.approx([400 / 6, 500 / 9])
    assert next_.recall == pytest.approx([400 / 6, 500 / 6])
    assert next_.average_precision == pytest.approx(100 * (4 / 6 * 4 / 6 + 1 / 6 * 5 / 9))
    assert later.average_precision == pytest.approx(100 * 2 / 4 * 2 / 6)

    command(tracks, truth, redetection="0,2", plot=tmp_path / "curves.svg", as_json=True)
    assert [curve["delta"] for curve in json.loads(capsys.readouterr().out)["redetection"]] == [
        0,
        2,
    ]
    picture = ElementTree.parse(tmp_path / "curves.svg").getroot()
    assert len(picture.findall("{*}polyline")) == 2
    assert "Δt = 2: AP 16.7" in "".join(picture.itertext())


def test_only_the_truths_frames_are_scored_and_no_tracks_miss_everyone(tmp_path):
    rows = [(frame, 1, 0, 0, 9, 9, 1) for frame in range(1, 41)]
    truth, tracks = saved(tmp_path / "gt.txt", rows[9:30:5]), saved(tmp_path / "all.txt", rows)
    assert footfall.evaluate(tracks, truth).mota == 100
    assert footfall.evaluate(saved(tmp_path / "none.txt", []), truth).missed == 5
    assert footfall.evaluate(tmp_path / "none.txt", truth, frames=slice(20, None)).missed == 3
