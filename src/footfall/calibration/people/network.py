"""Cameras that share people, put on one floor and one clock."""

from dataclasses import dataclass, replace

import numpy as np

from footfall.calibration.people.bundle import Bundle, Observed, adjust, rough_places
from footfall.calibration.people.model import OFFSET, PARAMETERS, YAW, X, Y, as_camera, moved
from footfall.calibration.people.pairs import Overlap
from footfall.calibration.people.prior import LOOSE, Prior
from footfall.calibration.people.single import SingleFit, motion, on_the_floor, spread_evenly
from footfall.calibration.people.tracks import STEP, Samples
from footfall.core.config.calibration import CalibrationConfig
from footfall.core.config.fusion import FusionConfig
from footfall.core.view_boxes import ViewBoxes
from footfall.fusion.association import RecallMap, associate
from footfall.fusion.fuse import joined
from footfall.fusion.gaussian import single_view
from footfall.fusion.measurement_model import RELATIVE_NOISE, measure

type Overlaps = dict[tuple[int, int], Overlap]
"""By the two cameras' numbers."""
_MATCHES_A_PAIR, _SAMPLES_A_CAMERA, _WALKS_A_CAMERA = 120, 900, 80
_SLACKS = (3.0, 2.0, 1.5)
"""Factors on the boxes' noise in each round of association."""


@dataclass(frozen=True, eq=False)
class Network:
    """A group of cameras, adjusted together."""

    members: list[int]
    bundle: Bundle
    views: list[Observed]


def _free(fits: list[SingleFit], members: list[int]) -> np.ndarray:
    """Return (members, PARAMETERS). Given cameras, or else the first, hold the floor and clock."""
    free = np.array([np.full(PARAMETERS, not fits[number].fixed) for number in members])
    if free.all():
        free[0, [X, Y, YAW, OFFSET]] = False
    return free


def _among_others(prior: Prior, share: float, loose: bool) -> Prior:
    """Keep a `share` of what walking says. Views of one person from two sides say it better.

    A `loose` prior lets the camera reach a stretch that only other cameras reveal.
    """
    every = prior.walks.shape[1] // _WALKS_A_CAMERA + 1
    return replace(
        prior,
        walks=prior.walks[:, ::every],
        walk_weight=prior.walk_weight * every * share,
        stretch_scale=LOOSE if loose else prior.stretch_scale,
    )


