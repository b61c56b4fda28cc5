"""Choosing the one unbroken stretch of footage that cameras are calibrated on.

Scattered clips would not do, as the cameras' clocks may be a minute apart.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from footfall.core.timeline import DEFAULT_RATE, Timeline, usual_period
from footfall.detectors.clips import activity
from footfall.scene.cameras import TimedCamera

_PICTURES, _LEAST_RATE = 750, 2.5
"""What the detector is shown in all, unless that leaves a camera too few pictures a second."""
_SECONDS, _LEAST_PICTURES = 150.0, 300
"""A stretch's length, unless its camera is too slow to take that many pictures in it."""
_LONGER, _THUMBNAILS = 3, 120


def stretches(cameras: Sequence[TimedCamera]) -> Iterator[list[np.ndarray]]:
    """Yield the times of each camera's pictures in the busiest minutes, and then in more."""
    filmed = sum(camera.boxes is None for camera in cameras)
    every = [camera.times if camera.boxes is None else camera.boxes.times for camera in cameras]
    moments = np.unique(np.concatenate(every))
    first, last = moments[[0, -1]] if len(moments) else (0.0, 0.0)
    # Boxes cost next to nothing.
    seconds = max(_SECONDS * (1 if filmed else 2), _LEAST_PICTURES * max(map(usual_period, every)))
    middle = first
    if last - first > 1.5 * seconds:
        moments = moments[:: len(moments) // _THUMBNAILS + 1]
        busy = np.sum([_busy(camera, moments) for camera in cameras], 0)
        middles = moments.clip(first + seconds / 2, last - seconds / 2)
        middle = middles[np.argmax((np.abs(moments - middles[:, None]) <= seconds / 2) @ busy)]
    else:
        seconds = last - first
    rate = np.clip(_PICTURES / max(filmed * seconds, 1), _LEAST_RATE, DEFAULT_RATE)
    spans = []
    for length in (seconds, _LONGER * seconds):
        start = max(min(middle - length / 2, last - length), first)
        spans.append((start, min(start + length, last) + 1e-6))
    # Thinned once, so that the longer stretch has the very pictures of the shorter.
    chosen = []
    for camera, times in zip(cameras, every, strict=True):
        times, own = _within(times, *spans[-1]), rate if camera.boxes is None else DEFAULT_RATE
        chosen.append(Timeline(times, times).thinned(own).time if len(times) else times)
    for span in dict.fromkeys(spans):
        yield [_within(times, *span) for times in chosen]


def _within(times: np.ndarray, start: float, stop: float) -> np.ndarray:
    return times[(times >= start) & (times <= stop)]


def _busy(camera: TimedCamera, times: np.ndarray) -> np.ndarray:
    """Return how much goes on at each time, on a scale on which every camera sums to 1."""
    if camera.boxes is None:
        busy = activity(camera, times)
    else:
        busy = np.sqrt(np.bincount(camera.boxes.at(times)[0].step, minlength=len(times)))
    return busy / max(busy.sum(), 1e-9)
