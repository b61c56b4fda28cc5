"""Pictures of a calibration from people: each view with a metre grid, and the floor from above."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from footfall.core.boxes import feet
from footfall.core.view_boxes import ViewBoxes
from footfall.geometry.camera import Camera
from footfall.geometry.floor_lines import in_picture, metre_grid, outlines
from footfall.geometry.grid import Grid
from footfall.io.plan import FloorPlan
from footfall.viz.bearings import draw_bearings, through
from footfall.viz.drawing import disc, label, stroke

_SIDE, _PLAN_SIDE = 1280, 1200
_GRID, _AREA, _FEET, _INK = (255, 255, 255), (255, 205, 40), (60, 220, 255), (35, 40, 50)
_BLANK, _PAPER, _MOST_FEET = 70, 245, 600
_FEATHER = 0.05
"""The share of a view, at each edge, over which it fades out of the plan."""


def draw_grid(
    picture: np.ndarray | None, camera: Camera, area: shapely.Geometry, boxes: ViewBoxes, title: str
) -> np.ndarray:
    """Draw a metre grid in the `area`, and the feet of some boxes, on an RGB picture or on grey."""
    scale = _SIDE / max(camera.size)
    size = round(camera.size[0] * scale), round(camera.size[1] * scale)
    picture = np.full((1, 1, 3), _BLANK, np.uint8) if picture is None else picture
    picture, camera = cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC), camera.resized(size)
    lines = shapely.intersection(shapely.linestrings(metre_grid(area.bounds)), area)
    paths = [shapely.get_coordinates(part) for part in shapely.get_parts(lines) if part.length]
    stroke(picture, in_picture(camera, paths), _GRID)
    stroke(picture, in_picture(camera, outlines(area)), _AREA, 2)
    sure = boxes[boxes.score >= np.median(boxes.score)]
    for spot in feet(sure.box[:: len(sure) // _MOST_FEET + 1]):
        disc(picture, spot * scale, 1.5, _FEET)
    draw_bearings(picture, through(camera), area.bounds)
    legend = "white: 1 m grid   yellow: area   blue: feet"
    label(picture, f"{title}     {legend}", (0, 0), _GRID, _INK, from_left=True)
    return picture


def stitch_plan(views: Sequence[tuple[np.ndarray, Camera]], area: shapely.Geometry) -> FloorPlan:
    """Lay the views on the floor of `area`. Each counts most where it shows the floor finest."""
    grid = Grid.covering(area.bounds, np.ptp(np.reshape(area.bounds, (2, 2)), 0).max() / _PLAN_SIDE)
    floor = grid.centres()[::-1]
    colour, weights = np.zeros((*grid.shape, 3)), np.zeros(grid.shape)
    for picture, camera in views:
        camera = camera.resized((picture.shape[1], picture.shape[0]))
        pixels, in_view = camera.project(floor)
        (du, dv), (eu, ev) = (np.moveaxis(d, -1, 0) for d in np.gradient(pixels, axis=(0, 1)))
        border = (np.minimum(pixels + 1, camera.size - pixels) / camera.size).min(-1)
        weight = in_view * ((du * ev - dv * eu) * np.minimum(border / _FEATHER, 1)) ** 2
        where = np.where(in_view[..., None], pixels, 0).astype(np.float32)
        shown = cv2.remap(picture, where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        colour += weight[..., None] * shown
        weights += weight
    seen = (weights > 0) & shapely.intersects_xy(area, floor[..., 0], floor[..., 1])
    plan = np.full(colour.shape, _PAPER, np.uint8)
    plan[seen] = (colour[seen] / weights[seen, None]).round()
    low, high = grid.centre + np.outer((-0.5, 0.5), grid.shape[::-1]) * grid.cell
    left, right, bottom, top = np.round([low[0], high[0], low[1], high[1]], 3).tolist()
    return FloorPlan(plan, (left, right, bottom, top))
