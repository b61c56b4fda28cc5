"""Where people spend their time, and which way they go there."""

from typing import NamedTuple

import cv2
import numpy as np

from footfall.analysis.trajectories import Trajectories

RAMP = np.array(
    [(255, 226, 120, 0), (255, 200, 80, 150), (250, 135, 50, 205), (235, 75, 60, 220),
     (185, 30, 100, 230)]
)  # fmt: skip
"""RGBA, evenly spaced in the square root of the time spent."""
_CELLS, _BLUR = 240, 3.0
_FLOW_CELLS, _HEADINGS = 18, 8
_MAIN_SHARE = 0.25


class Heat(NamedTuple):
    picture: np.ndarray
    """RGBA, with the row of the highest y first."""
    top: float
    """The seconds per unit of area at the end of the ramp."""


def heat_map(trajectories: Trajectories, bounds: np.ndarray) -> Heat:
    """Return the seconds spent per unit of area within `bounds`, blurred, as a picture."""
    cell, shape, inside = _cells(trajectories.rows.xy, bounds, _CELLS)
    seconds = np.bincount(cell[inside], None, np.prod(shape)).reshape(shape) * trajectories.step
    cell_area = np.ptp(bounds, axis=0).prod() / seconds.size
    density = cv2.GaussianBlur(seconds / cell_area, (0, 0), _BLUR)
    # One person who stands still for an hour should not wash out everything else.
    top = float(np.quantile(density[density > 0], 0.995)) if density.any() else 1.0
    level = np.sqrt(density[::-1] / top) * (len(RAMP) - 1)
    channels = [np.interp(level, range(len(RAMP)), channel) for channel in RAMP.T]
    return Heat(np.dstack(channels).round().astype(np.uint8), top)


def main_flows(trajectories: Trajectories, bounds: np.ndarray) -> np.ndarray:
    """Return rows of x, y, dx, dy: each cell's main directions, longer where more is walked.

    Directions are kept apart, as the mean of a two-way corridor would be nothing.
    """
    cell, (rows, columns), inside = _cells(trajectories.rows.xy, bounds, _FLOW_CELLS)
    vx, vy = trajectories.rows.velocity[inside].T
    heading = np.rint(np.arctan2(vy, vx) / (2 * np.pi) * _HEADINGS).astype(int) % _HEADINGS
    slot, slots = cell[inside] * _HEADINGS + heading, rows * columns * _HEADINGS
    flow = (np.bincount(slot, vx, slots) + 1j * np.bincount(slot, vy, slots)).reshape(-1, _HEADINGS)
    traffic = np.abs(flow)
    if not traffic.any():
        return np.empty((0, 4))
    busy = np.quantile(traffic.max(1)[traffic.any(1)], 0.9)
    main = (traffic >= np.roll(traffic, 1, 1)) & (traffic > np.roll(traffic, -1, 1))
    main &= traffic > np.maximum(_MAIN_SHARE * traffic.sum(1, keepdims=True), 0.15 * busy)
    sides = np.ptp(bounds, axis=0) / (columns, rows)
    row, column = np.divmod(np.nonzero(main)[0], columns)
    length = np.sqrt(np.minimum(traffic[main] / busy, 1)) * 0.75 * sides.min()
    arrow = flow[main] / traffic[main] * length
    centres = bounds[0] + (np.column_stack([column, row]) + 0.5) * sides
    return np.column_stack([centres, arrow.real, arrow.imag])


def _cells(xy: np.ndarray, bounds: np.ndarray, most: int) -> tuple[np.ndarray, tuple, np.ndarray]:
    """Return each position's flat cell, the grid's shape, and which positions are on it."""
    sides = np.ptp(bounds, axis=0)
    columns, rows = np.maximum(np.rint(sides / sides.max() * most), 1).astype(int)
    column, row = np.floor((xy - bounds[0]) * ((columns, rows) / sides)).astype(int).T
    inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
    return row * columns + column, (rows, columns), inside
