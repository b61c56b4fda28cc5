"""Every camera's picture at one time, as the network takes them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import process_cpu_count
from typing import NamedTuple

import numpy as np

from footfall.flownet.model.views import Framing


class FrameSet(NamedTuple):
    """Every view's picture at one time, and which of the cameras had one."""

    time: float
    pictures: list[np.ndarray]
    """Each view's (height, width, 3) RGB bytes."""
    present: np.ndarray

    @classmethod
    def of(
        cls, time: float, framings: Sequence[Framing], found: Sequence[np.ndarray | None]
    ) -> FrameSet:
        """Crop the cameras' pictures, with None for a camera that has none."""
        pictures = [framing.cut(picture) for framing, picture in zip(framings, found, strict=True)]
        return cls(time, pictures, np.array([picture is not None for picture in found]))


Reader = Callable[[Sequence[Framing], np.ndarray], Iterator[FrameSet]]


def read_frame_sets(framings: Sequence[Framing], times: np.ndarray) -> Iterator[FrameSet]:
    """Decode the frame set at each of the increasing `times`, in seconds."""
    readers = [framing.source.read(times, framing.scaled) for framing in framings]
    # One thread could not decode many cameras as fast as several cores run the network.
    with ThreadPoolExecutor(process_cpu_count()) as pool:
        for time in times:
            yield FrameSet.of(time, framings, list(pool.map(next, readers)))
