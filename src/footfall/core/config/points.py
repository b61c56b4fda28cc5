"""Settings of calibration from points."""

from typing import NamedTuple

from footfall.core.body import HEIGHT
from footfall.core.config.units import Count, Derived, Guessed, Metres, Ratio


class PointsConfig(NamedTuple):
    """How well people pick and measure points, and when a calibration is trusted."""

    click: Guessed[Ratio] = 1 / 800
    """The usual deviation of a picked pixel, as a share of the picture's longer side."""
    tape: Guessed[Metres] = 0.015
    """The usual deviation of a measured place."""
    slip_rate: Guessed[Ratio] = 0.02
    """How often a point is mistyped, or is not the spot that was picked."""
    slip_size: Guessed[Metres] = 1.0
    """The scale of a slip's heavy-tailed distribution."""
    height: Guessed[Metres] = HEIGHT
    """The mean height of the people, if their boxes are used too."""
    boxes: Guessed[Count] = 20
    """How many independent boxes one camera's are worth."""
    tolerance: Derived[Metres] = 0.5
    """How far out the floor may be without a warning: the radius within which tracks are scored."""
    height_tolerance: Guessed[Ratio] = 0.15
    """How far out heights may be without a warning. Fusion takes such boxes for false ones."""
    confidence: Guessed[Ratio] = 0.99
    """The probability with which the floor is within the error that is stated."""
