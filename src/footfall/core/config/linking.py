"""Settings of linking. They are named tuples, so that compiled kernels can take them."""

import math
from typing import NamedTuple

from footfall.core.config.units import (
    ChiSquared,
    Count,
    Derived,
    Fitted,
    Guessed,
    Hertz,
    Metres,
    Nats,
    Ratio,
    Seconds,
    Speed,
)


class MotionModel(NamedTuple):
    """An integrated Ornstein-Uhlenbeck process along one axis, measured with white noise."""

    speed: Fitted[Speed] = 0.8
    """The standard deviation of velocity."""
    time_constant: Fitted[Seconds] = 8.0
    """Velocities this far apart have a correlation of 1 / e."""
    noise: Fitted[Metres] = 0.12
    """The standard deviation of a confident detection's error."""
    diffusion: Guessed[Metres] = 0.0
    """The standard deviation after one second of a random walk that is added to the position."""


class GapCost(NamedTuple):
    """onset + growth log(1 + t / timescale), for t seconds undetected."""

    onset: Fitted[Nats] = 2.5
    growth: Fitted[Nats] = 3.5
    timescale: Guessed[Seconds] = 0.5


class BirthCost(NamedTuple):
    """Starting or ending a track costs `border` at the edge of the view or of the footage, and
    `inner` well inside both.
    """

    border: Fitted[Nats] = 4.0
    inner: Fitted[Nats] = 8.0
    margin: Guessed[Metres] = 2.0
    """How far inside the view the cost reaches `inner`."""


class AppearanceConfig(NamedTuple):
    """How an embedding is learnt from tracklets, and how far it is trusted."""

    rate: Fitted[Hertz] = 1.3
    """Independent samples of a person's appearance that a camera gives."""
    shortest: Guessed[Seconds] = 1.5
    """Shorter tracklets are not learnt from."""
    shrinkage: Guessed[Ratio] = 0.05
    """The share of the mean within-tracklet variance that is added to each feature's."""
    least_separation: Guessed[Ratio] = 0.2
    """A direction is kept if its variance between tracklets, over that within them, is more."""
    limit: Fitted[Nats] = 8.0
    """The most that appearance counts for or against a link."""


class OcclusionConfig(NamedTuple):
    """What changes for someone whom nearer people hide from every camera."""

    enough: Fitted[Ratio] = 0.5
    """The share of a body that must be hidden for the reliefs to apply in full."""
    onset_relief: Fitted[Ratio] = 0.6
    """The share of the gap cost's onset that is spared."""
    growth_relief: Fitted[Ratio] = 0.5
    reward: Fitted[Nats] = 1.0
    """What a detection earns for being wholly hidden, which explains a low score."""


class PaceConfig(NamedTuple):
    """How velocities are read from three detections in a row."""

    running_speed: Guessed[Speed] = 3.0
    """The standard deviation of a runner's velocity."""
    runners: Guessed[Ratio] = 0.1
    """Runners for each walker."""
    swerve: Guessed[Metres] = 0.5
    """The standard deviation from a straight line, at steps of a second."""
    no_line: Guessed[Ratio] = 0.001
    """The likelihood that none of the lines through a detection is its own."""
    sure: Guessed[Ratio] = 0.5
    """The share of the total likelihood that the best line needs."""
    least_stride: Fitted[Metres] = 0.5
    """A shorter step is linked well enough with no velocity."""


class RestConfig(NamedTuple):
    """People who sit or stand."""

    shortest: Guessed[Seconds] = 3.0
    radius: Guessed[Metres] = 0.4
    """Someone rests who moves less than this in that time."""
    longest_gap: Derived[Seconds] = 40.0
    """How long they may go undetected. A window's margin must hold it."""
    gap: GapCost = GapCost(3.0, 1.0, 0.5)


