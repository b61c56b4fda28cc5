"""Video files as footage."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from footfall.errors import FileError, file_errors
from footfall.geometry.camera import Size

_SMEARED = 25
"""Pictures after a damaged one that are not trusted, unless a keyframe comes first."""


class Videos:
    """Consecutive videos from one camera. Frames count from 0 and run on across the files."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = list(files)
        self._videos = [_Video(file) for file in files]
        self._starts = np.cumsum([0] + [part.count for part in self._videos])
        self.size = self._videos[0].size
        self.numbers = np.arange(self._starts[-1])
        self.timestamps: np.ndarray | None = None
        if all(part.stamps is not None for part in self._videos):
            lengths = np.concatenate([part.durations() for part in self._videos])
            self.timestamps = np.concatenate([[0], np.cumsum(lengths[:-1])])

    def read(self, positions: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield RGB pictures of `size` at increasing positions; None for a damaged one."""
        shares = np.split(positions, np.searchsorted(positions, self._starts[1:-1]))
        for part, start, share in zip(self._videos, self._starts, shares, strict=False):
            if len(share):
                yield from part.read(share - start, size)


class _Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        with file_errors(path, av.FFmpegError, cause="not a readable video"):
            with _opened(path) as container:
                if not container.streams.video:
                    raise FileError(path, "has no video in it")
                stream = container.streams.video[0]
                self._tick = float(stream.time_base or 0)
                self._period = 1 / float(stream.average_rate or 25)
                # AVI stores the order of decoding alone, so its frames are counted as they come.
                self._counted = container.format.name == "avi"
                packets = [
                    (packet.dts if self._counted else packet.pts, packet.is_keyframe)
                    for packet in _packets(container)
                    if packet.size and not packet.is_discard
                ]
            with _opened(path) as container:
                first = next(filter(None, decoded(_packets(container))), None)
        if first is None:
            raise FileError(path, "has no frame that can be decoded")
        self._turns, self.size = upright(first)
        self.count = len(packets)
        stamps = [stamp for stamp, _ in packets if stamp is not None]
        self.stamps = np.sort(stamps) if len(set(stamps)) == self.count else None
        self._counted |= self.stamps is None
        self._keys = np.sort([stamp for stamp, key in packets if key and stamp is not None])

    def durations(self) -> np.ndarray:
        """Return the seconds from each frame to the next; the last gets the usual length."""
        assert self.stamps is not None
        lengths = np.diff(self.stamps) * self._tick
        return np.append(lengths, np.median(lengths) if len(lengths) else self._period)

    def read(self, positions: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        scaler = VideoReformatter()
        with file_errors(self.path, av.FFmpegError), _opened(self.path) as container:
            frames = self._numbered(container)
            reached, frame = -1, None
            for position in positions:
                if self._skip_ahead(container, reached, position):
                    frames = self._numbered(container)
                while reached < position:
                    reached, frame = next(frames, (self.count, None))
                found = reached == position
                yield to_rgb(frame, size, scaler, self._turns) if frame and found else None

    def _skip_ahead(self, container: InputContainer, reached: int, position: int) -> bool:
        """Seek if whole groups of pictures lie between here and `position`."""
        if self._counted or self.stamps is None or reached >= position:
            return False
        # One keyframe early, as some containers land just after the time that they are asked for.
        key = np.searchsorted(self._keys, self.stamps[position], "right") - 2
        if key < 1 or self._keys[key] <= self.stamps[reached + 1]:
            return False
        container.seek(int(self._keys[key]), stream=container.streams.video[0])
        return True

    def _numbered(self, container: InputContainer) -> Iterator[tuple[int, av.VideoFrame | None]]:
        for count, frame in enumerate(decoded(_packets(container))):
            if self._counted or self.stamps is None:
                yield count, frame
            elif frame and frame.pts is not None:
                yield int(np.searchsorted(self.stamps, frame.pts)), frame


def _opened(path: Path) -> InputContainer:
    # FFmpeg would take what comes before a colon, as in 09:00.mp4, for a protocol.
    return av.open(path.absolute())


def _packets(container: InputContainer) -> Iterator[av.Packet]:
    # A recording that was cut off ends where it can no longer be read.
    with suppress(av.InvalidDataError, av.EOFError):
        yield from container.demux(container.streams.video[0])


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
    image = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA")
    return np.rot90(image.to_ndarray(), turns)
