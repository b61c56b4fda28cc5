"""The boxes that a detector would report of a crowd, with a detector's kinds of mistake."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import shapely

from footfall.core.boxes import area, intersection
from footfall.core.scores import sigmoid
from footfall.core.tracks import Positions
from footfall.geometry.camera import Camera

Shelf = tuple[tuple[float, float], tuple[float, float], float]
"""Its two ends on the floor, and its height."""
_OUTLINE = ((0.0, 0.15), (0.5, 0.26), (0.8, 0.26), (0.95, 0.1), (1.0, 0.03))
"""Shares of a person's height, and the radius there of a body 1.7 m tall."""
_EDGE_NOISE = 0.02
_FALSE_BOXES = 0.3


def report_boxes(
    camera: Camera,
    crowd: Positions,
    statures: np.ndarray,
    rng: np.random.Generator,
    shelves: Sequence[Shelf] = (),
) -> pl.DataFrame:
    """Return a `boxes` table. `statures` has each identity's height.

    Shelves cut a box short, and people are missed as others hide them.
    """
    tall = statures[crowd.id]
    lowest = np.minimum(_hidden_below(camera, crowd.xy, shelves), tall)
    shares, radii = np.array(_OUTLINE).T
    around = np.exp(2j * np.pi * np.arange(8) / 8).view(float).reshape(8, 2)
    heights = np.maximum(tall[:, None] * shares, lowest[:, None])[..., None]
    outline = (tall[:, None] / 1.7 * radii)[..., None, None] * around
    pixels, in_view = camera.project(crowd.xy[:, None, None] + outline, heights)
    edges = np.hstack([pixels.min((1, 2)), pixels.max((1, 2))]) + 0.5
    extent = np.tile(camera.size, 2)
    shown = (in_view.mean((1, 2)) > 0.3) & (lowest < 0.75 * tall)
    frame, edges = crowd.frame[shown], edges[shown].clip(0, extent)
    distance = np.linalg.norm(camera.rays(crowd.xy[shown]), axis=1)

    exposed, box = np.ones(len(frame)), np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]])
    for rows in np.split(np.arange(len(frame)), np.flatnonzero(np.diff(frame)) + 1):
        cover = intersection(box[rows, None], box[rows]) / area(box[rows, None])
        exposed[rows] = (1 - cover * (distance[rows] < distance[rows, None])).prod(1)
    found = rng.random(len(frame)) < np.interp(exposed, (0.1, 0.6), (0, 0.96))
    odds = rng.normal(5 * exposed - 1, 1)[found]
    frame, edges = frame[found], edges[found]

    copies = rng.choice(len(frame), round(_FALSE_BOXES * len(np.unique(frame))))
    stray = edges[copies] + np.tile(rng.normal(0, 0.15, (len(copies), 2)) * camera.size, 2)
    frame = np.append(frame, rng.choice(frame, len(copies)))
    edges, odds = np.vstack([edges, stray]), np.append(odds, rng.normal(-1, 1, len(copies)))
    noise = _EDGE_NOISE * (edges[:, 2:] - edges[:, :2]).max(1)[:, None]
    noise = noise * rng.normal(size=edges.shape)
    edges = np.where((edges <= 0) | (edges >= extent), edges, edges + noise).clip(0, extent)
    table = np.column_stack([edges[:, :2], edges[:, 2:] - edges[:, :2], sigmoid(odds)])
    boxes = pl.DataFrame(table, schema=["left", "top", "width", "height", "score"], orient="row")
    boxes = boxes.insert_column(0, pl.Series("frame", frame))
    return boxes.filter(pl.col("width") > 2, pl.col("height") > 2).sort("frame", "left")


def _hidden_below(camera: Camera, places: np.ndarray, shelves: Sequence[Shelf]) -> np.ndarray:
    """Return the height up to which shelves hide someone at each place."""
    eye, lowest = camera.position, np.zeros(len(places))
    assert eye is not None
    sights = shapely.linestrings(np.stack([np.broadcast_to(eye[:2], places.shape), places], 1))
    for start, end, height in shelves:
        crossing = shapely.intersection(sights, shapely.LineString([start, end]))
        beyond = shapely.length(sights) / shapely.distance(shapely.Point(eye[:2]), crossing)
        lowest = np.fmax(lowest, eye[2] + (height - eye[2]) * beyond)
    return lowest
