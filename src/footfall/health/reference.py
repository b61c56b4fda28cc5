"""What a camera's view should look like: no picture, but points on its edges and a few colours."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from footfall.core.config.health import HEALTH
from footfall.geometry.camera import Size
from footfall.health.edges import Edges, has_detail, look_size, picture_size, reduced
from footfall.health.light import describe_light
from footfall.health.motion import person_boxes, thumbnail, usable_pixels
from footfall.scene import Scene
from footfall.scene.source import CameraSource

_PARTS = ("size", "points", "normals", "strength", "sharpness", "lights", "marks")
_SITTING = "sitting"
_FEWEST_TILES, _MOST_LIGHTS = 8, 240
_OCCUPIED = 0.3
"""The share of the time from which a place with someone in it is left out of a view."""
_MARKS = np.stack(np.meshgrid([0.2, 0.5, 0.8], [0.2, 0.5, 0.8]), -1).reshape(-1, 2)
_SAME_PLACE = 0.002
"""The share of a picture's side within which two calibrations are one."""


@dataclass(frozen=True, eq=False)
class Reference:
    """A view's edges, and how they and the light were at some moments."""

    edges: Edges
    strength: np.ndarray
    sharpness: np.ndarray
    """Both are medians over the moments, for each tile, as `Comparison` has them."""
    lights: np.ndarray
    """(moments, features), from `describe_light`."""
    marks: np.ndarray
    """(n, 5): some points in space, and where the calibration put them, in shares of the sides."""

    @classmethod
    def of(
        cls,
        source: CameraSource,
        pictures: Iterable[np.ndarray | None],
        people: Sequence[np.ndarray] = (),
    ) -> Self | None:
        """Take the median of some RGB pictures, less the places where `people` stay.

        There is no reference if they show too little.
        """
        size = look_size(source.camera.size)
        small = ((reduced(p, size), thumbnail(p)) for p in pictures if p is not None)
        if not (moments := [moment for moment in small if has_detail(moment[0])]):
            return None
        looks = np.sort([look for look, _ in moments], 0)
        usable = usable_pixels(source, size) & ~_occupied(source, people, size)
        if len(edges := Edges.of(looks[len(looks) // 2], usable)) < _FEWEST_TILES:
            return None
        seen = [edges.compare(look) for look, _ in moments]
        strength, sharpness = np.median([(c.strength, c.sharpness) for c in seen], 0)
        lights = [describe_light(m[1], c.match.mean()) for m, c in zip(moments, seen, strict=True)]
        return cls(edges, strength, sharpness, np.array(lights), _marks(source))

    def is_calibrated_as(self, source: CameraSource) -> bool:
        """Say whether a camera has the calibration that this view was seen under."""
        pixels = source.camera.project(self.marks[:, :2], self.marks[:, 2])[0]
        shares = (pixels + 0.5) / source.camera.size
        return bool(np.abs(shares - self.marks[:, 3:]).max() < _SAME_PLACE)


class FirstView:
    """A camera's reference: the one that was `taught`, or else one from its first seconds.

    The latter gets the light of a `namesake`. If those seconds show nothing, it may `retry`.
    """

    def __init__(
        self,
        source: CameraSource,
        taught: Reference | None,
        namesake: Reference | None,
        retry: bool,
    ) -> None:
        self._source, self._view, self._namesake, self._retry = source, taught, namesake, retry
        self._pictures, self._last, self.done = list[np.ndarray](), -np.inf, taught is not None

    def at(self, time: float, picture: np.ndarray | None) -> Reference | None:
        """Take the picture at the next time, and return the reference to judge it by."""
        if self.done:
            return self._view if time > self._last else None
        if picture is not None and time >= self._last + 1:
            self._pictures.append(picture.copy())
            self._last = time
        if len(self._pictures) == HEALTH.look.opening:
            self._view, self._pictures = Reference.of(self._source, self._pictures), []
            self.done = self._view is not None or not self._retry
            if self._view and self._namesake:
                self._view = replace(self._view, lights=_apart_from_edges(self._namesake.lights))
        return None


def taught_views(
    scene: Scene,
    times: np.ndarray,
    people: Sequence[np.ndarray] | None = None,
    known: Mapping[str, np.ndarray] | None = None,
) -> dict[str, np.ndarray]:
    """Return each camera's reference, as arrays for a model, from a few of the increasing `times`.

    `people` has the (n, 2) floor positions at each of the times, so that nobody who sits still is
    taken for a part of the view. `known` has the arrays of a model that is being taught more: its
    views stay, and gain the new light.
    """
    chosen = np.unique(np.linspace(0, len(times) - 1, HEALTH.look.moments, dtype=int))
    staying, views = [people[n] for n in chosen] if people else [], read_views(known or {})
    for source in scene.sources:
        pictures = source.read(np.asarray(times)[chosen], picture_size(source.camera.size))
        if (view := Reference.of(source, pictures, staying)) is None:
            continue
        if (old := views.get(source.name)) and old.is_calibrated_as(source):
            lights = np.vstack([old.lights, _apart_from_edges(view.lights)])
            view = replace(old, lights=lights[:: len(lights) // _MOST_LIGHTS + 1])
        views[source.name] = view
    sitting = max(_sitting(staying), sitting_share(known or {}))
    return {_SITTING: np.array([sitting], np.float32)} | {
        f"{name}.{part}": np.ascontiguousarray(values, np.float32)
        for name, view in views.items()
        for part, values in (vars(view) | vars(view.edges)).items()
        if part in _PARTS
    }


def sitting_share(arrays: Mapping[str, np.ndarray]) -> float:
    """Return the share of the people who stayed in one place while a model was taught."""
    return float(arrays[_SITTING][0]) if _SITTING in arrays else 0.0


def _sitting(people: Sequence[np.ndarray]) -> float:
    if not sum(map(len, people)):
        return 0.0
    everyone = np.concatenate(people)
    taken = [(cdist(everyone, some) < HEALTH.verdict.spot / 2).any(1) for some in people]
    return float((np.mean(taken, 0) > _OCCUPIED).mean()) if len(people) > 3 else 0.0


def read_views(arrays: Mapping[str, np.ndarray]) -> dict[str, Reference]:
    """Return the references that `taught_views` stored, by their cameras' names."""
    views = {}
    for name in (key.removesuffix(".points") for key in arrays if key.endswith(".points")):
        (width, height), points, normals, *rest = (arrays[f"{name}.{part}"] for part in _PARTS)
        views[name] = Reference(
            Edges((int(width), int(height)), points.astype(int), normals), *rest
        )
    return views


def taught_name(views: Mapping[str, Reference], source: CameraSource) -> str | None:
    """Return the view that has this camera's calibration, even if it had another name.

    A camera that was calibrated anew may have been moved, and must not be turned back.
    """
    names = sorted(views, key=lambda name: name != source.name)
    return next((name for name in names if views[name].is_calibrated_as(source)), None)


def _apart_from_edges(lights: np.ndarray) -> np.ndarray:
    """Return lights to go with other edges than their own, whose match they cannot speak for."""
    return np.insert(lights[:, 1:], 0, np.log(HEALTH.look.known), 1)


def _marks(source: CameraSource) -> np.ndarray:
    camera = source.camera
    floor = camera.to_floor(_MARKS * camera.size)
    floor = np.vstack([floor, camera.to_floor(np.multiply((0.5, 0.99), camera.size))])
    floor = floor[np.isfinite(floor).all(1)]
    shares = (camera.project(floor)[0] + 0.5) / camera.size
    return np.column_stack([floor, np.zeros(len(floor)), shares])


def _occupied(source: CameraSource, people: Sequence[np.ndarray], size: Size) -> np.ndarray:
    count = np.zeros(size[::-1])
    for floor in people:
        covered = np.zeros(count.shape, bool)
        boxes = person_boxes(source, floor[source.sees(floor)], size)
        boxes += np.diff(boxes, axis=1) * np.array([[-0.5, -0.1], [0.5, 0.1]])
        for (left, top), (right, bottom) in boxes.clip(0, size).astype(int):
            covered[top : bottom + 1, left : right + 1] = True
        count += covered
    return count > _OCCUPIED * len(people)
