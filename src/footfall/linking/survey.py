"""What the detections say of themselves: their jitter, their scores' meaning, the camera's path."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from footfall.detections import Detections
from footfall.linking.chains import end_to_end
from footfall.linking.jitter import measure_chains
from footfall.linking.likeness import calibrated_looks
from footfall.linking.matching import CHANNELS, Seen, mutual_matches
from footfall.linking.shake import camera_moves, voted_moves
from footfall.linking.worth import by_rank, misfit_to_perspective, ranks

PERSON_HEIGHT = 1.75
_FIRST_JITTER = np.array([0.08, 0.08, 0.08, 0.12])
_FIRST_SPEED = np.array([1.2, 0.5, 0.2, 0.1])
_LEAST_JITTER = np.array([0.012, 0.012, 0.008, 0.03])
_LEAST_SPEED = np.array([0.4, 0.12, 0.04, 0.03])
_WIDE_GATE = 25.0
_PRIOR_WEIGHT = 3.0


class Survey(NamedTuple):
    seen: Seen
    """With the camera's motion taken out."""
    shift: np.ndarray
    """(steps, 2): how far the picture has moved, in pixels."""
    odds: np.ndarray
    """The log odds that each detection is real."""
    turn: complex
    """From the first two channels to the floor's axes."""


@dataclass(frozen=True)
class Surveyor:
    even_flicker: float = 0.35
    flicker: float = 1.0
    unsteadiness: float = 0.5
    rank: float = 0.0
    perspective: float = 1.9
    speed: float = 1.3
    speed_y: float = 1.3
    persistence: float = 4.0
    persistence_y: float = 4.0
    wander: float = 1.0
    jitter: float = 1.0
    power: float = 1.0
    floor: float = 0.02

    def __call__(self, detections: Detections) -> Survey:
        rank, (raw, turn) = ranks(detections.score), _first_guess(detections)
        in_pixels = detections.box is not None and detections.camera is None
        still = np.zeros((len(raw.times), 2))
        seen, _ = steadied(raw, voted_moves(raw, rank) if in_pixels else still)
        after, _ = mutual_matches(seen, 0.2 + rank, _WIDE_GATE, 0.0)
        chains = end_to_end(after)
        seen, shift = steadied(raw, camera_moves(raw, *chains) if in_pixels else still)
        off, habits = measure_chains(seen, *chains, rank)

        steady = off[:, 0] >= 0
        trust, kinds = rank * steady, len(raw.gait)
        total = np.bincount(raw.kind, trust, kinds)[:, None] + _PRIOR_WEIGHT
        level = np.column_stack([np.bincount(raw.kind, trust * c, kinds) for c in off.T])
        level = np.maximum((level + _PRIOR_WEIGHT / 2) / total, _LEAST_JITTER / _FIRST_JITTER)
        jitter = level * _FIRST_JITTER
        placed = 3 if detections.box is not None else 2
        relative = np.maximum(off[:, :placed] / level[raw.kind, :placed], 0).mean(1)
        flicker, unsteady = by_rank(rank, steady, relative)
        variance = (
            raw.variance * (self.jitter * level[raw.kind] * unsteady[:, None] ** self.power) ** 2
        )

        weight = habits[:, 0] + _PRIOR_WEIGHT
        bend = (habits[:, 1] + _PRIOR_WEIGHT * 3 * jitter) / weight
        speed = (habits[:, 2] + _PRIOR_WEIGHT * _FIRST_SPEED) / weight
        gait = np.empty((kinds, CHANNELS, 4))
        gait[..., 0] = np.maximum(speed, _LEAST_SPEED) * (self.speed, *[self.speed_y] * 3)
        gait[..., 1] = (self.persistence, *[self.persistence_y] * 3)
        gait[..., 2] = jitter
        gait[..., 3] = self.wander * np.maximum(bend**2 - 6 * jitter**2, jitter**2) / 0.6

        odds = self.flicker * np.log(
            (1 - flicker) / (flicker + self.floor) * self.even_flicker / (1 - self.even_flicker)
        )
        odds = odds - self.unsteadiness * np.log(unsteady) + self.rank * np.log(2 * rank)
        if detections.box is not None:
            odds -= self.perspective * misfit_to_perspective(detections.box, raw.kind, kinds, trust)
        looks, unlike = calibrated_looks(detections, seen, *chains)
        seen = seen._replace(variance=variance, gait=gait, looks=looks, unlike=unlike)
        return Survey(seen, shift, odds, turn)


def _first_guess(detections: Detections) -> tuple[Seen, complex]:
    count, box, camera = len(detections), detections.box, detections.camera
    value, scale, shape = np.zeros((count, CHANNELS)), np.ones(count), np.ones((count, CHANNELS))
    value[:, :2], turn = detections.xy, 1 + 0j
    speed = _FIRST_SPEED.copy()
    if box is not None:
        value[:, 2], value[:, 3] = np.log(box[:, 3]), np.log(box[:, 2] / box[:, 3])
    if box is not None and camera is None:
        value[:, 1] -= box[:, 3] / 2
        scale = box[:, 3] / PERSON_HEIGHT
    else:
        speed[1] = speed[0]
    if box is not None and camera is not None:
        # A box says much less of how far away someone is than of their bearing.
        stretch = np.linalg.inv(camera.jacobian(detections.xy)) * box[:, 3, None, None]
        turn = np.exp(1j * np.angle(complex(*np.median(stretch[:, :, 1], 0)))) * -1j
        axes = np.array([[turn.real, turn.imag], [-turn.imag, turn.real]])
        value[:, :2] = detections.xy @ axes.T
        shape[:, :2] = ((axes @ stretch) ** 2).sum(2) / PERSON_HEIGHT**2
    kind = np.zeros(count, np.int64) if detections.kind is None else detections.kind
    gait = np.zeros((kind.max() + 1, CHANNELS, 4))
    gait[..., 0] = speed
    times, step = detections.times, detections.step
    first = np.searchsorted(step, np.arange(len(times) + 1))
    variance, looks = shape * _FIRST_JITTER**2, np.empty((count, 0), np.float32)
    period = float(np.median(np.diff(times))) if len(times) > 1 else 1.0
    return (
        Seen(times, first, step, kind, value, scale, variance, gait, looks, 0.0, period),
        turn,
    )


def steadied(seen: Seen, moves: np.ndarray) -> tuple[Seen, np.ndarray]:
    shift, value = np.cumsum(moves, 0) - moves, seen.value.copy()
    value[:, :2] -= shift[seen.step]
    return seen._replace(value=value), shift
