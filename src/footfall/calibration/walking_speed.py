"""How fast people seem to walk, which gives a wrong frame rate away even in one camera."""

import numpy as np

from footfall.calibration.observations import ViewObservations
from footfall.core.config.linking import MotionModel
from footfall.core.detections import Detections
from footfall.linking.matching import mutual_matches
from footfall.linking.measurements import packed

USUAL_SPEED = 1.4
POSSIBLE_SPEEDS = (0.55, 2.8)
_LEAST_WALKS = 30
_LONGEST_STRIDE = 1.5


def walking_speed(view: ViewObservations) -> float:
    """Return the metres a second of the briskest tenth of one-second walks; NaN if they are few."""
    rows, times = np.flatnonzero(view.plausible), view.boxes.times
    if len(rows) < _LEAST_WALKS:
        return np.nan
    step, ones = np.searchsorted(view.starts, rows, "right") - 1, np.ones(len(rows))
    # With no speed in the model, people are matched by distance alone, whatever the time step.
    model = MotionModel(speed=0.0, noise=_LONGEST_STRIDE / np.sqrt(2))
    m = packed(Detections.at(times, step, view.places[rows], ones), model)
    after = mutual_matches(m, ones, 1.0, 0.0)[0]
    end = after.copy()
    while (going := (end >= 0) & (m.time[end] - m.time < 0.99)).any():
        end[going] = after[end[going]]
    walked = (end >= 0) & (m.time[end] - m.time < 2.5)
    speeds = np.hypot(*(m.value[end] - m.value)[walked].T) / (m.time[end] - m.time)[walked]
    speeds = speeds[speeds > 0]
    return float(np.quantile(speeds, 0.9)) if len(speeds) >= _LEAST_WALKS else np.nan
