"""A camera that is being set up, in a scene that need not be complete yet."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import av
import cv2
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from footfall.calibration.people.footage import open_sources
from footfall.calibration.points.fit import MOST_POINTS, Fit
from footfall.calibration.saving import calibration_text, numbered
from footfall.core.progress import Progress, silent
from footfall.detectors.filtering import filter_boxes
from footfall.detectors.reuse import Detect
from footfall.detectors.tiles import whole_picture
from footfall.errors import FileError, FootfallError, is_address
from footfall.fusion.measurement_model import cut_by_frame
from footfall.geometry.camera import Size
from footfall.io.files import atomic_write, file_name, read_text
from footfall.io.scene_file import CameraTable, SceneFile
from footfall.io.scene_text import SceneText, replace_keys
from footfall.scene.cameras import TimedCamera
from footfall.scene.source import CameraSource, calibrated
from footfall.video.footage import VIDEO_SUFFIXES, Footage, open_footage
from footfall.video.stream import Stream

MAKER = "footfall calibrate"
_PICTURES, _BOXES = 20, (8, 80)
"""How many pictures people are looked for in, and the fewest and most boxes that are used."""
_PATIENCE = 10.0
"""Seconds to wait for a live camera's picture."""
Row = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class Clicks(BaseModel):
    """All that a user says of a camera. Its calibration file keeps this."""

    points: Annotated[list[Row], Field(max_length=MOST_POINTS + 1)] = []
    """u and v in pixels, and x and y in metres."""
    focal: FiniteFloat | None = None
    aspect: FiniteFloat | None = None
    people: bool = False

    @property
    def pairs(self) -> list[np.ndarray]:
        """The (n, 2) pixels, and the (n, 2) places."""
        return np.hsplit(np.reshape(self.points, (-1, 4)), 2)


