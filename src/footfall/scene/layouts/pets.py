"""PETS 2009, with Anton Milan's annotations if they are there."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from footfall.core.tracks import Positions
from footfall.errors import FileError
from footfall.geometry.parameters import build_camera, stated_size
from footfall.io.calibration import read_calibration
from footfall.io.table_file import read_table
from footfall.scene.layouts.layout import Layout

_VIEW = "View_00[1-8]"
_AREA = (-14.07, -14.27, 4.98, 1.73)
"""The part of the first view in which trackers are scored."""
_DEPTH = 5
"""Folders from the download's root to a view, as in Crowd_PETS09/S2/L1/Time_12-34/View_001."""


def pets(sources: Sequence[Path]) -> Layout | None:
    """Return the layout of the PETS 2009 sequence in `sources`, or None if there is none."""
    sources = [source.resolve() for source in sources]
    named = [*sources, *_below(sources, f"{_VIEW}*")]
    views = sorted({p for p in named if Path(p.stem).match(_VIEW) and _is_footage(p)})
    if not views:
        return None
    if len(sequences := sorted({view.parent for view in views})) > 1:
        raise FileError(
            sources[0], f"holds {len(sequences)} sequences; name one, as {sequences[0]}"
        )
    around = list(views[0].parents[:_DEPTH])
    files = [*named, *(f for p in around for f in (*p.glob("*.xml"), *p.glob("[Cc]alib*/*.xml")))]
    calibrations = {file.stem: file for file in reversed(files) if file.suffix == ".xml"}
    if not any(view.stem in calibrations for view in views):
        return None
    cameras = [
        {"name": v.stem, "source": v, "calibration": calibrations.get(v.stem)} for v in views
    ]

    task = "".join(folder.name for folder in reversed(around[1:3]))
    files += _below(sources, "PETS2009-*.xml")
    published = {f.name: f for f in files if f.match("PETS2009-*.xml") and "cropped" not in f.name}
    # S1.L1 and S1.L2 have two recordings each, which only the user can tell apart.
    given = [source for source in sources if source.name in published]
    chosen = given[0] if given else published.get(f"PETS2009-{task}.xml")
    annotations = None
    if chosen and "View_001" in calibrations:
        annotations = _on_the_floor(chosen, calibrations["View_001"])
    return Layout(cameras, "PETS 2009, by the University of Reading.", 7, _AREA, annotations)


def _below(sources: Sequence[Path], pattern: str) -> list[Path]:
    patterns = ["*/" * depth + pattern for depth in range(_DEPTH + 1)]
    return [path for source in sources for each in patterns for path in source.glob(each)]


def _is_footage(path: Path) -> bool:
    return path.is_dir() or path.suffix in (".mp4", ".avi")


def _on_the_floor(annotations: Path, calibration: Path) -> tuple[Positions, np.ndarray]:
    """Put the middle of each box's bottom, in the first view, on the floor."""
    parts, table = read_calibration(calibration), read_table(annotations)
    camera, people = build_camera(parts, stated_size(parts) or (768, 576)), table.people()
    left, top, width, height = people.places().T
    xy = camera.to_floor(np.column_stack([left + width / 2, top + height]))
    # CVML is read as counting from 1, and the pictures count from 0.
    found = Positions(people.numbers("frame", whole=True) - 1, people.numbers("id", whole=True), xy)
    return found[~np.isnan(xy[:, 0])], np.unique(table.numbers("frame", whole=True)) - 1
