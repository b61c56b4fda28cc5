"""Settings of calibration from people."""

from typing import NamedTuple

from footfall.core.body import HEIGHT
from footfall.core.config.units import Count, Derived, Fitted, Guessed, Metres, Ratio, Seconds


class CalibrationConfig(NamedTuple):
    """How cameras and their clocks are fitted to the people whom they see."""

    height: Guessed[Metres] = HEIGHT
    """The mean height of the adults, in their shoes. It sets the scale."""
    longest_lag: Derived[Seconds] = 66.0
    """How far apart two cameras' clocks may be: a minute, with a margin."""
    single_boxes: Fitted[Count] = 100
    """How many independent boxes one camera's are worth by themselves. More trusts the model of
    a box further, and the priors of the lens less."""
    joint_boxes: Fitted[Count] = 400
    """The same, once they are matched with other cameras'."""
    walking_share: Fitted[Ratio] = 0.01
    """What remains of the belief that people walk equally fast in every direction, where other
    cameras or upright edges say more. They walk faster along a hall than across it."""
    least_shared: Fitted[Seconds] = 12.0
    """The walking that two views must share, beyond chance, to be joined."""
    least_lead: Fitted[Ratio] = 2.5
    """The factor by which their lag must beat every other."""
