"""Settings of box filtering and fusion."""

from typing import NamedTuple

from footfall.core.config.units import Count, Fitted, Guessed, Metres, Nats, Ratio


class FusionConfig(NamedTuple):
    """How boxes from several views become people on the floor."""

    nms_iou: Guessed[Ratio] = 0.7
    """The IoU at which the weaker of two boxes in a picture is dropped."""
    score_weight: Guessed[Ratio] = 0.6
    """The factor on the log odds of a box's score, as detectors are overconfident."""
    temperature: Guessed[Ratio] = 0.6
    """The factor on a person's summed log odds, as the views' errors are not independent."""
    shape_weight: Fitted[Ratio] = 0.35
    """The factor on the log likelihood of a box's shape, as real people's boxes are often odd."""
    edge_noise: Guessed[Metres] = 0.06
    """The deviation of a box's top and bottom, at the person. Its middle and width follow."""
    outlier_rate: Guessed[Ratio] = 0.08
    """How often a box's middle is far out. Its other measurements follow."""
    hidden_feet: Fitted[Ratio] = 0.45
    """How much more often a box ends above the feet if it ends within a nearer person's box."""
    hidden_length: Fitted[Metres] = 0.2
    """How much more of the legs is missing then."""
    aspect: Guessed[Ratio] = 0.35
    """A box's usual width over the person's height."""
    head_radius: Guessed[Metres] = 0.08
    """How far beyond the body's axis a box's top touches the head."""
    stride_radius: Fitted[Metres] = 0.14
    """How far before the body's axis a box's bottom touches a foot."""
    stoop: Guessed[Metres] = 0.05
    """How much lower than the standing height of a typical adult a walker's head is."""
    height_deviation: Fitted[Metres] = 0.1
    """The deviation of adults' heights."""
    short_odds: Guessed[Nats] = -3.5
    """The prior log odds of a child or of someone who sits."""
    density: Guessed[Ratio] = 0.08
    """People a square metre. The denser the crowd, the less it proves that two views coincide."""
    least_odds: Guessed[Nats] = -3.0
    """The log odds below which no detection is made."""
    personal_space: Guessed[Metres] = 0.3
    """The deviation of the Gaussian within which two people are unlikely to stand."""
    collision_blur: Fitted[Ratio] = 0.5
    """The share of two positions' covariances that widens it: a double is at another depth."""
    collision_cost: Fitted[Nats] = 5.0
    """The log odds against two people on one spot."""
    recall: Guessed[Ratio] = 0.9
    """How often a detector finds a large person in plain view."""
    affinity_weight: Fitted[Ratio] = 0.5
    """The factor on what embeddings say of a match across views."""
    em_rounds: Guessed[Count] = 3
    """Rounds of expectation maximisation that fit each camera's sensor model."""
