"""What every metric is computed from."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from footfall.tracks import Positions

Matches = tuple[np.ndarray, np.ndarray]


class Frame(NamedTuple):
    """Identities count from 0 with no gaps, on each side."""

    true: np.ndarray
    found: np.ndarray
    distance: np.ndarray
    """(true, found), in units of the matching threshold: a pair may match up to 1."""
    rows: np.ndarray
    """Where each found position is in the tracks."""
    true_rows: np.ndarray
    """Where each true position is in the truth."""


def best_matches(distance: np.ndarray) -> Matches:
    """Match as many pairs within the threshold as can be, and among such matchings the closest."""
    return _matches(distance, 1e6)


def closest_matches(distance: np.ndarray) -> Matches:
    """Match pairs within the threshold for the greatest total similarity, as TrackEval does."""
    return _matches(distance, 2)


def _matches(distance: np.ndarray, unmatched: float) -> Matches:
    rows, columns = linear_sum_assignment(np.where(distance <= 1, distance, unmatched))
    close = distance[rows, columns] <= 1
    return rows[close], columns[close]


def pair_up(
    tracks: Positions,
    truth: Positions,
    frames: np.ndarray,
    measure: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> list[Frame]:
    """Return the `frames`, with rows for identities. `measure` takes true rows and found ones."""
    sides = zip(_rows(truth, frames), _rows(tracks, frames), strict=True)
    return [Frame(true, found, measure(true, found), found, true) for true, found in sides]


def identified(
    paired: list[Frame], tracks: Positions, truth: Positions, kept: np.ndarray, counted: np.ndarray
) -> list[Frame]:
    """Keep the rows of the tracks that are `kept` and of the truth that are `counted`."""
    true_id = np.searchsorted(np.unique(truth.id[counted]), truth.id)
    found_id = np.searchsorted(np.unique(tracks.id[kept]), tracks.id)
    parts = ((t[counted[t]], f[kept[f]], d[counted[t]][:, kept[f]]) for t, f, d, *_ in paired)
    return [Frame(true_id[t], found_id[f], d, f, t) for t, f, d in parts]


def pooled(sequences: Iterable[list[Frame]]) -> list[Frame]:
    """Join sequences end to end, with no identity in common."""
    joined: list[Frame] = []
    for frames in sequences:
        true, found = map(len, appearances(joined))
        joined += [f._replace(true=f.true + true, found=f.found + found) for f in frames]
    return joined


def appearances(frames: list[Frame]) -> tuple[np.ndarray, np.ndarray]:
    """Count the frames of each true identity, and of each found one."""
    none = np.empty(0, int)
    true = np.concatenate([none, *(frame.true for frame in frames)])
    found = np.concatenate([none, *(frame.found for frame in frames)])
    return np.bincount(true), np.bincount(found)


def _rows(positions: Positions, frames: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(positions.frame, kind="stable")
    starts, stops = (np.searchsorted(positions.frame[order], frames + n) for n in (0, 1))
    return [order[start:stop] for start, stop in zip(starts, stops, strict=True)]
