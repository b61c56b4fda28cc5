"""Footage for the page: one video of all the cameras, so that they cannot drift apart."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from footfall.analysis.doubts import Doubt, least_sure
from footfall.analysis.trajectories import Trajectories
from footfall.core.progress import Progress
from footfall.core.timeline import Timeline, nearest
from footfall.geometry.camera import Size
from footfall.video.writer import write_video
from footfall.viz.clothes import Clothes
from footfall.viz.mosaic import Mosaic
from footfall.viz.packing import pack
from footfall.viz.site import SiteView

_ROOM = (1440, 1080)
_MOST_RATE, _MOST_PICTURES = 30, 9000
_MOST_BYTES = 60e6
_LONGEST_STEP = 10
"""Seconds. A longer one is a gap in the footage, which takes no room."""
_KEYFRAME_EVERY = 16
"""A jump decodes up to this many pictures."""


def embed_video(
    views: list[SiteView],
    timeline: Timeline,
    trajectories: Trajectories,
    progress: Progress,
    needed: Sequence[float] = (),
) -> tuple[dict[str, Any], list[Doubt]]:
    """Return the cameras' mosaic as base64 MP4, with its pictures' times and its tiles; and the
    moments at which the tracks, seen in it, are least sure.

    Long footage gets fewer pictures a second, so that the page stays small enough to open. Those
    at the `needed` times are always among them.
    """
    seconds = max(np.diff(timeline.time).clip(max=_LONGEST_STEP).sum(), 1)
    regular = timeline.thinned(min(_MOST_RATE, _MOST_PICTURES / seconds)).time
    shown = timeline[np.unique(nearest(timeline.time, np.append(regular, needed)))]
    mosaic, times = Mosaic(views, _ROOM, most_zoom=1), shown.time
    clothes = Clothes(trajectories, mosaic, times)
    rate = int(min(8 * _MOST_BYTES / seconds, 20e6))
    options = {"crf": 27, "maxrate": rate, "bufsize": 20 * rate}
    pictures = clothes.sampled(mosaic.pictures(times, "Adding footage", progress))
    video = encoded(pictures, mosaic.size, times, **options)
    data = {"video": video, "times": pack(times, 0.001), "size": mosaic.size, "tiles": mosaic.tiles}
    return data, least_sure(trajectories.rows, clothes.looks, shown)


def encoded(pictures: Iterable[np.ndarray], size: Size, times: np.ndarray, **options: int) -> str:
    """Return RGB pictures as a base64 MP4 in which a page can jump about. `options` are x264's."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "footage.mp4"
        write_video(path, pictures, size, times, g=_KEYFRAME_EVERY, bf=0, **options)
        return b64encode(path.read_bytes()).decode()
