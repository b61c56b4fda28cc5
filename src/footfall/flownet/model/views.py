"""What the encoder is shown of each camera."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
import torch

from footfall.core.body import HEIGHT
from footfall.flownet.model.encoder import STRIDE
from footfall.flownet.settings import Settings
from footfall.geometry.camera import Camera, Size, resizing
from footfall.scene import Scene
from footfall.scene.coverage import points_within
from footfall.scene.source import CameraSource

_MOST_PIXELS = 800 * 450
_GREY = 114


@dataclass(frozen=True, eq=False)
class EncoderView:
    """A camera as the encoder sees it."""

    camera: Camera
    """In the pixels that the encoder gets."""
    usable: np.ndarray
    """(height, width): false where the picture is ignored or is padding."""

    def project(self, floor: np.ndarray, height: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Camera.project`, with unusable pixels out of view, and those out of view at 0."""
        pixels, visible = self.camera.project(floor, height)
        pixels = np.where(visible[..., None], pixels, 0)
        nearest = (pixels + 0.5).astype(np.intp)
        return pixels, visible & self.usable[nearest[..., 1], nearest[..., 0]]


@dataclass(frozen=True, eq=False)
class Framing:
    """A camera's picture is resized to `scaled`, then cropped to the view from `corner`."""

    source: CameraSource
    scaled: Size
    corner: tuple[int, int]
    view: EncoderView

    def cut(self, picture: np.ndarray | None) -> np.ndarray:
        """Take a picture of the size `scaled`. With none, the view is plain grey."""
        (left, top), (width, height) = self.corner, self.view.camera.size
        if picture is None:
            return np.full((height, width, 3), _GREY, np.uint8)
        picture = picture[top : top + height, left : left + width].copy()
        picture[self._ignored] = _GREY
        return picture

    @cached_property
    def _ignored(self) -> tuple[np.ndarray, ...]:
        return np.nonzero(~self.view.usable)


def frame_views(scene: Scene, settings: Settings) -> list[Framing]:
    """Return each camera's crop to the tracked floor, scaled as `settings` asks."""
    area, tracked = points_within(scene.area), points_within(scene.tracked)
    return [_frame(source, area, tracked, settings) for source in scene.sources]


def _frame(
    source: CameraSource, area: np.ndarray, tracked: np.ndarray, settings: Settings
) -> Framing:
    camera = source.camera
    if settings.picture_size:
        scaled = size = settings.picture_size
        corner = (0, 0)
    else:
        heights = np.linspace(0, 1.3 * HEIGHT, 12)
        pixels, visible = camera.project(np.concatenate([tracked, area])[:, None], heights)
        bounds = np.array([pixels[visible].min(0), pixels[visible].max(0)])
        people = camera.resolution(area[source.sees(area)])[0] * HEIGHT
        scale = min(
            settings.person_pixels / np.exp(np.log(people).mean()),
            np.sqrt(_MOST_PIXELS / np.prod(bounds[1] - bounds[0] + 1)),
            1.5,
        )
        # Whole strides, which also keeps the video scaler on its fast path.
        full = np.ceil(np.multiply(camera.size, scale) / STRIDE).astype(int)
        bounds = bounds * full / camera.size
        low = np.maximum(np.floor(bounds[0]).astype(int) - 2, 0)
        high = np.minimum(np.ceil(bounds[1]).astype(int) + 2, full)
        scaled, corner, size = (_pixels(strides) for strides in (full, low, high - low))
    affine = resizing(camera.size, scaled)
    affine[:2, 2] -= corner
    usable = np.ones(size[::-1], bool)
    if not source.ignore.is_empty:
        rows, columns = np.indices(usable.shape)
        original = np.dstack([columns, rows, usable]) @ np.linalg.inv(affine).T
        usable = ~shapely.contains_xy(source.ignore, original[..., 0], original[..., 1])
    return Framing(source, scaled, corner, EncoderView(camera.warped(affine, size), usable))


def _pixels(strides: np.ndarray) -> Size:
    return int(strides[0]) * STRIDE, int(strides[1]) * STRIDE


class FrameSet(NamedTuple):
    """Every view's picture at one time, and which of the cameras had one."""

    time: float
    pictures: list[np.ndarray]
    """Each view's (height, width, 3) RGB bytes."""
    present: np.ndarray

    @classmethod
    def of(
        cls, time: float, framings: Sequence[Framing], found: Sequence[np.ndarray | None]
    ) -> FrameSet:
        """Crop the cameras' pictures, with None for a camera that has none."""
        pictures = [framing.cut(picture) for framing, picture in zip(framings, found, strict=True)]
        return cls(time, pictures, np.array([picture is not None for picture in found]))


def read_frame_sets(framings: Sequence[Framing], times: np.ndarray) -> Iterator[FrameSet]:
    """Decode the frame set at each of the increasing `times`, in seconds."""
    readers = [framing.source.read(times, framing.scaled) for framing in framings]
    # One thread could not decode many cameras as fast as several cores run the network.
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        for time in times:
            yield FrameSet.of(time, framings, list(pool.map(next, readers)))
