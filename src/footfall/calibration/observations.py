"""One camera's account of where people stand, and how well another's confirms it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from footfall.core.timeline import pictures_at
from footfall.core.view_boxes import ViewBoxes
from footfall.fusion.gaussian import (
    BoxMeasurements,
    confirm,
    could_show,
    kernel,
    make_clues,
    stored,
)
from footfall.fusion.measurement_model import ERRORS, sight
from footfall.scene.source import CameraSource

WORST_SHAPE = -6.0
_POSSIBLE_SHAPE = -5.0
_MOST_GAIN = 5.0
_LENIENCE = 1.4
"""No camera's own errors have been learnt here."""


@dataclass(frozen=True, eq=False)
class ViewObservations:
    source: CameraSource
    boxes: ViewBoxes

    @cached_property
    def _sighted(self) -> tuple[BoxMeasurements, np.ndarray]:
        found = sight(self.source.camera, self.boxes)
        clues = make_clues(found, _LENIENCE * ERRORS[None], np.zeros(len(found.step)))
        return clues, np.searchsorted(found.step, np.arange(len(self.boxes.times) + 1))

    @property
    def places(self) -> np.ndarray:
        return self._sighted[0].alone[:, :2]

    @property
    def starts(self) -> np.ndarray:
        """Where each look's rows begin in `places`."""
        return self._sighted[1]

    @cached_property
    def lifelike(self) -> np.ndarray:
        return self._sighted[0].misshapen > _POSSIBLE_SHAPE

    @cached_property
    def shape(self) -> float:
        """The mean log likelihood that its boxes are the size of people on the floor; 0 at best."""
        fits = np.clip(np.nan_to_num(self._sighted[0].misshapen, nan=-np.inf), WORST_SHAPE, 0)
        return WORST_SHAPE + (fits - WORST_SHAPE).sum() / max(len(self.boxes), 1)

    def looks_at(self, times: np.ndarray) -> np.ndarray:
        return pictures_at(self.boxes.times, times)

    def support(self, looks: np.ndarray, other: ViewObservations, theirs: np.ndarray) -> np.ndarray:
        """Return, for each pair of looks, the log odds by which the other confirms these people."""
        return self._compare(looks, other, theirs)[0]

    def partners(self, other: ViewObservations) -> np.ndarray:
        """Return, for each of `places`, the other's row that confirms it at that time, or -1."""
        looks = np.arange(len(self.boxes.times))
        return self._compare(looks, other, other.looks_at(self.boxes.times))[1]

    def _compare(
        self, looks: np.ndarray, other: ViewObservations, theirs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        found = np.full(len(looks), np.nan), np.full(len(self.places), -1)
        _compare(*self._sighted, looks, *other._sighted, theirs, *found)
        return found


@kernel
def _compare(
    clues: BoxMeasurements,
    starts: np.ndarray,
    looks: np.ndarray,
    others: BoxMeasurements,
    other_starts: np.ndarray,
    other_looks: np.ndarray,
    support: np.ndarray,
    partner: np.ndarray,
) -> None:
    for pair in range(len(looks)):
        look, other_look = looks[pair], other_looks[pair]
        if look < 0 or other_look < 0:
            continue
        support[pair] = 0
        for box in range(starts[look], starts[look + 1]):
            if not clues.misshapen[box] > _POSSIBLE_SHAPE:
                continue
            belief, most = stored(clues.alone, box), 0.0
            for other in range(other_starts[other_look], other_starts[other_look + 1]):
                if could_show(others, other, belief):
                    gain = confirm(others, other, belief)[1]
                    if gain > most:
                        most, partner[box] = gain, other
            support[pair] += min(most, _MOST_GAIN)


def agreement(witnesses: list[ViewObservations], view: int) -> tuple[float, float, int]:
    """Return the share of a view's people whom others confirm, how closely, and how many count."""
    own = witnesses[view]
    look = np.repeat(own.boxes.times, np.diff(own.starts))
    shared, distance = np.zeros(len(look), bool), []
    confirmed = shared.copy()
    for other in witnesses[:view] + witnesses[view + 1 :]:
        partner = own.partners(other)
        in_view = other.source.camera.project(own.places, 0.9)[1] & (other.looks_at(look) >= 0)
        shared |= own.lifelike & in_view
        confirmed |= partner >= 0
        distance.append(
            np.hypot(*(own.places[partner >= 0] - other.places[partner[partner >= 0]]).T)
        )
    if not shared.any():
        return np.nan, np.nan, 0
    apart = np.median(np.concatenate(distance)) if confirmed.any() else np.nan
    return float(confirmed[shared].mean()), float(apart), int(shared.sum())
