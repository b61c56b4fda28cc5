"""What perception hands to linking: people, step by step, with no identities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from footfall.core.cadence import pace
from footfall.errors import FootfallError

if TYPE_CHECKING:  # The scene's libraries take longer to import than a file takes to link.
    from footfall.geometry.camera import Camera
    from footfall.geometry.grid import Grid

_MOST_MAP_VALUES = 1_000_000_000
"""About 8 GB, once the solver has added its own arrays."""
_OF_STEPS = ("times", "blind", "readings")


@dataclass(frozen=True, eq=False)
class FloorMaps:
    """The dense output of the flow network, for linkers that work on the grid."""

    grid: Grid
    occupancy: np.ndarray
    """(steps, rows, columns): the probability that a person is in each cell."""
    flow: np.ndarray
    """(steps, rows, columns, 2 r + 1, 2 r + 1): the probability of each move out of a cell."""
    inside: np.ndarray
    """(rows, columns): metres from the nearest place where a person can come into view."""

    def __getitem__(self, steps: slice) -> Self:
        return replace(self, occupancy=self.occupancy[steps], flow=self.flow[steps])

    @staticmethod
    def check_size(cells: int, side: int) -> None:
        """Refuse what overfills memory: `cells` over all steps, with `side` squared moves each."""
        if cells * (side**2 + 16) > _MOST_MAP_VALUES:
            raise FootfallError(
                "the ksp linkers hold a map of the floor for each step, and this floor is too "
                "large for that; use --frames or another linker"
            )

    @staticmethod
    def joined(parts: Sequence[FloorMaps]) -> FloorMaps:
        """Put stretches of steps end to end, if they fit in memory."""
        FloorMaps.check_size(sum(part.occupancy.size for part in parts), parts[0].flow.shape[-1])
        return _joined(parts, ("occupancy", "flow"))


@dataclass(frozen=True, eq=False)
class Appearance:
    """An embedding of each detection, from each camera."""

    vectors: np.ndarray
    """(n, views, features)."""
    visibility: np.ndarray
    """(n, views): from 0, hidden or out of the picture, to 1, in plain view."""


@dataclass(frozen=True, eq=False)
class Detections:
    """Columns of equal length, in metres and seconds, sorted by step."""

    times: np.ndarray
    """The time of every step, those that saw nobody among them."""
    step: np.ndarray
    xy: np.ndarray
    """On the floor; for boxes with no `camera`, the pixel at their feet."""
    score: np.ndarray
    """The probability that the detection is a person."""
    ahead: np.ndarray
    """(n, 2) velocity towards the next step; NaN where it is not known."""
    behind: np.ndarray
    """(n, 2) velocity since the step before; NaN where it is not known."""
    inside: np.ndarray
    """Metres from the nearest place where a person can come into view."""
    covariance: np.ndarray | None = field(default=None, kw_only=True)
    """(n, 2, 2): of each position, up to a common factor."""
    viewpoints: np.ndarray | None = field(default=None, kw_only=True)
    """(n, views, 3): each camera's x, y and height; zeros where it cannot see the place."""
    appearance: Appearance | None = field(default=None, kw_only=True)
    maps: FloorMaps | None = field(default=None, kw_only=True)
    box: np.ndarray | None = field(default=None, kw_only=True)
    """(n, 4): left, top, width and height in pixels."""
    camera: Camera | None = field(default=None, kw_only=True)
    """What puts the boxes on the floor."""
    kind: np.ndarray | None = field(default=None, kw_only=True)
    """Whole numbers. Detections of different kinds never share a track."""
    columns: dict[str, np.ndarray] = field(default_factory=dict, kw_only=True)
    """The input's other columns, which the tracks carry."""
    blind: np.ndarray | None = field(default=None, kw_only=True)
    """For each step, whether no camera's picture could be decoded, or be used."""
    readings: np.ndarray | None = field(default=None, kw_only=True)
    """(steps, cameras): the records of `health.gauges`, until they have been reviewed."""
    raw: bool = field(default=False, kw_only=True)
    """True for an unknown detector's output, whose scores and noise are still to be calibrated."""

    @classmethod
    def at(
        cls, times: np.ndarray, step: np.ndarray, xy: np.ndarray, score: np.ndarray, **others: Any
    ) -> Self:
        """Return detections with unknown velocities; by default they are well `inside` the view."""
        unknown, others = np.full((len(xy), 2), np.nan), {"inside": np.full(len(xy), 1e3)} | others
        return cls(times, step, xy, score, unknown, unknown, **others)

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, rows: np.ndarray) -> Self:
        """Return some of the detections, with every step."""
        chosen = {name: v[rows] for name, v in arrays_of(self).items() if name not in _OF_STEPS}
        appearance = self.appearance
        return replace(
            self,
            **chosen,
            appearance=appearance
            and Appearance(appearance.vectors[rows], appearance.visibility[rows]),
            columns={name: column[rows] for name, column in self.columns.items()},
        )

    @property
    def time(self) -> np.ndarray:
        """Each detection's seconds."""
        return self.times[self.step]

    @property
    def period(self) -> float:
        """The usual seconds from one step to the next; 1 if there is only one."""
        return pace(self.times)[0]

    def during(self, start: float, stop: float) -> Self:
        """Return the steps from `start` up to, and without, `stop` seconds."""
        steps = slice(*np.searchsorted(self.times, (start, stop)))
        part = self[np.arange(*np.searchsorted(self.step, (steps.start, steps.stop)))]
        return replace(
            part,
            times=self.times[steps],
            step=part.step - steps.start,
            maps=self.maps and self.maps[steps],
            blind=None if self.blind is None else self.blind[steps],
            readings=None if self.readings is None else self.readings[steps],
        )

    @staticmethod
    def joined(parts: Sequence[Detections]) -> Detections:
        """Put stretches of one scene's steps end to end."""
        first, starts = parts[0], np.cumsum([0] + [len(part.times) for part in parts[:-1]])
        appearance, maps = [part.appearance for part in parts], [p.maps for p in parts if p.maps]
        return replace(
            _joined(parts, arrays_of(first)),
            step=np.concatenate([p.step + start for p, start in zip(parts, starts, strict=True)]),
            appearance=first.appearance and _joined(appearance, ("vectors", "visibility")),
            maps=first.maps and FloorMaps.joined(maps),
            columns=joined_columns([part.columns for part in parts]),
        )


def joined_columns(parts: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Put the parts' columns of each name end to end."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def arrays_of(record: Any) -> dict[str, Any]:
    """Return those of a record's fields that are arrays."""
    return {name: value for name, value in vars(record).items() if isinstance(value, np.ndarray)}


def stacked(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Concatenate, with zeros for the last features of those parts that have fewer."""
    width = max(part.shape[-1] for part in parts)
    if parts[0].ndim > 1 and any(part.shape[-1] < width for part in parts):
        parts = [np.pad(part, {-1: (0, width - part.shape[-1])}) for part in parts]
    return np.concatenate(parts)


def _joined(parts: Sequence[Any], names: Iterable[str]) -> Any:
    columns = {name: stacked([getattr(part, name) for part in parts]) for name in names}
    return replace(parts[0], **columns)
