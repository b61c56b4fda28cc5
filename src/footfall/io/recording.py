"""The file beside a table of tracks that says which time they cover: NAME.meta.json."""

import hashlib
import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import numpy as np

from footfall.core.health import TRUSTS, Fault, Health, Verdict
from footfall.core.recording import Recording
from footfall.errors import FileError, file_errors
from footfall.io.files import read_text, write_text

if TYPE_CHECKING:
    from footfall.io.scene_file import SceneFile

VERSION = 1


def meta_file(tracks: Path) -> Path:
    """Return where the recording of a file of tracks is kept."""
    return tracks.with_name(f"{tracks.name}.meta.json")


def footage_digest(file: SceneFile) -> str:
    """Return a digest of what a scene names as footage. An address may hold a password."""
    named = [(camera.source, None if camera.source else camera.boxes) for camera in file.camera]
    return hashlib.sha256(repr(named).encode()).hexdigest()[:16]


def write_recording(tracks: Path, recording: Recording | None) -> None:
    """Record which time the file `tracks` covers; with None, remove what is of an earlier file."""
    if recording is None:
        with file_errors(meta_file(tracks)):
            return meta_file(tracks).unlink(missing_ok=True)
    start, stated = recording.start, recording.stated_start
    content = {
        "version": VERSION,
        "start": start and start.isoformat(),
        "timezone": start and getattr(start.tzinfo, "key", None),
        "frames": recording.frame.tolist(),
        "seconds": recording.time.round(6).tolist(),
        "footage": recording.footage,
        "stated_start": stated and stated.isoformat(),
        "health": recording.health and _health_content(recording.health),
    }
    return write_text(meta_file(tracks), json.dumps(content) + "\n")


def read_recording(tracks: Path) -> Recording | None:
    """Return what is recorded beside the file `tracks`, if anything is."""
    if not (path := meta_file(tracks)).is_file():
        return None
    cause = "is damaged; delete it to go by the tracks alone"
    with file_errors(path, ValueError, KeyError, TypeError, cause=cause):
        content = json.loads(read_text(path))
        if content["version"] > VERSION:
            raise FileError(path, "is from a later footfall; upgrade to read it")
        start, stated = (
            content[key] and datetime.fromisoformat(content[key])
            for key in ("start", "stated_start")
        )
        if start and content["timezone"]:
            start = start.astimezone(ZoneInfo(content["timezone"]))
        time = np.array(content["seconds"], float).reshape(-1, 2)
        frame = np.array(content["frames"], np.int64).reshape(time.shape)
        if not (np.diff(time.ravel()) >= 0).all():
            raise ValueError("its seconds are not in order")
        health = _read_health(content["health"]) if content.get("health") else None
        found = Recording(frame, time, start, content["footage"], stated, health)
        return found if len(time) else None


def _health_content(health: Health) -> dict:
    import shapely

    views = {
        name: shapely.to_wkt(floor, rounding_precision=2) for name, floor in health.views.items()
    }
    kept = {"faults": health.faults, "views": views, "measures": health.measures}
    return health.verdict._asdict() | kept


def _read_health(content: dict) -> Health:
    import shapely

    faults = tuple(
        Fault(camera, float(start), float(end), state, detail)
        for camera, start, end, state, detail in content["faults"]
    )
    views = {n: shapely.from_wkt(text, "ignore") for n, text in dict(content["views"]).items()}
    if content["trust"] not in TRUSTS or None in views.values():
        raise ValueError("its verdict or its cameras' views cannot be read")
    verdict = Verdict(content["trust"], tuple(map(str, content["reasons"])))
    return Health(views, faults, verdict, dict(content["measures"]))
