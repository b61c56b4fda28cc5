"""Finding how a camera has turned, from where its view's edges now lie.

A warp is a (3, 3) homography from the taught view to the present one. Its units are fractions of
the picture's width and height, so it suits a picture of any size.
"""

from operator import itemgetter

import cv2
import numpy as np

from footfall.geometry.camera import Size
from footfall.health.edges import NEIGHBOURS, REACH, Edges, gradients, padded

UNMOVED = np.eye(3)
_PROBES = np.stack(np.meshgrid([0.1, 0.5, 0.9], [0.1, 0.5, 0.9]), -1).reshape(-1, 1, 2)
_FARTHEST = 0.25
"""The share of a picture's width over which the view is sought."""
_TURNS = ((-11, 1), (-5, 1), (5, 1), (11, 1), (0, 0.9), (0, 1.11))
"""Degrees and zooms from which a view is sought that is not found upright."""
_FEWEST_TILES = 6
_STIFFNESS = 0.02
"""The weight, in tiles, against any warp that is more than a shift, a turn and a zoom."""


def warped(picture: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """Return the picture as the camera would have taken it before it moved."""
    size = picture.shape[1], picture.shape[0]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = _to_pixels(size) @ warp @ np.linalg.inv(_to_pixels(size))
    return cv2.warpPerspective(picture, pixels, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def apart(first: np.ndarray, second: np.ndarray, size: Size) -> float:
    """Return the root mean square distance between two warps, in pixels of a picture of `size`."""
    moves = cv2.perspectiveTransform(_PROBES, first) - cv2.perspectiveTransform(_PROBES, second)
    return float(np.sqrt(2 * np.mean((moves * size) ** 2)))


def register(edges: Edges, look: np.ndarray, far: bool) -> np.ndarray | None:
    """Return the warp that brings a look onto the edges, if enough tiles agree on one.

    If it is sought `far`, the look may also have turned or grown by much.
    """
    to_pixels, middle = _to_pixels(edges.size), (edges.size[0] / 2, edges.size[1] / 2)
    to_shares, starts = np.linalg.inv(to_pixels), [UNMOVED]
    if far:
        turns = (np.vstack([cv2.getRotationMatrix2D(middle, *own), (0, 0, 1)]) for own in _TURNS)
        starts = [to_shares @ turn @ to_pixels for turn in turns]
    warp = max((_best_shift(edges, look, start) for start in starts), key=itemgetter(0))[1]
    for reach in (REACH, 3, 2):
        step = _refinement(edges, gradients(warped(look, warp)), reach)
        if step is None:
            return None
        warp = warp @ to_shares @ step @ to_pixels
    return warp / warp[2, 2]


def _to_pixels(size: Size) -> np.ndarray:
    return np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])


def _best_shift(edges: Edges, look: np.ndarray, start: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the best score of any shift after the warp `start`, and the two together.

    The directions of all edges are correlated at half the size, which bears some turning.
    """
    (width, height), reach = edges.size, round(_FARTHEST * edges.size[0] / 2)
    drawn = np.zeros((height, width), np.complex64)
    drawn[edges.points[..., 1], edges.points[..., 0]] = np.exp(2j * edges.normals)
    field = gradients(warped(look, start))[REACH:-REACH, REACH:-REACH]
    field = (field / (np.abs(field) + np.abs(field).mean() / 2 + 1)) ** 2
    theirs, ours = (cv2.pyrDown(f[..., None].view(np.float32)) for f in (drawn, field))
    ours = ours - cv2.blur(ours, (9, 9))  # A floor of planks has one direction wherever it is.
    scores = cv2.matchTemplate(padded(ours, reach), theirs, cv2.TM_CCORR)
    _, score, _, place = cv2.minMaxLoc(scores)
    x, y = 2 * (np.array(place) - reach) / edges.size
    return score, start @ np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _refinement(edges: Edges, gradient: np.ndarray, reach: int) -> np.ndarray | None:
    """Fit a homography, in pixels, to where each tile's edges are best supported."""
    side = 2 * reach + 1
    shifts = np.indices((side, side)).T.reshape(-1, 2) - reach
    support = edges.support(gradient, shifts).T
    # Along a straight edge every shift is as good, and the least is taken.
    best = np.argmax(support * (1 - 0.01 * np.hypot(*shifts.T)), 1)
    tiles = np.flatnonzero((np.abs(shifts[best]).max(1) < reach) & (support.max(1) > 2))
    if len(tiles) < _FEWEST_TILES:
        return None
    around = best[tiles] + (NEIGHBOURS @ (1, side))[:, None]
    middle, *others = support[tiles, around]
    low, high = np.array(others[::2]), np.array(others[1::2])
    bend = np.maximum(2 * middle - low - high, 1e-3)
    moves = shifts[best[tiles]] + ((high - low) / (2 * bend)).clip(-0.5, 0.5).T
    places = edges.centres[tiles]
    similar, agreed = cv2.estimateAffinePartial2D(places, places + moves, None, cv2.RANSAC, 1.0)
    if similar is None or agreed.sum() < _FEWEST_TILES:
        return None
    if reach == REACH:
        return np.vstack([similar, (0, 0, 1)])
    error = places @ similar[:, :2].T + similar[:, 2] - places - moves
    return _homography(edges.size, places, moves, (bend / middle).clip(0, 1).T, error)


def _homography(
    size: Size, places: np.ndarray, moves: np.ndarray, sureness: np.ndarray, error: np.ndarray
) -> np.ndarray:
    """Fit small (n, 2) moves by reweighted least squares, starting from a fit with this `error`."""
    half = size[0] / 2
    centring = np.array([[1, 0, -half], [0, 1, -size[1] / 2], [0, 0, half]]) / half
    x, y = (places @ centring[:2, :2] + centring[:2, 2]).T
    one, none = np.ones_like(x), np.zeros_like(x)
    along = [one, none, x, -y, x, y, -x * x, -x * y]
    down = [none, one, y, x, -y, x, -x * y, -y * y]
    terms = np.stack([np.array(along).T, np.array(down).T], 1).reshape(-1, 8)
    prior = np.diag([1e-6] * 4 + [_STIFFNESS] * 4)
    for spread in (1.0, 0.6, 0.4, 0.4):
        weight = (sureness / (1 + (error / spread) ** 2) ** 2).ravel()
        fit = np.linalg.solve(terms.T * weight @ terms + prior, terms.T @ (weight * moves.ravel()))
        error = (terms @ fit).reshape(-1, 2) - moves
    right, lower, zoom, turn, stretch, shear, pan, tilt = fit / half
    change = [[zoom + stretch, shear - turn, right], [shear + turn, zoom - stretch, lower]]
    return np.linalg.inv(centring) @ (np.eye(3) + np.array([*change, [pan, tilt, 0]])) @ centring
