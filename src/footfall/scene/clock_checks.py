"""Refusing cameras whose places on the scene's clock cannot be right, or may not be."""

import logging
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from footfall.core.timeline import usual_period, wall_clock
from footfall.errors import FileError
from footfall.io.scene_file import SceneFile
from footfall.scene.cameras import TimedCamera

logger = logging.getLogger(__name__)


def check_shared_time(path: Path, sources: Sequence[TimedCamera], strict: bool) -> None:
    """Refuse cameras that fall into groups, of which one ends before the next begins."""
    ordered = sorted(sources, key=lambda source: source.times[0])
    for n, late in enumerate(ordered[1:], 1):
        early = max(ordered[:n], key=lambda source: source.times[-1])
        if late.times[0] <= early.times[-1] + 1:
            continue
        ends = [
            f"{wall_clock(late.start, time):%F %T}" if late.start else f"{time:.1f} s"
            for time in (late.times[0], early.times[-1])
        ]
        cause = (
            f"camera {late.name!r} shares no time with {early.name!r}: it begins at {ends[0]}, and "
            f"that one ends at {ends[1]}; check their start, offset and frame numbers, and if they "
            "began together, give each offset = 0 and no start"
        )
        # Boxes alone show only when a camera saw someone, and not when it ran.
        if strict and (
            late.offset or early.offset or late.start or (late.footage and early.footage)
        ):
            raise FileError(path, cause)
        logger.warning("%s: %s", path, cause)


def check_metadata_times(path: Path, file: SceneFile, sources: Sequence[TimedCamera]) -> None:
    """Refuse equally long videos that only their metadata sets apart: it may date an export."""
    stamped = [
        source
        for table, source in zip(file.camera, sources, strict=True)
        if (footage := source.footage) and footage.starts and not footage.named
        if len(footage.files) == 1 and not table.start and "offset" not in table.model_fields_set
    ]
    for one, other in combinations(stamped, 2):
        apart, slack = other.times[0] - one.times[0], 1.5 * usual_period(one.times)
        if abs(apart) > slack and abs(np.ptp(one.times) - np.ptp(other.times)) < slack:
            raise FileError(
                path,
                f"the videos of {one.name!r} and {other.name!r} are equally long, as if cut to "
                f"match, but their metadata puts them {abs(apart):g} s apart; give each offset = 0 "
                f"if they began together, or else offset = {one.offset:g} and {other.offset:g}",
            )
