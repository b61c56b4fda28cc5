"""Every modelling choice of fusion and linking."""

from dataclasses import dataclass

from footfall.core.config.fusion import FusionConfig


@dataclass(frozen=True)
class TrackerConfig:
    fusion: FusionConfig = FusionConfig()
