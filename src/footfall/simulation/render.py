"""Drawing walking figures as a camera would see them, the near ones over the far ones."""

from collections.abc import Iterator

import cv2
import numpy as np

from footfall.core.tracks import Positions
from footfall.geometry.camera import Camera

_STRIDE = 1.4
_FRACTION_BITS = 4
# Each limb: its ends as (forward swing, to the left, up) for a figure 1.75 m tall, its width, and
# which of the person's colours it takes.
_TROUSERS, _TOP, _SKIN, _HAIR = range(4)
_LIMBS = [
    ((0, 0.09, 0.88), (0.33, 0.1, 0.07), 0.15, _TROUSERS),
    ((0, -0.09, 0.88), (-0.33, -0.1, 0.07), 0.15, _TROUSERS),
    ((0, 0.22, 1.4), (-0.22, 0.26, 0.85), 0.09, _TOP),
    ((0, -0.22, 1.4), (0.22, -0.26, 0.85), 0.09, _TOP),
    ((0, 0.07, 1.35), (0, 0.05, 0.98), 0.26, _TOP),
    ((0, -0.07, 1.35), (0, -0.05, 0.98), 0.26, _TOP),
    ((0, 0, 1.66), (0, 0, 1.65), 0.21, _HAIR),
    ((0, 0, 1.61), (0, 0, 1.57), 0.17, _SKIN),
]
_ENDS = np.array([limb[:2] for limb in _LIMBS])


class Figures:
    """The pose and clothes of everyone in a crowd."""

    def __init__(self, crowd: Positions, fps: float, rng: np.random.Generator) -> None:
        self.crowd = crowd
        people = crowd.id.max(initial=0) + 1
        self.colours = rng.uniform(15, 235, (people, 4, 3)) * rng.uniform(0.25, 1, (people, 4, 1))
        self.colours[:, _TROUSERS] *= 0.6
        self.colours[:, _SKIN] = rng.uniform(0.4, 1, (people, 1)) * (240, 195, 165)
        self.colours[:, _HAIR] = rng.uniform(0.1, 1, (people, 1)) * (130, 95, 60)
        self.joints = np.empty((len(crowd), *_ENDS.shape))
        for person in np.unique(crowd.id):
            rows = np.flatnonzero(crowd.id == person)
            moves = np.diff(crowd.xy[rows] @ (1, 1j), prepend=crowd.xy[rows[0]] @ (1, 1j))
            heading = np.exp(1j * np.angle(moves))[:, None, None]
            phase = 2 * np.pi * np.cumsum(np.abs(moves)) / _STRIDE
            swing = (np.sin(phase) * np.minimum(np.abs(moves) * fps, 1))[:, None, None]
            offset = heading * (swing * _ENDS[..., 0] + 1j * _ENDS[..., 1])
            self.joints[rows, ..., 0] = crowd.xy[rows, 0, None, None] + offset.real
            self.joints[rows, ..., 1] = crowd.xy[rows, 1, None, None] + offset.imag
            self.joints[rows, ..., 2] = _ENDS[..., 2] * rng.uniform(0.9, 1.08)

    def film(self, camera: Camera, frames: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield RGB pictures from a pinhole camera."""
        backdrop = _backdrop(camera)
        grain = rng.integers(0, 6, (4, *backdrop.shape), np.uint8)
        tint = rng.uniform(0.85, 1.1, 3)
        pixels, in_view = camera.project(self.joints[..., :2], self.joints[..., 2])
        ends = np.round(pixels.clip(-1e4, 1e4) * 2**_FRACTION_BITS).astype(int)
        depth = camera.rays(self.crowd.xy, 1.0)[:, 2]
        shown = in_view.any((1, 2)) & (depth > 0.8)
        for frame in range(frames):
            picture = backdrop.copy()
            rows = np.flatnonzero((self.crowd.frame == frame) & shown)
            for row in rows[np.argsort(-depth[rows])]:
                scale = camera.intrinsics[0, 0] / depth[row]
                for (start, end), (*_, width, part) in zip(ends[row].tolist(), _LIMBS, strict=True):
                    colour = (self.colours[self.crowd.id[row], part] * tint).tolist()
                    thickness = max(round(width * scale), 1)
                    cv2.line(picture, start, end, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
            yield cv2.add(picture, grain[frame % len(grain)])


def _backdrop(camera: Camera) -> np.ndarray:
    """Paint a tiled floor that fades into a wall, by following each pixel's ray."""
    fine = camera.resized((camera.size[0] * 2, camera.size[1] * 2))
    pixels = np.indices(fine.size).T.reshape(-1, 1, 2).astype(float)
    plane = cv2.undistortPoints(pixels, fine.intrinsics, fine.lens.coefficients).reshape(-1, 2)
    floor = np.column_stack([plane, np.ones(len(plane))]) @ np.linalg.inv(fine.pose[:, [0, 1, 3]]).T
    nearness = np.maximum(floor[:, 2:], 1e-3)
    tile, within = np.divmod(floor[:, :2] / nearness, 1.0)
    shade = np.sin(tile @ (12.99, 78.23))[:, None] * 9 - 30 * (within.min(1, keepdims=True) < 0.03)
    haze = np.clip(1 / nearness / 12 - 1.2, 0, 1)
    colour = np.add((176, 170, 158), shade) * (1 - haze) + haze * (150, 165, 180)
    picture = colour.reshape(*fine.size[::-1], 3).astype(np.uint8)
    return cv2.resize(picture, camera.size, interpolation=cv2.INTER_AREA)
