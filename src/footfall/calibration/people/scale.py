"""One measurement that sets the scale, in place of people's height."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from footfall.errors import FootfallError
from footfall.geometry.camera import Camera

_MOST_FACTOR = 2.0
"""By which a measurement may differ from what people's height says."""


class Measured(NamedTuple):
    """A camera's height above the floor, or the distance between two spots that it sees."""

    camera: str
    metres: float
    ends: tuple[float, float, float, float] | None = None
    """u and v of both spots on the floor, in pixels. With none, `metres` is the height."""

    def check(self, sizes: Mapping[str, tuple[int, int]]) -> None:
        """Refuse a measurement that none of the cameras, of these sizes, could have."""
        if self.camera not in sizes:
            raise FootfallError(f"there is no camera {self.camera!r}, only {', '.join(sizes)}")
        if not 0 < self.metres < math.inf:
            raise FootfallError(f"a measured length must be above 0 m, not {self.metres}")
        width, height = sizes[self.camera]
        if self.ends:
            ends = np.reshape(self.ends, (2, 2))
            if not ((ends >= 0) & (ends <= (width, height))).all() or (ends[0] == ends[1]).all():
                raise FootfallError(f"a length needs two different pixels in {width} x {height}")

    def factor(self, cameras: Mapping[str, Camera]) -> float:
        """Return what to multiply the lengths of the cameras' floor by; 1 if it is another's."""
        if self.camera not in cameras:
            return 1.0
        camera = cameras[self.camera]
        assert camera.position is not None
        found = camera.position[2]
        if self.ends:
            found = math.dist(*camera.to_floor(np.reshape(self.ends, (2, 2))))
        if math.isnan(found):
            raise FootfallError("an end of the measured length is above the horizon")
        if not 1 / _MOST_FACTOR < self.metres / found < _MOST_FACTOR:
            raise FootfallError(
                f"camera {self.camera!r}: the measurement of {self.metres:g} m is {found:.1f} m "
                "by its people's height; is it in metres, and on the floor that they walk on?"
            )
        return float(self.metres / found)
