"""From packets to upright RGB pictures, for files and streams alike."""

import threading
from collections.abc import Iterable, Iterator

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from footfall.geometry.camera import Size

_SMEARED = 25
"""Pictures after a damaged one that are not trusted, unless a keyframe comes first."""
_PLANAR = {"yuv420p", "yuvj420p"}
_own = threading.local()


def decoded(packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame | None]:
    """Yield the pictures, with None for each that is damaged or built on a damaged one."""
    smeared = 0
    for packet in packets:
        try:
            frames = [frame for frame in packet.decode() if isinstance(frame, av.VideoFrame)]
        except av.FFmpegError:
            smeared = _SMEARED
            yield None
            continue
        for frame in frames:
            smeared = _SMEARED if frame.is_corrupt else 0 if frame.key_frame else smeared - 1
            yield None if smeared > 0 else frame


def upright(frame: av.VideoFrame) -> tuple[int, Size]:
    """Return the quarter turns that a player would give a picture, and its size after them."""
    turns = round(frame.rotation / 90)
    return turns, (frame.height, frame.width) if turns % 2 else (frame.width, frame.height)


def to_rgb(frame: av.VideoFrame, size: Size, scaler: VideoReformatter, turns: int) -> np.ndarray:
    """Return a frame as RGB bytes of `size`, after some quarter turns anticlockwise."""
    width, height = size[::-1] if turns % 2 else size
    if frame.format.name in _PLANAR and width < frame.width and not (width % 2 or height % 2):
        # Shrinking and converting each have a fast path, and the two at once have none.
        frame = scaler.reformat(frame, width, height, interpolation="AREA", threads=1)
        scaler = vars(_own).setdefault("converter", VideoReformatter())
    image = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
    return np.rot90(image.to_ndarray(), turns)
