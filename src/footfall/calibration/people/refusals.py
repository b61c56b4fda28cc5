"""Why a camera's people cannot calibrate it, and what to do about that."""

from itertools import pairwise

import cv2
import numpy as np

from footfall.calibration.people.model import SPEED
from footfall.calibration.people.single import WALKING, SingleFit, later, motion
from footfall.calibration.people.tracks import STEP, BoxTracks
from footfall.calibration.walking_speed import POSSIBLE_SPEEDS
from footfall.fusion.measurement_model import FEET, HEAD, SIDE

_BY_HAND = "or click points on its floor with footfall calibrate"
_LEAST_WALKING = 10.0
"""Seconds, summed over the people."""
_THINNEST = 0.07
"""The least deviation of feet from one line in the picture, in heights of a person."""
_MOST_COHERENCE = 0.5
_MOST_SHIFT = 0.02
"""How far the background may move, as a share of the picture's longer side."""
MOVING = "moves, and must be fixed; give footage in which it neither pans, zooms nor shakes"
UNSURE = f"is not fixed by its people, who cover too little floor; give busier footage, {_BY_HAND}"


def refusal(tracks: BoxTracks, fitted: bool = True) -> str | None:
    """Say why the tracks cannot calibrate their camera, if that shows before any fit.

    A camera that is not `fitted` needs only enough people to be matched with others.
    """
    seconds = 0.0
    if len(tracks.time) > 1:
        samples = tracks.sample()
        walking = samples.take((motion(samples) > WALKING) & np.isfinite(samples.box).all(1))
        seconds = len(walking.step) * STEP
    if seconds < _LEAST_WALKING:
        return (
            f"sees too few people: {seconds:.0f} s of walking in full view, and it needs "
            f"{_LEAST_WALKING:.0f} s; give footage in which people walk all over the floor, "
            f"{_BY_HAND}"
        )
    if not fitted:
        return None
    if coherence(tracks) > _MOST_COHERENCE:
        return MOVING
    feet = walking.box[:, [SIDE, FEET]]
    feet = (feet - np.average(feet, 0, walking.scale**-2)) / walking.scale[:, None]
    across = feet @ np.linalg.svd(feet, full_matrices=False)[2][1]
    if np.quantile(np.abs(across), 0.9) < 1.65 * _THINNEST:
        return (
            "sees everyone walk along one line, which does not show how the floor lies; "
            f"have someone walk all over the floor for a minute, {_BY_HAND}"
        )
    return None


def wrong_rate(fit: SingleFit) -> str | None:
    """Say that a camera's clock runs too slowly, if its people could not walk so fast."""
    if (speed := np.exp(fit.camera[SPEED])) < POSSIBLE_SPEEDS[1]:
        return None
    return (
        f"shows people walking at {speed:.1f} m/s, where 1.2 is usual; "
        "the likely cause is a wrong frame rate: give its true fps"
    )


def coherence(tracks: BoxTracks) -> float:
    """Return the correlation between the accelerations, in the picture, of different people.

    It is near 0 under a fixed camera, and near 1 under one that turns or shakes.
    """
    samples = tracks.sample()
    before, after = later(samples, -1), later(samples, 1)
    head = samples.box[:, SIDE] + 1j * samples.box[:, HEAD]
    change = np.where(np.minimum(before, after) >= 0, head[before] - 2 * head + head[after], np.nan)
    known = np.abs(change) > 0
    step, direction = samples.step[known] - samples.step[0], change[known] / np.abs(change[known])
    count, x, y = (np.bincount(step, w) for w in (None, direction.real, direction.imag))
    several = count > 1
    each = (x**2 + y**2 - count)[several] / (count * (count - 1))[several]
    return float(each.sum() / (len(each) + 10))


def background_moves(pictures: list[np.ndarray]) -> bool:
    """Say whether the background of RGB pictures, in order of time, leaves its place.

    Each is registered to the one before by ORB features, so that a slow pan adds up.
    """
    orb, matcher = cv2.ORB.create(800), cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)
    features = [orb.detectAndCompute(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY), None) for p in pictures]
    found = [(np.array(cv2.KeyPoint.convert(at)), codes) for at, codes in features if len(at)]
    total, shifts = np.eye(3), [0.0]
    for (points, codes), (next_points, next_codes) in pairwise(found):
        pairs = np.array([(m.queryIdx, m.trainIdx) for m in matcher.match(codes, next_codes)])
        if len(pairs) < 30:
            continue
        first, second = points[pairs[:, 0]], next_points[pairs[:, 1]]
        change, inliers = cv2.estimateAffinePartial2D(first, second, ransacReprojThreshold=2)
        # Features that stay put outvote a crowd that moves as one.
        still = (np.hypot(*(first - second).T) < 1.5).sum()
        if change is not None and inliers.sum() >= max(30, 3 * still):
            total = np.vstack([change, (0, 0, 1)]) @ total
            height, width = pictures[0].shape[:2]
            corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
            shifts.append(np.abs(total @ corners - corners).max() / max(width, height))
    return max(shifts) > _MOST_SHIFT
