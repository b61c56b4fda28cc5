"""Pseudo-labels for the flow network, from fused boxes, and the places that the loss ignores."""

from dataclasses import replace

import numpy as np

from footfall.core.config.teacher import TilingConfig
from footfall.core.detections import Detections
from footfall.core.timeline import Timeline
from footfall.detectors.sampling import Budget
from footfall.errors import FootfallError
from footfall.flownet.training.pairs import FramePairs, choose_pairs
from footfall.linking import Stitch, make_tracks

TEACHING = Budget(pixels=700e6, steps=(160, 800), clip_seconds=4.0, tiling=TilingConfig())
_LEAST_STRAY = 0.3
"""The score from which a detection outside every track may still be a person."""
_LONGEST_GUESS = 0.45
"""Seconds from a detection within which a filled-in position is as good as one."""


def pseudo_labels(detections: Detections) -> FramePairs:
    """Link the detections. Tracks are labels; long gaps in them, and strays, are ignored."""
    times = detections.times
    steps = Timeline(times, np.arange(len(times), dtype=float))
    tracks = make_tracks(detections, steps, Stitch())
    if not len(tracks):
        raise FootfallError("nobody was found in the footage, so there is nothing to learn from")
    tracks = tracks[np.lexsort((tracks.frame, tracks.id))]
    # Every track begins and ends with a detection, so the nearest ones are its own.
    observed = np.flatnonzero(tracks.observed)
    rows = np.arange(len(tracks))
    around = (
        observed[np.searchsorted(observed, rows, "right") - 1],
        observed[np.searchsorted(observed, rows)],
    )
    sure = tracks.time[around[1]] - tracks.time[around[0]] <= 2 * _LONGEST_GUESS

    strays = detections.score > _LEAST_STRAY
    labels = _by_step(tracks.frame[sure], tracks.xy[sure], len(times))
    ignored = _by_step(
        np.append(tracks.frame[~sure], detections.step[strays]),
        np.concatenate([tracks.xy[~sure], detections.xy[strays]]),
        len(times),
    )
    pairs = choose_pairs(steps, np.arange(len(times)) + 1, dict(enumerate(labels)))
    used = np.searchsorted(times, pairs.times)
    return replace(pairs, ignored=[_apart(ignored[step], labels[step]) for step in used])


def _by_step(step: np.ndarray, xy: np.ndarray, count: int) -> list[np.ndarray]:
    order = np.argsort(step, kind="stable")
    return np.split(xy[order], np.searchsorted(step[order], np.arange(1, count)))


def _apart(ignored: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Drop the ignored places that are a labelled person's own detection."""
    distance = np.linalg.norm(ignored[:, None] - labels, axis=2)
    return ignored[distance.min(1, initial=np.inf) > 0.4]
