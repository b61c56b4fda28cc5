"""How fast people seem to walk, which gives a wrong frame rate away even in one camera."""

import numpy as np

from footfall.calibration.observations import ViewObservations
from footfall.core.jit import kernel

USUAL_SPEED = 1.4
POSSIBLE_SPEEDS = (0.55, 2.8)
_LEAST_WALKS = 30
_LONGEST_STRIDE = 1.5


def walking_speed(view: ViewObservations) -> float:
    """Return the metres a second of the briskest tenth of one-second walks; NaN if they are few."""
    speeds = _speeds(view.places.copy(), view.plausible, view.starts, view.boxes.times)
    speeds = speeds[speeds > 0]
    return float(np.quantile(speeds, 0.9)) if len(speeds) >= _LEAST_WALKS else np.nan


@kernel
def _speeds(
    places: np.ndarray, plausible: np.ndarray, starts: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Follow people who are each other's nearest, which needs no idea of the time step."""
    after, time = np.full(len(places), -1), np.empty(len(places))
    for step in range(len(times)):
        first, middle, stop = starts[step], starts[step + 1], starts[min(step + 2, len(times))]
        time[first:middle] = times[step]
        if first == middle or middle == stop:
            continue
        apart = np.hypot(
            places[first:middle, :1] - places[middle:stop, 0],
            places[first:middle, 1:] - places[middle:stop, 1],
        )
        for row in range(middle - first):
            column = np.argmin(apart[row])
            mutual = np.argmin(apart[:, column]) == row and apart[row, column] < _LONGEST_STRIDE
            if mutual and plausible[first + row] and plausible[middle + column]:
                after[first + row] = middle + column
    speeds = np.zeros(len(places))
    for start in range(len(places)):
        end = start
        while end >= 0 and time[end] - time[start] < 0.99:
            end = after[end]
        if end >= 0 and time[end] - time[start] < 2.5:
            moved = places[end] - places[start]
            speeds[start] = np.hypot(moved[0], moved[1]) / (time[end] - time[start])
    return speeds
