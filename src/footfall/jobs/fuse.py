"""footfall.fuse."""

from pathlib import Path

from footfall.calibration.diagnosis import require_sound
from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.core.progress import Progress, silent
from footfall.core.timeline import DEFAULT_RATE
from footfall.detectors.filtering import filter_boxes, without_still_figures
from footfall.detectors.sampling import box_steps
from footfall.fusion.fuse import fuse as fuse_views
from footfall.scene import Scene, load_scene


def fuse(
    scene: Path | str | Scene,
    *,
    frames: slice | None = None,
    rate: float = DEFAULT_RATE,
    config: TrackerConfig = TrackerConfig(),
    progress: Progress = silent,
) -> Detections:
    """Find the people on the floor, at up to `rate` steps a second, from the cameras' `boxes`."""
    scene = scene if isinstance(scene, Scene) else load_scene(scene, with_boxes=True)
    views = [filter_boxes(s, s.boxes, config.fusion) for s in scene.sources if s.boxes is not None]
    views = without_still_figures(scene, views)
    require_sound(scene, views)
    times = box_steps(scene, scene.during(frames), rate)
    return fuse_views(scene, views, times, config.fusion, progress)
