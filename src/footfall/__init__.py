"""footfall: each person's path across the floor, in metres, from a few fixed cameras."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from footfall.errors import FootfallError

if TYPE_CHECKING:
    from footfall.core.config import TrackerConfig
    from footfall.core.detections import Detections
    from footfall.core.tracks import Tracks
    from footfall.geometry.camera import Camera
    from footfall.jobs.audit import audit
    from footfall.jobs.calibrate import calibrate
    from footfall.jobs.calibrate_from_people import calibrate_from_people
    from footfall.jobs.check import check
    from footfall.jobs.correct import correct
    from footfall.jobs.count import count
    from footfall.jobs.demo import demo
    from footfall.jobs.detect import detect
    from footfall.jobs.edit import edit
    from footfall.jobs.evaluate import evaluate
    from footfall.jobs.export import export
    from footfall.jobs.follow import follow
    from footfall.jobs.fuse import fuse
    from footfall.jobs.init import init
    from footfall.jobs.link import link
    from footfall.jobs.record import record
    from footfall.jobs.render import render
    from footfall.jobs.serve import serve
    from footfall.jobs.track import track
    from footfall.jobs.train import train
    from footfall.jobs.write_report import write_report
    from footfall.linking.boxes.tracker import BoxTracker
    from footfall.runtime.tracker import Tracker
    from footfall.scene import Scene, load_scene

__version__ = "0.3.0"
__all__ = [
    "BoxTracker", "Camera", "Detections", "FootfallError", "Scene", "Tracker", "TrackerConfig",
    "Tracks", "audit", "calibrate", "calibrate_from_people", "check", "correct", "count", "demo",
    "detect", "edit", "evaluate", "export", "follow", "fuse", "init", "link", "load_scene",
    "record", "render", "serve", "track", "train", "write_report",
]  # fmt: skip
_HOMES = {"Camera": "geometry.camera", "Scene": "scene", "load_scene": "scene"}
_HOMES |= {"Detections": "core.detections", "Tracks": "core.tracks", "TrackerConfig": "core.config"}
_HOMES |= {"BoxTracker": "linking.boxes.tracker", "Tracker": "runtime.tracker"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a command pays only for the libraries that it needs.
    if name in __all__:
        return getattr(import_module(f"footfall.{_HOMES.get(name, f'jobs.{name}')}"), name)
    raise AttributeError(f"module 'footfall' has no attribute {name!r}")
