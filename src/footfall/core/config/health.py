"""Settings of the watch on the cameras, and of the verdict."""

from math import inf
from typing import NamedTuple

from footfall.core.config.units import Count, Fitted, Guessed, Metres, Ratio, Seconds


class LookConfig(NamedTuple):
    """How a picture is held against its camera's reference. Pixels are a look's: 192 by 144."""

    period: Guessed[Seconds] = 2.0
    """Between two looks. There are more when the picture changes at a stroke."""
    jump: Guessed[Ratio] = 0.05
    """Such a change is of this share of the pixels, beyond twice those of the step before."""
    known: Fitted[Ratio] = 0.15
    """The least match of the edges of one view. Those of another reach 0.1."""
    found: Fitted[Ratio] = 0.22
    """The same after a search for the view, which takes those of another up to 0.18."""
    in_place: Fitted[tuple[tuple[Ratio, Ratio], ...]] = ((0.2, 0.25), (0.4, 0.45))
    """A look is not registered if it has one of these: at least a match, at most a slippage."""
    nudge: Fitted[Ratio] = 1.0
    """The least move that is corrected, in pixels."""
    sharpness: Guessed[Ratio] = 0.4
    """The share of its sharpness under which a view is blurred: over 0.6% of its width."""
    lost: Guessed[Ratio] = 0.35
    """The share of its edges that must be gone for a view to be covered."""
    faded: Guessed[Ratio] = 0.3
    """An edge is gone if it has no match, and under this share of its strength."""
    black: Guessed[Count] = 24
    """The level, of 255, that nine tenths of a black picture are under; half, if edges show."""
    other_light: Guessed[Ratio] = 2.0
    """A picture this many times darker or greyer than its reference may hide the view's edges."""
    opening: Guessed[Count] = 5
    """The pictures, a second apart, that stand for a view that was not taught."""
    moments: Guessed[Count] = 24
    """The pictures that stand for one that was."""


class LightConfig(NamedTuple):
    """The change of each kind, as a logarithm, that alone makes footage unlike what was taught."""

    brightness: Guessed[Ratio] = 0.4
    pattern: Fitted[Ratio] = 0.26
    """Of the brightness of a quarter of the picture's parts, as from shadows or furniture."""
    colour: Guessed[Ratio] = 0.07
    grain: Guessed[Ratio] = 0.6
    edges: Guessed[Ratio] = 0.45
    stretch: Guessed[Seconds] = 30.0
    """A change counts if it lasts for two thirds of this time, which passers-by do not."""


class MotionConfig(NamedTuple):
    """How people are noticed with no network, by the pixels that change from step to step."""

    level: Fitted[Count] = 14
    """The difference, of 255, from which a pixel has changed. It is less in a dim picture."""
    noise: Fitted[Ratio] = 6.0
    """It is at least this many times the median difference."""
    cell: Guessed[Metres] = 0.4
    most_cells: Guessed[Count] = 4000
    stirring: Guessed[Ratio] = 0.15
    """The share of a person's box that changes if they move at all."""
    walking: Guessed[Ratio] = 0.4
    """The share that changes if they walk."""


class FaultConfig(NamedTuple):
    """How long a fault must last to be one."""

    black: Guessed[Seconds] = 1.0
    absent: Guessed[Seconds] = 1.5
    other: Guessed[Seconds] = 2.0
    frozen: Guessed[Seconds] = 2.5
    """With others seeing people walk in its view, or with people stopped in mid-stride."""
    frozen_from_the_start: Guessed[Seconds] = 10.0
    """With people in the picture."""
    frozen_and_empty: Guessed[Seconds] = 300.0
    """With no noise, where there was some. An encoder may drop it between two keyframes."""
    still: Guessed[Ratio] = 0.002
    """The share of a still picture's pixels that may flicker, as those of a printed clock do."""


class ClockConfig(NamedTuple):
    """How a camera's motion on the floor is matched in time with the others'."""

    reach: Guessed[Seconds] = 10.0
    memory: Guessed[Seconds] = 40.0
    least_slip: Guessed[Seconds] = 0.4
    allowance: Guessed[Ratio] = 0.4
    """Deviations of the correlation by which another clock must be better, to gain anything."""
    sure: Fitted[Seconds] = 8.0
    """The gain, in deviations times seconds, at which the other clock is taken."""
    shortest: Guessed[Seconds] = 8.0
    """A slip that is replaced sooner than this was never there."""
    least_correlation: Fitted[Ratio] = 0.1


class VerdictConfig(NamedTuple):
    """Pairs are the values from which a run is doubtful, and poor."""

    broken: Fitted[tuple[Ratio, Ratio]] = (3.0, 6.0)
    """Tracks that begin or end in mid-floor, for each minute that a person is tracked."""
    undetected: Fitted[tuple[Ratio, Ratio]] = (0.12, 0.5)
    """The share of the steps of all tracks at which the person was not detected."""
    motionless: Guessed[tuple[Ratio, Ratio]] = (0.12, inf)
    """The share of the tracked time in tracks that never move, less twice that when taught."""
    missed: Fitted[tuple[Ratio, Ratio]] = (0.15, 0.45)
    """The share of the moving figures at which nobody is found."""
    unconfirmed: Fitted[tuple[Ratio, Ratio]] = (0.2, 0.5)
    """The share of the people in a camera's view whom it does not confirm."""
    teacher: Guessed[tuple[Ratio, Ratio]] = (0.1, 0.6)
    """How far the agreement with the teacher, as F1, falls short of 1. The teacher errs too."""
    unseen: Guessed[tuple[Ratio, Ratio]] = (0.02, 0.5)
    """The share of the floor and the time that no sound camera saw."""
    left_out: Guessed[Ratio] = 0.05
    """The share of the time for which one camera may be left out in a good run."""
    unlike: Guessed[Ratio] = 0.1
    """The share of the time for which footage may be unlike what was taught, and go unchecked."""
    mid_floor: Guessed[Metres] = 1.5
    """From the edge of the floor that is seen and reported; on a small floor, halfway in."""
    spot: Guessed[Metres] = 0.6
    """Whoever stays this near to one place, for `stay`, does not move."""
    stay: Guessed[Seconds] = 5.0
    window: Guessed[Seconds] = 600.0
    """A long run is also judged in stretches of this length."""


class HealthConfig(NamedTuple):
    look: LookConfig = LookConfig()
    light: LightConfig = LightConfig()
    motion: MotionConfig = MotionConfig()
    fault: FaultConfig = FaultConfig()
    clock: ClockConfig = ClockConfig()
    verdict: VerdictConfig = VerdictConfig()


HEALTH = HealthConfig()
