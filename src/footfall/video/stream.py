"""A live camera: a thread that keeps its latest pictures, and connects again when it is lost.

Nothing here puts an address in a message, as any part of one may hold a password.
"""

import errno
import logging
import os
import re
import ssl
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import av
import certifi
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from footfall.errors import FileError, FootfallError, file_errors
from footfall.geometry.camera import Size
from footfall.io.scene_file import CameraTable
from footfall.video.decoding import decoded, to_rgb, upright

logger = logging.getLogger(__name__)
KEPT_SECONDS = 1.5
_SCHEMES = ("rtsp", "rtsps", "http", "https")
_OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "500000", "tls_verify": "1"}
_TIMEOUT = 5.0
_BACK_OFF = (0.25, 4.0)
_AFTER_REFUSAL = 30.0
"""Seconds until a refused password is tried again, as cameras lock out those who insist."""
_DRIFT = 0.002
"""Seconds a second by which a camera's clock may run slow."""
_LATE = 1.0
"""Seconds behind at which decoding skips to the next keyframe."""
_LEAP = 2.0
_HELD = 0.02
"""Seconds between renewals of a paused recording's picture, which keep it the present one."""


@dataclass
class _Clock:
    """What to add to a connection's timestamps: the least delay seen, which is the network's."""

    offset: float


class Frame(NamedTuple):
    """A picture from a stream, with its timestamp in seconds."""

    stamp: float
    clock: _Clock
    picture: av.VideoFrame

    @classmethod
    def blank(cls) -> Frame:
        """Return one with no picture, taken now."""
        return cls(time.monotonic(), _Clock(0.0), av.VideoFrame())

    @property
    def wall(self) -> float:
        """The monotonic time at which it was taken."""
        return self.stamp + self.clock.offset


