"""Refusing footage that a model was not taught on: swapped sources, or another site."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from footfall.core.config.health import HEALTH
from footfall.errors import FileError
from footfall.health.edges import has_detail, reduced
from footfall.health.light import describe_light, is_night, same_layout
from footfall.health.looks import locate
from footfall.health.motion import thumbnail
from footfall.health.reference import Reference, taught_name
from footfall.health.registration import UNMOVED
from footfall.scene import Scene


def check_views(
    scene: Scene, views: Mapping[str, Reference], pictures: Sequence[Sequence[np.ndarray]]
) -> list[str]:
    """Refuse a scene by some RGB `pictures` of each camera; return the cameras that are new.

    A new camera has a calibration and a view that were not taught.
    """
    names = [taught_name(views, source) for source in scene.sources]
    shown = [
        Counter(_recognised(views, name, picture) for picture in own)
        for name, own in zip(names, pictures, strict=True)
    ]
    swaps = []
    for source, name, seen in zip(scene.sources, names, shown, strict=True):
        if name and not seen[name] and (other := next(filter(None, seen), None)):
            swaps.append(f"camera {source.name!r} shows the view that was taught as {other!r}")
    if swaps:
        raise FileError(scene.path, f"{', and '.join(swaps)}; are the sources swapped?")
    if not any(any(seen) for seen in shown):
        strange = [
            any(_is_strange(views[name or next(iter(views))], p, bool(name)) for p in own)
            for name, own in zip(names, pictures, strict=True)
        ]
        if all(strange) or (any(strange) and not any(names)):
            raise FileError(
                scene.path, f"no camera shows a view that the model knows ({', '.join(views)}); "
                "is it another site's model? If the cameras were moved, calibrate and train again",
            )  # fmt: skip
    found = zip(scene.sources, names, shown, strict=True)
    return [source.name for source, name, seen in found if not name and seen and not any(seen)]


def _recognised(views: Mapping[str, Reference], likely: str | None, picture: np.ndarray) -> str:
    """Return the name of the view that a picture shows, or nothing."""
    matches = {"": HEALTH.look.known}
    for name in sorted(views, key=lambda name: name != likely):
        edges = views[name].edges
        matches[name] = locate(edges, reduced(picture, edges.size), UNMOVED)[0].match.mean()
        if name == likely and matches[name] > 2 * matches[""]:
            break
    return max(matches, key=matches.__getitem__)


def _is_strange(view: Reference, picture: np.ndarray, expected: bool) -> bool:
    """Say whether a picture that matches no view plainly shows another one."""
    light = describe_light(thumbnail(picture), 0)
    excused = expected and (is_night(light, view.lights) or same_layout(light, view.lights))
    return has_detail(reduced(picture, view.edges.size)) and not excused
