"""What a run knows of its cameras' faults, and how far it trusts its own result."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:  # Linking a file needs no shapes, and they take long to import.
    import shapely

type Trust = Literal["good", "doubtful", "poor"]
TRUSTS: tuple[Trust, ...] = ("good", "doubtful", "poor")
type State = Literal[
    "absent", "black", "frozen", "covered", "blurred", "moved", "nudged", "out-of-step"
]
CORRECTED: tuple[State, ...] = ("nudged", "out-of-step")
"""In these states a camera is still used. In the others it is left out."""
_MOST_UNSEEN = 0.1
"""The share of a line or zone that may be out of sight while its count is still whole."""


class Verdict(NamedTuple):
    """How far to trust a result, and why, in sentences with the gravest first."""

    trust: Trust = "good"
    reasons: tuple[str, ...] = ()

    def __str__(self) -> str:
        """
        >>> print(Verdict("poor", ("the views disagree", "camera 'door' was black")))
        Trust: poor (the views disagree; and 1 more)
        """
        more = f"; and {len(self.reasons) - 1} more" if len(self.reasons) > 1 else ""
        return f"Trust: {self.trust}" + (f" ({self.reasons[0]}{more})" if self.reasons else "")


class Fault(NamedTuple):
    """A stretch in which a camera was not sound: from `start` up to, and without, `end` seconds."""

    camera: str
    start: float
    end: float
    """Infinite while a live camera's fault lasts."""
    state: State
    detail: str = ""

    @property
    def left_out(self) -> bool:
        """Whether the camera's pictures went unused, and were not corrected."""
        return self.state not in CORRECTED

    def __str__(self) -> str:
        span = f"from {self.start:.1f}" + (f" to {self.end:.1f} s" if self.end < math.inf else " s")
        text = f"camera {self.camera!r} is {self.state.replace('-', ' ')} {span}: {self.detail}"
        return text + "; it is left out" * self.left_out


@dataclass(frozen=True, eq=False)
class Health:
    """The cameras of a run: the floor that each sees, their faults, and the verdict."""

    views: dict[str, shapely.Geometry] = field(default_factory=dict)
    """The floor on which each camera sees people, in metres."""
    faults: tuple[Fault, ...] = ()
    """In order of their starts. One camera's may overlap, as a nudge and a late clock can."""
    verdict: Verdict = Verdict()
    measures: dict[str, float] = field(default_factory=dict)
    """The figures that the verdict rests on."""

    def at(self, time: float) -> dict[str, Fault | None]:
        """Return each camera's fault at `time`, or None. Being left out outranks a correction."""
        current = (fault for fault in self.faults if fault.start <= time < fault.end)
        ranked = sorted(current, key=lambda fault: fault.left_out)
        return dict.fromkeys(self.views) | {fault.camera: fault for fault in ranked}

    def unseen_shares(self, shape: shapely.Geometry) -> tuple[np.ndarray, np.ndarray]:
        """Return the n + 1 times at which cameras go or come, and the n shares unseen between them.

        A share is of as much of the line or polygon `shape` as all the cameras together see.
        """
        import shapely

        def seen(cameras: frozenset[str]) -> float:
            part = shapely.union_all([self.views[name] for name in cameras]).intersection(shape)
            return part.area if shape.area else part.length

        shape, everyone = shapely.make_valid(shape), frozenset(self.views)
        lost = [fault for fault in self.faults if fault.left_out]
        edges = np.unique([(fault.start, fault.end) for fault in lost])
        away: list[set[str]] = [set() for _ in edges[1:]]
        for fault in lost:
            for cameras in away[slice(*np.searchsorted(edges, (fault.start, fault.end)))]:
                cameras.add(fault.camera)
        sound, whole = [everyone - cameras for cameras in away], seen(everyone) if lost else 0
        shares = {c: 1 - seen(c) / whole if whole else float(not c) for c in set(sound)}
        return edges, np.array([shares[cameras] for cameras in sound])

    def unseen(
        self, shape: shapely.Geometry, start: float = -math.inf, end: float = math.inf
    ) -> np.ndarray:
        """Return the (n, 2) starts and ends of the times when no sound camera saw a line or zone.

        That is when over a tenth of it was lost from sight. They are cut to `start` and `end`.
        """
        edges, shares = self.unseen_shares(shape)
        turns = np.flatnonzero(np.diff(shares > _MOST_UNSEEN, prepend=False, append=False))
        spans = edges[turns].reshape(-1, 2).clip(start, end)
        return spans[spans[:, 0] < spans[:, 1]]
