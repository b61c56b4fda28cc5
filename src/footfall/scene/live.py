"""Live cameras on one clock: which of their pictures make up each step."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Self

import numpy as np

from footfall.core.timeline import RATE_SLACK, wall_clock
from footfall.errors import FileError
from footfall.geometry.camera import Size
from footfall.io.scene_file import CameraTable, SceneFile
from footfall.scene.cameras import TimedCamera
from footfall.scene.scene import Scene, assemble
from footfall.scene.source import CameraSource, calibrated
from footfall.video.stream import Frame, Stream

FIRST_ANSWER = 30.0
"""Seconds that the cameras have to answer at the start."""
_POLL = 0.005
_USUAL_FPS = 25.0
_PATIENCE = 0.3
"""Seconds that a step waits for a camera whose picture is still to come."""
_STALE = 0.7
"""Seconds after which a picture that has not been taken up is dropped."""
_NEAR = 0.25


class Live:
    """The streams of a scene. Time 0 is the first picture of the first camera that answers.

    A `patient` one takes no camera's absence for an error. It begins with none if it can, and
    waits only for those whose size it must know, and that neither their calibration nor `sizes`
    gives.
    """

    def __init__(
        self,
        path: Path,
        file: SceneFile,
        *,
        patient: bool = False,
        sizes: Mapping[str, Size] | None = None,
    ) -> None:
        self._path, self._file, self.streams = path, file, list[Stream]()
        self._patient, self._sizes, self._stopped = patient, {} if sizes is None else sizes, False

    def __enter__(self) -> Self:
        earliest = min(table.offset for table in self._file.camera)
        try:
            for table in self._file.camera:
                delay = table.offset - earliest
                self.streams.append(Stream(table, delay, self._path.parent, paused=True))
            self._origin = self._first_frame()
        except BaseException:
            self.__exit__()
            raise
        stated = self._file.camera[0].fps or self._file.fps
        self.fps = stated or next((s.fps for s in self.streams if s.fps), _USUAL_FPS)
        """The rate at which frames are numbered. It is the first camera's."""
        return self

    def __exit__(self, *_: object) -> None:
        for stream in self.streams:
            stream.close()
        for stream in self.streams:
            stream.join()

    def stop(self) -> None:
        """End the steps, or the wait for the cameras. Any thread may call it."""
        self._stopped = True

    def _first_frame(self) -> Frame:
        """Wait until each camera has answered or failed, and one at least has answered."""
        deadline, firsts = time.monotonic() + FIRST_ANSWER, dict[int, Frame]()
        awaited = [self._must_answer(table) for table in self._file.camera]
        while not self._stopped:
            needed, late = [], time.monotonic() > deadline
            for number, stream in enumerate(self.streams):
                if frames := stream.frames:
                    firsts.setdefault(number, frames[0])
                elif stream.refused and not self._patient:
                    raise FileError(self._path, f"camera {stream.name!r} refuses the password")
                elif awaited[number] or not (stream.fault or (late and self._patient)):
                    needed.append(stream)
            if not needed and (firsts or self._patient):
                return firsts[min(firsts)] if firsts else Frame.blank()
            if late and not self._patient:
                mute = (needed or self.streams)[0]
                raise FileError(self._path, f"camera {mute.name!r} does not answer: {mute.cause}")
            time.sleep(_POLL)
        raise FileError(self._path, "was stopped before its cameras answered")

    def _must_answer(self, table: CameraTable) -> bool:
        if table.name in self._sizes:
            return False
        if self._patient and not table.ignore:
            try:
                self._source(table, None, _USUAL_FPS, None)
            except FileError:
                self._source(table, (640, 480), _USUAL_FPS, None)  # Raises any other fault.
                return True
        return bool(table.ignore)  # It is in the stream's own pixels.

    def _source(
        self, table: CameraTable, size: Size | None, fps: float, start: datetime | None
    ) -> CameraSource:
        zero = np.zeros(1, int)
        timed = TimedCamera(table.name, None, None, zero, 0.0 * zero, fps, 0, start, [])
        return calibrated(timed, table, self._path, size)

    def scene(self) -> Scene:
        """Return the scene, whose cameras have no recorded frames."""
        sources = [
            self._source(table, stream.size or self._sizes.get(table.name), self.fps, self.start)
            for table, stream in zip(self._file.camera, self.streams, strict=True)
        ]
        return assemble(self._path, self._file, sources)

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
        for stream in self.streams:
            stream.play()
        taken, last = -np.inf, -1
        while not self._stopped:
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
