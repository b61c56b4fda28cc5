"""What the page asks of a scene. The page itself holds the changes, until it saves them."""

import hashlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pydantic import Base64Bytes, BaseModel, Field
from starlette.routing import BaseRoute

from footfall.analysis.events import CLEAR
from footfall.analysis.recount import Recounter
from footfall.calibration.laying import Laying, lay
from footfall.calibration.points.fit import Fit, Slip
from footfall.calibration.subject import Clicks, Subject
from footfall.calibration.together import Calibrator
from footfall.core.progress import Progress
from footfall.errors import FootfallError, file_errors
from footfall.geometry.camera import Camera
from footfall.geometry.floor_lines import outlines
from footfall.io.scene_file import Point, Text, read_scene_file
from footfall.io.scene_text import SceneText
from footfall.scene.coverage import well_seen_floor
from footfall.service.edit.plans import Plans
from footfall.service.edit.shapes import Shape, area_of, faults, shapes_of, write_shapes
from footfall.service.local import action, page_routes
from footfall.viz.diagnostics import draw_fit
from footfall.viz.packing import picture_address

logger = logging.getLogger(__name__)
LARGEST_REQUEST = 45_000_000
"""Bytes, which hold a plan of 32 MB as text."""


class _Nothing(BaseModel):
    pass


class _Shapes(BaseModel):
    shapes: list[Shape] = Field(max_length=2000)


class _Moment(BaseModel):
    camera: str
    share: float = Field(0.0, ge=0, le=1)


class _Calibration(Clicks):
    camera: str
    force: bool = False


class _Fitting(_Shapes):
    calibration: _Calibration


class _Upload(BaseModel):
    name: Text
    content: Base64Bytes


class _Picture(BaseModel):
    key: str


class _Plan(Laying, _Picture):
    pass


class _Saving(_Shapes):
    revision: str
    calibrations: list[_Calibration] = Field([], max_length=64)
    plan: _Plan | None = None
    """Left out if it has not changed."""


