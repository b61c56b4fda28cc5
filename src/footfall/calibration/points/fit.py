"""Fitting a camera to point pairs, and judging the result."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import shapely

from footfall.calibration.people.model import as_parts
from footfall.calibration.points.errors import Errors, floor_errors, judged_floor
from footfall.calibration.points.lenses import STATURE, lens_kinds
from footfall.calibration.points.posterior import Posterior, infer
from footfall.calibration.points.readings import Reading, readings
from footfall.core.config.points import PointsConfig
from footfall.errors import FootfallError
from footfall.geometry.camera import Camera, Size

FEWEST_POINTS, MOST_POINTS, _ENOUGH_TO_JUDGE = 4, 500, 6
_WORST_ERROR = 0.015
"""The share of the picture's longer side by which no point that is right misses."""
_RIVAL = 0.2
"""The probability, over that of the likeliest mistake, at which another is named too."""
_POSSIBLE_HEIGHTS = 0.25, 120.0


class Known(NamedTuple):
    """What is known of a camera besides its points."""

    focal: float | None = None
    """In pixels."""
    aspect: float | None = None
    """The view's true width over its height, which differs from the picture's if it is squeezed."""
    stated_aspect: float | None = None
    """The same, by the video's header."""
    people: np.ndarray | None = None
    """(n, 4): the edges of some boxes of whole people, in pixels."""
    area: shapely.Geometry | None = None
    """The floor on which it is judged."""