class GroundConfig(NamedTuple):
    """`Stitch`, the linker for people on the floor. Densities are per square metre."""

    gap: GapCost = GapCost()
    birth: BirthCost = BirthCost()
    appearance: AppearanceConfig = AppearanceConfig()
    occlusion: OcclusionConfig = OcclusionConfig()
    pace: PaceConfig = PaceConfig()
    rest: RestConfig = RestConfig()
    even_score: Fitted[Ratio] = 0.42
    """The score at which a detection neither costs nor earns anything."""
    score_margin: Guessed[Ratio] = 0.05
    """No score is taken to be nearer to 0 or 1."""
    independent_step: Fitted[Seconds] = 0.25
    """Longer steps weigh more, up to twice: steps closer together repeat one mistake."""
    network_weight: Fitted[Ratio] = 1.15
    """The most that they weigh for the network, whose faint detections are seldom people."""
    slow_step: Fitted[Seconds] = 0.5
    """From steps this long that limit is lifted, as links say too little to carry a track."""
    least_support: Fitted[Ratio] = 0.55
    """The mean score, with 0 for a miss, under which a track of the network's is dropped."""
    counted_gap: Guessed[Seconds] = 1.0
    """Of each gap, only this much counts as misses: the rest is put down to occlusion."""
    walking_out: Fitted[Nats] = 3.0
    """The cost of an exit for someone who is about to cross the edge of the visible floor."""
    lookahead: Guessed[Seconds] = 0.6
    """How soon they must be about to."""
    top_speed: Guessed[Speed] = 3.5
    """The fastest move between consecutive steps."""
    gap_speed: Guessed[Speed] = 2.2
    """The fastest move while undetected."""
    slack: Guessed[Metres] = 0.8
    """Added to how far someone can move, for the errors of two positions."""
    flow_gap: Fitted[Seconds] = 2.0
    """The longest link in the min-cost flow. Longer ones are left to the tail swaps."""
    longest_gap: Guessed[Seconds] = 10.0
    longest_exit: Fitted[Seconds] = 4.0
    """The same, between two places at the edge of the visible floor."""
    edge_relief: Fitted[Ratio] = 0.7
    """The share of the gap cost's growth that is spared at the very edge: exits last."""
    velocity_error: Fitted[Speed] = 0.4
    """The standard deviation of the network's velocities along an axis."""
    flow_weight: Fitted[Ratio] = 0.5
    """The weight of those velocities in a tail swap, beside the tracks' own motion."""
    outlier: Fitted[ChiSquared] = 15.0
    """The degrees of freedom of the Student-t on the mismatch of two tracklets."""
    lost: Guessed[Seconds] = 0.5
    """After this long undetected, a track may have picked up someone else."""
    confusable: Guessed[Metres] = 0.7
    """It also may where another person comes this close."""
    short_memory: Fitted[Seconds] = 20.0
    """The time constant of appearance in the first tail swaps, which find swaps in pairs."""
    long_memory: Fitted[Seconds] = 100.0
    """The same in the last."""
    birth_cell: Guessed[Metres] = 3.0
    """The side of the cells in which births and deaths are counted."""
    chance_births: Guessed[Ratio] = 2.0
    """Those in one cell that are put down to chance."""
    birth_rounds: Fitted[Count] = 2
    """How many times the tracks are linked again with the birth map."""


class Round(NamedTuple):
    """One flow problem, whose nodes are the tracklets that the rounds before it made."""

    gap: Fitted[Seconds]
    """The longest link."""
    pardon: Fitted[Ratio] = 0.0
    """The share of a birth and a death that each tracklet is given, as it may yet grow."""
    keep: Fitted[Ratio] = math.inf
    """Links that cost more than this share of a birth and a death are left to the next round."""


