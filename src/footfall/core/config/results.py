"""Settings of what is worked out from finished tracks."""

from typing import NamedTuple

from footfall.core.config.units import (
    Count,
    Derived,
    Fitted,
    Guessed,
    Metres,
    Nats,
    Ratio,
    Seconds,
    Speed,
)


class JourneyConfig(NamedTuple):
    """Speeds, waiting and passing by."""

    speed_window: Guessed[Seconds] = 0.4
    """A speed is the displacement over this time, as with PedPy's frame step of 5 at 25 fps."""
    wait_window: Guessed[Seconds] = 1.0
    """The same for telling who waits. Over this time, sway and jitter come to little."""
    wait_speed: Guessed[Speed] = 0.5
    """Someone slower is standing or shuffling."""
    shortest_wait: Guessed[Seconds] = 2.0
    """Less time than this at that speed, in one visit, is no wait."""
    passing: Guessed[Metres] = 2.0
    """Someone who comes this close to a zone passes by."""


class DoubtConfig(NamedTuple):
    """How links are judged again, from either side of a stretch of time."""

    window: Fitted[Seconds] = 4.0
    """The length of the stretch, which holds the whole of most mix-ups."""
    rate: Guessed[Ratio] = 2.0
    """Stretches a second."""
    longest_gap: Guessed[Seconds] = 4.0
    """Tracks that end this long before the stretch, or begin this long after it, take part."""
    noise: Fitted[Metres] = 0.26
    drift: Fitted[Speed] = 0.25
    """With `noise`, the scale by which the mean of two velocities misses the move between them."""
    turn: Fitted[Speed] = 0.41
    """The scale of the change in velocity after a second."""
    tail: Fitted[Ratio] = 2.9
    """The exponent of the Student-t on those two."""
    look_time: Guessed[Seconds] = 2.5
    """Colours are averaged over this time on each side."""
    look_error_time: Guessed[Seconds] = 0.3
    """The time in plain view after which sampling adds as much error as a person's own change."""
    look_weight: Fitted[Ratio] = 0.4
    """The colours' features are far from independent."""
    kept_link: Fitted[Nats] = 0.8
    """In favour of a link that the linker made."""
    end: Fitted[Nats] = 1.7
    """The cost of coming or going."""
    kept_end: Fitted[Nats] = 0.8
    """In favour of an end that the linker made."""
    most_at_stake: Guessed[Seconds] = 10.0
    """A wrong link counts by the shorter of the tracks on its sides, up to this."""
    people: Fitted[Count] = 3
    """The most tracks in one moment."""
    least_chance: Guessed[Ratio] = 0.05
    """The probability of a mix-up with a moment's first track at which another is in it too."""
    moments: Guessed[Count] = 100
    """The most that are listed. None is listed in which a mistake has under `least_chance`."""


class AuditConfig(NamedTuple):
    """How clips are drawn for a person to count, and what is concluded from them."""

    length: Guessed[Seconds] = 20.0
    """About how long a clip is."""
    margin: Guessed[Ratio] = 0.03
    """Half the width of the accuracy's interval at which enough clips have been counted."""
    clear: Guessed[Seconds] = 1.5
    """A clip ends this far from the counter's events if it can, so that timing is no error."""
    by_time: Fitted[Ratio] = 0.4
    """The share of the draws that go by time alone. The rest go by how busy it was."""
    around: Fitted[Seconds] = 300.0
    """That is the counter's mean over this time each way, as it may fail in a clip itself."""
    prior_errors: Derived[Ratio] = 0.5
    """The errors that the prior adds to the sample, as Jeffreys's does to a Poisson count."""
    prior_failures: Fitted[Ratio] = 0.005
    """The clips that it adds in which everyone was missed. They bear on the lower ends alone."""
    least_clips: Guessed[Count] = 30
    """Fewer are never enough, unless they are all the footage."""
    most_clips: Guessed[Count] = 1000
    """The most that are drawn for one line or zone."""
