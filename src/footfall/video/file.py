"""One video file: an index of its packets, and any of its pictures."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from footfall.errors import FileError, file_errors
from footfall.geometry.camera import Size
from footfall.video.decoding import decoded, to_rgb, upright
from footfall.video.header import Header, mended

_OPTIONS = {"correct_ts_overflow": "0"}
"""FFmpeg would take a step back in an MPEG stream for its clock going round, 26.5 hours on."""
_GLANCE = {"codec_whitelist": "none", "analyzeduration": "1", "fpsprobesize": "0"}
"""Keeps FFmpeg from reading and decoding pictures to learn about them."""


class DamagedVideo(FileError):
    """A file that can be opened, but whose content is no video that can be read."""


class Video:
    """Making one reads every packet of the file, and decodes none."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _opened(path) as container:
            rows = [
                (p.pts, p.dts, p.is_keyframe, p.is_discard) for p in _packets(container) if p.size
            ]
            shown, decoding, key, hidden = np.array(rows, float).reshape(-1, 4).T
            if hidden.all():
                raise DamagedVideo(path, "has no frame that can be decoded")
            if container.format.name == "avi":  # It stores the order of decoding alone.
                shown = decoding
            known = np.flatnonzero(np.isfinite(shown))
            timed = 2 * len(known) > len(shown) and len(np.unique(shown)) > (len(shown) > 1)
            self._counted = container.format.name == "avi" or len(known) < len(shown) or not timed
            stamps = np.arange(len(shown), dtype=float)
            if timed:
                stamps = mended(np.interp(stamps, known, shown[known]), decoding)
            self._stamps = np.sort(stamps[hidden == 0])
            self.header = Header.of(container, self._stamps, timed)
        self._seekable = not self._counted and np.array_equal(stamps, shown)
        self._keys = np.sort(stamps[key > 0])
        self._places = None if self._seekable else np.searchsorted(self._stamps, stamps)
        """The position of each packet's picture, where its own stamp cannot say."""

    @cached_property
    def upright(self) -> tuple[int, Size]:
        """The quarter turns that a player would give the pictures, and their size after them."""
        with _opened(self.path) as container:
            first = next(filter(None, decoded(_packets(container))), None)
        if first is None:
            raise DamagedVideo(self.path, "has no frame that can be decoded")
        return upright(first)

    def read(self, positions: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield RGB pictures of `size` at positions that never go back; None for a damaged one."""
        scaler, turns = VideoReformatter(), self.upright[0]
        wanted = set(self._stamps[positions].tolist())
        with _opened(self.path) as container:
            frames = self._numbered(container, wanted)
            reached, frame = -1, None
            for position in positions:
                if self._skip_ahead(container, reached, position):
                    frames = self._numbered(container, wanted)
                while reached < position:
                    reached, frame = next(frames, (len(self._stamps), None))
                yield to_rgb(frame, size, scaler, turns) if frame and reached == position else None

    def _skip_ahead(self, container: InputContainer, reached: int, position: int) -> bool:
        """Seek if whole groups of pictures lie between here and `position`."""
        if not self._seekable or reached >= position:
            return False
        # One keyframe early, as some containers land just after the time that they are asked for.
        key = np.searchsorted(self._keys, self._stamps[position], "right") - 2
        if key < 1 or self._keys[key] <= self._stamps[reached + 1]:
            return False
        container.seek(int(self._keys[key]), stream=container.streams.video[0])
        return True

    def _numbered(
        self, container: InputContainer, wanted: set[float]
    ) -> Iterator[tuple[int, av.VideoFrame | None]]:
        position = -1
        for frame in decoded(
            _sparing(container, wanted) if self._seekable else self._relabelled(container)
        ):
            if self._counted:
                # A keyframe puts the count right again after pictures that could not be decoded.
                position = max(position + 1, frame.pts or 0 if frame and frame.key_frame else 0)
                yield position, frame
            elif frame and frame.pts is not None:
                yield (
                    int(self._stamps.searchsorted(frame.pts)) if self._seekable else frame.pts,
                    frame,
                )

    def _relabelled(self, container: InputContainer) -> Iterator[av.Packet]:
        """Yield packets from the first keyframe, with their pictures' positions for stamps."""
        assert self._places is not None
        places, started = iter(self._places.tolist()), not len(self._keys)
        for packet in _packets(container):
            if packet.size:
                packet.pts, packet.dts = next(places, len(self._stamps)), None
            if started := started or packet.is_keyframe:
                yield packet


def read_header(path: Path, like: Header | None = None) -> Header:
    """Return a file's header from its own index if that is whole, and else from its packets.

    A file with no index that states its length is taken to be evenly timed `like` another.
    """
    with _opened(path, **_GLANCE) as container:
        if (stamps := _indexed(container)) is not None:
            return Header.of(container, stamps, True)
        if like and (header := Header.stated(container, like)):
            return header
    return Video(path).header


def _indexed(container: InputContainer) -> np.ndarray | None:
    """Return the stamps of a whole MP4 file that shows every picture in its index."""
    stream = container.streams.video[0]
    index = stream.index_entries
    if "mp4" not in container.format.name or not len(index) == stream.frames > 2:
        return None
    first, middle, last = (index[n] for n in (0, len(index) // 2, len(index) - 1))
    if last.pos + last.size > (container.size or 0) or first.is_discard or last.is_discard:
        return None
    stamps = first.timestamp + (index[1].timestamp - first.timestamp) * np.arange(len(index))
    if (stamps[len(index) // 2], stamps[-1]) != (middle.timestamp, last.timestamp):
        stamps = np.array([entry.timestamp for entry in index])
    return stamps - stamps[0] + (stream.start_time or 0) if np.diff(stamps).min() > 0 else None


@contextmanager
def _opened(path: Path, **options: str) -> Iterator[InputContainer]:
    with file_errors(path):
        try:
            # FFmpeg would take what comes before a colon, as in 09:00.mp4, for a protocol.
            with av.open(path.absolute(), options=_OPTIONS | options) as container:
                if not container.streams.video:
                    raise DamagedVideo(path, "has no video in it")
                yield container
        except av.FFmpegError as error:
            path.open("rb").close()  # A file that is gone or forbidden is not merely damaged.
            raise DamagedVideo(path, f"not a readable video: {error.strerror}") from error


def _sparing(container: InputContainer, wanted: set[float]) -> Iterator[av.Packet]:
    """Have the decoder pass over pictures that are not `wanted`, and that no other is built on."""
    codec = container.streams.video[0].codec_context
    # HEVC marks as unused some pictures that a higher temporal layer needs. Its header counts them.
    header = codec.extradata or b""
    one_layer = len(header) > 21 and header[0] == 1 and header[21] >> 3 & 7 == 1
    spares = codec.name == "h264" or (codec.name == "hevc" and one_layer)
    for packet in _packets(container):
        if spares and packet.size:
            codec.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
        yield packet


def _packets(container: InputContainer) -> Iterator[av.Packet]:
    # A recording that was cut off ends where it can no longer be read.
    with suppress(av.InvalidDataError, av.EOFError):
        yield from container.demux(container.streams.video[0])
