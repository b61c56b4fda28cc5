"""Calibrating a camera from its points, with its people where they are asked for or needed."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Lock

import numpy as np
import shapely

from footfall.calibration.points.fit import Fit, Known, fit_camera
from footfall.calibration.subject import Clicks, Subject
from footfall.core.config.points import PointsConfig
from footfall.core.progress import Progress, silent
from footfall.detectors.reuse import Detect
from footfall.errors import FootfallError

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Calibrator:
    """It looks for each camera's people once at most."""

    load_detector: Callable[[], Detect]
    config: PointsConfig = PointsConfig()
    progress: Progress = silent
    _people: dict[tuple, np.ndarray | None] = field(default_factory=dict)
    _looking: Lock = field(default_factory=Lock)

    def fit(
        self, subject: Subject, clicks: Clicks, area: shapely.Geometry | None, eager: bool = True
    ) -> Fit:
        """Fit a camera, and judge it over the `area`.

        If the points leave heights in doubt, the camera's boxes are used though nobody asked for
        them. So is the detector, if it may be `eager`.
        """
        known = Known(clicks.focal, clicks.aspect, subject.stated_aspect, None, area)
        pixels, floor = clicks.pairs

        def fitted(people: np.ndarray | None) -> Fit:
            more = known._replace(people=people)
            return fit_camera(pixels, floor, subject.size, more, self.config)

        if clicks.people:
            return fitted(self._find_people(subject))
        fit, at_hand = fitted(None), eager or subject.table.boxes
        if fit.suspects or fit.errors.heights <= self.config.height_tolerance or not at_hand:
            return fit
        try:
            people = self._find_people(subject)
        except FootfallError as error:
            return replace(fit, notes=[*fit.notes, f"Its people could not be used: {error}."])
        return fitted(people)

    def _find_people(self, subject: Subject) -> np.ndarray:
        table = subject.table
        key = table.name, table.boxes, *table.source
        if not subject.shows_people:
            raise FootfallError(f"camera {table.name!r} has no boxes, and no recorded footage")
        with self._looking:
            if key not in self._people:
                logger.info("Using the heights of the people in camera %r too", table.name)
                detect = None if table.boxes else self.load_detector()
                self._people[key] = subject.people(detect, self.progress)
        if (people := self._people[key]) is None:
            raise FootfallError(f"camera {table.name!r} shows too few people from head to foot")
        return people
