"""What the encoder is shown of each camera."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np
import shapely

from footfall.flownet.model.encoder import STRIDE
from footfall.flownet.settings import Settings
from footfall.geometry.camera import Camera, Size, resizing
from footfall.scene import Scene
from footfall.scene.coverage import people_bounds, person_pixels, points_within
from footfall.scene.source import CameraSource

_GREY = 114


@dataclass(frozen=True, eq=False)
class EncoderView:
    """A camera as the encoder sees it."""

    camera: Camera
    """In the pixels that the encoder gets."""
    usable: np.ndarray
    """(height, width): false where the picture is ignored or is padding."""
    distances: tuple[float, float] = (0.0, np.inf)
    """The floor that this view answers for, by its distance from the camera."""

    def project(self, floor: np.ndarray, height: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Camera.project`, with unusable pixels out of view, and those out of view at 0."""
        pixels, visible = self.camera.project(floor, height)
        visible &= _within(self.camera, floor, self.distances)
        pixels = np.where(visible[..., None], pixels, 0)
        nearest = (pixels + 0.5).astype(np.intp)
        return pixels, visible & self.usable[nearest[..., 1], nearest[..., 0]]

    def warped(self, affine: np.ndarray, size: Size) -> EncoderView:
        """Return the view whose picture is this one's, moved by a (3, 3) affine map of pixels."""
        mask = cv2.warpAffine(self.usable.view(np.uint8), affine[:2], size, flags=cv2.INTER_NEAREST)
        return replace(self, camera=self.camera.warped(affine, size), usable=mask.view(bool))


