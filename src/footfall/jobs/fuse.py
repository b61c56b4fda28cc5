"""footfall.fuse."""

from pathlib import Path

from footfall.calibration.diagnosis import require_sound
from footfall.compute.extras import require_vision
from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.core.progress import Progress, silent
from footfall.core.timeline import DEFAULT_RATE
from footfall.detectors import DEFAULT_DETECTOR, AnyDetector
from footfall.detectors.filtering import without_still_figures
from footfall.detectors.sampling import EVERY_STEP, box_steps, sample_boxes
from footfall.fusion.fuse import fuse as fuse_views
from footfall.scene import Scene, load_scene


def fuse(
    scene: Path | str | Scene,
    *,
    frames: slice | None = None,
    rate: float = DEFAULT_RATE,
    config: TrackerConfig = TrackerConfig(),
    detector: AnyDetector = DEFAULT_DETECTOR,
    device: str | None = None,
    progress: Progress = silent,
) -> Detections:
    """Find the people on the floor, at up to `rate` steps a second, from the cameras' `boxes`.

    The footage of a camera that has none is shown to `detector`.
    """
    scene = scene if isinstance(scene, Scene) else load_scene(scene, with_boxes=True)
    if any(source.boxes is None for source in scene.sources):
        require_vision("transformers")
    times, views = sample_boxes(
        scene, box_steps(scene, scene.during(frames), rate), EVERY_STEP,
        detector=detector, device=device, progress=progress, config=config.fusion,
    )  # fmt: skip
    views = without_still_figures(scene, views)
    require_sound(scene, views)
    return fuse_views(scene, views, times, config.fusion, progress)
