"""How fast people seem to walk, which gives a wrong frame rate away even in one camera."""

import numpy as np

from footfall.calibration.observations import ViewObservations
from footfall.core.jit import kernel

USUAL_PACE = 1.4
POSSIBLE_PACES = (0.55, 2.8)
_LEAST_WALKS = 30
_LONGEST_STRIDE = 1.5


def pace(witness: ViewObservations) -> float:
    """Return the metres a second of the briskest tenth of one-second walks; NaN if they are few."""
    speeds = _speeds(witness.places.copy(), witness.lifelike, witness.starts, witness.boxes.times)
    speeds = speeds[speeds > 0]
    return float(np.quantile(speeds, 0.9)) if len(speeds) >= _LEAST_WALKS else np.nan


@kernel
def _speeds(
    places: np.ndarray, lifelike: np.ndarray, starts: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Follow people who are each other's nearest, which needs no idea of the time step."""
    after, time = np.full(len(places), -1), np.empty(len(places))
    for look in range(len(times)):
        first, middle, stop = starts[look], starts[look + 1], starts[min(look + 2, len(times))]
        time[first:middle] = times[look]
        if first == middle or middle == stop:
            continue
        apart = np.hypot(
            places[first:middle, :1] - places[middle:stop, 0],
            places[first:middle, 1:] - places[middle:stop, 1],
        )
        for row in range(middle - first):
            column = np.argmin(apart[row])
            mutual = np.argmin(apart[:, column]) == row and apart[row, column] < _LONGEST_STRIDE
            if mutual and lifelike[first + row] and lifelike[middle + column]:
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