class Stream:
    """One camera's connection. Its `size` is known once it has answered."""

    def __init__(
        self, table: CameraTable, delay: float, folder: Path, *, paused: bool = False
    ) -> None:
        """Pictures count as `delay` seconds later than they arrive. `folder` is the scene's.

        If it is `paused`, a recording stays at its first picture until `play`.
        """
        self._playing = threading.Event()
        if not paused:
            self.play()
        self.name, self._address, self._delay = table.name, stream_address(table), delay
        self._options = _OPTIONS | _trust(table, folder)
        self._heard = time.monotonic()
        self.cause = "no picture came"
        """Why no picture is coming, in words."""
        self.size: Size | None = None
        self.fps = 0.0
        self.last_arrival = -np.inf
        """The monotonic time at which a picture last arrived."""
        self.fault: av.FFmpegError | None = None
        self.ended = False
        """Only a recording served as a stream ends."""
        self._frames: deque[Frame] = deque()
        self._scaler, self._closing = VideoReformatter(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="footfall-stream", daemon=True)
        self._thread.start()

    def play(self) -> None:
        """Let a recording go on."""
        self._playing.set()

    def close(self) -> None:
        """Ask the thread to stop."""
        self._closing.set()
        self.play()

    def join(self) -> None:
        """Wait for the thread to stop."""
        self._thread.join(2 * _TIMEOUT)

    @property
    def frames(self) -> list[Frame]:
        """The frames of the last `KEPT_SECONDS`, oldest first."""
        return list(self._frames.copy())

    def picture(self, frame: Frame, size: Size) -> np.ndarray:
        """Return a frame as upright RGB bytes of `size`."""
        return to_rgb(frame.picture, size, self._scaler, upright(frame.picture)[0])

    def latest(self, widest: int) -> np.ndarray | None:
        """Return the newest picture, at most `widest` pixels across, for any thread to show."""
        if self.size is None or time.monotonic() > self.last_arrival + _TIMEOUT:
            return None
        picture, scale = self.frames[-1].picture, min(widest / self.size[0], 1)
        size = round(self.size[0] * scale), round(self.size[1] * scale)
        return to_rgb(picture, size, VideoReformatter(), upright(picture)[0])

    @property
    def refused(self) -> bool:
        """Whether the camera refused the password when it was last tried."""
        return isinstance(self.fault, av.HTTPUnauthorizedError | av.HTTPForbiddenError)

    def _run(self) -> None:
        pause, away = _BACK_OFF[0], False
        while not self._closing.is_set():
            self._heard = time.monotonic()
            try:
                with av.open(self._address, options=self._options, timeout=_TIMEOUT) as container:
                    for frame in self._receive(container):
                        if away:
                            logger.warning("camera %r is back", self.name)
                        pause, away, self.fault = _BACK_OFF[0], False, None
                        self._keep(frame)
                    self.ended, self.cause = _is_recording(container), "its stream ended"
            except av.FFmpegError as error:
                self.cause, self.fault = self._explained(error), error
            if self.ended or self._closing.is_set():
                return
            if not away:
                logger.warning("camera %r is away (%s); trying again", self.name, self.cause)
            self._closing.wait(_AFTER_REFUSAL if self.refused else pause)
            pause, away = min(2 * pause, _BACK_OFF[1]), True

    def _explained(self, error: av.FFmpegError) -> str:
        """FFmpeg calls silence invalid data, and a refused certificate an input/output error."""
        if time.monotonic() - self._heard > 0.9 * _TIMEOUT:
            return f"it sent no picture for {_TIMEOUT:g} s"
        if error.errno == errno.EIO and self._address.startswith(("rtsps:", "https:")):
            return (
                "the secure connection failed; if the camera has a certificate of its own, "
                "give it as certificate, and the name in it as certificate_name"
            )
        if isinstance(error, av.HTTPUnauthorizedError):
            return "it refuses the password"
        return error.strerror or self.cause

    def _keep(self, frame: Frame) -> None:
        self.size = self.size or upright(frame.picture)[1]
        self._frames.append(frame)
        self.last_arrival = self._heard = time.monotonic()
        while self._frames[0].wall < min(self.last_arrival - KEPT_SECONDS, frame.wall):
            self._frames.popleft()

    def _receive(self, container: InputContainer) -> Iterator[Frame]:
        if not container.streams.video:
            return
        video = container.streams.video[0]
        self.fps = self.fps or min(float(video.average_rate or video.guessed_rate or 25), 120)
        # Motion JPEG has no timestamps but those that FFmpeg makes up.
        stamped, recorded = "jpeg" not in container.format.name, _is_recording(container)
        clock, last, late = None, 0.0, 0.0

        def packets() -> Iterator[av.Packet]:
            nonlocal clock
            skipping = False
            for packet in container.demux(video):
                if self._closing.is_set():
                    return
                if skipping and packet.is_keyframe:
                    skipping, clock = False, None
                elif skipping := skipping or (late > _LATE and clock is not None):
                    continue
                yield packet

        for frame in filter(None, decoded(packets())):
            now = time.monotonic() + self._delay
            stamp = frame.time if stamped and frame.time is not None else now
            if clock is None or not -0.5 < stamp - last < _LEAP + 1 / self.fps:
                clock, last = _Clock(now - stamp), stamp
            late = now - stamp - clock.offset
            if recorded:  # It is played at its own pace.
                self._closing.wait(-late)
            else:
                clock.offset += min(late, _DRIFT * (stamp - last))
            last = stamp
            yield Frame(stamp, clock, frame)
            while recorded and not self._playing.is_set():
                self._playing.wait(_HELD)
                self.last_arrival = self._heard = time.monotonic()
                clock.offset = self.last_arrival + self._delay - stamp


def _is_recording(container: InputContainer) -> bool:
    """Live fragmented MP4 states a duration too, that of its first fragment, but has no size."""
    sized = (container.size or 0) > 0 or container.format.name == "rtsp"
    return sized and bool(container.duration)


def _trust(table: CameraTable, folder: Path) -> dict[str, str]:
    """Return FFmpeg's options for whom to trust. Its own build knows of no authority."""
    path = ssl.get_default_verify_paths().cafile or certifi.where()
    if table.certificate:
        with file_errors(own := folder / Path(table.certificate).expanduser()):
            if b"-BEGIN CERTIFICATE-" not in own.read_bytes():
                raise FileError(own, "is not a certificate in PEM form")
        path = str(own)
    name = {"verifyhost": table.certificate_name} if table.certificate_name else {}
    return {"ca_file": path} | name


def stream_address(table: CameraTable) -> str:
    """Return the stream's address, with each ${NAME} taken from the environment."""
    if len(table.source) != 1 or table.source[0].partition("://")[0].lower() not in _SCHEMES:
        raise FootfallError(
            f"camera {table.name!r}: in a live scene, each source is one rtsp or http address"
        )

    scheme, rest = table.source[0].split("://", 1)
    return f"{scheme.lower()}://" + with_variables(rest, f"camera {table.name!r}")


def with_variables(address: str, whose: str) -> str:
    """Put each ${NAME}'s value from the environment into an address, quoted."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise FootfallError(f"{whose}: the variable {match[1]} is not set")
        return quote(os.environ[match[1]], safe="")

    return re.sub(r"\$\{(\w+)\}", value, address)
