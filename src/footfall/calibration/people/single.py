"""One camera from its own people, on a floor whose origin is below it.

People's sizes give the horizon and the camera's height. They say little of the focal length,
which sets the scale along the line of sight. That comes from upright edges, or else from walking,
whose speed depends little on its direction.
"""

from dataclasses import dataclass, replace

import numpy as np

from footfall.calibration.people.bundle import Bundle, Observed, adjust, cost, rough_places
from footfall.calibration.people.model import (
    OFFSET,
    PARAMETERS,
    ROLL,
    TILT,
    YAW,
    X,
    Y,
    Z,
    foot_of,
    rays,
    to_floor,
)
from footfall.calibration.people.prior import WALK_SECONDS, Prior, priors
from footfall.calibration.people.tracks import STEP, BoxTracks, Samples
from footfall.calibration.people.verticals import find_verticals, upright_edges
from footfall.core.config.calibration import CalibrationConfig
from footfall.fusion.measurement_model import FEET, HEAD, SIDE, WIDTH

_MOST_SAMPLES, _MOST_WALKS = 600, 300
WALKING = 0.2
"""Heights a second, in the picture."""


@dataclass(frozen=True, eq=False)
class SingleFit:
    """A camera on its own floor, with what later adjustments need of it."""

    tracks: BoxTracks
    camera: np.ndarray
    prior: Prior
    samples: Samples
    places: np.ndarray
    """x + iy of each sample."""
    fixed: bool = False
    """Its calibration was given, and so its floor is the scene's."""


def spread_evenly(weights: np.ndarray, count: int) -> np.ndarray:
    """Return up to `count` rows, each with a chance that goes with its weight."""
    if len(weights) <= count:
        return np.arange(len(weights))
    return np.unique(
        np.searchsorted(weights.cumsum(), (np.arange(count) + 0.5) / count * weights.sum())
    )


def motion(samples: Samples) -> np.ndarray:
    """Return how fast each box moves or grows, in heights a second."""
    v = samples.velocity
    return np.hypot(v[:, SIDE], np.hypot(v[:, FEET], 2 * (v[:, FEET] - v[:, HEAD]))) / samples.scale


def later(samples: Samples, steps: int) -> np.ndarray:
    """Return the row of the same track `steps` later, or -1."""
    keys = samples.step * (samples.track.max() + 1) + samples.track
    wanted = keys + steps * (samples.track.max() + 1)
    rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[rows] == wanted, rows, -1)


def _first_guess(samples: Samples, height: float, camera: np.ndarray) -> np.ndarray:
    """Try tilts and rolls, and keep those under which most people are equally tall."""
    best, chosen = -np.inf, camera
    box = samples.box[np.isfinite(samples.box).all(1)]
    points = box[:, SIDE] + 1j * box[:, [HEAD, FEET]].T
    for roll, tilt in np.radians([(r, t) for r in (0, -12, 12) for t in np.arange(-10, 75, 1.5)]):
        trial = camera.copy()
        trial[[TILT, ROLL]] = tilt, roll
        ray = rays(trial, points)
        head, feet = -ray[..., 2] / np.hypot(ray[..., 0], ray[..., 1])
        share = np.log(np.where(feet > 0.005, 1 - head / feet, 1e3).clip(1e-3))
        usual = np.median(share)
        trial[Z] = height / np.exp(usual)
        fit = np.exp(-0.5 * ((share - usual) / 0.08) ** 2).mean()
        fit -= 0.01 * np.log(trial[Z] / 3.5) ** 2 + 0.2 * abs(roll) + (trial[Z] < 0.5)
        if fit > best:
            best, chosen = fit, trial
    return chosen


def _alone(camera: np.ndarray, samples: Samples, height: float) -> Bundle:
    _, person = np.unique(samples.track, return_inverse=True)
    places = rough_places(camera, samples, height)
    return Bundle(camera[None], places, person, np.full(person.max() + 1, height), height)


def on_the_floor(camera: np.ndarray, samples: Samples, height: float) -> np.ndarray:
    """Return x + iy of each sample, as one camera places it, with a height for each track."""
    points, nothing = np.arange(len(samples.step)), np.zeros(PARAMETERS, bool)
    view = Observed(samples, points, 0.3, Prior(), nothing, camera[OFFSET])
    return adjust(_alone(camera, samples, height), [view], 2).places


def fit_single(
    tracks: BoxTracks, edges: np.ndarray, height: float, config: CalibrationConfig
) -> SingleFit:
    """Fit everything but the place and heading of a camera, to people of the mean `height`.

    `edges` are the (2, n) ends of the straight edges in its picture.
    """
    samples = tracks.sample()
    chosen = samples.take(spread_evenly(np.minimum(motion(samples), 0.5) + 0.02, _MOST_SAMPLES))
    free = ~np.isin(np.arange(PARAMETERS), (X, Y, YAW, OFFSET))
    aspect = np.nanmedian(chosen.box[:, WIDTH] / (chosen.box[:, FEET] - chosen.box[:, HEAD]))
    options = priors(tracks.size, aspect)
    starts = [_first_guess(chosen, height, prior.camera) for prior in options]
    points, weight = np.arange(len(chosen.step)), min(config.single_boxes / len(chosen.step), 0.5)
    walks, count = _walks(starts[0], samples, height)
    fits = []
    for start, prior in zip(starts, options, strict=True):
        view = Observed(
            chosen, points, weight, replace(prior, walks=walks, walk_weight=count), free
        )
        bundle = adjust(_alone(start, chosen, height), [view], 20)
        fits.append((cost(bundle, [view]) + prior.rarity, bundle, view))
    _, bundle, view = min(fits, key=lambda fit: fit[0])
    walks, count = _walks(bundle.cameras[0], samples, height)
    prior = replace(view.prior, walks=walks, walk_weight=count)
    camera, verticals = find_verticals(bundle.cameras[0], edges)
    if verticals.size:
        prior = replace(prior, verticals=verticals, walk_weight=count * config.walking_share)
        bundle = adjust(_alone(camera, chosen, height), [view._replace(prior=prior)], 10)
        prior = replace(prior, verticals=upright_edges(bundle.cameras[0], edges))
    camera = adjust(bundle, [view._replace(prior=prior)], 20).cameras[0]
    return SingleFit(tracks, camera, prior, samples, on_the_floor(camera, samples, height))


def _walks(camera: np.ndarray, samples: Samples, height: float) -> tuple[np.ndarray, float]:
    """Return (2, n) feet at the ends of straight walks, and what each walk counts for."""
    feet, steps = samples.box[:, SIDE] + 1j * samples.box[:, FEET], round(WALK_SECONDS / STEP)
    middle, end, floor = later(samples, steps // 2), later(samples, steps), to_floor(camera, feet)
    # Hidden feet make a short box, which then seems farther by its size than by its bottom.
    by_size = rough_places(camera, samples, height)
    ratio = np.log(np.abs((floor - foot_of(camera)) / (by_size - foot_of(camera))))
    whole = np.abs(ratio - np.nanmedian(ratio)) < 0.15
    first, second = floor[middle] - floor, floor[end] - floor[middle]
    steady = (np.abs(first - second) < 0.4 * np.abs(first + second)) & (
        np.abs(first + second) > 0.9
    )
    rows = np.flatnonzero((np.minimum(middle, end) >= 0) & whole & whole[end] & steady)
    count = min(len(rows) / steps, 4 * len(np.unique(samples.track[rows])))
    rows = rows[:: len(rows) // _MOST_WALKS + 1]
    return np.array([feet[rows], feet[end[rows]]]), count / max(len(rows), 1)
