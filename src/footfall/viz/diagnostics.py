"""Pictures that show a wrong calibration at a glance."""

import cv2
import numpy as np
import shapely

from footfall.calibration.points.fit import Fit
from footfall.calibration.subject import Clicks, Subject
from footfall.geometry.floor_lines import in_picture, metre_grid, outlines
from footfall.geometry.grid import Grid
from footfall.scene import Scene
from footfall.scene.source import CameraSource
from footfall.viz.bearings import draw_bearings, through
from footfall.viz.drawing import disc, label, stroke

_WIDTH = 1280
_GRID, _AREA, _SHUT, _STILL = (255, 255, 255), (255, 205, 40), (235, 70, 60), (230, 80, 230)
_COVERAGE = np.array([(240, 200, 195), (205, 226, 243), (132, 184, 222), (58, 132, 190)], np.uint8)
_INK, _PAPER = (35, 40, 50), 250
_MAP_SIDE = 900


def draw_view(scene: Scene, source: CameraSource, still: np.ndarray) -> np.ndarray:
    """Draw the metre grid, the area, what is shut out and the still figures over a picture."""
    scale = _WIDTH / max(source.camera.size)
    size = round(source.camera.size[0] * scale), round(source.camera.size[1] * scale)
    found = next(source.read(source.times[[len(source.times) // 2]], size))
    picture = np.full((*size[::-1], 3), 70, np.uint8) if found is None else found.copy()
    camera = source.camera.resized(size)
    if not scene.area.is_empty:
        lined = picture.copy()
        stroke(lined, in_picture(camera, metre_grid(_bounds(scene))), _GRID, 1)
        cv2.addWeighted(lined, 0.6, picture, 0.4, 0, picture)
        stroke(picture, in_picture(camera, outlines(scene.area)), _AREA, 3)
    stroke(picture, in_picture(camera, outlines(scene.obstacles)), _SHUT, 2)
    stroke(picture, [ring * scale for ring in outlines(source.ignore)], _SHUT, 2)
    stroke(picture, [outlines(shapely.box(*edges))[0] * scale for edges in still], _STILL, 2)
    draw_bearings(picture, through(camera), _bounds(scene), scene.file)
    cv2.rectangle(picture, (0, 0), (size[0], 34), _INK, -1)
    legend = "white: 1 m grid   yellow: area   red: obstacles, ignore   pink: never moves"
    label(picture, f"{source.name}     {legend}", (5, 17), _GRID, from_left=True)
    return picture


def draw_coverage(scene: Scene) -> np.ndarray:
    """Draw the floor from above, coloured by how many cameras see it."""
    low, high = np.reshape(_bounds(scene), (2, 2))
    reach = (high - low).max()
    spots = {
        source.name: p[:2] for source in scene.sources if (p := source.camera.position) is not None
    }
    near = [spot for spot in spots.values() if np.abs(spot - (low + high) / 2).max() < 2 * reach]
    low, high = np.min([low, *near], 0) - reach / 8, np.max([high, *near], 0) + reach / 8
    grid = Grid.covering((*low, *high), (high - low).max() / _MAP_SIDE)
    floor = grid.centres()[::-1]
    inside = shapely.intersects_xy(scene.area, *np.moveaxis(floor, -1, 0))
    picture = np.full((grid.shape[0] + 44, max(grid.shape[1], 560), 3), _PAPER, np.uint8)
    views = np.sum([source.sees(floor[inside]) for source in scene.sources], 0)
    picture[: grid.shape[0], : grid.shape[1]][inside] = _COVERAGE[np.minimum(views, 3)]

    def place(metres: np.ndarray) -> np.ndarray:
        return grid.to_cells(metres)[..., ::-1] * (1, -1) + (0, grid.shape[0] - 1)

    stroke(picture, [place(line) for line in metre_grid(_bounds(scene))], _GRID, 1)
    stroke(picture, [place(ring) for ring in outlines(scene.area)], _INK, 2)
    stroke(picture, [place(ring) for ring in outlines(scene.obstacles)], _SHUT, 2)
    whole = shapely.box(*low, *high)

    def trace(paths: list[np.ndarray]) -> list[np.ndarray]:
        return [place(path) for path in paths if whole.intersects(shapely.LineString(path))]

    draw_bearings(picture, trace, _bounds(scene), scene.file)
    for source in (source for source in scene.sources if source.name in spots):
        spot, facing = spots[source.name], source.camera.pose[2, :2] * reach / 15
        stroke(picture, [place(np.array([spot, spot + facing]))], _INK, 2)
        disc(picture, place(spot), 6, _INK)
        label(picture, source.name, place(spot) - (0, 18), _INK)
    for count, name in enumerate(("no camera", "one", "two", "three or more")):
        corner = 14 + 128 * count, len(picture) - 20
        label(picture, name, corner, _INK, tuple(_COVERAGE[count].tolist()), from_left=True)
    return picture


def draw_fit(subject: Subject, fit: Fit, clicks: Clicks) -> np.ndarray:
    """Draw a fitted camera's metre grid over its picture, and each clicked point's error."""
    scale = max(_WIDTH / max(subject.size), 1)
    picture = cv2.resize(subject.picture(), None, fx=scale, fy=scale)
    (pixels, floor), trace = clicks.pairs, through(fit.camera.resized(picture.shape[1::-1]))
    reach = min(np.ptp(floor, axis=0).max() / 3 + 2, 20)
    bounds = [*floor.min(0) - reach, *floor.max(0) + reach]
    stroke(picture, trace(metre_grid(bounds)), _AREA)
    draw_bearings(picture, trace, bounds, subject.file)
    for number, at in enumerate((pixels + 0.5) * scale - 0.5):
        cv2.circle(picture, at.round().astype(int).tolist(), 6, _SHUT, 2, cv2.LINE_AA)
        text = f"{number + 1}: {fit.pixel_errors[number]:.1f} px"
        label(picture, text, np.add(at, (4, -12)), _SHUT, from_left=True)
    return picture


def _bounds(scene: Scene) -> tuple[float, ...]:
    """A wrong calibration can make the floor that the cameras see empty, or vast."""
    if scene.area.is_empty:
        return (0, 0, 10, 10)
    left, near, right, far = scene.area.bounds
    return left, near, min(right, left + 250), min(far, near + 250)
