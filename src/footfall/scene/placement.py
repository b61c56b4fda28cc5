"""Whether a camera is where a camera can be, judged from its calibration alone."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import shapely

from footfall.core.body import HEIGHT
from footfall.errors import FootfallError
from footfall.scene.coverage import points_within
from footfall.scene.source import CameraSource

_POSSIBLE_HEIGHTS = (0.25, 120.0)
_USUAL_HEIGHTS = (1.2, 30.0)
_TINIEST_PERSON = 4.0


def placement_fault(source: CameraSource, area: shapely.Geometry | None) -> str | None:
    """Say why a camera cannot be right, and which mistakes would explain it."""
    floor = None if area is None else points_within(area, 1000)
    if (fault := impossibility(source, floor)) is None:
        return None
    shares = {}
    for mistake, other in reread(source):
        if _is_mounted(other, _USUAL_HEIGHTS) and not impossibility(other, floor):
            shares[mistake] = 1.0 if floor is None else other.sees(floor).mean()
    likely = [mistake for mistake in shares if shares[mistake] > max(shares.values()) / 2]
    if not likely:
        return f"{fault}; check its calibration and units, or run footfall check"
    return f"{fault}; the likely cause is {'; or '.join(likely)}"


def reread(source: CameraSource) -> list[tuple[str, CameraSource]]:
    """Return each common mistake in a calibration, with the camera as it would be without it."""
    sources = []
    for mistake, calibration in source.calibration.rereadings():
        with suppress(FootfallError):
            camera = calibration.camera(source.camera.size)
            sources.append((mistake, replace(source, camera=camera, calibration=calibration)))
    return sources


def impossibility(source: CameraSource, floor: np.ndarray | None) -> str | None:
    """Say why a camera cannot watch any of the `floor` points, if it cannot."""
    if not _is_mounted(source, _POSSIBLE_HEIGHTS):
        assert source.camera.position is not None
        return f"cannot see the area from {source.camera.position[2]:.4g} m above the floor"
    if floor is None:
        return None
    visible = floor[source.sees(floor)]
    if not len(visible):
        return "cannot see the area"
    if source.camera.resolution(visible)[0].max() * HEIGHT < _TINIEST_PERSON:
        return "cannot see the area, as a person in it would be a few pixels tall"
    return None


def _is_mounted(source: CameraSource, heights: tuple[float, float]) -> bool:
    position = source.camera.position
    return position is None or heights[0] <= position[2] <= heights[1]
