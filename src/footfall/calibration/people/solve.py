"""From each camera's boxes to groups of cameras, each group on one floor and one clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import shapely

from footfall.calibration.people import floor
from footfall.calibration.people.given import World, imitate
from footfall.calibration.people.model import OFFSET, as_camera, moved
from footfall.calibration.people.network import Network, Overlaps, grow, refine
from footfall.calibration.people.pairs import Overlap, find_overlap, walkers
from footfall.calibration.people.refusals import UNSURE, refusal, wrong_rate
from footfall.calibration.people.scale import Measured
from footfall.calibration.people.single import SingleFit, fit_single
from footfall.calibration.people.tracks import BoxTracks
from footfall.calibration.people.verticals import NO_EDGES
from footfall.core.body import HEIGHT
from footfall.core.config.calibration import CalibrationConfig
from footfall.core.config.fusion import FusionConfig
from footfall.core.progress import Progress, silent
from footfall.core.view_boxes import ViewBoxes
from footfall.geometry.camera import Camera, Size

_MOST_UNCERTAINTY = 0.6
"""As a share of the root mean square distance of a camera's people from their middle."""


class CameraBoxes(NamedTuple):
    """What is known of one camera."""

    size: Size
    boxes: ViewBoxes
    camera: Camera | None = None
    """Its calibration, if it has one. Then it and its clock stay as they are."""
    edges: np.ndarray = NO_EDGES
    """The straight edges in its picture."""


class Placement(NamedTuple):
    """A camera that its people have calibrated."""

    camera: Camera
    offset: float
    """Seconds to add to its clock."""
    uncertainty: float
    """The root mean square error, in metres, of a typical place where it sees people."""


@dataclass(frozen=True, eq=False)
class Floor:
    """Cameras that share people."""

    names: list[str]
    placed: dict[str, Placement]
    """Those of them that had no calibration."""
    area: shapely.Polygon
    """Where people walk."""
    is_all_walked: bool = True
    """False if a given camera saw too few people for `area` to speak for it."""


@dataclass(frozen=True, eq=False)
class Survey:
    """All that the people say of the cameras."""

    floors: list[Floor]
    """That of the given cameras first, and else the largest."""
    refused: dict[str, str]
    """Why each of the other cameras could not be calibrated."""

    @property
    def faults(self) -> list[str]:
        """Say which cameras are not on the first floor, and what to do about it."""
        faults = [f"Camera {name!r} {reason}" for name, reason in self.refused.items()]
        if len(self.floors) > 1:
            groups = " | ".join(", ".join(map(repr, floor.names)) for floor in self.floors)
            faults.append(
                f"These views share no people, so they are not on one floor: {groups}. If they do "
                "overlap, give footage of the same minutes, with people walking where both see"
            )
        return faults

    @property
    def is_whole(self) -> bool:
        """Whether every camera is on one floor."""
        return len(self.floors) == 1 and not self.refused


def survey(
    views: Mapping[str, CameraBoxes],
    config: CalibrationConfig = CalibrationConfig(),
    measured: Measured | None = None,
    progress: Progress = silent,
) -> Survey:
    """Calibrate the cameras that have no calibration, and find their clocks' offsets."""
    height = config.height * (1 - FusionConfig().stoop / HEIGHT)
    given = {name: view.camera for name, view in views.items() if view.camera}
    world = World.of(next(iter(given.values()))) if given else World()
    names, fits, refused = [], [], {}
    for done, (name, view) in enumerate(views.items(), 1):
        tracks = BoxTracks.of(view.boxes, view.size)
        if (reason := refusal(tracks, fitted=name not in given)) is None:
            fit = fit_single(tracks, view.edges, height, config)
            reason = wrong_rate(fit)
        if reason is None:
            fits.append(imitate(fit, given[name], world, height) if name in given else fit)
            names.append(name)
        elif name not in given:
            refused[name] = reason
        progress("Fitting cameras", done, len(views))

    overlaps, left, floors = _overlaps(fits, config, progress), list(range(len(fits))), []
    while left:
        placed = grow(fits, [n for n in left if fits[n].fixed] or left[:1], overlaps, height)
        left = [number for number in left if number not in placed]
        network = refine(fits, placed, height, config)
        found, unsure = _floor(network, fits, names, world, measured)
        refused |= dict.fromkeys(unsure, UNSURE)
        floors += [found] if found.names else []
        progress("Adjusting cameras", len(fits) - len(left), len(fits))
    floors.sort(key=lambda one: (len(one.placed) == len(one.names), -len(one.names)))
    if not given.keys() <= set(names):  # One that sees few people is on the given floor too.
        first = floors.pop(0) if given.keys() & set(names) else Floor([], {}, shapely.Polygon())
        there = [name for name in views if name in given or name in first.placed]
        floors.insert(0, replace(first, names=there, is_all_walked=False))
    return Survey(floors, refused)


