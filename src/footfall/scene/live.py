"""Live cameras on one clock: which of their pictures make up each step."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Self

import av
import numpy as np

from footfall.core.timeline import RATE_SLACK, wall_clock
from footfall.errors import FileError
from footfall.geometry.camera import Size
from footfall.io.scene_file import SceneFile
from footfall.scene.cameras import TimedCamera
from footfall.scene.scene import Scene, assemble
from footfall.scene.source import calibrated
from footfall.video.stream import Frame, Stream

FIRST_ANSWER = 30.0
"""Seconds that the cameras have to answer at the start."""
_POLL = 0.005
_PATIENCE = 0.3
"""Seconds that a step waits for a camera whose picture is still to come."""
_STALE = 0.7
"""Seconds after which a picture that has not been taken up is dropped."""
_NEAR = 0.25


class Live:
    """The streams of a scene. Time 0 is the first picture of the first camera that answers."""

    def __init__(self, path: Path, file: SceneFile) -> None:
        self._path, self._file, self.streams = path, file, list[Stream]()

    def __enter__(self) -> Self:
        earliest = min(table.offset for table in self._file.camera)
        try:
            for table in self._file.camera:
                self.streams.append(Stream(table, table.offset - earliest, self._path.parent))
            self._origin = self._first_frame()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for stream in self.streams:
            stream.close()
        for stream in self.streams:
            stream.join()

    def _first_frame(self) -> Frame:
        """Wait until each camera has answered or failed, and one at least has answered."""
        deadline, firsts = time.monotonic() + FIRST_ANSWER, dict[int, Frame]()
        while True:
            needed = []
            for number, stream in enumerate(self.streams):
                if frames := stream.frames:
                    firsts.setdefault(number, frames[0])
                elif isinstance(stream.fault, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
                    raise FileError(self._path, f"camera {stream.name!r} refuses the password")
                # `ignore` is in the stream's own pixels, so it needs the stream's size.
                elif not stream.fault or self._file.camera[number].ignore:
                    needed.append(stream)
            if firsts and not needed:
                return firsts[min(firsts)]
            if time.monotonic() > deadline:
                mute = (needed or self.streams)[0]
                raise FileError(self._path, f"camera {mute.name!r} does not answer: {mute.cause}")
            time.sleep(_POLL)

    def scene(self) -> Scene:
        """Return the scene, whose cameras have no recorded frames."""
        sources, zero = [], np.zeros(1, int)
        for table, stream in zip(self._file.camera, self.streams, strict=True):
            timed = TimedCamera(
                table.name, None, None, zero, 0.0 * zero, self.fps, 0, self.start, []
            )
            sources.append(calibrated(timed, table, self._path, stream.size))
        return assemble(self._path, self._file, sources)

    @property
    def fps(self) -> float:
        """The rate at which frames are numbered. It is the first camera's."""
        stated = self._file.camera[0].fps or self._file.fps
        return stated or next(stream.fps for stream in self.streams if stream.fps)

    @property
    def now(self) -> float:
        """The present, in seconds on the scene's clock."""
        return time.monotonic() - self._origin.wall

    @property
    def start(self) -> datetime:
        """The wall-clock time at time 0."""
        return wall_clock(datetime.now().astimezone(self._file.tzinfo), -self.now)

    def steps(
        self, sizes: Mapping[str, Size], rate: float, fps: float
    ) -> Iterator[tuple[float, dict[str, np.ndarray]]]:
        """Yield each step's time, a multiple of 1 / `fps`, and the pictures of those that have one.

        Steps follow the first camera that is there. What the caller is too slow for is dropped.
        """
        taken, last = -np.inf, -1
        while True:
            now = time.monotonic()
            since = max(taken + RATE_SLACK / rate, now - _STALE)
            wall = self._next(since, now)
            if wall is None and all(stream.ended for stream in self.streams):
                return
            if wall is None and all(_is_away(stream, now) for stream in self.streams):
                wall = since if since < now - _PATIENCE else None  # Time goes on with no camera.
            if wall is None:
                time.sleep(_POLL)
                continue
            taken, frame = wall, round((wall - self._origin.wall) * fps)
            if frame < max(last, 0):  # The camera sends more pictures than its rate says.
                continue
            last, pictures = max(frame, last + 1), {}
            for stream in self.streams:
                nearest = min(stream.frames, key=lambda one: abs(one.wall - wall), default=None)
                if nearest and abs(nearest.wall - wall) <= _NEAR:
                    pictures[stream.name] = stream.picture(nearest, sizes[stream.name])
            yield last / fps, pictures

    def _next(self, since: float, now: float) -> float | None:
        """Return the time of the next step, once its pictures are in."""
        walls = [[frame.wall for frame in stream.frames] for stream in self.streams]
        online = [not _is_away(stream, now) for stream in self.streams]
        for own, awaited in zip(walls, online, strict=True):
            if (wall := next((wall for wall in own if wall >= since), None)) is not None:
                newest = [
                    times[-1] for times, on in zip(walls, online, strict=True) if on and times
                ]
                ready = min(newest, default=wall) > wall - 0.02 or now - wall > _PATIENCE
                return wall if ready else None
            if awaited:
                break
        return None


def _is_away(stream: Stream, now: float) -> bool:
    return stream.ended or now - stream.last_arrival > _PATIENCE + 1 / (stream.fps or 1)
