"""Settings of the detector that teaches the flow network."""

from typing import NamedTuple

from footfall.core.config.units import Count, Fitted, Guessed, Metres, Ratio


class TilingConfig(NamedTuple):
    """How the far parts of a picture are enlarged for the detector. Lengths are in its pixels."""

    person: Fitted[Count] = 110
    """The least height at which a person is shown."""
    ample: Guessed[Count] = 150
    """The height beyond which enlarging finds no more."""
    band: Guessed[Ratio] = 1.7
    """The tallest person over the shortest, of those who share one scale."""
    least_gain: Guessed[Ratio] = 1.25
    """Tiles are at least this many times the whole picture's scale."""
    side: Fitted[Count] = 640
    """A tile's longest side, which keeps its people fewer than the detector's queries."""
    most_pixels: Guessed[Count] = 3_000_000
    """Of a camera's tiles together."""
    probes: Guessed[Count] = 10
    """The pictures on which each camera's tiles are tried."""
    least_found: Guessed[Ratio] = 0.08
    """A band is kept if it adds this share to the people whom the whole picture shows."""


class LivenessConfig(NamedTuple):
    """How a figure that stays put is known for a person."""

    pictures: Guessed[Count] = 60
    """Those compared, evenly spread over the footage."""
    lag: Guessed[Ratio] = 0.12
    """The share of the footage that lies between two that are compared."""
    level: Guessed[Count] = 10
    """The difference, of 255, from which a pixel has changed."""
    tremor: Guessed[Ratio] = 0.12
    """The share of an edge's contrast that compression or a trembling camera may change."""
    changed: Guessed[Ratio] = 0.015
    """The share of its pixels that must change for a figure to have moved."""
    least: Fitted[Ratio] = 0.35
    """A person moves between at least this share of the pairs."""


class RelearningConfig(NamedTuple):
    """When a model is taught more from footage that is unlike what it was taught."""

    moments: Guessed[Count] = 16
    """The steps at which the tracks are checked against the teacher."""
    sure: Guessed[Ratio] = 0.7
    """The score from which the tracks must have one of the teacher's people."""
    radius: Guessed[Metres] = 1.0
    least_agreement: Guessed[Ratio] = 0.9
    """Below this F1 the two have drifted apart."""
    effort: Guessed[Ratio] = 0.8
    """The teacher's pictures and the steps of training, as a share of a first teaching's."""
    least_pairs: Guessed[Count] = 36
    """Of frames, under which nothing is taught."""
    left_out: Guessed[Count] = 6
    """One clip in so many is kept from training, to judge the old model and the new."""
    least_gain: Guessed[Ratio] = 0.01
    """In F1 on those clips, for the new model to be kept."""
    replayed: Guessed[Count] = 160
    """The steps of each earlier footage that are taught again, as the old model labels them."""