class Editor:
    """A scene that is open on the page."""

    def __init__(
        self,
        scene: Path,
        calibrator: Calibrator,
        survey: Callable[[Progress], object],
        recounter: Recounter | None = None,
        wanted: tuple[str, dict[str, Any]] | None = None,
    ) -> None:
        """`survey` calibrates the other cameras from people.

        `wanted` is a camera's name and some of its `Clicks`. The page opens on that camera, and
        closes once it is calibrated.
        """
        self.finished, self.fits = threading.Event(), dict[str, Fit]()
        """The latter has the calibrations that were saved."""
        self._scene, self._wanted, self._recounter = scene, wanted, recounter
        self._calibrator = replace(calibrator, progress=self._report)
        self._survey, self._plans, self._busy = survey, Plans(scene), ""
        self._lock, self._revision = threading.RLock(), ""
        self._subjects: dict[str, Subject] = {}
        self._total = lru_cache(4096)(self._count)
        self._refresh()

    def routes(self) -> list[BaseRoute]:
        """Return the page, and its actions."""
        return [
            action("state", _Nothing, self._state),
            action("watch", _Nothing, lambda _: {"revision": self._on_disk(), "busy": self._busy}),
            action("paths", _Nothing, self._paths),
            action("picture", _Moment, self._picture),
            action("count", _Shapes, self._counts),
            action("fit", _Fitting, self._preview),
            action("load", _Upload, lambda asked: self._plans.load(asked.name, asked.content)),
            action("plan", _Picture, lambda asked: picture_address(self._plans.pixels(asked.key))),
            action("lay", Laying, self._lay),
            action("save", _Saving, self._save),
            action("survey", _Nothing, self._from_people),
            action("close", _Nothing, self._close),
            *page_routes(__package__),
        ]

    def _on_disk(self) -> str:
        with file_errors(self._scene):
            return hashlib.sha256(self._scene.read_bytes()).hexdigest()

    def _refresh(self) -> None:
        """Open the scene again if its file has changed."""
        with self._lock:
            if (revision := self._on_disk()) == self._revision:
                return
            file, earlier = read_scene_file(self._scene), list(self._subjects.values())
            with ThreadPoolExecutor(8) as pool:  # A live camera may take seconds to answer.
                opened = pool.map(
                    lambda t: Subject.open(self._scene, file, t, earlier), file.camera
                )
                self._subjects = {subject.table.name: subject for subject in opened}
            sources = [subject.source for subject in self._subjects.values() if subject.source]
            self._right_handed = sources[0].camera.is_right_handed if sources else None
            self._file, self._seen, self._revision = file, well_seen_floor(sources), revision

    def _subject(self, name: str) -> Subject:
        if name not in self._subjects:
            raise FootfallError(f"camera {name!r} is no longer in the scene")
        return self._subjects[name]

    def _report(self, stage: str, done: int, total: int) -> None:
        self._busy = f"{stage}: {done} of {total}" if done < total else ""

    def _state(self, _: _Nothing) -> dict[str, Any]:
        with self._lock:
            self._refresh()
            notes = [str(fault) for own in self._subjects.values() for fault in own.faults]
            try:
                plan = self._file.plan and self._plans.open(self._file.plan)
            except FootfallError as error:
                plan, notes = None, [*notes, str(error)]
            cameras = [
                {
                    "name": name,
                    "size": subject.size,
                    "model": subject.source and _model(subject.source.camera),
                    "doubts": subject.source.doubts if subject.source else [],
                    "showsPeople": subject.shows_people,
                    "clicks": subject.earlier_clicks(),
                }
                for name, subject in self._subjects.items()
            ]
            return {
                "name": self._scene.name,
                "revision": self._revision,
                "wanted": self._wanted,
                "shapes": shapes_of(self._file),
                "seen": outlines(self._seen),
                "cameras": cameras,
                "plan": plan,
                "notes": notes,
            }

    def _paths(self, _: _Nothing) -> list[np.ndarray] | None:
        return [path.round(2) for path in self._recounter.paths()] if self._recounter else None

    def _picture(self, asked: _Moment) -> str:
        return picture_address(self._subject(asked.camera).picture(asked.share))

    def _counts(self, asked: _Shapes) -> list[dict[str, Any]]:
        """Return each shape's fault, or else its totals if there are tracks."""
        area, found = area_of(asked.shapes) or self._seen, list[dict[str, Any]]()
        for shape, fault in zip(asked.shapes, faults(asked.shapes), strict=True):
            counted = shape.kind in ("line", "zone") and not fault and not area.is_empty
            totals = self._total(shape.kind, tuple(shape.points), area) if counted else {}
            found.append({"fault": fault} | totals)
        return found

    def _count(self, kind: str, points: tuple[Point, ...], area: shapely.Geometry) -> dict:
        shape = shapely.LineString(points) if kind == "line" else shapely.Polygon(points)
        totals: dict[str, Any] = {"outside": not area.dwithin(shape, 1.2 * CLEAR)}
        if self._recounter and kind == "line":
            totals["in"], totals["out"] = self._recounter.line(points, area)
        elif self._recounter:
            totals["visits"], totals["dwell"] = self._recounter.zone(points, area)
        return totals

    def _fit(self, asked: _Calibration, shapes: list[Shape]) -> Fit:
        return self._calibrator.fit(self._subject(asked.camera), asked, area_of(shapes), False)

    def _preview(self, asked: _Fitting) -> dict[str, Any]:
        try:
            fit = self._fit(asked.calibration, asked.shapes)
        except Slip as slip:
            return {"error": str(slip), "suspects": slip.rows}
        return {
            "model": _model(fit.camera),
            "misses": np.column_stack([fit.pixel_errors, fit.floor_errors]),
            **fit.errors._asdict(),
            **{name: getattr(fit, name) for name in ("notes", "suspects", "usable")},
        }

    def _lay(self, asked: Laying) -> dict[str, Any]:
        plan, misses = lay(asked, self._right_handed)
        return {"placed": plan.extent and plan, "misses": misses}

    def _save(self, asked: _Saving) -> dict[str, Any]:
        """Write all that can be. `unsaved` says why a camera's points are left on the page."""
        for shape, fault in zip(asked.shapes, faults(asked.shapes), strict=True):
            if fault:
                raise FootfallError(f"the {shape.kind} {shape.name} {fault}".replace("  ", " "))
        plan = asked.plan and lay(asked.plan, self._right_handed)[0]
        fits, unsaved = [], {}
        for given in asked.calibrations:
            try:
                fit = self._fit(given, asked.shapes)
                fit.require_usable(given.force)
                fits.append((given, fit))
            except FootfallError as error:
                unsaved[given.camera] = str(error)
        with self._lock:
            self._refresh()
            text = SceneText.read(self._scene)
            if self._on_disk() != asked.revision:
                return {"stale": True}
            write_shapes(text, self._file, asked.shapes)
            if asked.plan and plan:
                image = self._plans.store(asked.plan.key, plan.image)
                values = plan.model_dump(mode="json", exclude_unset=True)
                text.set_table("plan", values | {"image": image})
            elif "plan" in asked.model_fields_set:
                text.remove("plan")
            for given, fit in fits:
                subject, clicks = self._subject(given.camera), Clicks(**dict(given))
                path = subject.store(text, fit, clicks, draw_fit(subject, fit, clicks))
                logger.info("Camera %r now uses %s", given.camera, path)
            text.write(self._scene)
            logger.info("Saved %s", self._scene)
            self.fits |= {given.camera: fit for given, fit in fits}
            state = self._state(_Nothing())
        done = self._wanted is not None and self._wanted[0] in self.fits and not unsaved
        return {"state": state, "unsaved": unsaved, "done": done}

    def _from_people(self, _: _Nothing) -> dict[str, Any]:
        try:
            self._survey(self._report)
        finally:
            self._busy = ""
        return {}

    def _close(self, _: _Nothing) -> dict[str, Any]:
        self.finished.set()
        return {}


def _model(camera: Camera) -> dict[str, Any]:
    """Return a camera as web/geometry.js takes it."""
    angles, radii, tangential = camera.lens.profile(1024)
    return {
        "intrinsics": camera.intrinsics,
        "pose": camera.pose,
        "position": camera.position,
        "widest": angles[-1],
        "radii": radii.round(7),
        "tangential": tangential,
    }
