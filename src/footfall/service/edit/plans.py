"""The pictures of floor plans that the page has been shown."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from footfall.calibration.saving import keep
from footfall.errors import FootfallError, file_errors
from footfall.io.files import file_name
from footfall.io.plan import decode_plan
from footfall.io.scene_file import Plan

_LONGEST_SIDE = 4096


@dataclass(eq=False)
class _Picture:
    pixels: np.ndarray
    on_disk: bool


class Plans:
    """A picture that is loaded on the page is written beside the scene only when that is saved."""

    def __init__(self, scene: Path) -> None:
        self._folder, self._pictures = scene.parent, dict[str, _Picture]()

    def open(self, plan: Plan) -> dict[str, Any]:
        """Return what the page needs of the scene's plan."""
        with file_errors(path := self._folder / plan.image):
            return self._add(path.read_bytes(), plan, on_disk=True)

    def load(self, name: str, content: bytes) -> dict[str, Any]:
        """Return the same of a new picture."""
        return self._add(content, Plan(image=name), on_disk=False)

    def pixels(self, key: str) -> np.ndarray:
        """Return an RGB picture."""
        return self._find(key).pixels

    def store(self, key: str, name: str) -> str:
        """Return the image's name in the scene, having written it if it is new."""
        if (picture := self._find(key)).on_disk:
            return name
        suffix = ".jpg" if Path(name).suffix.lower() in (".jpg", ".jpeg") else ".png"
        content = cv2.imencode(suffix, picture.pixels[..., ::-1])[1].tobytes()
        return keep(self._folder / f"{file_name(Path(name).stem)}{suffix}", content).name

    def _add(self, content: bytes, plan: Plan, on_disk: bool) -> dict[str, Any]:
        key = hashlib.sha256(content + f"{plan.image} {on_disk}".encode()).hexdigest()[:16]
        if key not in self._pictures:
            pixels = decode_plan(content, Path(plan.image), _LONGEST_SIDE)
            self._pictures[key] = _Picture(pixels, on_disk)
        size = self._pictures[key].pixels.shape[1::-1]
        return {"key": key, "size": size, "earlier": plan.model_dump(exclude_unset=True)}

    def _find(self, key: str) -> _Picture:
        if key not in self._pictures:
            raise FootfallError("the plan's picture is not known; load it again")
        return self._pictures[key]