@dataclass(frozen=True, eq=False)
class Subject:
    scene: Path
    file: SceneFile
    table: CameraTable
    size: Size
    pictures: Footage | np.ndarray | None
    """Recorded footage, or one picture of a live camera."""
    source: CameraSource | None
    """The camera as it is calibrated now, with no frames."""
    faults: list[FootfallError]
    """Why it has no pictures or no calibration, though the scene names them."""

    @classmethod
    def open(
        cls, scene: Path, file: SceneFile, table: CameraTable, earlier: Sequence[Subject] = ()
    ) -> Subject:
        """Open what can be opened of a camera. Pictures are taken from an `earlier` one."""
        faults, source = [], None
        pictures = next((s.pictures for s in earlier if s.table.source == table.source), None)
        try:
            pictures = _pictures(scene, file, table) if pictures is None else pictures
        except FootfallError as error:
            faults.append(error)
        size = table.boxes_size
        if pictures is not None:
            size = pictures.shape[1::-1] if isinstance(pictures, np.ndarray) else pictures.size
        if table.calibration:
            zero = np.zeros(1, int)
            timed = TimedCamera(table.name, None, None, zero, 0.0 * zero, None, 0, None, [])
            try:
                if size is None and table.boxes and not table.source:
                    (source,) = open_sources(file.model_copy(update={"camera": [table]}), scene)
                source = source or calibrated(timed, table, scene, size)
            except FootfallError as error:
                faults.append(error)
        if (size := source.camera.size if source else size or table.size) is None:
            cause = f"camera {table.name!r} has no source; give it a boxes_size"
            raise faults[0] if faults else FileError(scene, cause)
        return cls(scene, file, table, size, pictures, source, faults)

    def picture(self, share: float = 0.0) -> np.ndarray:
        """Return the RGB picture that is `share` of the way through the footage, or a blank."""
        found = self.pictures
        if found is not None and not isinstance(found, np.ndarray):
            position = round(share * (len(found.numbers) - 1))
            found = next(found.read(np.array([position]), self.size))
        return np.full((*self.size[::-1], 3), 90, np.uint8) if found is None else found.copy()

    @cached_property
    def stated_aspect(self) -> float | None:
        """The view's width over its height, if its video says that its pixels are not square."""
        if self.pictures is None or isinstance(self.pictures, np.ndarray):
            return None
        if (path := self.pictures.files[0]).suffix.lower() not in VIDEO_SUFFIXES:
            return None
        with suppress(av.FFmpegError), av.open(path) as container:
            stream = container.streams.video[0]
            if (wide := float(stream.sample_aspect_ratio or 1)) != 1:
                upright = (stream.width, stream.height) == self.size
                return self.size[0] / self.size[1] * (wide if upright else 1 / wide)
        return None

    @property
    def shows_people(self) -> bool:
        """Whether it has boxes, or footage in which to find some."""
        return bool(self.table.boxes) or not isinstance(self.pictures, np.ndarray | None)

    def people(self, detect: Detect | None, progress: Progress = silent) -> np.ndarray | None:
        """Return the (n, 4) edges of sure boxes of whole people; None if there are too few."""
        table = self.table.model_copy(update={"calibration": [], "size": self.size})
        (source,) = open_sources(self.file.model_copy(update={"camera": [table]}), self.scene)
        if (boxes := source.boxes) is None:
            assert detect is not None
            times = source.times[:: len(source.times) // _PICTURES + 1]
            boxes = detect([whole_picture(source)], times, progress)[0]
        boxes = filter_boxes(source, boxes)
        sure = boxes.score >= min(0.8, np.quantile(np.append(boxes.score, 1), 0.6))
        edges = boxes.edges[sure & ~cut_by_frame(boxes.edges, self.size).any(1)]
        return edges[:: len(edges) // _BOXES[1] + 1] if len(edges) >= _BOXES[0] else None

    def earlier_clicks(self) -> Clicks:
        """Return what the present calibration was made from, if it was made from points."""
        for path in self.source.files if self.source else ():
            with suppress(ValueError):
                content = json.loads(read_text(path)) if path.suffix == ".json" else {}
                if content.get("made_by") == MAKER and content["size"] == list(self.size):
                    return Clicks.model_validate(content)
        return Clicks()

    def store(self, text: SceneText, fit: Fit, clicks: Clicks, proof: np.ndarray) -> Path:
        """Write a new calibration file and the RGB `proof` beside it, and name it in `text`."""
        # An earlier calibration may have taken hours, so no file is replaced.
        paths = numbered(self.scene.parent / "calibration" / f"{file_name(self.table.name)}.json")
        path = next(p for p in paths if not p.exists() and not p.with_suffix(".jpg").exists())
        content: dict[str, Any] = {"made_by": MAKER, "camera": self.table.name, **fit.parts}
        content |= {"uncertainty": round(fit.errors.typical, 3), "doubts": fit.notes}
        content |= clicks.model_dump(exclude_defaults=True)
        name = path.relative_to(self.scene.parent).as_posix()
        replace_keys(text.camera(self.table.name), "calibration", name, ("units", "size"))
        with atomic_write(path) as calibration, atomic_write(path.with_suffix(".jpg")) as picture:
            calibration.write_text(calibration_text(content), encoding="utf-8")
            cv2.imencode(".jpg", proof[..., ::-1])[1].tofile(picture)
        return path


def choose_camera(scene: Path, file: SceneFile, name: str | None) -> CameraTable:
    """Return a scene's camera: by default the first with no calibration, or the only one."""
    wanted = [t for t in file.camera if (not t.calibration if name is None else t.name == name)]
    if not wanted and (name is not None or len(file.camera) > 1):
        cause = "needs the camera's name" if name is None else f"has no camera {name!r}"
        raise FileError(scene, f"{cause}; it has {', '.join(table.name for table in file.camera)}")
    return (wanted or file.camera)[0]


def _pictures(scene: Path, file: SceneFile, table: CameraTable) -> Footage | np.ndarray | None:
    if not table.source:
        return None
    if not is_address(table.source[0]):
        order = table.date_order or file.date_order
        return open_footage(table.source, scene.parent, file.tzinfo, order)
    stream, deadline = Stream(table, 0.0, scene.parent), time.monotonic() + _PATIENCE
    try:
        while not (frames := stream.frames):
            if stream.fault or time.monotonic() > deadline:
                raise FileError(scene, f"camera {table.name!r} does not answer: {stream.cause}")
            time.sleep(0.05)
        assert stream.size is not None
        return stream.picture(frames[-1], stream.size).copy()
    finally:
        stream.close()
        stream.join()
