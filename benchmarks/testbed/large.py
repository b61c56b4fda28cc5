"""Simulated sites of boxes that grow by whole cameras, while each keeps its neighbours."""

import numpy as np

from footfall.core.tracks import Positions
from footfall.simulation.crowd import walk
from footfall.simulation.site import mounted
from testbed.boxed import SIZE, write_boxed

BAY, PITCH = (8, 6), 30
"""Metres: the floor that three cameras share, and from one such floor to the next."""


def bays(folder, cameras, seconds=60, fps=8, people=8):
    """Floors in rows of five, each with a crowd of its own and three cameras high above it."""
    rng, parts, calibrations = np.random.default_rng(0), [], []
    corners = PITCH * np.column_stack(np.divmod(np.arange(cameras // 3), 5))[:, ::-1]
    for number, corner in enumerate(corners):
        some = walk(BAY, people, seconds * fps, fps, rng)
        parts.append((some.frame, some.id + 1000 * number, some.xy + corner))
        middle = np.append(corner + np.divide(BAY, 2), 0.5)
        for bearing in 0.6 + 2 * np.pi / 3 * np.arange(3):
            place = middle + np.array([7 * np.cos(bearing), 7 * np.sin(bearing), 7])
            calibrations.append(mounted(place, middle, SIZE))
    crowd = Positions(*map(np.concatenate, zip(*parts, strict=True)))
    crowd = crowd[np.argsort(crowd.frame, kind="stable")]
    return write_boxed(folder, calibrations, crowd, (corners.max(0) + BAY).tolist(), fps)