class Slip(FootfallError):
    """Points with a mistake in them."""

    def __init__(self, message: str, rows: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.rows = rows
        """The points that may be wrong, counted from 0."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A camera fitted to points, and how far it can be trusted."""

    camera: Camera
    pixel_errors: np.ndarray
    floor_errors: np.ndarray
    """Metres between each point and where its pixel meets the floor."""
    errors: Errors
    notes: list[str]
    """Why it may be wrong, and what to do about it. With none, it is within the tolerance."""
    usable: bool
    """False if it is likely to be wrong, and not only possibly."""
    suspects: tuple[int, ...] = ()
    """The points that seem to hold a mistake, counted from 0, the likeliest first."""

    def require_usable(self, force: bool = False) -> None:
        """Refuse a camera that is likely to be wrong, unless it is to be used by `force`."""
        if not self.usable and not force:
            raise Slip(f"not saved, unless by force. {' '.join(self.notes)}", self.suspects)

    @property
    def parts(self) -> dict[str, Any]:
        """The calibration, as its file holds it."""
        return as_parts(self.camera)

    @property
    def summary(self) -> str:
        """Where the camera is and how well it places people, in two sentences."""
        assert self.camera.position is not None
        x, y, height = self.camera.position
        return (
            f"The camera is {height:.2f} m above ({x:.2f}, {y:.2f}), with a focal length of "
            f"{self.camera.intrinsics[1, 1]:.0f} pixels. It places people to about "
            f"{self.errors.typical:.2f} m, and at worst {self.errors.worst:.2f} m."
        )


def fit_camera(
    pixels: np.ndarray,
    floor: np.ndarray,
    size: Size,
    known: Known = Known(),
    config: PointsConfig = PointsConfig(),
) -> Fit:
    """Find the likeliest camera that shows the (n, 2) floor points at the pixels.

    Raises `Slip` if they hold a mistake with which no camera fits them.
    """
    _check(pixels, floor, size, known)
    origin = np.median(floor, 0)  # A national grid's millions would drown the fit in rounding.
    meanings = readings(np.array(pixels, float), floor - origin, size, config)
    kinds = lens_kinds(size, known.focal, known.aspect, known.stated_aspect)
    with np.errstate(all="ignore"):  # Trials of wrong readings go anywhere.
        posterior = infer(meanings, kinds, size, known.people, config)
    chances = np.bincount(posterior.reading, posterior.weights.sum(1), len(meanings))
    slip = _slip(posterior, meanings, chances, size, origin) if chances[0] < 0.5 else None

    trial = posterior.trials.take(_likeliest(posterior, 0))
    camera = trial.camera(size, origin)
    misses = np.linalg.norm(camera.project(floor)[0] - pixels, axis=1)
    apart = np.linalg.norm(camera.to_floor(pixels) - floor, axis=1)
    if not misses.max() < _WORST_ERROR * max(size) or np.isnan(apart).any():
        raise slip or _no_fit(misses)
    if not _POSSIBLE_HEIGHTS[0] < (height := abs(trial.position[2])) < _POSSIBLE_HEIGHTS[1]:
        raise slip or FootfallError(
            f"these points put the camera {height:.4g} m above the floor; are they in metres?"
        )
    places = judged_floor(camera, floor, known.area)
    errors = floor_errors(posterior, camera, places, origin, config.confidence)
    if slip:
        note = f"{str(slip)[0].upper()}{str(slip)[1:]}."
        return Fit(camera, misses, apart, errors, [note], False, slip.rows)
    notes, stature = [], trial.lens[STATURE]
    if errors.worst > config.tolerance:
        notes.append(_too_far(errors, meanings, chances, config))
    if len(floor) < _ENOUGH_TO_JUDGE:
        notes.append(
            f"With {len(floor)} points, small errors prove nothing: a camera can fit them even if "
            f"one is wrong. Add points up to {_ENOUGH_TO_JUDGE} or more."
        )
    if errors.heights > config.height_tolerance:
        notes.append(
            f"Heights may be {errors.heights:.0%} out, as the points do not show the focal length "
            "and the pixels' shape. Use the people too, or give the focal length or the aspect."
        )
    if odd := abs(stature) > config.height_tolerance:
        notes.append(
            f"People come out {config.height * np.exp(stature):.2f} m tall, and not about "
            f"{config.height:g} m. Check that the points are in metres, or give their height."
        )
    usable = errors.typical <= config.tolerance and not odd
    return Fit(camera, misses, apart, errors, notes, usable)


def _likeliest(posterior: Posterior, reading: int) -> int:
    return int(np.where(posterior.reading == reading, posterior.evidence.max(1), -np.inf).argmax())


def check_lens(size: Size, focal: float | None, aspect: float | None) -> None:
    """Refuse a focal length or an aspect that no camera with pictures of `size` has."""
    if focal is not None and not 0.1 * max(size) <= focal <= 50 * max(size):
        raise FootfallError(f"a focal length of {focal:g} cannot be right; give it in pixels")
    if aspect is not None and not 0.2 <= aspect <= 5:
        raise FootfallError(f"an aspect of {aspect:g} cannot be right; give it as, say, 16:9")


def _check(pixels: np.ndarray, floor: np.ndarray, size: Size, known: Known) -> None:
    if not FEWEST_POINTS <= len(floor) <= MOST_POINTS:
        raise FootfallError(f"needs {FEWEST_POINTS} to {MOST_POINTS} points, and has {len(floor)}")
    check_lens(size, known.focal, known.aspect)
    for row in np.flatnonzero(((pixels < -1) | (pixels > size)).any(1)).tolist():
        raise Slip(f"point {row + 1} is outside the picture of {size[0]} x {size[1]}", (row,))
    away = np.linalg.norm(floor - np.median(floor, 0), axis=1)
    if away.max() > 25 * np.sort(away)[-2] > 0:
        row = int(away.argmax())
        cause = f"is {away.max():.4g} m from the others; is it mistyped, or not in metres?"
        raise Slip(f"point {row + 1} {cause}", (row,))
    for name, places in (("in the picture", pixels), ("on the floor", floor)):
        places = np.unique(places, axis=0)
        # Four points fix a view only if every three of them make a triangle.
        for left_out in range(len(places)):
            rest = np.delete(places, left_out, 0)
            extent = np.linalg.svdvals(rest - rest.mean(0)) if len(rest) > 2 else [1, 0]
            if extent[1] < 0.01 * extent[0]:
                raise FootfallError(f"all the points, or all but one, are in a line {name}")


def _slip(
    posterior: Posterior,
    meanings: list[Reading],
    chances: np.ndarray,
    size: Size,
    origin: np.ndarray,
) -> Slip:
    """Name the likeliest mistake, and any other point that would explain as much."""
    best, *others = np.argsort(-chances[1:]) + 1
    reading = meanings[best]
    camera = posterior.trials.take(_likeliest(posterior, best)).camera(size, 0 * origin)
    misses = np.linalg.norm(camera.project(reading.floor)[0] - reading.pixels, axis=1)
    if not misses[reading.used].max() < _WORST_ERROR * max(size):
        return _no_fit(misses)
    if reading.mistake == "shrunk":
        width, height = np.divide(size, reading.zoom).round()
        return Slip(
            f"the points seem to be picked on a smaller picture, such as {width:g} x {height:g}; "
            f"give them in the camera's {size[0]} x {size[1]} pixels, all over the floor",
            tuple(range(len(misses))),
        )
    if reading.mistake == "swap":
        one, other = reading.rows
        return Slip(f"points {one + 1} and {other + 1} seem to be swapped", reading.rows)
    (row,), likely = reading.rows, (n for n in others if chances[n] > _RIVAL * chances[best])
    rivals = [meanings[n].rows[0] for n in likely if meanings[n].mistake == "slip"]
    place = camera.to_floor(reading.pixels[row])
    said = f"point {row + 1} does not fit the others"
    if np.isfinite(place).all():
        apart = np.linalg.norm(place - reading.floor[row])
        said += f", which put it {apart:.2f} m from where it is given"
    if rivals:
        names = " or ".join(str(rival + 1) for rival in rivals)
        said += f"; if it is right, point {names} is wrong"
    return Slip(said, (row, *rivals))


def _no_fit(misses: np.ndarray) -> Slip:
    row = int(np.nan_to_num(misses, nan=np.inf).argmax())
    return Slip(
        f"no camera fits these points, so more than one is wrong; point {row + 1} fits worst",
        (row,),
    )


def _too_far(
    errors: Errors, meanings: list[Reading], chances: np.ndarray, config: PointsConfig
) -> str:
    """Say how far out the floor may be, and which points would help."""
    said = "The floor may be {:.1f} m out near ({:.1f}, {:.1f}).".format(
        errors.worst, *errors.where
    )
    reading = meanings[chances[1:].argmax() + 1]
    if len(reading.floor) < _ENOUGH_TO_JUDGE:
        return said
    if chances[1:].max() > 1 - config.confidence and reading.mistake == "slip":
        return f"{said} Check point {reading.rows[0] + 1}, and add another near it."
    return f"{said} Add points towards there, or make the area smaller."
