"""What the detections say of themselves: their jitter, their scores' meaning, the camera's path."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from footfall.core.body import HEIGHT
from footfall.core.detections import Detections
from footfall.core.jit import kernel
from footfall.linking.chains import end_to_end
from footfall.linking.jitter import FIRST_JITTER, FIRST_SPEED, measure_chains
from footfall.linking.likeness import calibrated_looks
from footfall.linking.matching import CHANNELS, Seen, mutual_matches
from footfall.linking.shake import camera_moves, moved_by, voted_moves
from footfall.linking.worth import by_rank, misfit_to_perspective, ranks

_WIDE_GATE = 25.0
_SAMPLED_STEPS = 20
_STILL = 0.1
"""Metres a second, as the people in it measure them, below which a picture counts as still."""


class Survey(NamedTuple):
    seen: Seen
    """With the camera's motion taken out."""
    shift: np.ndarray
    """(steps, 2): how far the picture has moved, in pixels."""
    odds: np.ndarray
    """The log odds that each detection is real."""
    turn: complex
    """From the first two channels to the floor's axes."""


class Priors(NamedTuple):
    """How far to trust what is measured. Nothing here depends on a detector's units."""

    even_flicker: float = 0.64
    """Detections of a score that flicker this often are worth nothing."""
    least_flicker: float = 0.02
    """Added to it, so that no score is certain."""
    unsteadiness: float = 0.2
    """The log odds that a score loses where its boxes jitter e times as much as others."""
    perspective: float = 2.0
    """The log odds that a box loses for being quite the wrong size for its place."""
    jitter: float = 1.15
    """The error that is allowed for, in units of that from one step to the next."""
    lasting: float = 0.1
    """Seconds for which an error lasts: the quicker the steps, the less of it they show."""
    wander: float = 0.6
    """The weight of the errors that last."""
    least_wander: float = 0.07
    """Metres that any position strays in a second."""
    speed: float = 1.6
    """The spread of velocities that is allowed for, in units of the one measured."""
    other_speeds: float = 0.55
    """The same for the motion of a box up and down, and for its growth."""
    persistence: float = 25.0
    """Seconds in which a velocity is forgotten."""


_FOR_POINTS = Priors(
    jitter=1.2, lasting=0.0, wander=0.2, least_wander=0.03, speed=1.2, persistence=5.0
)
"""A point on the floor is not dragged about by occlusion, as a box is, and its turns are real."""


def surveyed(detections: Detections, priors: Priors | None = None, bias: float = 0.0) -> Detections:
    """Match consecutive steps roughly, and learn from the chains that this makes.

    `bias` is added to every detection's log odds.
    """
    if not len(detections):
        return detections
    priors = priors or (_FOR_POINTS if detections.box is None else Priors())
    raw, turn = _first_guess(detections)
    rank, box = ranks(detections.score, raw.kind), detections.box
    in_pixels, still = box is not None and detections.camera is None, np.zeros((len(raw.times), 2))
    value, _ = moved_by(raw, voted_moves(raw, rank) if in_pixels else still)
    after, _ = mutual_matches(raw._replace(value=value), 0.2 + rank, _WIDE_GATE, 0.0)
    chains = end_to_end(after)
    value, shift = moved_by(raw, camera_moves(raw, *chains) if in_pixels else still)
    seen = raw._replace(value=value)
    off, jitter, wander, speed = measure_chains(seen, *chains, rank, 2 if box is None else 3)
    odds = bias + _calibrate(seen, rank, off, jitter, wander, speed, in_pixels, priors)
    if box is not None:
        odds -= priors.perspective * misfit_to_perspective(box, seen, rank * (off >= 0))
    looks, unlike = calibrated_looks(detections, seen, *chains)
    seen = seen._replace(looks=looks, unlike=unlike)
    return replace(detections, survey=Survey(seen, shift, odds, turn))


def steadied_along(survey: Survey, nodes: np.ndarray, bounds: np.ndarray) -> Seen:
    """Estimate a moving camera's path again, from better chains."""
    seen, undone = survey.seen, np.zeros(survey.shift.shape)
    undone[:-1] = survey.shift[:-1] - survey.shift[1:]
    if np.abs(undone).sum() <= _STILL * seen.scale.mean() * len(undone) * seen.period:
        return seen
    raw = seen._replace(value=moved_by(seen, undone)[0])
    return raw._replace(value=moved_by(raw, camera_moves(raw, nodes, bounds))[0])


