"""Writing H.264 video that browsers play."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from footfall.errors import file_errors

_TICK = Fraction(1, 1000)
_BT709 = 1


def write_video(
    path: Path,
    pictures: Iterable[np.ndarray],
    size: tuple[int, int],
    timing: float | np.ndarray,
    **encoding: int | str,
) -> None:
    """Write RGB pictures of an even width and height.

    `timing` is the pictures a second, or the time of each. `encoding` holds options of x264.
    """
    rate, tick, stamps = _clock(timing)
    options = {"preset": "veryfast", "threads": "1"} | {k: str(v) for k, v in encoding.items()}
    # The index goes first, so that a browser can start before it has the whole file.
    muxing = {"movflags": "+faststart"}
    with file_errors(path), av.open(path.absolute(), "w", container_options=muxing) as container:
        stream = container.add_stream("libx264", rate, options)
        codec = stream.codec_context
        codec.width, codec.height = size
        codec.pix_fmt, codec.time_base = "yuv420p", tick
        # Unless it is told, a player guesses the colour matrix from the size.
        codec.colorspace, codec.color_range = _BT709, ColorRange.MPEG
        converter = VideoReformatter()
        for picture, stamp in zip(pictures, stamps, strict=False):
            frame = converter.reformat(
                av.VideoFrame.from_ndarray(picture, "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
            )
            frame.pts, frame.time_base = stamp, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _clock(timing: float | np.ndarray) -> tuple[Fraction, Fraction, Iterable[int]]:
    """Return the mean rate, the unit of the timestamps, and the timestamps."""
    if not isinstance(timing, np.ndarray):
        rate = Fraction(timing).limit_denominator(1001)
        return rate, 1 / rate, count()
    elapsed, steps = timing - timing[0], np.arange(len(timing))
    rate = Fraction(steps[-1] / elapsed[-1] if elapsed[-1] else 1).limit_denominator(1001) or _TICK
    if np.abs(elapsed - steps / float(rate)).max() < 2 * _TICK:
        return rate, 1 / rate, count()
    ticks = np.rint(elapsed / float(_TICK)).astype(int)
    return rate, _TICK, (np.maximum.accumulate(ticks - steps) + steps).tolist()
