"""Every modelling choice of fusion and linking, with its unit and where its value came from."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple, Self

from footfall.core.config.fusion import FusionConfig
from footfall.core.config.linking import (
    BoxTrackerConfig,
    CameraMotionConfig,
    EstimationConfig,
    FaintConfig,
    GapCost,
    GroundConfig,
    HierarchicalConfig,
    MotionModel,
    PostprocessConfig,
    PreprocessConfig,
    Round,
    WindowConfig,
)
from footfall.core.config.units import Guessed, Nats
from footfall.errors import FootfallError


class TrackerConfig(NamedTuple):
    """Frozen settings, in groups. A setting's full name is dotted, as `ground.gap.onset` is.

    >>> TrackerConfig().updated({"ground.longest_gap": 20}).ground.longest_gap
    20.0
    """

    fusion: FusionConfig = FusionConfig()
    preprocess: PreprocessConfig = PreprocessConfig()
    bias: Guessed[Nats] = 0.0
    """Added to every detection's log odds."""
    motion: MotionModel = MotionModel()
    """People on the floor, in linking and in smoothing."""
    boxes: EstimationConfig = EstimationConfig()
    points: EstimationConfig = EstimationConfig(
        noise=1.2, error_time=0.0, diffusion=0.2, least_diffusion=0.03, speed=1.2, time_constant=5.0
    )
    """A point is not dragged about by occlusion, as a box is, and its turns are real."""
    faint: FaintConfig = FaintConfig()
    camera_motion: CameraMotionConfig = CameraMotionConfig()
    ground: GroundConfig = GroundConfig()
    tracklets: HierarchicalConfig = HierarchicalConfig()
    pairwise: HierarchicalConfig = HierarchicalConfig(
        rounds=(Round(2.0),), gap=GapCost(1.7, 0.95, 0.3), link_reward=3.0, sure=2.0
    )
    """The graph of Chari et al.: one flow problem, with a node for each detection."""
    box_tracker: BoxTrackerConfig = BoxTrackerConfig()
    postprocess: PostprocessConfig = PostprocessConfig()
    window: WindowConfig = WindowConfig()

    def settings(self) -> dict[str, float]:
        """Return every setting by its full name."""
        return dict(_leaves(self, ""))

    def updated(self, changes: Mapping[str, float]) -> Self:
        """Return a copy with the settings of these full names changed."""
        known = self.settings()
        for name, value in changes.items():
            if name not in known:
                raise FootfallError(f"there is no setting {name!r}")
            if not isinstance(value, Real) or (value < 0 <= known[name] and name != "bias"):
                raise FootfallError(f"the setting {name} must be 0 or more, not {value!r}")
        return _rebuilt(self, "", changes)


def _parts(group: tuple, prefix: str) -> Iterator[tuple[str, Any]]:
    names = getattr(group, "_fields", range(len(group)))
    return zip((f"{prefix}.{name}".lstrip(".") for name in names), group, strict=True)


def _leaves(group: tuple, prefix: str) -> Iterator[tuple[str, float]]:
    for name, part in _parts(group, prefix):
        yield from _leaves(part, name) if isinstance(part, tuple) else [(name, part)]


def _rebuilt(part: Any, name: str, changes: Mapping[str, float]) -> Any:
    if not isinstance(part, tuple):  # Its type is kept, or the kernels would be compiled again.
        return type(part)(changes.get(name, part))
    values = (_rebuilt(value, full, changes) for full, value in _parts(part, name))
    return getattr(part, "_make", tuple)(values)
