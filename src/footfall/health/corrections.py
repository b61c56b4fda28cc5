"""What is done to each camera's pictures: leaving them out, turning them back, or retiming them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from footfall.geometry.camera import Size
from footfall.health.registration import UNMOVED, warped
from footfall.scene import Scene
from footfall.scene.source import CameraSource


class Correction(NamedTuple):
    """One remedy for one camera, from `start` up to, and without, `end` seconds."""

    camera: str
    start: float
    end: float
    left_out: bool = False
    shift: float = 0.0
    """The seconds by which the camera is late: it shows a moment this long after it happens."""
    warp: tuple[float, ...] | None = None
    """The nine values of a warp, as `registration` has them."""


type Corrections = tuple[Correction, ...]
type Reader = Callable[[np.ndarray, Size], Iterator[np.ndarray | None]]


class Remedies(NamedTuple):
    """All of one camera's corrections, at each of some times."""

    used: np.ndarray
    shift: np.ndarray
    warp: np.ndarray
    """(times, 3, 3)."""

    @classmethod
    def of(cls, corrections: Corrections, camera: str, times: np.ndarray) -> Remedies:
        """Look up the corrections at increasing `times`."""
        count = len(times)
        found = cls(np.ones(count, bool), np.zeros(count), np.tile(UNMOVED, (count, 1, 1)))
        for one in corrections:
            if one.camera == camera and count and one.end > times[0]:
                steps = slice(*np.searchsorted(times, (one.start, one.end)))
                found.used[steps] &= not one.left_out
                found.shift[steps] += one.shift
                if one.warp:
                    found.warp[steps] = np.reshape(one.warp, (3, 3))
        return found

    def warps(self) -> list[np.ndarray]:
        """Return each time's warp, which is `UNMOVED` itself where there is none."""
        moved = (self.warp != UNMOVED).any((1, 2))
        return [warp if its else UNMOVED for warp, its in zip(self.warp, moved, strict=True)]


def differ(first: Corrections, second: Corrections, times: np.ndarray) -> bool:
    """Say whether two sets of corrections do anything different at some of the `times`."""
    return first != second and any(
        not np.array_equal(ours, theirs)
        for camera in {one.camera for one in first + second}
        for ours, theirs in zip(
            Remedies.of(first, camera, times), Remedies.of(second, camera, times), strict=True
        )
    )


def read_shifted(
    source: CameraSource, times: np.ndarray, shift: np.ndarray, size: Size
) -> Iterator[np.ndarray | None]:
    """Yield the picture `shift` seconds after each of the times. Footage is only read forwards."""
    for part in np.split(times + shift, np.flatnonzero(np.diff(times + shift) < -1e-6) + 1):
        yield from source.read(part, size)


def mended(picture: np.ndarray | None, used: bool, warp: np.ndarray) -> np.ndarray | None:
    """Return a picture as the network or the detector should get it."""
    if picture is None or not used:
        return None
    return picture if warp is UNMOVED else warped(picture, warp)


@dataclass(frozen=True, eq=False)
class _Intercepted(CameraSource):
    reader: Reader

    def read(self, times: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield the reader's pictures."""
        return self.reader(times, size)


def read_through(source: CameraSource, reader: Reader) -> CameraSource:
    """Return the same camera, whose pictures come from `reader`."""
    own = {field.name: getattr(source, field.name) for field in fields(CameraSource)}
    return _Intercepted(**own, reader=reader)


def corrected_scene(scene: Scene, corrections: Sequence[Correction]) -> Scene:
    """Return the scene whose cameras read corrected pictures, for a detector or for teaching."""

    def read(source: CameraSource, times: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        remedies = Remedies.of(tuple(corrections), source.name, times)
        pictures = read_shifted(source, times, remedies.shift, size)
        return map(mended, pictures, remedies.used, remedies.warps(), strict=True)

    faulty = {one.camera for one in corrections}
    sources = [read_through(s, partial(read, s)) if s.name in faulty else s for s in scene.sources]
    return replace(scene, sources=sources)