class HierarchicalConfig(NamedTuple):
    """`Tracklets`, the linker for boxes. A link that is as likely as a usual step costs 0."""

    rounds: tuple[Round, ...] = (Round(0.2, 0.0, 0.3), Round(0.7, 0.08, 0.6), Round(4.0))
    gap: GapCost = GapCost(1.4, 0.95, 0.3)
    birth: BirthCost = BirthCost(0.3, 1.0, 0.7)
    """In units of `birth_unit` less half the log density of a usual step."""
    appearance: AppearanceConfig = AppearanceConfig(rate=5.0, shortest=0.3)
    birth_unit: Fitted[Nats] = 1.3
    sure: Fitted[Ratio] = 0.87
    """The share of its rivals' total likelihood at which a match needs no solver."""
    no_match: Guessed[Ratio] = 0.005
    """The likelihood of no match, where a perfect match has 1."""
    match_gate: Guessed[ChiSquared] = 20.0
    detection_rate: Fitted[Hertz] = 21.0
    """Independent detections of a person that a detector gives."""
    independent_step: Guessed[Seconds] = 0.15
    """Detections farther apart than this are each worth no more."""
    history: Guessed[Seconds] = 2.0
    """How much of a tracklet's end says where it is going and how it looks."""
    outlier: Fitted[ChiSquared] = 11.0
    """The degrees of freedom of the Student-t on the mismatch of two tracklets."""
    gate: Guessed[ChiSquared] = 28.0
    """Beyond this, a link is not even costed."""
    beam: Guessed[Nats] = 6.0
    """How much dearer than a tracklet's best link another may be, and still be offered."""
    link_reward: Guessed[Nats] = 0.0
    """Taken off every link, for graphs in which even the plainest steps are left to the solver."""
    point_reward: Fitted[Nats] = 1.0
    """Added to that for points, which have no sizes to tell people apart."""
    long_step: Fitted[Nats] = 2.0
    """Taken off the links over a step, times the log of its length in periods: it is less sure."""
    revival: Guessed[Nats] = 2.0
    """A tracklet that one round leaves out must be worth this much to enter the next."""
    split_residual: Fitted[ChiSquared] = 15.0
    """The last round decides a link again if the filters from its two sides differ by this."""
    split_spacing: Guessed[Seconds] = 0.4
    """Within this time either way, a track is split at its worst link only."""


class EstimationConfig(NamedTuple):
    """How far to trust what raw detections show of themselves. No value has a detector's units."""

    match_gate: Guessed[ChiSquared] = 25.0
    """The gate of the rough matching that everything is estimated from."""
    lag: Guessed[Seconds] = 0.3
    """Speed and diffusion are measured over this time either way."""
    even_flicker: Fitted[Ratio] = 0.64
    """Detections of a score that lack a neighbour in time this often are worth nothing."""
    least_flicker: Fitted[Ratio] = 0.02
    """Added to that rate, so that no score is certain."""
    excused_flicker: Guessed[Ratio] = 0.8
    """The share of the best scores' flicker that is put down to the rough matching."""
    perspective: Fitted[Nats] = 2.0
    """What a box loses for being quite the wrong size for its place."""
    noise: Fitted[Ratio] = 1.15
    """The measurement noise that is allowed for, over that which is measured."""
    error_time: Fitted[Seconds] = 0.1
    """How long an error lasts: the quicker the steps, the less of it they show."""
    diffusion: Fitted[Ratio] = 0.6
    """The variance of diffusion that is allowed for, over that which is measured."""
    least_diffusion: Fitted[Metres] = 0.07
    speed: Fitted[Ratio] = 1.6
    """The deviation of walking speed that is allowed for, over that which is measured."""
    other_speeds: Fitted[Ratio] = 0.55
    """The same for a box's motion up and down, and for its growth."""
    time_constant: Fitted[Seconds] = 25.0


class CameraMotionConfig(NamedTuple):
    """How the camera's motion is told from that of the people in its picture."""

    vote: Fitted[Nats] = 1.5
    """What a box that a move aligns adds to that move's likelihood."""
    steady_walk: Guessed[Seconds] = 1.0
    """A person's own velocity is taken to be steady for this long."""
    steady_shake: Guessed[Seconds] = 3.0
    """The camera is taken to be equally restless for this long."""
    chance: Guessed[Ratio] = 0.15
    """The agreement between two halves of a crowd that is put down to chance."""
    bands: Fitted[tuple[Seconds, ...]] = (0.06, 0.2, 0.7)
    """The time constants that part quick shakes from slow pans."""
    still: Guessed[Speed] = 0.1
    """A picture that moves less, as the people in it measure it, is not registered again."""