def _overlaps(fits: Sequence[SingleFit], config: CalibrationConfig, progress: Progress) -> Overlaps:
    """Return the pairs of cameras that surely see the same people."""
    walks, found = list(map(walkers, fits)), {}
    pairs = [
        (a, b)
        for a, b in combinations(range(len(fits)), 2)
        if not fits[a].fixed or not fits[b].fixed
    ]
    for done, (a, b) in enumerate(pairs, 1):
        if len(walks[a].step) and len(walks[b].step):
            overlap = find_overlap(walks[a], walks[b], config.longest_lag)
            if is_sure(overlap, config):
                found[a, b] = overlap
        progress("Matching views", done, len(pairs))
    return found


def is_sure(overlap: Overlap, config: CalibrationConfig) -> bool:
    """Say whether a fit is too good for chance. The less that matches, the more it must lead."""
    lead = max(config.least_lead, 1 / max(overlap.share, 1e-9))
    return overlap.score >= config.least_shared and overlap.merit >= lead * overlap.rival


def _floor(
    network: Network,
    fits: Sequence[SingleFit],
    names: Sequence[str],
    world: World,
    measured: Measured | None,
) -> tuple[Floor, list[str]]:
    """Choose the axes and the scale. Returns the floor, and the cameras that are too unsure."""
    fits, names = [fits[n] for n in network.members], [names[n] for n in network.members]
    cameras, height = list(network.bundle.cameras), network.bundle.mean_height
    walks = [floor.walked(fit, camera, height) for fit, camera in zip(fits, cameras, strict=True)]
    places = [own for own, _ in walks]
    errors = floor.uncertainty(network, places)
    unsure = [
        name
        for name, fit, error, own in zip(names, fits, errors, places, strict=True)
        if not fit.fixed and not error < _MOST_UNCERTAINTY * own.std()
    ]
    if not any(fit.fixed for fit in fits):
        sized = {
            n: as_camera(c, f.tracks.size) for n, c, f in zip(names, cameras, fits, strict=True)
        }
        turn = floor.heading(cameras[0], np.concatenate([moves for _, moves in walks]))
        turn *= measured.factor(sized) if measured else 1.0
        everywhere = turn * np.concatenate(places)
        shift = 1 + 1j - everywhere.real.min() - 1j * everywhere.imag.min()
        cameras = [moved(camera, turn, shift) for camera in cameras]
        places, errors, world = [turn * own + shift for own in places], errors * abs(turn), World()
    placed = {
        name: Placement(
            world.camera(as_camera(camera, fit.tracks.size)), float(camera[OFFSET]), float(error)
        )
        for name, fit, camera, error in zip(names, fits, cameras, errors, strict=True)
        if not fit.fixed and name not in unsure
    }
    places = list(map(floor.with_far_end, cameras, places, strict=True))
    area = floor.area_around([world.outward(own) for own in places])
    return Floor([name for name in names if name not in unsure], placed, area), unsure
