import motmetrics
import numpy as np
import pytest
import shapely
import trackeval
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from footfall.core.tracks import Positions
from footfall.errors import FootfallError
from footfall.metrics import score_ground


def positions(*rows):
    table = np.array(rows, float).reshape(-1, 4)
    return Positions(table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2:])


def noisy_pair(seed):
    """A tight crowd, and tracks of it with misses, false positions, swaps and new identities."""
    rng = np.random.default_rng(seed)
    places, names = rng.uniform(0, 3, (8, 2)), np.arange(8)
    presence, truth, tracks = rng.uniform(0.1, 1.3, 8), [(0, 0, *places[0])], [(0, 0, *places[0])]
    for frame in range(1, 30):
        places += rng.normal(0, 0.15, places.shape)
        swapped = rng.choice(8, 2)
        names[swapped] = names[swapped[::-1]] if rng.random() < 0.2 else names[swapped]
        names[rng.random(8) < 0.02] += 8
        truth += [(frame, i, *places[i]) for i in range(6) if rng.random() < 0.9]
        seen = np.flatnonzero(rng.random(8) < presence) if rng.random() < 0.9 else []
        tracks += [(frame, names[i], *places[i] + rng.normal(0, 0.2, 2)) for i in seen]
    return positions(*tracks), positions(*truth)


def frames_of(tracks, truth):
    for frame in np.unique(truth.frame):
        true, found = truth[truth.frame == frame], tracks[tracks.frame == frame]
        yield true.id, found.id, cdist(true.xy, found.xy)


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([0.5, 1.0]))
def test_equal_to_motmetrics(seed, radius):
    tracks, truth = noisy_pair(seed)
    events, unlinked = (motmetrics.MOTAccumulator(auto_id=True) for _ in range(2))
    for frame, (true, found, distance) in enumerate(frames_of(tracks, truth)):
        distance[distance > radius] = np.nan
        events.update(true, found, distance)
        unlinked.update(true + 1000 * frame, found + 1000 * frame, distance)
    rates = ["precision", "recall", "mota", "idf1", "idp", "idr"]
    others = {name: name for name in ("motp", "mostly_tracked", "mostly_lost")}
    others |= {"switches": "num_switches", "false": "num_false_positives", "missed": "num_misses"}
    compute = motmetrics.metrics.create().compute
    expected = compute(events, metrics=[*rates, *others.values()]).iloc[0]
    scores = score_ground(tracks, truth, radius=radius)
    for name in rates:
        assert getattr(scores, name) == pytest.approx(100 * expected[name]), name
    for name, theirs in others.items():
        assert getattr(scores, name) == pytest.approx(expected[theirs]), name
    assert scores.moda == pytest.approx(100 * compute(unlinked, metrics=["mota"]).iloc[0].mota)


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([0.5, 1.0]))
def test_equal_to_trackeval(seed, radius):
    tracks, truth = noisy_pair(seed)
    true, found, distances = zip(*frames_of(tracks, truth), strict=True)
    data = {"similarity_scores": [np.maximum(0, 1 - d / (2 * radius)) for d in distances]}
    for side, ids in (("gt", true), ("tracker", found)):
        flat = np.concatenate(ids)
        data |= {
            f"{side}_ids": ids,
            f"num_{side}_ids": flat.max() + 1,
            f"num_{side}_dets": len(flat),
        }
    scores = score_ground(tracks, truth, radius=radius)
    hota = trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean()
    identity = trackeval.metrics.Identity({"PRINT_CONFIG": False}).eval_sequence(data)
    assert scores.hota == pytest.approx(100 * hota)
    for name in ("IDF1", "IDP", "IDR"):
        assert getattr(scores, name.lower()) == pytest.approx(100 * identity[name])


def test_the_areas_edge_is_forgiven_on_both_sides():
    truth = positions((0, 1, 0.1, 1), (0, 2, -0.1, 3), (0, 3, -5, 5), (0, 4, 5, 5))
    tracks = positions((0, 1, -0.1, 1), (0, 2, 0.1, 3), (0, 3, -9, 9), (0, 4, 8, 8), (1, 4, 8, 8))
    scores = score_ground(tracks, truth, area=shapely.box(0, 0, 10, 10))
    assert (scores.people, scores.false, scores.missed, scores.recall) == (2, 1, 1, 50)


def test_empty_sides():
    someone = positions((0, 1, 0, 0))
    unseen = score_ground(positions(), someone)
    assert (unseen.mota, unseen.idf1, unseen.hota, unseen.mostly_lost) == (0, 0, 0, 1)
    imagined = score_ground(someone, positions(), frames=np.array([0]))
    assert imagined.false == 1
    assert np.isnan(imagined.mota)


def test_many_identities_take_no_square_table():
    frame = np.arange(200_000)
    truth = Positions(frame, frame // 2, np.zeros((len(frame), 2)))
    scores = score_ground(Positions(frame, frame, truth.xy), truth)
    assert (scores.switches, scores.idf1) == (100_000, 50)


def test_too_many_pairs_are_refused():
    heap = Positions(np.zeros(15_000, int), np.arange(15_000), np.zeros((15_000, 2)))
    with pytest.raises(FootfallError, match="the limit is 200,000,000"):
        score_ground(heap, heap)