def _joined(parts: list[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def _start(cameras: np.ndarray, views: list[Observed], height: float) -> Bundle:
    """Return first places. A place takes the height of the track that shows it best."""
    count = max(view.point.max(initial=0) for view in views) + 1
    places, person, scale = np.zeros(count, complex), np.zeros(count, int), np.zeros(count)
    for number, (camera, view) in enumerate(zip(cameras, views, strict=True)):
        quality = view.samples.scale * np.where(np.isnan(view.samples.box).any(1), 0.01, 1)
        better = quality > scale[view.point]
        samples, point = view.samples.take(better), view.point[better]
        places[point], scale[point] = rough_places(camera, samples, height), quality[better]
        person[point] = samples.track * len(views) + number
    person = np.unique(person, return_inverse=True)[1]
    return Bundle(cameras, places, person, np.full(person.max() + 1, height), height)


def _adjust_to_pairs(
    fits: list[SingleFit], cameras: dict[int, np.ndarray], overlaps: Overlaps, height: float
) -> dict[int, np.ndarray]:
    """Adjust the cameras to the matches of every pair whose lag agrees with their clocks."""
    samples = {number: [fits[number].samples.take(np.arange(0))] for number in cameras}
    points, count = {number: [np.arange(0)] for number in cameras}, 0
    for (a, b), overlap in overlaps.items():
        if (
            a in cameras
            and b in cameras
            and abs(cameras[b][OFFSET] - cameras[a][OFFSET] - overlap.lag) < 1
        ):
            rows = overlap.rows[:, :: overlap.rows.shape[1] // _MATCHES_A_PAIR + 1]
            first, second = fits[a].samples.take(rows[0]), fits[b].samples.take(rows[1])
            late = overlap.lag - (first.step - second.step)[:, None] * STEP
            for number, own in (
                (a, first),
                (b, second._replace(box=second.box - late * second.velocity)),
            ):
                samples[number].append(own)
                points[number].append(count + np.arange(rows.shape[1]))
            count += rows.shape[1]
    views = []
    for (number, camera), free in zip(cameras.items(), _free(fits, list(cameras)), strict=True):
        # Its own people keep the horizon right, where the overlap is a small part of the picture.
        alone = fits[number].samples.take(spread_evenly(motion(fits[number].samples) + 0.02, 150))
        point = np.concatenate([*points[number], count + np.arange(len(alone.step))])
        count, free[OFFSET] = count + len(alone.step), False
        own, prior = (
            _joined([*samples[number], alone]),
            _among_others(fits[number].prior, 0.3, True),
        )
        views.append(Observed(own, point, 0.4, prior, free, camera[OFFSET]))
    bundle = adjust(_start(np.array(list(cameras.values())), views, height), views, 6)
    return dict(zip(cameras, bundle.cameras, strict=True))


def grow(
    fits: list[SingleFit], seeds: list[int], overlaps: Overlaps, height: float
) -> dict[int, np.ndarray]:
    """Add to the `seeds` every camera that overlaps lead to, by the best overlap first."""
    cameras = {number: fits[number].camera for number in seeds}
    while edge := [pair for pair in overlaps if (pair[0] in cameras) != (pair[1] in cameras)]:
        pair = max(edge, key=lambda pair: overlaps[pair].merit)
        overlap, side = overlaps[pair], int(pair[0] in cameras)
        old, new = pair[1 - side], pair[side]
        there = on_the_floor(cameras[old], fits[old].samples.take(overlap.rows[1 - side]), height)
        here = fits[new].places[overlap.rows[side]]
        turn = np.exp(1j * np.angle(np.vdot(here - here.mean(), there - there.mean())))
        cameras[new] = moved(fits[new].camera, turn, there.mean() - turn * here.mean())
        cameras[new][OFFSET] = cameras[old][OFFSET] + (overlap.lag if side else -overlap.lag)
        cameras = _adjust_to_pairs(fits, cameras, overlaps, height)
    return dict(sorted(cameras.items()))


def _associate(
    fits: list[SingleFit], cameras: np.ndarray, samples: list[Samples], slack: float
) -> np.ndarray:
    """Return (places, cameras): the sample that shows each place in each camera, or -1."""
    config, parts = FusionConfig(), []
    for number, (fit, camera, own) in enumerate(zip(fits, cameras, samples, strict=True)):
        edges = fit.tracks.edges_at(own.track, own.step * STEP - camera[OFFSET])
        boxes = ViewBoxes(np.empty(0), np.arange(len(edges)), edges, np.full(len(edges), 0.95))
        parts.append(measure(as_camera(camera, fit.tracks.size), boxes, config, number))
    step = np.concatenate([own.step[part.step] for own, part in zip(samples, parts, strict=True)])
    order, step = np.argsort(step, kind="stable"), np.unique(step, return_inverse=True)[1]
    found = joined(parts).take(order)
    noise = slack * config.edge_noise * RELATIVE_NOISE
    row, found = found.step, found._replace(step=step[order], variance=found.variance + noise**2)
    nothing = RecallMap(np.zeros((len(fits), 1, 1)), np.zeros(2), 1.0)
    present = np.zeros((step.max() + 1, len(fits)), bool)
    people = associate(found, single_view(found, config), present, nothing, (0.0, 0.0), config)
    return np.where(people.boxes >= 0, row[people.boxes], -1)[people.odds > 0]


def refine(
    fits: list[SingleFit], placed: dict[int, np.ndarray], height: float, config: CalibrationConfig
) -> Network:
    """Associate all the cameras' people on the floor and adjust to them, a few times over."""
    members, cameras = list(placed), np.array(list(placed.values()))
    free, fits = _free(fits, members), [fits[number] for number in members]
    boxes = config.joint_boxes if len(fits) > 1 else config.single_boxes
    for slack in _SLACKS:
        samples = [
            fit.tracks.sample(camera[OFFSET]) for fit, camera in zip(fits, cameras, strict=True)
        ]
        rows = _associate(fits, cameras, samples, slack)
        shown = rows >= 0
        moving = np.max(
            [np.where(r >= 0, motion(own)[r], 0) for own, r in zip(samples, rows.T, strict=True)], 0
        )
        worth = (np.minimum(moving, 0.3) + 0.03) * np.where(shown.sum(1) > 1, 1, 0.3)
        worth *= (shown / np.maximum(shown.sum(0), 1)).max(1)
        count = int(_SAMPLES_A_CAMERA * len(fits) / np.average(shown.sum(1), weights=worth))
        rows, views = rows[spread_evenly(worth, count)], []
        for number, fit in enumerate(fits):
            point = np.flatnonzero(rows[:, number] >= 0)
            own, prior = samples[number].take(rows[point, number]), fit.prior
            if len(fits) > 1:
                prior = _among_others(prior, config.walking_share, loose=slack == _SLACKS[0])
            weight = min(boxes / max(len(point), 1), 0.5)
            views.append(Observed(own, point, weight, prior, free[number], cameras[number, OFFSET]))
        bundle = adjust(_start(cameras, views, height), views, 10)
        if any(fit.fixed for fit in fits):  # They give the scale, so the people's height is free.
            height = float(np.median(bundle.heights[bundle.person]))
        cameras = bundle.cameras
    return Network(members, bundle, views)
