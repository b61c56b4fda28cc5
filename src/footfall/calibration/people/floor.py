"""A group's floor: its axes, origin and scale, where people walk on it, and how sure that is."""

import numpy as np
import shapely

from footfall.calibration.people.bundle import covariance
from footfall.calibration.people.model import YAW, foot_of, project, to_floor
from footfall.calibration.people.network import Network
from footfall.calibration.people.single import SingleFit, later, on_the_floor

_MARGIN, _SHORTEST_WALK = 0.7, 1.5
"""Metres."""
_FAR, _BEYOND = 20.0, 0.15
"""Metres from the camera, and a share of the distance."""
_DRAWS = 60


def walked(fit: SingleFit, camera: np.ndarray, height: float) -> tuple[np.ndarray, np.ndarray]:
    """Return x + iy of a camera's people who go somewhere, and their moves in a second.

    A reflection, or a figure on a screen, seldom has the size of a person on the floor there.
    """
    samples = fit.samples
    places = on_the_floor(camera, samples, height)
    head, feet = project(camera, places, np.array([[height], [0]]))
    size = np.abs(np.log(np.abs(head - feet) / samples.scale))
    tracks = np.split(
        order := np.argsort(samples.track), np.flatnonzero(np.diff(samples.track[order])) + 1
    )
    kept = np.zeros(len(places), bool)
    for rows in tracks:
        extent = np.abs(places[rows] - places[rows].mean()).max() * 2
        kept[rows] = extent > _SHORTEST_WALK and np.median(size[rows]) < 0.3
    kept = kept & (size < 0.5) if kept.sum() >= 10 else np.ones(len(places), bool)
    away = np.abs(places - foot_of(camera))
    kept &= away <= 1.2 * np.quantile(away[kept], 0.98)
    following = later(samples, 2)
    return places[kept], np.where(following >= 0, places[following] - places, 0)[kept]


def heading(camera: np.ndarray, moves: np.ndarray) -> complex:
    """Return the turn that puts y along the camera's view, or along the aisle nearest to that."""
    turn = np.exp(-1j * camera[YAW])
    moves = moves[np.abs(moves) > 0.5] * turn
    aisles = np.sum((moves / np.abs(moves)) ** 4) / (len(moves) + 20)
    return turn * np.exp(-1j * np.angle(aisles) / 4) if abs(aisles) > 0.15 else turn


def with_far_end(camera: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Add some floor beyond the farthest of a camera's people, if they are far away.

    Walks seem to end there only because the whole picture shows people too small to be found.
    """
    away = places - foot_of(camera)
    far = np.abs(away) > max(_FAR, np.quantile(np.abs(away), 0.9))
    return np.append(places, places[far] + _BEYOND * away[far])


def area_around(places: list[np.ndarray]) -> shapely.Polygon:
    """Return one polygon around each camera's (n, 2) places."""
    hulls = [shapely.multipoints(points).convex_hull.buffer(_MARGIN) for points in places]
    area = shapely.union_all(hulls)
    outline = area if isinstance(area, shapely.Polygon) else area.convex_hull
    return shapely.Polygon(outline.exterior).simplify(0.2)


def uncertainty(network: Network, places: list[np.ndarray]) -> np.ndarray:
    """Return each camera's root mean square error on the floor, in metres, at its `places`.

    Cameras are drawn from the adjustment's posterior. Unless one is fixed, the turn and the shift
    that they all share are taken out, as those only choose the axes.
    """
    cameras, places = network.bundle.cameras, [p[:: len(p) // 100 + 1] for p in places]
    values, vectors = np.linalg.eigh(covariance(network.bundle, network.views))
    draws = np.random.default_rng(0).normal(size=(_DRAWS, len(values))) * values.clip(0) ** 0.5
    # To first order, since a whole deviation leaves the curved valley in which good cameras lie.
    draws, errors = 1e-3 * (draws @ vectors.T).reshape(_DRAWS, *cameras.shape), []
    for number, (camera, own) in enumerate(zip(cameras, places, strict=True)):
        feet = project(camera, own, 0.0)
        here = to_floor(camera, feet)
        errors.append([1e3 * (to_floor(camera + draw, feet) - here) for draw in draws[:, number]])
    error, centred = np.hstack(errors), np.concatenate(places)
    if all(view.free.any() for view in network.views):
        spread = (np.abs(error) ** 2).mean(0)
        weight = 1 / np.maximum(spread, np.quantile(spread, 0.75))  # The horizon has no say.
        centred = centred - np.average(centred, weights=weight)
        error -= np.average(error, 1, weight)[:, None]
        turn = (error @ (weight * centred.conj())).imag / (weight @ np.abs(centred) ** 2)
        error -= 1j * np.outer(turn, centred)
    each = np.split(np.abs(error) ** 2, np.cumsum([len(p) for p in places])[:-1], axis=1)
    return np.sqrt([np.median(squares.mean(0)) for squares in each])
