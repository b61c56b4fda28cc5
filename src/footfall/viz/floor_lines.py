"""Lines on the floor, as a camera sees them."""

from collections.abc import Iterable

import cv2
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
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]


def in_picture(camera: Camera, lines: Iterable[np.ndarray]) -> list[np.ndarray]:
    """Return the pixels along each part of the lines that is in view, bent as the lens bends it."""
    parts = []
    for line in lines:
        points = shapely.get_coordinates(shapely.segmentize(shapely.LineString(line), 0.1))
        pixels, seen = camera.project(points)
        changes = np.flatnonzero(np.diff(seen, prepend=False, append=False)).reshape(-1, 2)
        parts += [pixels[start:stop] for start, stop in changes if stop - start > 1]
    return parts


def draw_lines(picture: np.ndarray, lines: list[np.ndarray], colour: tuple, width: int) -> None:
    points = [np.round(line.clip(-1e5, 1e5) * 16).astype(np.int32) for line in lines]
    cv2.polylines(picture, points, False, colour, width, cv2.LINE_AA, 4)


def draw_text(picture: np.ndarray, text: str, corner: tuple[int, int], colour: tuple) -> None:
    cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)