class PostprocessConfig(NamedTuple):
    """Smoothing, and filling gaps."""

    point_error_time: Fitted[Seconds] = 2.0
    """How long a point's error lasts. Repeats of it within this time add nothing."""
    most_point_noise: Fitted[Metres] = 0.2
    """Smoothing for more than this cuts corners."""
    box_diffusion: Guessed[Ratio] = 0.45
    """The part of a box's diffusion that is its subject's own, and not the detector's."""
    edge: Guessed[Metres] = 1.0
    absence: Guessed[Seconds] = 1.5
    """Someone lost and found within `edge` of the view's edge, this far apart, had left."""


class FaintConfig(NamedTuple):
    """What an unknown detector's faint detections may do. Scores are over its usual score."""

    share: Fitted[Ratio] = 0.65
    """A detection under this is faint."""
    odds: Fitted[Nats] = 0.5
    """The most that its log odds can be, however steady it is."""
    bridge: Fitted[Seconds] = 4.0
    """The longest stretch of a track that faint detections may fill."""
    sure: Fitted[Ratio] = 0.85
    """A detection over this can start a track."""
    most_usual: Guessed[Ratio] = 0.92
    """A higher usual score counts as this, or a steady 0.8 would start no track."""
    least_sure: Fitted[Ratio] = 0.25
    """The share of a track's detections that must be sure."""


class PreprocessConfig(NamedTuple):
    """What `link` does to raw detections first."""

    nms_iou: Guessed[Ratio] = 0.7
    nms_share: Guessed[Ratio] = 0.25
    """NMS runs only if it removes this share. A few near copies may be two people passing."""
    slowest_stitch: Fitted[Seconds] = 0.3
    """By default, points at longer steps are linked by `Tracklets`, and others by `Stitch`."""


class BoxTrackerConfig(NamedTuple):
    """`BoxTracker`. A metre is 1 / 1.75 of a box's height."""

    speed: Fitted[Speed] = 0.8
    """The deviation of velocity across the picture; up and down and in size it is less."""
    time_constant: Fitted[Seconds] = 10.0
    diffusion: Fitted[Metres] = 0.1
    noise: Fitted[Ratio] = 1.3
    """The measurement noise that is allowed for, over that which is measured."""
    gap: GapCost = GapCost(1.5, 0.5, 0.3)
    longest_gap: Fitted[Seconds] = 2.0
    new_track: Fitted[Nats] = 11.0
    """A box starts a track of its own if every match costs more."""
    unconfirmed: Fitted[Nats] = 3.0
    """Added to a match with a track that has no identity yet."""
    faint: Fitted[Nats] = 3.0
    """Added to a match with a faint box."""
    faint_reach: Fitted[Seconds] = 0.5
    """How long after its last clear box a track may go on with faint ones."""
    confirmation: Fitted[Nats] = 6.0
    """The summed log odds of its boxes at which a track gets an identity."""
    shake: Fitted[Ratio] = 1.0
    """The share of the boxes' common move that is put down to the camera."""


class WindowConfig(NamedTuple):
    """The sliding windows in which footage of any length is linked."""

    length: Guessed[Seconds] = 120.0
    """What one window settles."""
    margin: Derived[Seconds] = 45.0
    """What it sees before and after that: the reach of a tail swap, and the longest gap."""
    live_hindsight: Guessed[Seconds] = 20.0
    """What the online tracker sees of the past, when it reviews its tracks."""
    review: Fitted[Seconds] = 1.5
    """How often it does. In between it sees only the last few detections of each track."""
    tail: Guessed[Count] = 8
    """How many those are."""
    live_flow_gap: Fitted[Seconds] = 1.0
    """Its `ground.flow_gap`, which is most of its cost."""
    live_confusable: Fitted[Metres] = 0.3
    """Its `ground.confusable`."""
    early: Guessed[Ratio] = 0.3
    """The share of the lag by which rows may come early, so that steps are linked in batches."""
