"""What a check finds."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal[
    "calibration", "swap", "size", "scale", "mirror", "turn", "unsure", "offset", "drift",
    "rate", "disagreement", "still",
]  # fmt: skip


@dataclass(frozen=True)
class Finding:
    """One thing that is, or may be, wrong with a scene."""

    camera: str | None
    """None if it concerns the whole scene."""
    kind: Kind
    message: str
    fault: bool = False
    """True if the scene cannot be right, and False if this is only a warning."""

    def __str__(self) -> str:
        return f"camera {self.camera!r} {self.message}" if self.camera else self.message


@dataclass(frozen=True)
class Measures:
    """One camera's figures, with any fault that was found put right. NaN where there is no data."""

    agreement: float
    """The share of its people whom another view of the same spot confirms."""
    distance: float
    """The median metres between where it and the other view put them."""
    offset: float
    """Seconds to add to its clock."""


@dataclass(frozen=True)
class Diagnosis:
    """All that a check found."""

    findings: list[Finding]
    cameras: dict[str, Measures] = field(default_factory=dict)
    """Empty if there were no boxes to measure with."""
    unchecked: list[str] = field(default_factory=list)
    """What could not be checked, and why."""

    @property
    def faults(self) -> list[Finding]:
        """The findings with which the scene cannot be right."""
        return [finding for finding in self.findings if finding.fault]
