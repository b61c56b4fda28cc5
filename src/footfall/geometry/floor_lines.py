"""Lines on the floor, as a camera sees them."""

from collections.abc import Iterable

import numpy as np
import shapely

from footfall.geometry.camera import Camera


def metre_grid(bounds: Iterable[float]) -> list[np.ndarray]:
    """Return the ends of the lines at whole metres that cover (min x, min y, max x, max y)."""
    low, high = np.reshape(list(bounds), (2, 2))
    (left, near), (right, far) = np.floor(low), np.ceil(high)
    lines = [[(x, near), (x, far)] for x in np.arange(left, right + 1)]
    return list(np.array(lines + [[(left, y), (right, y)] for y in np.arange(near, far + 1)]))


def outlines(shape: shapely.Geometry) -> list[np.ndarray]:
    """Return the (n, 2) corners of each ring of a shape's polygons, holes included."""
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]


def in_picture(camera: Camera, lines: Iterable[np.ndarray]) -> list[np.ndarray]:
    """Return the pixels along each part of the lines that is in view, bent as the lens bends it."""
    parts = []
    for line in (line for line in lines if np.ptp(line, axis=0).any()):
        points = shapely.get_coordinates(shapely.segmentize(shapely.LineString(line), 0.1))
        pixels, in_view = camera.project(points)
        changes = np.flatnonzero(np.diff(in_view, prepend=False, append=False)).reshape(-1, 2)
        parts += [pixels[start:stop] for start, stop in changes if stop - start > 1]
    return parts