@kernel(error_model="numpy")
def _calibrate(
    seen: Seen,
    rank: np.ndarray,
    off: np.ndarray,
    jitter: np.ndarray,
    wander: np.ndarray,
    speed: np.ndarray,
    in_pixels: bool,
    priors: Priors,
) -> np.ndarray:
    """Put what was measured in place of the first guesses in `seen`; return the log odds."""
    gait, variance, kind = seen.gait, seen.variance, seen.kind
    for k in range(len(gait)):
        for c in range(CHANNELS):
            walking = c == 0 or (c == 1 and not in_pixels)
            gait[k, c, 0] = speed[k, c] * (priors.speed if walking else priors.other_speeds)
            gait[k, c, 1], gait[k, c, 2] = priors.persistence, jitter[k, c]
            gait[k, c, 3] = priors.wander * wander[k, c] + priors.least_wander**2
    flicker, unsteady = by_rank(seen, rank, off)
    allowed = priors.jitter * np.sqrt(1 + priors.lasting / seen.period)
    odds, even = np.empty(len(rank)), priors.even_flicker / (1 - priors.even_flicker)
    for i in range(len(rank)):
        odds[i] = np.log(even * (1 - flicker[i]) / (flicker[i] + priors.least_flicker))
        odds[i] -= priors.unsteadiness * np.log(unsteady[i])
        for c in range(CHANNELS):
            variance[i, c] *= (allowed * unsteady[i] * jitter[kind[i], c] / FIRST_JITTER[c]) ** 2
    return odds


def _first_guess(detections: Detections) -> tuple[Seen, complex]:
    count, box, camera = len(detections), detections.box, detections.camera
    times, step = detections.times, detections.step
    first, gaps = np.searchsorted(step, np.arange(len(times) + 1)), np.sort(times[1:] - times[:-1])
    period = float(gaps[len(gaps) // 2]) if len(gaps) else 1.0
    kind = np.zeros(count, np.int64) if detections.kind is None else detections.kind
    value, variance = np.zeros((count, CHANNELS)), np.full((count, CHANNELS), FIRST_JITTER**2)
    gait, scale, turn = np.zeros((kind.max() + 1, CHANNELS, 4)), np.ones(count), 1 + 0j
    value[:, 0], value[:, 1], gait[..., 0] = *detections.xy.T, FIRST_SPEED
    if box is None or camera is not None:
        gait[:, 1, 0] = FIRST_SPEED[0]
    if box is None:
        scale *= _stride(detections.xy, first, period)
    else:
        value[:, 2], value[:, 3] = np.log(box[:, 3]), np.log(box[:, 2] / box[:, 3])
    if box is not None and camera is None:
        value[:, 1] -= box[:, 3] / 2
        scale = box[:, 3] / HEIGHT
    elif box is not None and camera is not None:
        # A box says much less of how far away someone is than of their bearing.
        stretch = np.linalg.pinv(camera.jacobian(detections.xy)) * box[:, 3, None, None]
        turn = np.exp(1j * np.angle(complex(*np.median(stretch[:, :, 1], 0)))) * -1j
        axes = np.array([[turn.real, turn.imag], [-turn.imag, turn.real]])
        value[:, :2] = detections.xy @ axes.T
        variance[:, :2] *= ((axes @ stretch) ** 2).sum(2) / HEIGHT**2 + 1e-3
    looks = np.empty((count, 0), np.float32)
    return Seen(times, first, step, kind, value, scale, variance, gait, looks, 0.0, period), turn


def _stride(xy: np.ndarray, first: np.ndarray, period: float) -> float:
    """Return 1 for points that move as people do in metres, and more for those that are faster."""
    place, distances = xy[:, 0] + 1j * xy[:, 1], []
    steps = np.flatnonzero((first[1:-1] > first[:-2]) & (first[2:] > first[1:-1]))
    for step in steps[:: len(steps) // _SAMPLED_STEPS + 1]:
        here, there = place[first[step] : first[step + 1]], place[first[step + 1] : first[step + 2]]
        distances += np.abs(here[:50, None] - there).min(1).tolist()
    ratio = np.quantile(distances, 0.4) / (0.2 + FIRST_SPEED[0] * period) if distances else 0
    return float(ratio) if ratio > 1.5 else 1.0
