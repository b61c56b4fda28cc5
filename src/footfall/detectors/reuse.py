"""Teaching from the pictures that calibration showed the detector, whose boxes are in the cache.

Those are fewer a second than teaching's steps, and each camera's fall at times of their own, so
the boxes are interpolated.
"""

from collections.abc import Callable, Sequence

import numpy as np

from footfall.core.progress import Progress, silent
from footfall.core.timeline import usual_period
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.box_tracks import interpolated
from footfall.detectors.filtering import filter_boxes
from footfall.detectors.tiles import Tile
from footfall.scene.source import CameraSource

type Detect = Callable[..., list[ViewBoxes]]
"""From `tiles`, `times` and `progress` to each tile's boxes."""


def detected_times(source: CameraSource) -> np.ndarray:
    """Return the times of the pictures from which a camera was calibrated, if its file has them."""
    return source.times[np.isin(source.numbers, source.calibration.parts.get("detected", []))]


def is_covered(source: CameraSource, times: np.ndarray) -> np.ndarray:
    """Say which of the `times` lie between two such pictures, that follow one another."""
    if len(known := detected_times(source)) < 2:
        return np.zeros(len(times), bool)
    gaps = np.diff(known, prepend=-np.inf, append=np.inf)
    either_side = [gaps[np.searchsorted(known, times + nudge)] for nudge in (-1e-6, 1e-6)]
    return np.min(either_side, 0) < 2.5 * usual_period(known)


def detect_or_reuse(
    detect: Detect, tiles: Sequence[Tile], times: np.ndarray, progress: Progress
) -> list[ViewBoxes]:
    """Return each tile's boxes at `times`. Whole pictures are new only where none cover them."""
    old = [tile for tile in tiles if not tile.window and is_covered(tile.source, times).any()]
    new = [tile for tile in tiles if tile not in old]
    found = iter(detect(new, times, progress) if new else ())
    return [
        _reused(detect, tile, times, progress) if tile in old else next(found) for tile in tiles
    ]


def _reused(detect: Detect, tile: Tile, times: np.ndarray, progress: Progress) -> ViewBoxes:
    source, covered = tile.source, is_covered(tile.source, times)
    known = filter_boxes(source, detect([tile], detected_times(source), silent)[0])
    parts = [interpolated(known, source.camera.size, times[covered])]
    parts += detect([tile], times[~covered], progress if (~covered).any() else silent)
    every = np.union1d(*(part.times for part in parts))
    step = np.searchsorted(every, np.concatenate([part.times[part.step] for part in parts]))
    edges, score = np.vstack([p.edges for p in parts]), np.concatenate([p.score for p in parts])
    return ViewBoxes(every, step, edges, score)[np.argsort(step, kind="stable")]
