"""A calibrated camera: from metres on and above the floor to pixels."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from footfall.geometry.lens import Lens

Size = tuple[int, int]
"""Width and height in pixels."""


@dataclass(frozen=True, eq=False)
class Camera:
    """Pixels follow OpenCV: (0, 0) is the centre of the top left one."""

    intrinsics: np.ndarray
    """(3, 3), from the distorted image plane to pixels."""
    pose: np.ndarray
    """(3, 4), from (x, y, height, 1) to a ray; its third column is zero if heights are unknown."""
    size: Size
    lens: Lens = field(default_factory=Lens)

    def project(
        self, floor: np.ndarray, height: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the pixels of (..., 2) floor points raised to `height`, and which are in view."""
        plane, valid = self.lens.distort(self.rays(floor, height))
        pixels = plane @ self.intrinsics[:2, :2].T + self.intrinsics[:2, 2]
        x, y = pixels[..., 0] + 0.5, pixels[..., 1] + 0.5
        return pixels, valid & (x >= 0) & (x < self.size[0]) & (y >= 0) & (y < self.size[1])

    def rays(self, floor: np.ndarray, height: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the points in the camera's frame, as (..., 3)."""
        raised = np.asarray(height)[..., None] * self.pose[:, 2]
        return floor @ self.pose[:, :2].T + self.pose[:, 3] + raised

    def unproject(self, pixels: np.ndarray) -> np.ndarray:
        """Return the unit rays, in the camera's frame, through (..., 2) pixels."""
        return self.lens.undistort((pixels - self.intrinsics[:2, 2]) @ self._to_plane)

    @cached_property
    def _to_plane(self) -> np.ndarray:
        return np.linalg.inv(self.intrinsics[:2, :2]).T

    def to_floor(self, pixels: np.ndarray, height: float = 0.0) -> np.ndarray:
        """Return the floor below where (..., 2) pixels look at `height`; NaN past the horizon."""
        plane = np.column_stack([self.pose[:, :2], self.pose[:, 3] + height * self.pose[:, 2]])
        found = self.unproject(pixels) @ np.linalg.inv(plane).T
        return found[..., :2] / np.where(found[..., 2:] > 0, found[..., 2:], np.nan)

    @cached_property
    def position(self) -> np.ndarray | None:
        """Where the camera is, as x, y and height; unknown if its pose has no heights."""
        if not self.pose[:, 2].any():
            return None
        return np.linalg.solve(self.pose[:, :3], -self.pose[:, 3])

    @property
    def is_right_handed(self) -> bool:
        """Whether the floor's y is anticlockwise of its x, as seen from the camera's side."""
        pose, flipped = self.pose, np.linalg.det(self.intrinsics) < 0
        return bool(np.cross(pose[:, 0], pose[:, 1]) @ pose[:, 3] < 0) != bool(flipped)

    def jacobian(self, floor: np.ndarray) -> np.ndarray:
        """Return (..., 2, 2): the pixels moved by a metre along x, and along y."""
        nudge, here = 0.01, self.project(floor)[0]
        moved = [self.project(floor + step)[0] - here for step in nudge * np.eye(2)]
        return np.stack(moved, -1) / nudge

    def resolution(self, floor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the pixels that a metre of floor covers, in its best and its worst direction."""
        stretch = np.linalg.svd(self.jacobian(floor), compute_uv=False)
        return stretch[..., 0], stretch[..., 1]

    def warped(self, affine: np.ndarray, size: Size) -> Camera:
        """Return the camera whose image is this one's, moved by a (3, 3) affine map of pixels."""
        return replace(self, intrinsics=affine @ self.intrinsics, size=size)

    def resized(self, size: Size) -> Camera:
        """Return the camera whose image is this one's, resized to `size`."""
        return self.warped(resizing(self.size, size), size)


def resizing(before: Size, after: Size) -> np.ndarray:
    """Return the map of pixels when an image is resized, which keeps its edges in place."""
    x, y = np.divide(after, before)
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
