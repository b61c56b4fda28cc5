"""Choosing a few short clips that show a scene well, in a time that ignores its length."""

import cv2
import numpy as np
import shapely
from scipy.ndimage import median_filter

from footfall.core.progress import Progress
from footfall.detectors.reuse import is_covered
from footfall.scene import Scene
from footfall.scene.cameras import TimedCamera
from footfall.scene.coverage import points_within
from footfall.scene.source import CameraSource

_CANDIDATES_A_CLIP, _THUMBNAIL, _CHANGE = 6, (96, 64), 20
_QUIET_SHARE = 0.1
"""The empty floor has to be learnt too, in every light."""


def choose_clips(
    scene: Scene, times: np.ndarray, *, steps: int, seconds: float, progress: Progress
) -> np.ndarray:
    """Return about `steps` of `times`, as runs of `seconds`, mostly where people are about.

    Half of them or more are in the stretch that calibrated the cameras, if people did.
    """
    covered = np.any([is_covered(source, times) for source in scene.sources], 0)
    inside = min(int(covered.sum()), max(steps // 2, round(steps * covered.mean())))
    parts = (times[covered], inside), (times[~covered], steps - inside)
    return np.union1d(*(_clips(scene, own, count, seconds, progress) for own, count in parts))


def _clips(
    scene: Scene, times: np.ndarray, steps: int, seconds: float, progress: Progress
) -> np.ndarray:
    if len(times) <= steps or steps < 2:
        return times[:steps]
    length = int(np.clip(round(seconds / np.median(np.diff(times))), 2, steps))
    count, slots = steps // length, len(times) // length
    starts = np.linspace(0, len(times) - length, min(slots, count * _CANDIDATES_A_CLIP)).astype(int)
    busy = np.zeros(len(starts))
    for done, source in enumerate(scene.sources, 1):
        busy += activity(source, times[starts + length // 2], _showing(source, scene.area))
        progress("Looking for people", done, len(scene.sources))
    # Even steps through the running sum of activity spread the clips over the whole footage.
    share = busy / max(busy.mean(), 1e-9) + _QUIET_SHARE
    for _ in range(8):  # A clip can be taken only once, so what it cannot hold goes to the rest.
        share = np.minimum(share * count / share.sum(), 1)
    chosen = np.searchsorted(np.cumsum(share), (np.arange(count) + 0.5) * share.sum() / count)
    chosen[0] = 0  # Cameras with a wrong frame rate can be matched only near their start.
    return times[np.unique(starts[chosen, None] + np.arange(length))]


def _showing(source: CameraSource, area: shapely.Geometry) -> np.ndarray:
    """Mark the thumbnail's pixels in which someone in the area could be."""
    camera, mask = source.camera.resized(_THUMBNAIL), np.zeros(_THUMBNAIL[::-1], bool)
    pixels, in_view = camera.project(points_within(area)[:, None], np.linspace(0, 1.6, 9))
    mask[tuple((pixels[in_view] + 0.5).astype(int).T[::-1])] = True
    return mask


def activity(source: TimedCamera, times: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """Return how much of each thumbnail, within `mask`, differs from those before and after."""
    mask = np.ones(_THUMBNAIL[::-1], bool) if mask is None else mask
    thumbnails = {
        number: cv2.cvtColor(np.ascontiguousarray(picture), cv2.COLOR_RGB2GRAY)[mask]
        for number, picture in enumerate(source.read(times, _THUMBNAIL))
        if picture is not None
    }
    changed = np.zeros(len(times))
    if thumbnails and mask.any():
        grey = np.array(list(thumbnails.values()), np.int16)
        change = grey - median_filter(grey, (9, 1), mode="mirror")
        change = change - np.median(change, 1, keepdims=True)  # A cloud is not a crowd.
        changed[list(thumbnails)] = (np.abs(change) > _CHANGE).mean(1)
    return np.sqrt(changed)
