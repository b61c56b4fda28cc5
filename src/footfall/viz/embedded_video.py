"""Footage for the page: one video of all the cameras, so that they cannot drift apart."""

from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from footfall.core.progress import Progress
from footfall.core.timeline import Timeline
from footfall.video.writer import write_video
from footfall.viz.mosaic import Mosaic
from footfall.viz.packing import pack
from footfall.viz.site import SiteView

_ROOM = (1440, 1080)
_MOST_RATE, _MOST_PICTURES = 15, 9000
_MOST_BYTES = 60e6
_LONGEST_STEP = 10
"""Seconds. A longer one is a gap in the footage, which takes no room."""
_KEYFRAME_EVERY = 16
"""A jump decodes up to this many pictures."""


def embed_video(views: list[SiteView], timeline: Timeline, progress: Progress) -> dict[str, Any]:
    """Return the cameras' mosaic as base64 MP4, with its pictures' times and its tiles.

    Long footage gets fewer pictures a second, so that the page stays small enough to open.
    """
    seconds = max(np.diff(timeline.time).clip(max=_LONGEST_STEP).sum(), 1)
    times = timeline.thinned(min(_MOST_RATE, _MOST_PICTURES / seconds)).time
    mosaic = Mosaic(views, _ROOM, most_zoom=1)
    rate = int(min(8 * _MOST_BYTES / seconds, 20e6))
    options = {"crf": 27, "g": _KEYFRAME_EVERY, "bf": 0, "maxrate": rate, "bufsize": 20 * rate}
    with TemporaryDirectory() as folder:
        path = Path(folder) / "footage.mp4"
        pictures = mosaic.pictures(times, "Adding footage", progress)
        write_video(path, pictures, mosaic.size, times, **options)
        video = b64encode(path.read_bytes()).decode()
    return {"video": video, "times": pack(times, 0.001), "size": mosaic.size, "tiles": mosaic.tiles}
