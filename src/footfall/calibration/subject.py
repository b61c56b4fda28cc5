"""A camera that is being calibrated, in a scene that need not be complete yet."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import tomlkit

from footfall.calibration.from_points import Fit
from footfall.calibration.saving import calibration_text, camera_table, numbered, replace_keys
from footfall.errors import FileError
from footfall.geometry.camera import Size
from footfall.geometry.floor_lines import in_picture, metre_grid
from footfall.io.calibration import read_calibration
from footfall.io.files import atomic_write, check_output, file_name, read_text
from footfall.io.scene_file import CameraTable, read_scene_file
from footfall.video.footage import Footage, open_footage

_MAKER = "footfall calibrate"


@dataclass(frozen=True, eq=False)
class Subject:
    scene: Path
    table: CameraTable
    footage: Footage | None
    size: Size

    @classmethod
    def open(cls, scene: Path, name: str | None) -> Subject:
        """Open a scene's camera: by default the first with no calibration, or the only one."""
        tables = read_scene_file(scene).camera
        wanted = [t for t in tables if (not t.calibration if name is None else t.name == name)]
        if not wanted and (name is not None or len(tables) > 1):
            cause = "needs the camera's name" if name is None else f"has no camera {name!r}"
            raise FileError(scene, f"{cause}; it has {', '.join(table.name for table in tables)}")
        table = (wanted or tables)[0]
        footage = open_footage(table.source, scene.parent) if table.source else None
        size = footage.size if footage else table.boxes_size or table.size
        if size is None:
            raise FileError(scene, f"camera {table.name!r} has no source; give it a boxes_size")
        check_output(scene)
        return cls(scene, table, footage, size)

    def picture(self, share: float = 0.0) -> np.ndarray:
        """Return the RGB picture that is `share` of the way through the footage, or a blank."""
        if self.footage is not None:
            position = round(share * (len(self.footage.numbers) - 1))
            if (found := next(self.footage.read(np.array([position]), self.size))) is not None:
                return found.copy()
        return np.full((*self.size[::-1], 3), 90, np.uint8)

    def earlier_points(self) -> list[list[float]]:
        """Return the rows of u, v, x and y that the present calibration was made from, if any."""
        for part in self.table.calibration:
            if isinstance(part, str) and part.endswith(".json"):
                path = self.scene.parent / part
                if path.exists() and read_calibration(path).get("size") == list(self.size):
                    content = json.loads(read_text(path))
                    return content["points"] if content.get("made_by") == _MAKER else []
        return []

    def grid(self, fit: Fit, floor: np.ndarray) -> list[np.ndarray]:
        """Return the pixels along the lines of a metre grid around the `floor` points."""
        reach = min(np.ptp(floor, axis=0).max() / 3 + 2, 20)
        return in_picture(fit.camera, metre_grid((*floor.min(0) - reach, *floor.max(0) + reach)))

    def save(self, fit: Fit, pixels: np.ndarray, floor: np.ndarray, proof: np.ndarray) -> Path:
        """Write a new calibration file and the RGB `proof` beside it, and point the scene at it."""
        # An earlier calibration may have taken hours, so no file is replaced.
        paths = numbered(self.scene.parent / "calibration" / f"{file_name(self.table.name)}.json")
        path = next(p for p in paths if not p.exists() and not p.with_suffix(".jpg").exists())
        content = {"made_by": _MAKER, **fit.parts, "points": np.hstack([pixels, floor]).tolist()}
        document = tomlkit.parse(read_text(self.scene))
        name = path.relative_to(self.scene.parent).as_posix()
        replace_keys(
            camera_table(document, self.table.name), "calibration", name, ("units", "size")
        )
        with (
            atomic_write(self.scene.resolve()) as scene,
            atomic_write(path) as calibration,
            atomic_write(path.with_suffix(".jpg")) as picture,
        ):
            calibration.write_text(calibration_text(content), encoding="utf-8")
            cv2.imencode(".jpg", proof[..., ::-1])[1].tofile(picture)
            scene.write_text(tomlkit.dumps(document), encoding="utf-8")
            scene.chmod(self.scene.stat().st_mode)  # It may be private, for a stream's password.
        return path
