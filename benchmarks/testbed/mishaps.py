"""Faults and changes of light, planted in a scene's pictures as they are read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from footfall.core.progress import silent
from footfall.health.corrections import read_shifted, read_through
from footfall.health.watch import Watch
from footfall.runtime.boxes import watch_pictures


@dataclass(frozen=True)
class Mishap:
    """From `start` to `end`, a camera shows `change` of its picture at `clock` of the time."""

    camera: int
    start: float = -np.inf
    end: float = np.inf
    change: Callable = lambda picture, time: picture
    clock: Callable = lambda times: times

    def planted(self, scene):
        sources = list(scene.sources)
        sound = sources[self.camera]
        sources[self.camera] = read_through(sound, partial(self._read, sound))
        return replace(scene, sources=sources)

    def _read(self, sound, times, size):
        during = (self.start <= times) & (times < self.end)
        pictures = read_shifted(sound, times, (self.clock(times) - times) * during, size)
        for time, picture, faulty in zip(times, pictures, during, strict=True):
            yield self.change(picture, time) if faulty and picture is not None else picture


def frozen(camera, start, end=np.inf):
    return Mishap(camera, start, end, clock=partial(np.full_like, fill_value=start))


def late(camera, seconds, start=-np.inf, end=np.inf):
    return Mishap(camera, start, end, clock=lambda times: times - seconds)


def gone(picture, time):
    return None


def black(picture, time):
    return lit(gain=0.02, noise=2)(picture, time)


def static(picture, time):
    return np.random.default_rng(round(1000 * time)).integers(0, 256, picture.shape, np.uint8)


def blurred(share=0.012):
    """Out of focus by a share of the picture's width."""
    return lambda picture, time: cv2.GaussianBlur(picture, (0, 0), share * picture.shape[1])


def covered(share=1.0):
    """A plain sheet hides a share of the picture, from the left."""

    def change(picture, time):
        picture = picture.copy()
        picture[:, : round(share * picture.shape[1])] = (150, 130, 100)
        return lit(noise=1.5)(picture, time)

    return change


def turned(right=0.0, down=0.0, degrees=0.0, zoom=1.0):
    """The picture moves by shares of its width, and turns and grows about its middle."""

    def change(picture, time):
        height, width = picture.shape[:2]
        warp = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
        warp[:, 2] += right * width, down * width
        return cv2.warpAffine(picture, warp, (width, height), borderMode=cv2.BORDER_REFLECT)

    return change


def lit(gain=1.0, noise=0.0, grey=False):
    """`gain` is one factor, three of them, or a function of the time. `noise` is in levels."""

    def change(picture, time):
        factors = np.broadcast_to(gain(time) if callable(gain) else gain, 3)
        mixing = np.full((3, 3), 1 / 3) if grey else np.eye(3)
        picture = cv2.transform(picture, np.diag(factors) @ mixing)
        if not noise:
            return picture
        cv2.setRNGSeed(round(1000 * time) % 2**31)
        grain = cv2.randn(np.empty(picture.shape[:2], np.int16), 0, noise)
        return cv2.add(picture, cv2.merge([grain] * 3), dtype=cv2.CV_8U)

    return change


def watched(scene, references, times, *mishaps):
    """Return the evidence from watching a scene's cameras, with nobody being looked for."""
    for mishap in mishaps:
        scene = mishap.planted(scene)
    return watch_pictures(Watch(scene, references), times, silent)