@dataclass(frozen=True, eq=False)
class Band:
    """The floor at some distances from a camera, scaled so that its people have a usual height."""

    window: tuple[slice, slice]
    """Its rows and columns in the framing's picture."""
    view: EncoderView

    def cut(self, picture: np.ndarray) -> np.ndarray:
        """Take the framing's picture."""
        part, size = picture[self.window], self.view.camera.size
        if part.shape[1::-1] == size:
            return np.ascontiguousarray(part)
        # Halving averages, and is far quicker than averaging over areas of any other size.
        while part.shape[1] > 2 * size[0]:
            part = cv2.resize(part, (part.shape[1] // 2, part.shape[0] // 2))
        return cv2.resize(part, size)


@dataclass(frozen=True, eq=False)
class Framing:
    """A camera's picture is resized to `scaled`, then cropped to the view from `corner`."""

    source: CameraSource
    scaled: Size
    corner: tuple[int, int]
    view: EncoderView
    bands: list[Band]
    """What the encoder is shown. Each cell of the floor is in one band."""

    def cut(self, picture: np.ndarray | None) -> np.ndarray:
        """Take a picture of the size `scaled`. With none, the view is plain grey."""
        (left, top), (width, height) = self.corner, self.view.camera.size
        if picture is None:
            return np.full((height, width, 3), _GREY, np.uint8)
        return self.mask(picture[top : top + height, left : left + width].copy())

    def mask(self, picture: np.ndarray) -> np.ndarray:
        """Paint the ignored parts of a cut picture grey, in place."""
        picture[self._ignored] = _GREY
        return picture

    @cached_property
    def _ignored(self) -> tuple[np.ndarray, ...]:
        return np.nonzero(~self.view.usable)


def frame_views(scene: Scene, settings: Settings) -> list[Framing]:
    """Return each camera's crop to the tracked floor, scaled as `settings` asks."""
    area, tracked = points_within(scene.area), points_within(scene.tracked)
    floor = np.concatenate([tracked, area])
    return [_frame(source, area[source.sees(area)], floor, settings) for source in scene.sources]


def _frame(
    source: CameraSource, area: np.ndarray, floor: np.ndarray, settings: Settings
) -> Framing:
    camera, whole = source.camera, (slice(None), slice(None))
    if settings.picture_size:
        view = _view(source, settings.picture_size, (0, 0), settings.picture_size)
        return Framing(source, settings.picture_size, (0, 0), view, [Band(whole, view)])
    ranges = _band_distances(camera, area, settings.band_ratio)
    floors = [floor[_within(camera, floor, distances)] for distances in ranges]
    people = [person_pixels(camera, area[_within(camera, area, d)]) for d in ranges]
    scales = settings.person_pixels / np.exp([np.log(sizes).mean() for sizes in people])
    spans = np.array([np.prod(np.ptp(people_bounds(camera, part), axis=0) + 1) for part in floors])
    scales = np.minimum(scales, settings.most_scale)
    scales *= min(np.sqrt(settings.most_pixels / (spans @ scales**2)), 1)

    # Whole strides, which also keeps the video scaler on its fast path.
    scale = scales[0] if len(scales) == 1 else min(scales.max(), 1)
    scaled = _pixels(np.ceil(np.multiply(camera.size, scale) / STRIDE))
    low, high = _window(people_bounds(camera, floor) * scaled / camera.size, scaled, STRIDE)
    corner, size = _pixels(low), _pixels(high - low)
    view = _view(source, scaled, corner, size)
    if len(scales) == 1:
        return Framing(source, scaled, corner, view, [Band(whole, view)])
    bands = []
    for distances, part, zoom in zip(ranges, floors, scales / scale, strict=True):
        stride = STRIDE / zoom
        low, high = _window(people_bounds(view.camera, part), size, stride)
        start, stop = (np.minimum(np.round(end * stride), size).astype(int) for end in (low, high))
        affine = resizing(stop - start, _pixels(high - low))
        affine[:2, 2] -= start * affine.diagonal()[:2]
        own = replace(view.warped(affine, _pixels(high - low)), distances=distances)
        bands.append(Band((slice(start[1], stop[1]), slice(start[0], stop[0])), own))
    return Framing(source, scaled, corner, view, bands)


def _band_distances(
    camera: Camera, area: np.ndarray, ratio: float | None
) -> list[tuple[float, float]]:
    """Split the floor, by distance, into bands in which people's sizes differ by about `ratio`."""
    distance = np.log(np.linalg.norm(camera.rays(area), axis=1))
    nearest, farthest = np.quantile(distance, (0.03, 0.97))
    count = max(round((farthest - nearest) / np.log(ratio)), 1) if ratio else 1
    cuts = np.linspace(nearest, farthest, count + 1)[1:-1]
    cuts = cuts[np.unique(np.searchsorted(np.sort(distance), cuts), return_index=True)[1]]
    return list(pairwise([0.0, *np.exp(cuts).tolist(), np.inf]))


def _within(camera: Camera, floor: np.ndarray, distances: tuple[float, float]) -> np.ndarray:
    distance = np.linalg.norm(camera.rays(floor), axis=-1)
    return (distance >= distances[0]) & (distance < distances[1])


def _window(bounds: np.ndarray, size: Size, stride: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and last strides of a picture that hold some pixels, with two to spare."""
    low = np.maximum(np.floor(bounds[0] / stride) - 2, 0)
    return low, np.minimum(np.ceil(bounds[1] / stride) + 2, np.ceil(np.divide(size, stride)))


def _view(source: CameraSource, scaled: Size, corner: tuple[int, int], size: Size) -> EncoderView:
    affine = resizing(source.camera.size, scaled)
    affine[:2, 2] -= corner
    usable = np.ones(size[::-1], bool)
    if not source.ignore.is_empty:
        rows, columns = np.indices(usable.shape)
        original = np.dstack([columns, rows, usable]) @ np.linalg.inv(affine).T
        usable = ~shapely.contains_xy(source.ignore, original[..., 0], original[..., 1])
    return EncoderView(source.camera.warped(affine, size), usable)


def _pixels(strides: np.ndarray) -> Size:
    return int(strides[0]) * STRIDE, int(strides[1]) * STRIDE
